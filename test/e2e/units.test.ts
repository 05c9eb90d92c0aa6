import fs from "node:fs";
import { GATEWAY } from "../../lab/paths";
import { selfSigned } from "../../lib/certificates";
import { privateFile } from "../../lib/files";
import { configMap, namespace, secret } from "../../lib/objects";
import { toYaml, toYamlStream } from "../../lib/yaml";
import { gitServer, until } from "../support/servers";
import { publishChart } from "./chart";
import { shared as stack } from "./stack";

const EDGE = "shared-edge";
const PASSWORD = "never-in-a-plan";
const RBAC = "rbac.authorization.k8s.io";
let git, settings, kube, edge;

const fileOf = (...objects) => ({ file: privateFile("objects.yaml", toYamlStream(objects)) });
const note = (name) => configMap({ name }, { text: "as written" });
const patching = (name) => [
  { target: { kind: "ConfigMap", name }, patch: [{ op: "add", path: "/data/patched", value: "done" }] },
];
const SITE = [
  namespace("site"),
  { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata: { name: "site" }, provisioner: "example.net/x" },
  secret({ name: "login" }, { password: "${password}" }),
  note("kept"),
  note("lost"),
];
const TENANT = {
  apiVersion: `${RBAC}/v1`,
  kind: "RoleBinding",
  metadata: { name: "tenant" },
  roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "admin" },
  subjects: [{ kind: "ServiceAccount", name: "tenant", namespace: "flux-system" }],
};

beforeAll(async () => {
  const pair = await selfSigned([], [GATEWAY], 2);
  git = await gitServer(GATEWAY, 8443, pair, "token");
  git.commit({ "base/synced.yaml": toYaml(note("synced")) });
  await publishChart(git);
  const [server, ca] = [`https://${GATEWAY}:8443`, pair.certificate];
  const site = (...objects) => ({
    manifests: fileOf(...SITE, ...objects),
    namespace: "site",
    patches: patching("kept"),
    secretValues: { password: { secret: "password" } },
  });
  const demo = {
    helm: { repository: `${server}/files`, chart: "demo", version: "1.0.0", ca },
    values: { auth: { password: "plain" } },
    patches: patching("demo"),
    timeout: "4m",
    dependsOn: ["site"],
  };
  const base = {
    kustomization: { url: `${server}/fleet`, path: "base", token: { secret: "git" }, ca },
    namespace: "site",
    patches: patching("synced"),
    dependsOn: ["site"],
  };
  const tenant = { manifests: fileOf(note("own")), namespace: "site", serviceAccount: "tenant", dependsOn: ["demo"] };
  settings = (isWhole) => {
    const [extra, others] = isWhole ? [[note("dropped")], { base }] : [[], {}];
    return {
      flux: { lockdown: true },
      cluster: { units: { site: site(TENANT, ...extra), demo, ...others, ...(isWhole && { tenant }) } },
      workloadClusters: { [EDGE]: { infrastructure: "capd", units: { site: site(...extra), demo, ...others } } },
      secrets: { git: { env: "GIT_TOKEN" }, password: { env: "PASSWORD" } },
    };
  };
  Object.assign(stack.env, { GIT_TOKEN: "token", PASSWORD });
  await stack.up(settings(true));
  [kube, edge] = [await stack.kube(), await stack.kube(EDGE)];
});
afterAll(() => git.stop());

const notesIn = async (cluster) =>
  (await cluster.list("configmaps", { namespace: "site" }))
    .map(({ metadata }) => metadata.name)
    .filter((name) => name !== "kube-root-ca.crt")
    .sort();

test("under lockdown, every kind of unit is applied and patched in both clusters", async () => {
  for (const name of ["kustomize-controller", "helm-controller"])
    expect((await kube.get("deployment", name, "flux-system")).spec.template.spec.containers[0].args).toContain(
      "--default-service-account=default",
    );
  for (const cluster of [kube, edge]) {
    expect((await cluster.get("storageclass", "site")).provisioner).toBe("example.net/x");
    expect((await cluster.get("secret", "login", "site")).data).toEqual({ password: btoa(PASSWORD) });
    for (const name of ["kept", "synced"])
      expect((await cluster.get("configmap", name, "site")).data).toEqual({ text: "as written", patched: "done" });
    expect((await cluster.get("configmap", "demo", "demo")).data).toEqual({ password: "plain", patched: "done" });
  }
  expect(await notesIn(kube)).toEqual(["dropped", "kept", "lost", "own", "synced"]);
  expect(fs.readFileSync(stack.stateFile(), "utf8")).not.toMatch(RegExp(`${PASSWORD}|${btoa(PASSWORD)}`));
  await stack.expectAtRest();
});

test("status and plan report an object that was deleted by hand", async () => {
  await edge.delete([configMap({ name: "lost", namespace: "site" }, {})]);
  expect((await stack.tryCoppice("status", "--cluster", EDGE)).output).toContain(
    "ConfigMap lost in site does not exist",
  );
  expect(JSON.parse(await stack.coppice("plan", "--format", "json")).drift).toMatchObject([
    { cluster: EDGE, id: "ConfigMap/site/lost", repair: "start" },
  ]);
});

test("an object that leaves the file, and a unit that leaves the stack, are pruned as the plan says", async () => {
  await stack.configure(settings(false));
  const { uninstalls } = JSON.parse(await stack.coppice("plan", "--format", "json"));
  expect(uninstalls.map(({ cluster, name }) => `${cluster}: ${name}`).sort()).toEqual([
    `${EDGE}: ConfigMap dropped in site`,
    `${EDGE}: base`,
    "shared: ConfigMap dropped in site",
    "shared: base",
    "shared: tenant",
  ]);
  await stack.up(settings(false));
  await until("Flux to prune", async () => ![...(await notesIn(kube)), ...(await notesIn(edge))].includes("synced"));
  expect(await notesIn(kube)).toEqual(["kept", "lost"]);
  expect(await notesIn(edge)).toEqual(["kept"]);
});

test("nothing of them is left once the units and the workload cluster are removed", async () => {
  await stack.up({ flux: { components: ["source", "kustomize", "helm"] } });
  expect(await stack.containers(EDGE)).toEqual({});
  expect(await kube.get("storageclass", "site")).toBeUndefined();
  expect(await kube.get("namespace", "site")).toBeUndefined();
  expect(await kube.get("configmap", "demo", "demo")).toBeUndefined();
});
