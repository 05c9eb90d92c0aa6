// The first release builds a stack, and today's code takes it over. With KEEP_STATE, its state becomes the fixture.
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { stackFileNamed } from "../../components/platform/project";
import { NEWER_ETCD_TAG } from "../../lab/catalogue";
import { GATEWAY } from "../../lab/paths";
import { selfSigned } from "../../lib/certificates";
import { merge } from "../../lib/data";
import { PACKAGE_ROOT, privateFile, scratchFolder } from "../../lib/files";
import { configMap } from "../../lib/objects";
import { run } from "../../lib/process";
import { toYaml } from "../../lib/yaml";
import { gitServer } from "../support/servers";
import { fixture } from "../support/stacks";
import { startS3 } from "./s3";
import { TestStack } from "./stack";

const RELEASE = "6f888a4";
const EDGE = "management-edge";
const ANNOTATIONS = { "example.net/tags": '["fast","storage"]' };
const stack = new TestStack("management");
const greeting = configMap({ name: "greeting", namespace: "default" }, { text: "hello" });
const precious = configMap({ name: "precious", namespace: "default" }, { value: "from the old release" });
let s3, git, snapshot, containers;

const allContainers = async () => ({ ...(await stack.containers()), ...(await stack.containers(EDGE)) });

/** A checkout of the release, with this one's packages and stack file. */
async function checkOut() {
  const [folder, outputFile] = [scratchFolder(), privateFile("release.tar", "")];
  await run("git", ["archive", RELEASE], { cwd: PACKAGE_ROOT, outputFile });
  await run("tar", ["-xf", outputFile], { cwd: folder });
  fs.symlinkSync(fs.realpathSync(path.join(PACKAGE_ROOT, "node_modules")), path.join(folder, "node_modules"));
  fs.copyFileSync(stackFileNamed(stack.name, PACKAGE_ROOT).file, stackFileNamed(stack.name, folder).file);
  return folder;
}

beforeAll(async () => {
  const pair = await selfSigned([], [GATEWAY], 2);
  [s3, git] = [await startS3(), await gitServer(GATEWAY, 8443, pair, "token")];
  git.commit({ "base/greeting.yaml": toYaml(greeting) });
  Object.assign(stack.env, s3.env, { GIT_TOKEN: "token" });
  const kustomization = {
    url: `https://${GATEWAY}:8443/fleet`,
    path: "base",
    token: { secret: "git" },
    ca: pair.certificate,
  };
  stack.base = merge(merge(stack.base, s3.settings), {
    // That release's backup job runs etcdutl, which the image of etcd 3.5 lacks.
    cluster: {
      kubeadm: { etcdImageTag: NEWER_ETCD_TAG },
      workers: { default: { replicas: 1, nodeAnnotations: ANNOTATIONS } },
    },
    workloadClusters: { [EDGE]: { infrastructure: "capd", units: { base: { kustomization } } } },
    secrets: { git: { env: "GIT_TOKEN" } },
  });
  await stack.remove();
  await stack.configure();

  stack.cwd = await checkOut();
  await stack.pulumi(["up", "--yes", "--skip-preview"]);
  await (await stack.kube()).apply([precious]);
  snapshot = await stack.backUp();
  if (process.env.KEEP_STATE) {
    // These two hold the checkout's paths.
    const state = JSON.stringify(JSON.parse(await stack.pulumi(["stack", "export"])), (key, value) =>
      ["sourcePosition", "stackTrace"].includes(key) ? undefined : value,
    );
    fs.writeFileSync(fixture(`states/${RELEASE}.json.gz`), gzipSync(state));
    fs.copyFileSync(stackFileNamed(stack.name, PACKAGE_ROOT).file, fixture(`states/${RELEASE}.yaml`));
  }
  stack.cwd = PACKAGE_ROOT;
  containers = await allContainers();
});
afterAll(async () => {
  await Promise.all([s3.stop(), git.stop()]);
  if (!process.env.KEEP_CLUSTER) await stack.remove();
});

test("today's code updates it with the same machines, annotations and unit", async () => {
  expect(JSON.parse(await stack.coppice("plan", "--format", "json"))).toMatchObject({
    refusals: [],
    replacements: [],
    deletions: [],
    uninstalls: [],
  });
  await stack.coppice("start");
  await stack.expectAtRest();
  expect(await allContainers()).toEqual(containers);
  const worker = (await (await stack.kube()).list("nodes")).find(({ metadata }) => metadata.name.includes("-default-"));
  expect(worker.metadata.annotations).toMatchObject(ANNOTATIONS);
  expect(await (await stack.kube(EDGE)).live([greeting])).toMatchObject([{ data: greeting.data }]);
});

test("it restores the release's snapshot", async () => {
  const kube = await stack.kube();
  await kube.delete([precious]);
  expect(await stack.coppice("backup verify", "--restore", "--snapshot", snapshot)).toContain("2 Clusters, 3 Machines");
  await stack.coppice("backup restore", "--snapshot", snapshot, "--yes");
  expect(await kube.live([precious])).toMatchObject([{ data: precious.data }]);
  await stack.coppice("start");
  await stack.expectAtRest();
  expect(await allContainers()).toEqual(containers);
});

test("it destroys it", async () => {
  await stack.destroy();
  expect([await allContainers(), await stack.hasKind()]).toEqual([{}, false]);
});
