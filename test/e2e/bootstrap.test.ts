import { GATEWAY } from "../../lab/paths";
import { selfSigned } from "../../lib/certificates";
import { containersOf } from "../../lib/docker";
import { configMap, namespace, object } from "../../lib/objects";
import { toYaml } from "../../lib/yaml";
import { gitServer, until } from "../support/servers";
import { createDurable, deleteDurable, durableKubeconfig } from "./durable";
import { TestStack } from "./stack";

const EDGE = "site-edge";
const stack = new TestStack("site");
let git, durable, settings;

beforeAll(async () => {
  await stack.remove();
  durable = await createDurable(stack);

  const pair = await selfSigned([], [GATEWAY], 2);
  git = await gitServer(GATEWAY, 8443, pair, "token");
  git.commit({ "early/early.yaml": toYaml(configMap({ name: "early", namespace: "default" }, {})) });
  const source = {
    url: `https://${GATEWAY}:8443/fleet`,
    path: "early",
    token: { secret: "git" },
    ca: pair.certificate,
  };
  settings = {
    bootstrap: { kubeconfig: { secret: "durable" }, units: { early: { kustomization: source } } },
    workloadClusters: { [EDGE]: { infrastructure: "capd" } },
    secrets: { durable: { file: durableKubeconfig }, git: { env: "GIT_TOKEN" } },
  };
  stack.env.GIT_TOKEN = "token";
});
afterAll(() => Promise.all([git.stop(), stack.remove(), deleteDurable()]));

test("up builds from an existing cluster, installs a unit there, and leaves no copy of the Cluster in it", async () => {
  await stack.up(settings);
  expect(await stack.coppice("status")).toMatch(/self-managed[^]*Healthy/);
  expect(await stack.hasKind()).toBe(false);
  expect(await durable.get("configmap", "early", "default")).toBeDefined();
  expect(await durable.list("clusters,machines", { namespace: "*" })).toEqual([]);
});

test("destroy refuses while a Cluster that the stack does not know exists, and deletes nothing", async () => {
  const kube = await stack.kube();
  const spec = {
    controlPlaneRef: { apiGroup: "controlplane.cluster.x-k8s.io", kind: "KubeadmControlPlane", name: "x" },
  };
  const stranger = object("cluster.x-k8s.io/v1beta2", "Cluster", { name: "x", namespace: "other" }, { spec });
  await kube.apply([namespace("other"), stranger]);
  const before = await stack.resources();
  const { code, output } = await stack.tryPulumi(["destroy", "--yes", "--skip-preview"]);
  expect([code === 0, output.includes("also manages other/x")]).toEqual([false, true]);
  expect((await stack.resources()).map(({ urn }) => urn)).toEqual(before.map(({ urn }) => urn));
  await kube.delete([stranger]);
  await until("the stranger to go", async () => (await kube.live([stranger])).length === 0);
});

test("destroy deletes the workload cluster too, and leaves the existing cluster without this stack's objects", async () => {
  expect(await containersOf(EDGE)).toHaveLength(2);
  await stack.destroy();
  expect([await stack.containers(), await stack.containers(EDGE), await stack.resources()]).toEqual([{}, {}, []]);
  await until("the namespace and the unit to go", async () => {
    const left = await durable.live([namespace("site"), configMap({ name: "early", namespace: "default" }, {})]);
    return left.length === 0;
  });
});
