import fs from "node:fs";
import path from "node:path";
import { GATEWAY } from "../../lab/paths";
import { selfSigned } from "../../lib/certificates";
import { merge } from "../../lib/data";
import { configMap } from "../../lib/objects";
import { run } from "../../lib/process";
import { toYaml } from "../../lib/yaml";
import { gitServer } from "../support/servers";
import { publishChart } from "./chart";
import { pushArtifact, registryServer } from "./oci";
import { isTrue, machineNames, shared as stack } from "./stack";

const EDGE = "shared-edge";
const PASSWORD = "a,b[0]=c";
let git, registry, kube, settings, machines;
const withEdge = (changes = {}) => merge(settings, { workloadClusters: { [EDGE]: changes } });
const upgraded = { version: "v1.34.3" };
const withoutEdge = () => ({ ...settings, workloadClusters: {} });

beforeAll(async () => {
  const pair = await selfSigned([], [GATEWAY], 2);
  git = await gitServer(GATEWAY, 8445, pair, "token");
  git.commit({
    "base/greeting.yaml": toYaml(configMap({ name: "greeting", namespace: "default" }, { text: "${text}" })),
  });
  await publishChart(git);
  const [server, ca] = [`https://${GATEWAY}:8445`, pair.certificate];
  registry = await registryServer(8444, pair, "site:token");
  await run("tar", ["-czf", "../files/base.tgz", "base"], { cwd: git.work });
  const archive = (name) => fs.readFileSync(path.join(git.folder, "files", name));
  await pushArtifact("folder", "units/fleet", "1.0.0", archive("base.tgz"));
  await pushArtifact("chart", "units/demo", "1.0.0", archive("demo.tgz"), { name: "demo", version: "1.0.0" });
  const units = {
    "base-from-oci": {
      kustomization: {
        url: `${registry.url}/units/fleet`,
        semver: "1.x",
        path: "base",
        username: "site",
        token: { secret: "git" },
        ca,
      },
      namespace: "kube-public",
      values: { text: "from OCI" },
    },
    "demo-from-oci": {
      helm: {
        repository: `${registry.url}/units`,
        chart: "demo",
        version: "1.x",
        credentials: { secret: "login" },
        ca,
      },
      values: { auth: { password: "from OCI" } },
    },
    base: {
      kustomization: { url: `${server}/fleet`, path: "base", token: { secret: "git" }, ca },
      values: { text: "hello" },
    },
    demo: {
      helm: { repository: `${server}/files`, chart: "demo", version: "1.0.0", ca },
      secretValues: { "auth.password": { secret: "password" } },
      dependsOn: ["base"],
    },
  };
  settings = {
    workloadClusters: { [EDGE]: { infrastructure: "capd", version: "v1.33.4", protect: true, units } },
    secrets: { git: { env: "GIT_TOKEN" }, password: { env: "PASSWORD" }, login: { env: "LOGIN" } },
  };
  Object.assign(stack.env, { GIT_TOKEN: "token", PASSWORD, LOGIN: "site:token" });
  await stack.up(withoutEdge());
  kube = await stack.kube();
  machines = await machineNames(kube, "shared");
});
afterAll(() => Promise.all([git.stop(), registry.stop()]));

test("a workload cluster is created in its own namespace, and a Helm unit becomes Ready after the Kustomization that it needs", async () => {
  await stack.up(withEdge());
  const edge = await stack.kube(EDGE);
  expect((await edge.list("nodes")).map((node) => isTrue(node, "Ready"))).toEqual([true]);
  expect((await edge.get("configmap", "greeting", "default")).data).toEqual({ text: "hello" });
  expect((await edge.get("configmap", "demo", "demo")).data).toEqual({ password: PASSWORD });
  const [base, demo] = [await kube.get("kustomization", "base", EDGE), await kube.get("helmrelease", "demo", EDGE)];
  expect(isTrue(demo, "Ready")).toBe(true);
  expect(demo.metadata.creationTimestamp >= base.status.history[0].firstReconciled).toBe(true);
  expect(await stack.coppice("status", "--cluster", EDGE)).toContain("Healthy");
  expect(fs.readFileSync(stack.stateFile(), "utf8")).not.toContain(btoa(PASSWORD));
});

test("a folder and a chart are installed from an OCI registry, with its login and its private CA", async () => {
  const edge = await stack.kube(EDGE);
  expect((await edge.get("configmap", "greeting", "kube-public")).data).toEqual({ text: "from OCI" });
  expect((await edge.get("configmap", "demo", "demo-from-oci")).data).toEqual({ password: "from OCI" });
});

test("it is upgraded as the plan says, and keeps its units", async () => {
  const before = await machineNames(kube, EDGE);
  await stack.configure(withEdge(upgraded));
  expect(JSON.parse(await stack.coppice("plan", "--format", "json")).replacements).toMatchObject([
    { cluster: EDGE, pool: "control-plane", machines: 1 },
  ]);
  await stack.up(withEdge(upgraded));
  const edge = await stack.kube(EDGE);
  const nodes = await edge.list("nodes");
  expect(nodes.map((node) => [node.status.nodeInfo.kubeletVersion, isTrue(node, "Ready")])).toEqual([
    ["v1.34.3", true],
  ]);
  expect(await machineNames(kube, EDGE)).toEqual([expect.not.stringMatching(before[0])]);
  expect(await edge.get("configmap", "demo", "demo")).toBeDefined();
  expect(await machineNames(kube, "shared")).toEqual(machines);
});

test("protect blocks its removal before anything is deleted", async () => {
  const containers = await stack.containers(EDGE);
  await stack.configure(withoutEdge());
  const plan = await stack.tryCoppice("plan", "--format", "json");
  expect([plan.code, JSON.parse(plan.stdout)]).toMatchObject([
    1,
    {
      refusals: [expect.stringContaining(`protect is on for ${EDGE}`)],
      deletions: [{ cluster: EDGE, pool: "control-plane", machines: 1 }],
    },
  ]);
  const { code, output } = await stack.tryPulumi(["up", "--yes", "--skip-preview"]);
  expect([code === 0, output.includes("protect")]).toEqual([false, true]);
  for (const flags of [[], ["--skip-preview"]]) {
    const refused = await stack.tryPulumi(["destroy", "--yes", ...flags]);
    expect([refused.code === 0, refused.output.includes("protect")]).toEqual([false, true]);
  }
  expect(await stack.containers(EDGE)).toEqual(containers);
  expect(await kube.get("helmrelease", "demo", EDGE)).toBeDefined();
});

test("removing it deletes its machines, and no management Machine changes", async () => {
  await stack.up(withEdge({ ...upgraded, protect: false }));
  await stack.up({ ...withoutEdge(), flux: { components: ["source", "kustomize", "helm"] } });
  expect(await stack.containers(EDGE)).toEqual({});
  expect(await kube.get("namespace", EDGE)).toBeUndefined();
  expect(await machineNames(kube, "shared")).toEqual(machines);
});
