// Restores of a management cluster with three control plane nodes.
import { WORK } from "../../components/etcd-backup/members";
import { LISTENING } from "../../components/etcd-backup/switch-script";
import { BARE_ETCD_TAG } from "../../lab/catalogue";
import { merge } from "../../lib/data";
import { docker } from "../../lib/docker";
import { configMap } from "../../lib/objects";
import { startS3 } from "./s3";
import { machineNames, sshToContainers, TestStack } from "./stack";

const stack = new TestStack("trio", {
  cluster: { controlPlane: { replicas: 3 }, kubeadm: { etcdImageTag: BARE_ETCD_TAG } },
});
const note = (text) => configMap({ name: "note", namespace: "default" }, { text });
let s3, kube, snapshot;

const nodes = async () =>
  Object.keys(await stack.containers())
    .filter((name) => name !== "trio-lb")
    .sort();
const onNode = (node, script) => docker("exec", node, "sh", "-c", script);
const noteText = async () => (await kube.live([note("")]))[0].data.text;

/** Each member's own answer, which it gives without asking the others. */
const notesOfMembers = async () =>
  Promise.all(
    (await nodes()).map(async (node) => {
      const pki = "/etc/kubernetes/pki/etcd";
      const login = [
        `--cacert=${pki}/ca.crt`,
        `--cert=${pki}/healthcheck-client.crt`,
        `--key=${pki}/healthcheck-client.key`,
      ];
      const get = ["etcdctl", ...login, "get", "--consistency=s", "/registry/configmaps/default/note"];
      return /at the snapshot|later/.exec(await kube.exec("kube-system", `etcd-${node}`, get))?.[0];
    }),
  );

beforeAll(async () => {
  s3 = await startS3();
  Object.assign(stack.env, s3.env, sshToContainers());
  stack.base = merge(stack.base, s3.settings);
  if (!process.env.KEEP_CLUSTER) await stack.remove();
  await stack.up();
  kube = await stack.kube();
  await kube.apply([note("at the snapshot")]);
  snapshot = await stack.backUp();
});
beforeEach(() => kube.apply([note("later")]));
afterAll(async () => {
  await s3.stop();
  if (!process.env.KEEP_CLUSTER) await stack.remove();
});

test("with all three alive, each gets the snapshot's data", async () => {
  const containers = await stack.containers();
  await stack.coppice("backup restore", "--snapshot", snapshot, "--yes");
  expect(await notesOfMembers()).toEqual(Array(3).fill("at the snapshot"));
  expect(await stack.containers()).toEqual(containers);
});

test("when the restored data does not start, all three go back to their old data", async () => {
  const containers = await stack.containers();
  const spoil = `until [ -e ${LISTENING} ]; do sleep 0.2; done; echo spoilt >${WORK}/restored/member/snap/db`;
  for (const node of await nodes()) await docker("exec", "--detach", node, "sh", "-c", spoil);
  await stack.configure({ timeouts: { ready: "150s" } });
  const { code, stderr } = await stack.tryCoppice("backup restore", "--snapshot", snapshot, "--yes");
  await stack.configure();
  expect([code, stderr]).toEqual([
    1,
    expect.stringContaining("has the data that it had before. Cluster API is resumed."),
  ]);
  expect(await notesOfMembers()).toEqual(Array(3).fill("later"));
  expect(await stack.containers()).toEqual(containers);
});

test("a member that runs and was left out stops a restore without the API", async () => {
  const [first] = await nodes();
  const { code, stderr } = await stack.tryCoppice("backup restore", "--from-member", first, "--ssh", first, "--yes");
  expect([code, stderr, await noteText()]).toEqual([
    1,
    expect.stringMatching(/still runs at .*Add it with --ssh/),
    "later",
  ]);
});

describe.each([
  ["the survivor's own data, over ssh,", (survivor) => ["--from-member", survivor, "--ssh", survivor], "later"],
  ["a snapshot from before the survivor was made", () => ["--snapshot", snapshot], "at the snapshot"],
])("with two containers removed, %s", (_, flags, expected) => {
  test("brings the cluster back, and Cluster API replaces the two", async () => {
    const machines = await kube.list("machines.cluster.x-k8s.io", { namespace: "trio" });
    const [survivor, ...dead] = machines
      .toSorted((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp))
      .map(({ metadata }) => metadata.name);
    await stack.lose("trio", () => dead);
    await stack.coppice("backup restore", ...flags(survivor), "--yes");
    const now = await nodes();
    expect([now.length, now.includes(survivor), await machineNames(kube, "trio")]).toEqual([3, true, now]);
    expect(await notesOfMembers()).toEqual(Array(3).fill(expected));
    expect(await onNode(survivor, "ls /var/lib/etcd")).toBe("member\n");
  });
});

test("with every member's data corrupt, the snapshot alone brings the cluster back", async () => {
  await kube.apply([note("at the snapshot")]);
  const [latest, containers] = [await stack.backUp(), await stack.containers()];
  await kube.apply([note("later")]);
  for (const node of await nodes())
    await onNode(node, "cd /var/lib/etcd/member/snap; rm db; head -c 1M /dev/urandom >db; pkill -9 -x etcd");
  const { code, stderr } = await stack.tryCoppice("backup restore", "--snapshot", latest, "--yes");
  expect([code, stderr]).toEqual([0, expect.stringContaining("no member has later data that can be read")]);
  expect([await noteText(), await stack.containers()]).toEqual(["at the snapshot", containers]);
  await stack.coppice("start");
  await stack.expectAtRest();
});
