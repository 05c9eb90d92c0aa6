// One cluster, taken through each edit in turn. With KEEP_CLUSTER=1 it is kept, so that `-t` can go on from any test.
import { isOn, journal } from "../../lab/metal/servers";
import { LOGIN_VARIABLE } from "../../lab/metal/settings";
import { mapValues, merge } from "../../lib/data";
import { docker } from "../../lib/docker";
import { object } from "../../lib/objects";
import { until } from "../support/servers";
import {
  byHost,
  CONTROL,
  dataDisk,
  EDGE,
  entryOf,
  FILE,
  hasFileSystem,
  holdsFile,
  HOSTS,
  idOf,
  NOTHING,
  on,
  onHosts,
  stackOf,
  STORAGE,
  tasksSince,
  textOf,
  using,
  writeFile,
} from "./hosts";
import { killedInMove } from "./killing";
import { isTrue } from "./stack";

const NAME = "metal";
const stack = stackOf(NAME, {
  storage: { replicas: 1, capm3: { ...onHosts("storage"), keepDisks: false }, disks: [dataDisk] },
});
using(stack);

const edits = (...parts) => ({ cluster: parts.reduce((all, part) => merge(all, part)) });
const hosts = (names = HOSTS) => ({ capm3: { hosts: byHost(entryOf, names) } });
const storage = (changes) => ({ workers: { storage: changes } });
const rollout = (pods) => ({ kubeletArgs: { "max-pods": pods } });
const KEEPING = storage({ ...rollout(102), capm3: { keepDisks: true } });
const THREE_AND_ONE = { controlPlane: { replicas: 3, maxSurge: 0 }, ...storage({ replicas: 0 }) };

let kube;
const connect = async () => (kube ??= await stack.kube());
const list = async (type) => (await connect()).list(type, { namespace: NAME });
const liveHosts = async () => Object.fromEntries((await list("baremetalhosts")).map((h) => [h.metadata.name, h]));
const inUse = async (names) => {
  const live = await liveHosts();
  return names.filter((name) => live[name]?.spec.consumerRef);
};
const remaining = async () => hosts(Object.keys(await liveHosts()));
const machineIds = async () => (await list("machines.cluster.x-k8s.io")).map(({ metadata }) => metadata.uid);

async function planOf(settings) {
  await stack.configure(settings);
  return JSON.parse((await stack.tryCoppice("plan", "--format", "json")).stdout);
}

async function apply(settings) {
  const start = journal().length;
  await stack.up(settings);
  const nodes = await (await connect()).list("nodes");
  expect(nodes.map((node) => isTrue(node, "Ready"))).toEqual((await machineIds()).map(() => true));
  return tasksSince(start);
}

async function expectRefusal(settings, reason) {
  const observe = async () => ({
    hosts: mapValues(await liveHosts(), ({ metadata: { uid, deletionTimestamp }, spec }) => [
      uid,
      deletionTimestamp,
      spec,
    ]),
    machines: await machineIds(),
    journal: journal(),
  });
  const before = await observe();
  expect((await planOf(settings)).refusals).toEqual([expect.stringContaining(reason)]);
  const { code, output } = await stack.tryUp(settings);
  expect(output).toContain(reason);
  expect(code).not.toBe(0);
  expect(await observe()).toEqual(before);
}

test("doctor asks each BMC for its system, and changes nothing", async () => {
  await stack.configure(edits(hosts()));
  expect(await stack.coppice("doctor")).toMatch(/ok +capm3/);
  const { output } = await stack.run("node", ["bin/coppice.js", "doctor", stack.name], { [LOGIN_VARIABLE]: "lab:no" });
  for (const host of HOSTS) expect(output).toContain(`hosts.${host}.bmc`);
  expect(journal()).toEqual([]);
});

test("up is killed while the hosts are paused", async () => {
  await stack.configure(edits(hosts()));
  await killedInMove(stack, "up", "Creating ", 30);
  const kubectl = ["exec", `${stack.kindName}-control-plane`, "kubectl", "--kubeconfig=/etc/kubernetes/admin.conf"];
  const { items } = JSON.parse(await docker(...kubectl, "get", "baremetalhosts", "--namespace", NAME, "-o", "json"));
  expect(items.map(({ metadata }) => "baremetalhost.metal3.io/paused" in metadata.annotations)).toEqual(
    HOSTS.map(() => true),
  );
});

test("a rerun ends the pivot, and no host was inspected or provisioned twice", async () => {
  await apply(edits(hosts()));
  const used = await inUse(HOSTS);
  expect(used).toHaveLength(3);
  const states = async () => mapValues(await liveHosts(), ({ status }) => status?.provisioning.state);
  await until("every host to have a status", async () => Object.values(await states()).every(Boolean));
  expect(await states()).toEqual(byHost((host) => (used.includes(host) ? "provisioned" : "available")));
  expect(tasksSince(0)).toEqual(byHost((host) => (used.includes(host) ? ["inspect", "clean", "deploy"] : ["inspect"])));
  expect(await stack.coppice("status")).toMatch(/self-managed[^]*Healthy/);
  expect(await stack.hasKind()).toBe(false);
});

test("there is no drift, and a preview has no change", async () => {
  await stack.expectAtRest();
});

test("the mirror's list has every image that a pod runs", async () => {
  expect(await stack.unlistedImages(NAME)).toEqual([]);
});

test("a workload cluster comes up on hosts of its own, which are wiped and turned off when it is removed", async () => {
  expect(await apply({ ...edits(hosts()), workloadClusters: { edge: EDGE } })).toEqual(NOTHING);
  expect((await (await stack.kube("edge")).list("nodes")).map((node) => isTrue(node, "Ready"))).toEqual([true]);
  await stack.expectAtRest();
  const used = (await kube.list("baremetalhosts", { namespace: "edge" })).find(({ spec }) => spec.consumerRef);
  const host = used.metadata.name;
  await writeFile(host);
  expect(await hasFileSystem(host)).toBe(true);

  expect(await apply(edits(hosts()))).toEqual(NOTHING);
  expect([isOn(idOf(host)), await hasFileSystem(host)]).toEqual([false, false]);
  expect(await kube.get("namespace", "edge")).toBeUndefined();
});

test("a server has no block device but its own two loop devices", async () => {
  const devices = await on("general-1", "sh", "-c", "find /dev -type b | sort | xargs -n1 losetup -nO BACK-FILE -l");
  expect(await on("general-1", "find", "/dev", "-type", "b", "-printf", "x")).toBe("xx");
  expect(devices).toBe("/lab/disks/sdb\n/lab/disks/sdc");
});

test("a rename is refused, with every host untouched", async () => {
  const [host] = await inUse(STORAGE);
  const renamed = { capm3: { hosts: { renamed: entryOf(host) } } };
  await expectRefusal(edits(hosts(HOSTS.filter((name) => name !== host)), renamed), "is the same server as");
});

test("without keepDisks, a rollout wipes a data disk, as the plan says", async () => {
  const [host] = await inUse(STORAGE);
  await writeFile(host);
  expect(await holdsFile(host)).toBe(true);
  const settings = edits(hosts(), storage(rollout(101)));
  expect((await planOf(settings)).replacements).toMatchObject([{ pool: "storage", data: "data disks are wiped" }]);
  const tasks = await apply(settings);

  const [next] = await inUse(STORAGE);
  expect(tasks[host][0]).toBe("clean");
  expect(await on(next, "ls", "/mnt/data")).toBe("lost+found");
  expect(await holdsFile(host)).toBe(false);
});

test("keepDisks, turned on in the same edit as a rollout, keeps the host and its file", async () => {
  const [host] = await inUse(STORAGE);
  await writeFile(host);
  const settings = edits(hosts(), KEEPING);
  expect((await planOf(settings)).replacements).toMatchObject([
    { pool: "storage", data: expect.stringMatching(/^data disks are kept/) },
  ]);
  expect(await apply(settings)).toEqual({ ...NOTHING, [host]: ["deploy"] });
  expect(await on(host, "cat", FILE)).toBe(textOf(host));
});

test("a host in use that is removed runs until its node is drained, and is then wiped in spite of keepDisks", async () => {
  const [host] = await inUse(STORAGE);
  const nodeName = await on(host, "hostname");
  const metadata = { name: "replica", namespace: "default", labels: { app: "replica" } };
  const budget = object("policy/v1", "PodDisruptionBudget", metadata, {
    spec: { minAvailable: 1, selector: { matchLabels: metadata.labels } },
  });
  const containers = [{ name: "pause", image: "registry.k8s.io/pause:3.10.1" }];
  // The lab's pause ignores SIGTERM, so the drain would wait out the whole grace period.
  const spec = { nodeName, containers, terminationGracePeriodSeconds: 1 };
  await kube.apply([budget, object("v1", "Pod", metadata, { spec })]);
  await until("the pod to run", async () => isTrue(await kube.get("pod", "replica", "default"), "Ready"));

  const start = journal().length;
  const update = apply(edits(hosts(HOSTS.filter((name) => name !== host)), KEEPING));
  const isHeldUp = async () =>
    JSON.stringify((await kube.get("machines.cluster.x-k8s.io", nodeName, NAME))?.status).includes("disruption budget");
  try {
    await Promise.race([update, until("the drain to meet the budget", isHeldUp, 600)]);
    expect(journal().slice(start)).toEqual([]);
    expect((await liveHosts())[host].metadata.deletionTimestamp).toBeUndefined();
    expect(await hasFileSystem(host)).toBe(true);
  } finally {
    await kube.delete([budget]);
    await update;
  }

  expect((await update)[host]).toEqual(["clean"]);
  expect([isOn(idOf(host)), await hasFileSystem(host)]).toEqual([false, false]);
  expect(await inUse(STORAGE)).toEqual(STORAGE.filter((name) => name !== host));
  expect(await kube.get("baremetalhost", host, NAME)).toBeUndefined();
  expect(await kube.get("secret", `${host}-bmc`, NAME)).toBeUndefined();
  expect(await kube.get("node", nodeName)).toBeUndefined();
});

test("the control plane grows to three, and the workers shrink to one", async () => {
  await apply(edits(await remaining(), KEEPING, THREE_AND_ONE));
  expect(await inUse(HOSTS)).toEqual([...CONTROL, "general-1"]);
});

test("a rollout of the only worker, which runs Ironic, is refused beforehand", async () => {
  const settings = edits(await remaining(), KEEPING, THREE_AND_ONE, { workers: { general: rollout(103) } });
  await expectRefusal(settings, "would leave Ironic no node to run on");
});

test("three control plane hosts roll with no spare, keeping their data and not their old etcd", async () => {
  await Promise.all(CONTROL.map(writeFile));
  const tasks = await apply(edits(await remaining(), KEEPING, THREE_AND_ONE, { controlPlane: rollout(104) }));
  expect(tasks).toEqual({ ...NOTHING, ...byHost(() => ["deploy"], CONTROL) });
  for (const host of CONTROL) {
    expect(await on(host, "cat", FILE)).toBe(textOf(host));
    expect(await on(host, "findmnt", "-no", "SOURCE", "--target", "/var/lib/etcd/member")).toBe("/dev/sdc");
  }
  expect(await stack.coppice("status")).toMatch(/self-managed[^]*Healthy/);
});

test("destroy wipes every host and turns it off, and inspects none again", async () => {
  const used = await inUse(HOSTS);
  const idle = Object.keys(await liveHosts()).find((host) => STORAGE.includes(host));
  expect(await hasFileSystem(idle)).toBe(true);
  const start = journal().length;
  await stack.destroy();
  expect(tasksSince(start)).toMatchObject(byHost(() => ["clean"], used));
  expect(mapValues(tasksSince(0), (tasks) => tasks.filter((task) => task === "inspect"))).toEqual(
    byHost(() => ["inspect"]),
  );
  expect(HOSTS.filter((host) => isOn(idOf(host)))).toEqual([]);
  expect(await Promise.all(HOSTS.map(hasFileSystem))).toEqual(HOSTS.map(() => false));
  expect([await stack.hasKind(), await stack.resources()]).toEqual([false, []]);
});
