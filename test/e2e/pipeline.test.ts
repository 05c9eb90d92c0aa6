// An environment repository with Coppice from a git URL, driven by its own scripts as a forge's runner would.
import { setTimeout as pause } from "node:timers/promises";
import { GATEWAY } from "../../lab/paths";
import { forLab, writeStack } from "../../lab/site";
import { merge } from "../../lib/data";
import { containersOf } from "../../lib/docker";
import { writeTree } from "../../lib/files";
import { openKube } from "../../lib/kube";
import { run } from "../../lib/process";
import { toYaml } from "../../lib/yaml";
import { copyOfInstall } from "../support/installs";
import { proxyServer } from "../support/servers";
import { BUCKET_HOST, S3_HOST, startS3 } from "./s3";
import { machineNames, TestStack } from "./stack";

const NAME = "piped";
const FOLDER = `:s3:etcd/${NAME}`;
const stack = new TestStack(NAME, { cluster: { workers: { default: { replicas: 1 } } }, bootstrap: { keep: true } });
let s3, proxy, kube;

const script = (name, argument) => stack.run("sh", [`ci/${name}.sh`, argument], { STACKS: stack.name });
const succeeds = (text) => ({ code: 0, output: expect.stringMatching(text) });
const fails = (text) => ({ code: 1, output: expect.stringMatching(text) });
const git = (...args) =>
  run("git", ["-c", "user.name=test", "-c", "user.email=test@example.net", ...args], { cwd: stack.cwd });
const kind = async () => openKube("kind", await run("kind", ["get", "kubeconfig", "--name", stack.kindName]));

async function commit(changes = {}) {
  writeStack(stack.name, forLab(merge(stack.base, changes)), stack.cwd);
  await git("add", "--all");
  await git("commit", "--message", "Change the stack");
}

beforeAll(async () => {
  s3 = await startS3();
  proxy = await proxyServer(GATEWAY, 3128, [S3_HOST, BUCKET_HOST], GATEWAY);
  await stack.remove();
  stack.useInstall(await copyOfInstall("git"));
  Object.assign(stack.env, s3.env);
  stack.base = merge(merge(stack.base, s3.settings), {
    cluster: { backup: { s3: { endpoint: `${S3_HOST}:9000`, addressing: "virtualHost" } } },
    proxies: { httpsProxy: `http://${GATEWAY}:3128` },
  });
  writeTree(stack.cwd, { "ci/pipeline.yaml": toYaml({ stacks: [{ name: stack.name }] }) });
  await git("init", "--initial-branch=main");
  await commit();
});
afterAll(() => Promise.all([s3.stop(), proxy.stop(), stack.remove()]));

test("each-stack.sh up builds the cluster, and the kind that is kept has no copy of it", async () => {
  expect(await script("each-stack", "up")).toMatchObject({ code: 0 });
  kube = await stack.kube();
  await stack.expectAtRest();
  expect(await (await kind()).list("clusters,machines", { namespace: "*" })).toEqual([]);
});

test("the backup job reaches its bucket by a virtual host that only the proxy resolves", async () => {
  expect(await s3.rclone(["lsf", FOLDER])).toMatch(/^piped_\w+\.db\n$/);
  expect(proxy.requests()).toEqual([`CONNECT ${BUCKET_HOST}:9000`]);
  expect(await script("each-stack", "verify")).toMatchObject(succeeds(/It restores, and holds 2 Nodes/));
});

test("an overdue snapshot fails the scheduled check and status, until backup now", async () => {
  const name = (await s3.rclone(["lsf", FOLDER])).trim();
  await s3.rclone(["moveto", `${FOLDER}/${name}`, `${FOLDER}/${name.replace(/_\d{8}T/, "_20200102T")}`]);
  expect(await script("each-stack", "verify")).toMatchObject(fails(/schedule/));
  expect(await stack.tryCoppice("status")).toMatchObject(fails(/snapshot, of 2020-01-02.* is older than the schedule/));
  await stack.backUp();
  expect(await stack.coppice("status")).toContain("Healthy");
});

test("the scheduled check fails on drift and changes nothing, and the next update repairs it", async () => {
  const job = () => kube.get("cronjob", "backup-etcd", "kube-system");
  expect(await script("each-stack", "drift")).toMatchObject(succeeds(/Nothing changes/));
  await kube.patch(await job(), { spec: { schedule: "0 0 2 2 *" } }, { fieldManager: "kubectl-edit" });
  expect(await script("each-stack", "drift")).toMatchObject(fails(/backup-etcd/));
  expect((await job()).spec.schedule).toBe("0 0 2 2 *");
  expect(await script("each-stack", "up")).toMatchObject({ code: 0 });
  expect((await job()).spec.schedule).toBe(stack.base.cluster.backup.schedule);
});

test("deploy leaves a replacement for the window, and the schedule carries it out only then", async () => {
  const [before, kindContainers] = [await machineNames(kube, NAME), await containersOf(stack.kindName)];
  // The deployment and the first scheduled run must both end before it opens.
  const opens = (Math.floor(Date.now() / 60_000) + 5) * 60_000;
  const hours = [opens, opens + 3_600_000].map((time) => new Date(time).toISOString().slice(11, 16)).join("-");
  await commit({
    cluster: {
      maintenanceWindow: { hours, timeZone: "UTC" },
      workers: { default: { kubeletArgs: { "max-pods": 90 } } },
    },
  });
  await stack.coppice("pipeline deploy");
  expect(await script("pending", stack.name)).toMatchObject(succeeds(/No replacement is due/));
  expect(await machineNames(kube, NAME)).toEqual(before);

  await pause(opens - Date.now());
  expect(await script("pending", stack.name)).toMatchObject(succeeds(/replaces 1 machine/));
  const after = await machineNames(kube, NAME);
  expect([after.length, before.filter((name) => !after.includes(name))]).toEqual([
    2,
    [expect.stringContaining("-default-")],
  ]);
  expect(await script("pending", stack.name)).toMatchObject(succeeds(/No replacement is due/));
  expect(await containersOf(stack.kindName)).toEqual(kindContainers);
});

test("destroy removes the cluster and the kind that was kept", async () => {
  await stack.coppice("pulumi destroy --yes --skip-preview --stack");
  expect([await stack.containers(), await stack.hasKind(), await stack.resources()]).toEqual([{}, false, []]);
});
