import fs from "node:fs";
import path from "node:path";
import { HELD, PAUSED_BY_RESTORE } from "../../components/etcd-backup/pause";
import { merge } from "../../lib/data";
import { docker } from "../../lib/docker";
import { PACKAGE_ROOT, privateFile } from "../../lib/files";
import { configMap } from "../../lib/objects";
import { until } from "../support/servers";
import { CA } from "../support/stacks";
import { killedAt } from "./killing";
import { KEYS, startS3 } from "./s3";
import { isTrue, machineNames, shared as stack } from "./stack";

const FOLDER = ":s3:etcd/shared";
const precious = configMap({ name: "precious", namespace: "default" }, { value: "a-value-to-look-for" });
let s3, kube, settings, node;

const inBucket = async () => (await s3.rclone(["lsf", "--format=psh", FOLDER])).trim().split("\n");
const names = async () => (await inBucket()).map((row) => row.split(";")[0]);
const nodeIds = async () => (await kube.list("nodes")).map(({ metadata }) => metadata.uid).sort();
const liveCluster = () => kube.get("clusters.cluster.x-k8s.io", "shared", "shared");
const tryRestore = (snapshot, ...flags) =>
  stack.tryCoppice("backup restore", "--snapshot", snapshot, "--yes", ...flags);
const onNode = (script) => docker("exec", node.metadata.name, "sh", "-c", script);
const oldCopies = async () => Number(await onNode("find /var/lib/etcd -maxdepth 2 -name 'before-*' | wc -l"));
const awaitHealthy = () =>
  until("the cluster to be healthy", async () => (await stack.tryCoppice("status")).code === 0, 180);
async function download(name) {
  const outputFile = privateFile("snapshot", "");
  await s3.rclone(["cat", `${FOLDER}/${name}`], { outputFile });
  return fs.readFileSync(outputFile);
}

beforeAll(async () => {
  s3 = await startS3();
  Object.assign(stack.env, s3.env, { SEAL: "an encryption key" });
  settings = merge(s3.settings, { cluster: { backup: { retention: 3 } }, secrets: { seal: { env: "SEAL" } } });
  await stack.up();
  kube = await stack.kube();
  [node] = await kube.list("nodes", { selector: "node-role.kubernetes.io/control-plane" });
});
afterAll(() => s3.stop());

test("turning backups on replaces no machine, and up itself proves that the bucket is writable", async () => {
  const machines = await machineNames(kube, "shared");
  const wrong = await stack.tryUp(merge(settings, { cluster: { backup: { s3: { bucket: "missing" } } } }));
  expect([wrong.code === 0, /bucket of s3:missing\S+ does not exist/.test(wrong.output)]).toEqual([false, true]);
  await stack.up(settings);
  expect(await names()).toEqual([expect.stringMatching(/^shared_\d{8}T\d{6}Z_[0-9a-f]{8}\.db$/)]);
  expect(await stack.coppice("backup verify")).toContain("is whole");
  expect(await machineNames(kube, "shared")).toEqual(machines);
});

describe("a fault fails the Job and backup now, names its cause, and leaves earlier snapshots untouched", () => {
  /** Breaks the live CronJob or its Secret by replacing some text in it. */
  const breaking = (type, from, to) => async () => {
    const { apiVersion, kind, spec, data } = await kube.get(type, "backup-etcd", "kube-system");
    const intact = { apiVersion, kind, metadata: { name: "backup-etcd", namespace: "kube-system" } };
    const text = JSON.stringify({ spec, data });
    expect(text).toContain(from());
    await kube.patch(intact, JSON.parse(text.replaceAll(from(), to)), { fieldManager: "test" });
    return () => kube.patch(intact, { spec, data }, { fieldManager: "test" });
  };

  test.each([
    ["a wrong key", breaking("secret", () => btoa(KEYS.secret), btoa("wrong")), /step upload.*SignatureDoesNotMatch/s],
    [
      "a missing bucket",
      breaking("cronjob", () => "s3:etcd/", "s3:missing/"),
      /step upload.*bucket of s3:missing\S+ does not exist/s,
    ],
    [
      "a wrong CA",
      breaking("secret", () => btoa(settings.cluster.backup.s3.ca), btoa(CA)),
      /step upload.*certificate signed by unknown authority/s,
    ],
    ["S3 down", () => s3.stop().then(() => s3.start), /step upload.*connection refused/s],
    [
      "etcd unreachable",
      breaking("cronjob", () => "127.0.0.1:2379", "127.0.0.1:2999"),
      /step reach-etcd.*connection refused/s,
    ],
  ])("%s", async (_, inject, cause) => {
    const before = await inBucket();
    const repair = await inject();
    const { code, stderr } = await stack.tryCoppice("backup now").finally(repair);
    expect(code).toBe(1);
    expect(stderr).toMatch(cause);
    expect(stderr).not.toContain(KEYS.secret);
    expect(isTrue(await kube.get("job", /Job kube-system\/([\w-]+)/.exec(stderr)[1], "kube-system"), "Failed")).toBe(
      true,
    );
    expect(await inBucket()).toEqual(before);
  });
});

test("retention keeps exactly the newest three, and leaves alone other clusters' snapshots", async () => {
  const [first] = await names();
  const older = [1, 2, 3].map((day) => first.replace(/_\d{8}T/, `_2020010${day}T`));
  const foreign = [
    older[0].replace("shared_", "shared-2_"),
    older[0].replace("shared_", "shared2_"),
    older[0].replace(/_\w{8}\.db/, "_00000000.db"),
    "notes.txt",
  ];
  for (const name of [...older, ...foreign]) await s3.rclone(["rcat", `${FOLDER}/${name}`], { input: "x" });
  const newest = await stack.backUp();
  expect((await names()).sort()).toEqual([...foreign, older[2], first, newest].sort());
  expect((await stack.coppice("backup list")).match(/^\S+/gm).slice(-3)).toEqual([older[2], first, newest]);
  for (const name of foreign) await s3.rclone(["deletefile", `${FOLDER}/${name}`]);
});

test("a truncated snapshot fails verify, and restore refuses it", async () => {
  const newest = (await names()).sort().at(-1);
  const truncated = newest.replace(/_\d{8}T/, "_20990101T");
  await s3.rclone(["rcat", `${FOLDER}/${truncated}`], {
    inputFile: privateFile("cut", (await download(newest)).subarray(0, -4096)),
  });
  for (const outcome of [await stack.tryCoppice("backup verify"), await tryRestore(truncated)])
    expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining("is corrupt") });
  await s3.rclone(["deletefile", `${FOLDER}/${truncated}`]);
  expect((await stack.tryCoppice("backup restore", "--snapshot", newest)).stderr).toContain("needs confirmation");
});

test("a deleted ConfigMap comes back, and the next up succeeds and replaces no machine", async () => {
  const machines = await machineNames(kube, "shared");
  await kube.apply([precious]);
  const snapshot = await stack.backUp();
  expect((await download(snapshot)).includes(precious.data.value)).toBe(true);
  await kube.delete([precious]);

  await stack.coppice("backup restore", "--snapshot", snapshot, "--yes");
  expect((await kube.live([precious]))[0].data).toEqual(precious.data);
  await stack.pulumi(["up", "--yes", "--skip-preview", "--refresh"]);
  expect(await machineNames(kube, "shared")).toEqual(machines);
});

describe("with a scheduler that fails on a wrong flag", () => {
  const scheduler = async () =>
    (await kube.list("pods", { namespace: "kube-system", selector: "component=kube-scheduler" }))[0];

  async function whileItFails(act) {
    const replace = (from, to) => onNode(`sed -i s/${from}/${to}/ /etc/kubernetes/manifests/kube-scheduler.yaml`);
    await replace("--leader-elect", "--no-such-flag");
    try {
      await until("the scheduler to fail", async () => !isTrue(await scheduler(), "Ready"), 120);
      return await act();
    } finally {
      await replace("--no-such-flag", "--leader-elect");
    }
  }

  test("a restore resumes Cluster API, and keeps the old data until the scheduler is repaired", async () => {
    const { metadata } = await scheduler();
    const snapshot = await stack.backUp();
    await kube.delete([precious]);
    let restoring;
    await whileItFails(async () => {
      restoring = tryRestore(snapshot);
      const isResumed = async () => (await kube.live([precious])).length === 1 && !(await liveCluster()).spec.paused;
      await until("Cluster API to be resumed on the restored data", isResumed, 300);
      await new Promise((resolve) => setTimeout(resolve, 20_000));
      expect(await oldCopies()).toBe(1);
    });
    expect(await restoring).toMatchObject({
      code: 0,
      stderr: expect.stringContaining(`${metadata.name} is not Ready already`),
    });
    expect(await onNode("ls /var/lib/etcd")).toBe("member\n");
  });

  test("a restore that gives up on it is finished by hand as the manual says, and later writes stay", async () => {
    const manual = fs.readFileSync(path.join(PACKAGE_ROOT, "docs", "recovery.md"), "utf8");
    const steps = /### Finish by hand\n(.*?)\n#/s.exec(manual)[1];
    const machines = await machineNames(kube, "shared");
    const snapshot = await stack.backUp();
    await kube.delete([precious]);
    await stack.configure(merge(settings, { timeouts: { ready: "120s" } }));
    const outcome = await whileItFails(() => tryRestore(snapshot)).finally(() => stack.configure(settings));
    expect(outcome).toMatchObject({ code: 1, stderr: expect.stringMatching(/is resumed.*To finish by hand/s) });
    const later = configMap({ name: "later", namespace: "default" }, { value: "written since" });
    await kube.apply([later]);
    await until("the scheduler to be Ready", async () => isTrue(await scheduler(), "Ready"), 120);
    await awaitHealthy();

    const leftovers = async () => [
      ...(await onNode("find /var/lib /etc /run/systemd -maxdepth 3 -name 'coppice-restore*'"))
        .split("\n")
        .filter(Boolean),
      ...(await kube.list("configmaps,pods", { namespace: "kube-system" }))
        .map(({ metadata }) => metadata.name)
        .filter((name) => name.startsWith("coppice-restore")),
    ];
    expect([await oldCopies(), await leftovers()]).toEqual([1, expect.arrayContaining(["coppice-restore"])]);
    await onNode(`rm -rf ${steps.match(/\/var\/lib\/[\w/-]+/g).join(" ")}`);
    const [, namespace, name] = /the ConfigMap `(.+?)\/(.+?)`/.exec(steps);
    await kube.delete([configMap({ name, namespace }, {})]);
    await until("nothing of the restore to be left", async () => (await leftovers()).length === 0, 60);

    await stack.expectAtRest();
    expect((await kube.live([precious, later])).map(({ data }) => data)).toEqual([precious.data, later.data]);
    expect(await machineNames(kube, "shared")).toEqual(machines);
  });
});

test.each([
  ["through the API", []],
  ["without the API", ["--without-api"]],
])("a Cluster that the user has paused is restored %s, stays paused, and keeps its old data", async (_, flags) => {
  const [snapshot, copies] = [await stack.backUp(), await oldCopies()];
  await kube.delete([precious]);
  await kube.patch(await liveCluster(), { spec: { paused: true } });
  try {
    expect(await tryRestore(snapshot, ...flags)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("shared stays paused"),
    });
    expect([(await kube.live([precious])).length, (await liveCluster()).spec.paused]).toEqual([1, true]);
    expect(await oldCopies()).toBe(copies + 1);
  } finally {
    await until(
      "the resume",
      async () => kube.patch(await liveCluster(), { spec: { paused: null } }).then(() => true),
      300,
    );
  }
  await awaitHealthy();
});

test("a restore without the API lifts the pause of one that was cut short, and removes all old data", async () => {
  const snapshot = await stack.backUp();
  await killedAt(stack, "Preparing the restored data", "backup restore", "--snapshot", snapshot, "--yes");
  expect((await liveCluster()).spec.paused).toBe(true);
  expect(await tryRestore(snapshot, "--without-api")).toMatchObject({ code: 0 });
  const { spec, metadata } = await liveCluster();
  const marks = Object.keys(metadata.annotations ?? {}).filter((key) => [PAUSED_BY_RESTORE, HELD].includes(key));
  expect([spec.paused, marks, await oldCopies()]).toEqual([undefined, [], 0]);
});

test("an encrypted snapshot is unreadable in the bucket, and restores on machines that have changed since", async () => {
  const sealed = merge(settings, { cluster: { backup: { encryptionKey: { secret: "seal" } } } });
  await stack.up(sealed);
  const snapshot = (await names()).sort().at(-1);
  const content = await download(snapshot);
  expect([
    content.subarray(0, 6).toString(),
    content.includes(precious.data.value),
    content.includes("/registry/"),
  ]).toEqual(["RCLONE", false, false]);
  expect(await stack.coppice("backup verify")).toContain(snapshot.replace(".bin", ""));

  await kube.delete([precious]);
  const changed = merge(sealed, {
    cluster: {
      workers: { default: { kubeletArgs: { "max-pods": 90 } } },
    },
  });
  const atSnapshot = await machineNames(kube, "shared");
  await stack.up(changed);
  const [machines, containers, nodes] = [await machineNames(kube, "shared"), await stack.containers(), await nodeIds()];
  expect(machines).not.toEqual(expect.arrayContaining(atSnapshot));

  await stack.coppice("backup restore", "--snapshot", snapshot.replace(".bin", ""), "--yes");
  expect((await kube.live([precious]))[0].data).toEqual(precious.data);
  await stack.pulumi(["up", "--yes", "--skip-preview", "--refresh"]);
  expect([await machineNames(kube, "shared"), await stack.containers(), await nodeIds()]).toEqual([
    machines,
    containers,
    nodes,
  ]);
  expect(await stack.coppice("status")).toContain("Healthy");
});

test("what a recovery needs is a secret output", async () => {
  const { shared } = JSON.parse(await stack.pulumi(["stack", "output", "recovery", "--show-secrets", "--json"]));
  expect(Object.keys(shared).sort()).toEqual(["shared-ca", "shared-etcd", "shared-proxy", "shared-sa"]);
  expect(shared["shared-sa"]).toEqual((await kube.get("secret", "shared-sa", "shared")).data);
  expect(JSON.parse(await stack.pulumi(["stack", "output", "recovery"]))).toEqual({ shared: "[secret]" });
});
