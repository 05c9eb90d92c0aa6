// One environment loses its state, then its management cluster, then its workload cluster, and then both of the first.
import fs from "node:fs";
import { keyIdOf } from "../../components/cluster/security/keyring";
import { NEWER_ETCD_TAG } from "../../lab/catalogue";
import { merge } from "../../lib/data";
import { docker } from "../../lib/docker";
import { privateFile } from "../../lib/files";
import { namespace, secret } from "../../lib/objects";
import { until } from "../support/servers";
import { keysInEtcd } from "./etcd";
import { killedAt } from "./killing";
import { startS3 } from "./s3";
import { BACKEND, isTrue, machineNames, TestStack } from "./stack";

const [HUB, EDGE] = ["hub", "hub-edge"];
const stack = new TestStack(HUB, {}, `${BACKEND}-${HUB}`);
const precious = secret({ name: "precious", namespace: "default" }, { value: "a-value-to-look-for" });
const rolled = { cluster: { controlPlane: { kubeletArgs: { "max-pods": 90 } } } };
const KEYS = { OLD: "an old key of thirty-two or more characters", NEW: "a new key of thirty-two or more characters" };
const rotated = merge(rolled, {
  cluster: { encryptSecrets: { key: { secret: "new" }, oldKeys: [{ secret: "old" }] } },
});
const withWorkers = (replicas) =>
  merge(rotated, { workloadClusters: { [EDGE]: { workers: { default: { replicas } } } } });
let s3, underOldKey;

const hasPrecious = async (cluster) => (await (await stack.kube(cluster)).live([precious])).length === 1;
const snapshots = async (cluster = HUB) => (await stack.coppice("backup list", "--cluster", cluster)).match(/^\S+/gm);
const allContainers = async () => ({ ...(await stack.containers()), ...(await stack.containers(EDGE)) });
const saveKubeconfig = async (cluster) =>
  privateFile("kubeconfig", await stack.coppice("kubeconfig", "--cluster", cluster));
const failure = (text) => ({ code: 1, stderr: expect.stringMatching(text) });
const endpoint = async () => (await stack.pulumi(["stack", "output", "endpoint"])).trim();

function loseState() {
  fs.rmSync(stack.backend, { recursive: true });
  fs.mkdirSync(stack.backend);
}

beforeAll(async () => {
  s3 = await startS3();
  Object.assign(stack.env, s3.env, KEYS, { SEAL: "an encryption key" });
  const { backup } = s3.settings.cluster;
  stack.base = merge(merge(stack.base, s3.settings), {
    cluster: {
      kubeadm: { etcdImageTag: NEWER_ETCD_TAG },
      backup: { encryptionKey: { secret: "seal" } },
      encryptSecrets: { key: { secret: "old" } },
    },
    workloadClusters: { [EDGE]: { infrastructure: "capd", backup, workers: { default: { replicas: 0 } } } },
    secrets: { seal: { env: "SEAL" }, old: { env: "OLD" }, new: { env: "NEW" } },
  });
  if (process.env.KEEP_CLUSTER && stack.exists()) return;
  await stack.remove();
  await stack.up();
  for (const cluster of [HUB, EDGE]) await (await stack.kube(cluster)).apply([precious]);
});
afterAll(async () => {
  await s3.stop();
  if (!process.env.KEEP_CLUSTER) await stack.remove();
});

test("adopt rebuilds a lost state, and refuses a stack or a cluster that is not the right one", async () => {
  const [hub, edge, containers] = [await saveKubeconfig(HUB), await saveKubeconfig(EDGE), await allContainers()];
  const adopt = (file, ...flags) => stack.tryCoppice("adopt", "--kubeconfig", file, ...flags);
  expect(await adopt(hub, "--yes")).toMatchObject(failure(/already has a state/));
  loseState();
  expect((await stack.tryUp()).output).toMatch(/coppice( --)? adopt/);

  expect(await adopt(edge, "--yes")).toMatchObject(failure(/no management cluster that Coppice made/));
  await stack.configure(rolled);
  expect(await adopt(hub, "--yes")).toMatchObject(failure(/would replace 1 machine of hub\/control-plane/));
  const { base } = stack;
  stack.base = { ...base, workloadClusters: { [EDGE]: { ...base.workloadClusters[EDGE], backup: undefined } } };
  await stack.configure();
  stack.base = base;
  expect(await adopt(hub, "--yes")).toMatchObject(failure(/hub-edge has CronJob.*, which the stack lacks/));
  await stack.configure();
  expect(await adopt(hub)).toMatchObject(failure(/They are as the stack says.\nThis needs confirmation/));

  await stack.coppice("adopt", "--kubeconfig", hub, "--yes");
  await stack.expectAtRest();
  expect([await allContainers(), await stack.hasKind()]).toEqual([containers, false]);
});

test("a control plane is replaced only after a snapshot", async () => {
  underOldKey = await stack.backUp();
  const [containers, before] = [await stack.containers(), await snapshots()];
  await s3.stop();
  const { code, output } = await stack.tryUp(rotated).finally(s3.start);
  expect([code === 0, await stack.containers()]).toEqual([false, containers]);
  expect(output).toMatch(/no snapshot could be taken first.*COPPICE_SKIP_SNAPSHOT=hub/s);

  await stack.up(rotated);
  expect(await stack.containers()).not.toEqual(containers);
  expect(await snapshots()).toEqual([...before, expect.any(String)]);
});

test("the next update ends the change of keys", async () => {
  expect(await keysInEtcd(await stack.kube())).toEqual([keyIdOf(KEYS.OLD)]);
  await stack.up(rotated);
  expect(await keysInEtcd(await stack.kube())).toEqual([keyIdOf(KEYS.NEW)]);
});

test("verify --restore reads each cluster's snapshot, and recover refuses while the cluster answers", async () => {
  for (const cluster of [HUB, EDGE]) await stack.backUp(cluster);
  const report = await stack.coppice("backup verify", "--all", "--restore");
  expect(report).toMatch(/^hub_.* It restores, and holds 1 Node, \d+ Secrets, 2 Clusters, 2 Machines.$/m);
  expect(report).toMatch(/^hub-edge_.* It restores, and holds 1 Node, \d+ Secrets?.$/m);
  for (const cluster of [HUB, EDGE])
    expect(await stack.tryCoppice("recover", "--cluster", cluster, "--yes")).toMatchObject(failure(/still answers/));
});

test("a lost management cluster comes back from before the change of keys, at a new address, after a kill, and its workload cluster can be scaled", async () => {
  const [edge, oldEndpoint, snapshot] = [await stack.containers(EDGE), await endpoint(), underOldKey];
  const edgeSnapshot = await stack.backUp(EDGE);
  await stack.lose();

  const folder = ":s3:etcd/hub";
  const whole = privateFile("whole", "");
  await s3.rclone(["cat", `:s3:etcd/${EDGE}/${edgeSnapshot}`], { outputFile: whole });
  const [cut, renamed] = ["_20200101T", "_20200102T"].map((day) => snapshot.replace(/_\d{8}T/, day));
  const namesake = snapshot.replace(/_\w{8}\.db/, "_00000000.db");
  await s3.rclone(["rcat", `${folder}/${cut}`], {
    inputFile: privateFile("cut", fs.readFileSync(whole).subarray(0, -4096)),
  });
  for (const name of [renamed, namesake]) await s3.rclone(["rcat", `${folder}/${name}`], { inputFile: whole });
  const recover = (id, env) =>
    stack.run("node", ["bin/coppice.js", "recover", stack.name, "--snapshot", id, "--yes"], env);
  expect(await recover(snapshot, { SEAL: "another key" })).toMatchObject(failure(/or have another key/));
  expect(await recover(cut)).toMatchObject(failure(/is corrupt/));
  expect(await recover(namesake)).toMatchObject(failure(/another cluster named hub/));
  expect(await recover(renamed)).toMatchObject(failure(/another cluster than hub, with another CA/));
  expect(await stack.tryCoppice("recover")).toMatchObject(failure(/takes back hub-edge.*needs confirmation/s));
  expect([await stack.containers(), await stack.hasKind()]).toEqual([{}, false]);

  const squatter = ["--name=squatter", "--network=kind", `--ip=${new URL(oldEndpoint).hostname}`, "lab/haproxy"];
  await docker("run", "--detach", ...squatter, "haproxy", "-db", "-f", "/usr/local/etc/haproxy/haproxy.cfg");
  try {
    await killedAt(stack, "Switching to the restored data", "recover", "--snapshot", snapshot, "--yes");
    await stack.coppice("recover", "--snapshot", snapshot, "--yes");
  } finally {
    await docker("rm", "--force", "squatter");
  }
  expect(await endpoint()).not.toBe(oldEndpoint);
  expect(await keysInEtcd(await stack.kube())).toEqual([keyIdOf(KEYS.NEW)]);
  expect([await stack.containers(EDGE), await hasPrecious(HUB), await stack.hasKind()]).toEqual([edge, true, false]);
  await stack.expectAtRest();

  await stack.up(withWorkers(1));
  expect(await stack.containers(EDGE)).toMatchObject(edge);
  expect(await (await stack.kube(EDGE)).list("nodes")).toHaveLength(2);
});

test("a lost workload cluster is built again with its data, starting over once its new machines are lost too", async () => {
  await stack.backUp(EDGE);
  const hub = await stack.containers();
  await stack.lose(EDGE, (names) => names.filter((name) => !name.includes("-default-")));
  expect(await stack.tryCoppice("recover", "--cluster", EDGE, "--yes")).toMatchObject(failure(/still has machines/));
  await stack.lose(EDGE);
  const hubKube = await stack.kube();
  await until(
    "the loss to be noticed",
    async () => !isTrue(await hubKube.get("cluster", EDGE, EDGE), "RemoteConnectionProbe"),
    180,
  );
  await killedAt(stack, "Preparing the restored data", "recover", "--cluster", EDGE, "--yes");
  await stack.lose(EDGE);
  await hubKube.patch(namespace(EDGE), { metadata: { annotations: { "coppice.dev/recovery": null } } });
  await stack.coppice("recover", "--cluster", EDGE, "--yes");
  expect([await hasPrecious(EDGE), await stack.containers()]).toEqual([true, hub]);
  expect(await (await stack.kube(EDGE)).list("nodes")).toHaveLength(2);
  await stack.expectAtRest();
});

test("a workload cluster is restored without its API, and that can be killed and run again", async () => {
  const [snapshot, containers] = [await stack.backUp(EDGE), await allContainers()];
  await (await stack.kube(EDGE)).delete([precious]);
  const flags = ["--cluster", EDGE, "--snapshot", snapshot, "--yes"];
  await killedAt(stack, "Waiting for the control plane to be whole", "backup restore", ...flags, "--without-api");
  await stack.coppice("backup restore", ...flags);
  expect([await hasPrecious(EDGE), await allContainers()]).toEqual([true, containers]);
  expect(await stack.coppice("status")).toContain("Healthy");
});

test("with the state lost too, recover starts over, and a workload cluster that grew after the snapshot stays paused until it agrees", async () => {
  const file = privateFile(
    "recovery.json",
    await stack.pulumi(["stack", "output", "recovery", "--show-secrets", "--json"]),
  );
  await stack.backUp();
  const [atSnapshot, edgeKube] = [await machineNames(await stack.kube(), EDGE), await stack.kube(EDGE)];
  await stack.up(withWorkers(2));
  const edge = await stack.containers(EDGE);
  const newcomer = Object.keys(edge).find((name) => name.includes("-default-") && !atSnapshot.includes(name));
  await stack.lose();
  loseState();
  await stack.configure(withWorkers(1));

  expect(await stack.tryCoppice("recover", "--yes")).toMatchObject(failure(/--recovery FILE/));
  await killedAt(stack, "Preparing the restored data", "recover", "--recovery", file, "--yes");
  for (const cluster of [stack.kindName, HUB]) await stack.lose(cluster);
  expect(await stack.tryCoppice("recover", "--recovery", file, "--yes")).toMatchObject(
    failure(RegExp(`hub-edge stays paused.*\n.*Node ${newcomer} has no Machine`)),
  );
  expect(await stack.containers(EDGE)).toEqual(edge);

  await stack.lose(EDGE, () => [newcomer]);
  await edgeKube.delete([await edgeKube.get("node", newcomer)]);
  await stack.coppice("recover", "--recovery", file, "--yes");
  expect([await machineNames(await stack.kube(), EDGE), await hasPrecious(HUB)]).toEqual([atSnapshot, true]);
  await stack.expectAtRest();
});

test("destroy removes all that was adopted and recovered", async () => {
  await stack.destroy();
  expect([await allContainers(), await stack.hasKind()]).toEqual([{}, false]);
});
