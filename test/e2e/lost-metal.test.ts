// A management cluster on bare metal loses its data, then its quorum, and then its hosts. Then so does its workload cluster.
import { containerOf, hasOs, isOn, journal, powerOff } from "../../lab/metal/servers";
import { NIC } from "../../lab/metal/site";
import { merge } from "../../lib/data";
import { configMap } from "../../lib/objects";
import { until } from "../support/servers";
import {
  byHost,
  CONTROL,
  EDGE,
  EDGE_HOSTS,
  entryOf,
  FILE,
  hasFileSystem,
  HOSTS,
  idOf,
  on,
  onHosts,
  stackOf,
  STORAGE,
  tasksSince,
  textOf,
  using,
  writeFile,
} from "./hosts";
import { killedAt } from "./killing";
import { startS3 } from "./s3";
import { isTrue, machineNames, sshToContainers } from "./stack";

const NAME = "rack";
const ALL = [...HOSTS, ...EDGE_HOSTS];
const NOTHING = byHost(() => [], ALL);
const stack = stackOf(NAME, { storage: { replicas: 0, capm3: onHosts("storage") } });
const note = (text) => configMap({ name: "note", namespace: "default" }, { text });
const failure = (text) => ({ code: 1, stderr: expect.stringMatching(text) });
let s3, kube;
using(stack);

/** An idle host may be on too, with nothing to boot. */
const running = (hosts) => hosts.filter((host) => isOn(idOf(host)) && hasOs(idOf(host)));
const overSsh = (hosts) => hosts.flatMap((host) => ["--ssh", containerOf(idOf(host))]);
const shutDown = (hosts) => Promise.all(hosts.map((host) => powerOff(idOf(host))));
const noteText = async () => (await kube.live([note("")]))[0].data.text;
const allMachines = () => machineNames(kube, "*");

const actionsOn = (host, start) =>
  journal()
    .slice(start)
    .flatMap(({ server, action }) => (server === idOf(host) ? action : []));
/** The hosts that were turned on before their root disks had been overwritten. */
const bootedAsTheyWere = (start, hosts) =>
  hosts.filter((host) => actionsOn(host, start).find((action) => ["on", "clean", "deploy"].includes(action)) === "on");

async function backUpNote() {
  await kube.apply([note("at the snapshot")]);
  const snapshot = await stack.backUp();
  await kube.apply([note("later")]);
  return snapshot;
}

/** The names of the paused Clusters, and of the paused hosts. */
async function paused() {
  const items = await kube.list("clusters.cluster.x-k8s.io,baremetalhosts", { namespace: "*" });
  return items
    .filter(
      ({ spec, metadata }) => spec.paused || metadata.annotations?.["baremetalhost.metal3.io/paused"] !== undefined,
    )
    .map(({ metadata }) => metadata.name)
    .sort();
}

/** A restore does not wait for Flux, whose pods it has restarted. */
async function expectAtRest() {
  await until("every component to run", async () => (await stack.tryCoppice("status")).code === 0, 360);
  await stack.expectAtRest();
}

beforeAll(async () => {
  s3 = await startS3();
  Object.assign(stack.env, s3.env, sshToContainers());
  stack.base = merge(merge(stack.base, s3.settings), {
    cluster: { capm3: { hosts: byHost(entryOf) } },
    workloadClusters: { edge: { ...EDGE, backup: s3.settings.cluster.backup } },
  });
  if (!stack.exists()) await stack.up();
  kube = await stack.kube();
});
afterAll(() => s3.stop());

test("with its data corrupt, the cluster and its hosts stay paused through a rerun, until the user accepts; a later node's host is then free", async () => {
  const [snapshot, machines] = [await backUpNote(), await allMachines()];
  await stack.up({ cluster: { workers: { storage: { replicas: 1 } } } });
  const [[control], [newcomer], start] = [running(CONTROL), running(STORAGE), journal().length];
  const [capm3] = await kube.list("pods", { namespace: "capm3-system" });
  await on(control, "sh", "-c", "cd /var/lib/etcd/member/snap; rm db; head -c 1M /dev/urandom >db; pkill -9 -x etcd");

  const flags = ["--snapshot", snapshot, ...overSsh([control]), "--yes"];
  const held = failure(/rack is restored.\nrack stays paused/);
  expect(await stack.tryCoppice("backup restore", ...flags)).toMatchObject(held);
  expect(await kube.live([capm3])).toEqual([]);
  // The member's data can now be read, and is later than the snapshot, but it has the snapshot's Machines.
  expect(await stack.tryCoppice("backup restore", ...flags, "--without-api")).toMatchObject(held);
  expect(await stack.tryCoppice("recover", "--yes")).toMatchObject(failure(/rack stays paused/));
  expect([await noteText(), await allMachines()]).toEqual(["at the snapshot", machines]);
  expect(await paused()).toEqual([NAME, ...HOSTS].sort());
  expect([tasksSince(start, ALL), actionsOn(newcomer, start)]).toEqual([NOTHING, []]);

  await shutDown([newcomer]);
  await stack.configure();
  await stack.coppice("recover", "--accept", NAME, "--yes");
  expect([await paused(), await allMachines()]).toEqual([[], machines]);
  await expectAtRest();
  expect([tasksSince(start, ALL), running(STORAGE)]).toEqual([NOTHING, []]);

  await stack.up({ cluster: { workers: { storage: { replicas: STORAGE.length } } } });
  expect(tasksSince(start, STORAGE)).toEqual(byHost(() => ["clean", "deploy"], STORAGE));
  await stack.up();
});

test("a restore without the API keeps a host that got its machine after the snapshot", async () => {
  const snapshot = await backUpNote();
  await stack.up({ cluster: { workers: { storage: { replicas: 1 } } } });
  const [[newcomer], machines, start] = [running(STORAGE), await allMachines(), journal().length];
  const flags = ["--snapshot", snapshot, "--without-api", "--yes"];
  expect(await stack.tryCoppice("backup restore", ...flags)).toMatchObject(
    failure(/Name each one that runs with --ssh/),
  );

  await stack.coppice("backup restore", ...flags, ...overSsh(running(CONTROL)));
  expect([await noteText(), await allMachines(), await paused()]).toEqual(["at the snapshot", machines, []]);
  await stack.coppice("start");
  await expectAtRest();
  expect([tasksSince(start, ALL), actionsOn(newcomer, start)]).toEqual([NOTHING, []]);
  await stack.up();
});

test("with two of three control plane hosts shut down, the survivor's data brings it back, and they rejoin with their disks", async () => {
  await stack.up({ cluster: { controlPlane: { replicas: 3, maxSurge: 0 } } });
  await kube.apply([note("later")]);
  await Promise.all(CONTROL.map(writeFile));
  const [[survivor, ...dead], start] = [CONTROL, journal().length];
  const flags = ["--from-member", containerOf(idOf(survivor)), ...overSsh([survivor]), "--yes"];
  await shutDown([dead[0]]);
  expect(await stack.tryCoppice("backup restore", ...flags)).toMatchObject(failure(/still runs at 192\.168\.20\.\d+/));
  await shutDown(dead);

  await stack.coppice("backup restore", ...flags);
  expect(tasksSince(start, ALL)).toEqual({ ...NOTHING, ...byHost(() => ["deploy"], dead) });
  expect(bootedAsTheyWere(start, dead)).toEqual([]);
  for (const host of CONTROL) expect(await on(host, "cat", FILE)).toBe(textOf(host));
  expect((await kube.list("nodes")).map((node) => isTrue(node, "Ready"))).toEqual(Array(4).fill(true));
  expect([await noteText(), await paused()]).toEqual(["later", []]);
  await expectAtRest();
});

test("recover refuses while a host runs, and starts over once its new control plane is lost too", async () => {
  await backUpNote();
  const [[edge], edgeMachines, start] = [running(EDGE_HOSTS), await machineNames(kube, "edge"), journal().length];
  const old = running(HOSTS);
  await writeFile(edge);
  await shutDown(running(CONTROL));
  expect(await stack.tryCoppice("recover", "--yes")).toMatchObject(failure(/still has machines \(192\.168\.20\.\d+\)/));
  await shutDown(running(HOSTS));

  // With one control plane machine, two hosts stay idle, and have a quorum of the old cluster on their disks.
  await stack.configure();
  await killedAt(stack, "Preparing the restored data", "recover", "--yes");
  expect(bootedAsTheyWere(start, old)).toEqual([]);
  const [halfWay, restart] = [running(HOSTS), journal().length];
  await shutDown(halfWay);
  await stack.lose(stack.kindName);
  await stack.coppice("recover", "--yes");

  expect([await noteText(), await paused(), await stack.hasKind()]).toEqual(["at the snapshot", [], false]);
  await expectAtRest();
  expect([bootedAsTheyWere(start, old), bootedAsTheyWere(restart, halfWay)]).toEqual([[], []]);
  expect([await machineNames(kube, "edge"), await on(edge, "cat", FILE)]).toEqual([edgeMachines, textOf(edge)]);
  expect(actionsOn(edge, start)).toEqual([]);
});

describe("a workload cluster of three", () => {
  const grown = { workloadClusters: { edge: { controlPlane: { replicas: 3, maxSurge: 0 } } } };
  const edgeNote = async () => (await (await stack.kube("edge")).live([note("")]))[0].data.text;

  test("has its two lost hosts turned off before the switch, and is restored after a kill", async () => {
    await stack.up(grown);
    await (await stack.kube("edge")).apply([note("at the snapshot")]);
    const snapshot = await stack.backUp("edge");
    await (await stack.kube("edge")).apply([note("later")]);
    const [[survivor, ...dead], start] = [EDGE_HOSTS, journal().length];
    // Metal3 would turn a host on again that was shut down.
    for (const host of dead) await on(host, "ip", "link", "set", NIC, "down");
    const flags = ["--cluster", "edge", "--snapshot", snapshot, ...overSsh([survivor]), "--yes"];
    await killedAt(stack, "Switching to the restored data", "backup restore", ...flags);
    expect(running(EDGE_HOSTS)).toEqual([survivor]);

    await stack.coppice("backup restore", ...flags);
    expect(tasksSince(start, ALL)).toEqual({ ...NOTHING, ...byHost(() => ["deploy"], dead) });
    expect([bootedAsTheyWere(start, dead), await edgeNote(), await paused()]).toEqual([[], "at the snapshot", []]);
  });

  test("is recovered from a pause with its hosts off, and keeps their disks", async () => {
    await Promise.all(EDGE_HOSTS.map(writeFile));
    const start = journal().length;
    await kube.patch(await kube.get("cluster", "edge", "edge"), { spec: { paused: true } });
    await until("its hosts to be paused", async () => (await paused()).length === 1 + EDGE_HOSTS.length);
    await shutDown(EDGE_HOSTS);
    await stack.coppice("recover", "--cluster", "edge", "--yes");
    expect(tasksSince(start, ALL)).toEqual({ ...NOTHING, ...byHost(() => ["deploy"], EDGE_HOSTS) });
    expect([bootedAsTheyWere(start, EDGE_HOSTS), await edgeNote()]).toEqual([[], "at the snapshot"]);
    for (const host of EDGE_HOSTS) expect(await on(host, "cat", FILE)).toBe(textOf(host));
    await expectAtRest();
  });
});

test("destroy wipes the hosts of both clusters, and turns them off", async () => {
  const used = running(ALL);
  await stack.destroy();
  expect([used.filter((host) => isOn(idOf(host))), await Promise.all(used.map(hasFileSystem))]).toEqual([
    [],
    used.map(() => false),
  ]);
});
