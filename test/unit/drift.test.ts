// `plan` and the repair of `start`, from a stack's state to clusters in memory.
import { gzipSync } from "node:zlib";
import { repairDrift } from "../../cli/drift";
import { plan } from "../../cli/plan";
import { rewriteSecrets } from "../../components/cluster/security/rewrite";
import { upstreamFolder } from "../../lab/paths";
import { base64, merge } from "../../lib/data";
import { ApiError } from "../../lib/kube";
import { configMap, namespace, secret } from "../../lib/objects";
import { toYamlStream } from "../../lib/yaml";
import { appliedStack } from "../support/applied-stack";
import { useFakeClock } from "../support/fake-clock";
import { machine } from "../support/live";
import { CHART, FOLDER } from "../support/plans";
import { find, problems, rendered, secretsNamed, SHIPPED, stackOf } from "../support/stacks";
import { withUpstream } from "../support/suites";

const PASSWORD = "hunter2-hunter2";
const CLOUDS = "clouds: {openstack: {auth: {auth_url: 'https://cloud.example.net', username: u, password: p}}}";
const mockWorld = {};

jest.mock("node:timers/promises");
jest.mock("../../lib/credentials", () => ({ connect: async ({ cluster }) => mockWorld.kubes[cluster] }));
jest.mock("../../components/cluster/check", () => ({
  awaitMachines: async (_, { cluster }) => void mockWorld.awaited.push(cluster),
}));
jest.mock("../../components/cluster/security/rewrite");
jest.mock("../../lib/progress", () => ({
  ...jest.requireActual("../../lib/progress"),
  ask: async () => mockWorld.answer,
}));
jest.mock("../../cli/target", () => ({
  openTarget: () => mockWorld.target,
  readState: async () => mockWorld.state,
  secretsFor: async () => mockWorld.secrets,
  outsideFor: async () => mockWorld.outside,
}));
useFakeClock();

const BASE = {
  cluster: { workers: { default: { replicas: 2 } } },
  workloadClusters: {
    edge: {
      infrastructure: "capd",
      units: { demo: { ...CHART, secretValues: { password: { secret: "password" } } } },
    },
  },
  secrets: secretsNamed("password"),
};

let store, said;
const setStack = (name, changes) => void (mockWorld.target = { name, stack: stackOf(name, changes) });
const editStack = (changes) => setStack("capd", merge(BASE, changes));

async function deploy(name = "capd", changes = BASE) {
  setStack(name, changes);
  const { stack } = mockWorld.target;
  const values = { password: PASSWORD, openstack: CLOUDS, old: "1".repeat(32), key: "2".repeat(32) };
  const secrets = Object.fromEntries(
    Object.keys(stack.settings.secrets).map((key) => [key, values[key] ?? "user:pass"]),
  );
  const outside = { mirror: upstreamFolder(), proxy: {} };
  Object.assign(mockWorld, await appliedStack(stack, secrets), { secrets, outside, awaited: [] });
  ({ store } = mockWorld.kubes[stack.management.name]);
}

beforeEach(() => {
  said = [];
  for (const method of ["log", "error"]) jest.spyOn(console, method).mockImplementation((text) => said.push(text));
  process.stdin.isTTY = false;
});
afterEach(() => {
  jest.restoreAllMocks();
  process.exitCode = undefined;
});

async function planned(options = {}) {
  process.exitCode = undefined;
  await plan("stack", { format: "markdown", limit: "65000", ...options });
  return said.at(-1);
}
const drift = async () => JSON.parse(await planned({ format: "json" })).drift;
const live = (kind, name) => find(store.all(), kind, name);
const by = (manager, fieldsV1) => ({ metadata: { managedFields: [{ manager, fieldsV1 }] } });
const writes = () =>
  mockWorld.calls.made.filter((call) => call.writes).map(({ text }) => text.replace(/ in the.*/, ""));
function repair() {
  mockWorld.calls.made = [];
  return repairDrift(mockWorld.target, mockWorld.state);
}

withUpstream("drift", () => {
  test.each(SHIPPED)("an untouched %s has none, and neither command writes to it", async (name) => {
    await deploy(name, {});
    for (const host of store.all("BareMetalHost")) store.patch(host, { spec: { online: false } });
    await repair();
    expect(await planned({ failOn: "drift" })).not.toMatch(/drift/i);
    expect([process.exitCode, writes()]).toEqual([undefined, []]);
  });

  test("a deleted controller, an edited Deployment, a scaled pool and a deleted Secret are reported and repaired", async () => {
    await deploy();
    store.delete(live("Deployment", "source-controller"));
    store.delete(live("Secret", "demo-values"));
    const edge = mockWorld.kubes.edge.store;
    edge.patch(find(edge.all(), "Deployment", "calico"), { spec: { replicas: 0 } });
    const scaled = { spec: { replicas: 3 }, ...by("kubectl", { "f:spec": { "f:replicas": {} } }) };
    store.patch(live("MachineDeployment", "management"), scaled);

    const text = await planned({ failOn: "drift" });
    expect(process.exitCode).toBe(2);
    expect(text).not.toContain("Nothing changes");
    expect(text).toContain("**This change deletes 1 machine.** **4 objects have drifted.**");
    expect(text).toContain("Putting it back deletes 1 machine.");
    expect(text).toContain("`Deployment.apps/flux-system/source-controller` is missing.");
    expect(text).toContain("by `kubectl`: `spec.replicas` from `2` to `3`");
    await planned({ failOn: "delete" });
    expect(process.exitCode).toBe(2);

    await repair();
    expect(writes()).toEqual([
      "apply Secret demo-values",
      "apply Deployment source-controller",
      "apply Deployment calico-kube-controllers",
      "apply MachineDeployment management-default",
    ]);
    expect(live("Secret", "demo-values").metadata.annotations).toHaveProperty(["pulumi.com/patchFieldManager"]);
    expect([mockWorld.awaited, await drift()]).toEqual([["management"], []]);
  });

  test("a changed Secret is named by its key, and neither value is shown", async () => {
    await deploy();
    store.patch(live("Secret", "demo-values"), { data: { password: base64("other-password") } });
    expect(await drift()).toMatchObject([{ state: "changed", fields: [{ path: "data.password" }] }]);
    await planned();
    await repair();
    for (const value of [PASSWORD, "other-password"])
      for (const form of [value, base64(value)]) expect(said.join()).not.toContain(form);
  });

  test("what Flux has set, and what is handed over to Git, is no drift", async () => {
    await deploy();
    const edit = { spec: { replicas: 2 }, ...by("kustomize-controller", { "f:spec": { "f:replicas": {} } }) };
    store.patch(live("Deployment", "helm-controller"), edit);
    store.delete(live("Deployment", "source-controller"));
    for (const item of mockWorld.state.applied) item.isHandedOver = item.object.metadata.name === "source-controller";
    expect(await drift()).toEqual([]);
  });

  test("a webhook's Deployment and certificate come back, and are asked, before the objects that need them", async () => {
    await deploy();
    for (const [kind, name] of [
      ["MachineHealthCheck", "management"],
      ["Deployment", "capi-controller-manager"],
      ["Deployment", "cert-manager-webhook"],
      ["Certificate", "capi-serving-cert"],
    ])
      store.delete(live(kind, name));
    store.admit = (_, { kind }) => {
      if (kind === "Certificate") live("Deployment", "cert-manager-webhook");
    };
    await repair();
    expect(
      writes()
        .filter((text) => !/CertificateRequest/.test(text))
        .slice(-3),
    ).toEqual([
      "apply Certificate capi-serving-cert",
      "apply Cluster coppice-probe",
      "apply MachineHealthCheck management-default",
    ]);
  });

  test("the repair fails while a controller does not come up", async () => {
    await deploy();
    store.delete(live("Deployment", "source-controller"));
    mockWorld.calls.afterWrite = () => {};
    await expect(repair()).rejects.toThrow("Deployment source-controller has not rolled out");
  });

  test("the repair fails if something undoes it", async () => {
    await deploy();
    mockWorld.calls.afterWrite = () => store.patch(live("Service", "source"), { spec: { type: "NodePort" } });
    mockWorld.calls.afterWrite();
    await expect(repair()).rejects.toThrow(
      /still differs after the repair:\n.*Service\/flux-system\/source-controller/,
    );
  });

  test("an edit that an apply cannot undo is overwritten by a patch", async () => {
    await deploy();
    store.patch(live("Service", "source"), { spec: { type: "NodePort" } });
    jest.spyOn(mockWorld.kubes.management, "apply").mockRejectedValueOnce(new ApiError("Service is invalid", 422));
    await repair();
    expect(writes()).toEqual(["patch Service source-controller", "apply Service source-controller"]);
  });

  test.each([
    ["capd", "Cluster", "edge", "second cluster"],
    ["capd", "KubeadmControlPlane", "management", "second cluster"],
    ["capd", "DevCluster", "edge", "second cluster"],
    ["capm3-rke2", "BareMetalHost", "", "wipe the host's disks"],
  ])("on %s, a missing %s stops the repair before any write", async (name, kind, prefix, advice) => {
    await deploy(name, name === "capd" ? BASE : {});
    store.delete(live(kind, prefix));
    store.delete(live("Deployment", "source-controller"));
    await expect(repair()).rejects.toThrow(advice);
    expect(writes()).toEqual([]);
  });

  test("a host is repaired without being powered on", async () => {
    await deploy("capm3-kubeadm", {});
    const host = live("BareMetalHost");
    store.patch(host, { spec: { online: false, bmc: { credentialsName: "other" } } });
    await repair();
    expect(store.find(host).spec).toEqual({ ...host.spec, online: false });
  });

  test.each([
    [
      "scaled",
      (pool) => store.patch(pool, { spec: { replicas: 9 } }),
      { workers: { storage: { capm3: { keepDisks: false } } } },
    ],
    [
      "deleted",
      (pool) => store.delete(pool),
      { capm3: { hosts: { "server-4": { rootDeviceHints: { deviceName: "/dev/sdc" } } } } },
    ],
  ])("a pool that was %s waits until the update has applied today's hosts and disks", async (_, edit, cluster) => {
    await deploy("capm3-kubeadm", {});
    edit(live("MachineDeployment", "management-storage"));
    expect(await drift()).toMatchObject([{ repair: "start" }]);
    setStack("capm3-kubeadm", { cluster });
    expect(await drift()).toMatchObject([{ repair: "skipped", advice: expect.stringContaining("hosts") }]);
    await repair();
    expect(writes()).toEqual([]);
  });

  test.each([
    [true, "start"],
    [false, "skipped"],
  ])("a deleted health check, where its machine's readiness is %s: %s", async (ready, expected) => {
    await deploy();
    store.delete(live("MachineHealthCheck", "management"));
    store.put(machine(mockWorld.state.deployed.objects, "management-default", 0, { ready })[0]);
    expect(await drift()).toMatchObject([{ repair: expected }]);
  });

  test("an autoscaler's count is no drift, is what a repair replaces, and stays", async () => {
    await deploy();
    const annotations = { "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": "20" };
    store.patch(live("MachineDeployment", "management"), { metadata: { annotations }, spec: { replicas: 10 } });
    expect(await drift()).toEqual([]);
    store.patch(live("MachineDeployment", "management"), {
      spec: { template: { spec: { infrastructureRef: { name: "x" } } } },
    });
    expect(await drift()).toMatchObject([{ machines: { replaced: 10, deleted: 0 } }]);
    await repair();
    expect(live("MachineDeployment", "management").spec.replicas).toBe(10);
  });

  test("an old key that only a recovery gave a control plane stays until the Secrets are rewritten", async () => {
    const keyed = (oldKeys) => ({
      workloadClusters: { edge: { infrastructure: "capd", encryptSecrets: { key: { secret: "key" }, oldKeys } } },
      secrets: secretsNamed("key", "old"),
    });
    await deploy("capd", keyed([{ secret: "old" }]));
    const { spec } = live("KubeadmControlPlane", "edge");
    await deploy("capd", keyed([]));
    store.patch(live("KubeadmControlPlane", "edge"), { spec });
    rewriteSecrets.mockRejectedValueOnce(new Error("etcd is full"));
    await expect(repair()).rejects.toThrow("etcd is full");
    expect(writes()).toEqual([]);
    await repair();
    expect(writes()).toEqual(["apply KubeadmControlPlane edge-control-plane"]);
    expect(rewriteSecrets.mock.calls.map(([kube]) => kube.name)).toEqual(Array(2).fill("the cluster edge"));
  });

  test("an upgrade by hand is not undone", async () => {
    await deploy();
    store.patch(live("KubeadmControlPlane", "management"), { spec: { version: "v1.35.0" } });
    await expect(repair()).rejects.toThrow("a downgrade is not possible");
    expect(writes()).toEqual([]);
  });

  test.each([
    ["n", []],
    ["y", ["apply KubeadmControlPlane management-control-plane"]],
  ])("on a terminal it asks before it replaces machines, and the answer %s counts", async (answer, expected) => {
    await deploy();
    const template = { spec: { infrastructureRef: { name: "by-hand" } } };
    store.patch(live("KubeadmControlPlane", "management"), { spec: { machineTemplate: template } });
    expect(await drift()).toMatchObject([{ machines: { replaced: 1, deleted: 0 } }]);
    process.stdin.isTTY = true;
    mockWorld.answer = answer;
    await repair().catch((error) => expect(error.message).toContain("Nothing was changed"));
    expect(writes()).toEqual(expected);
  });

  test("what today's stack changes or removes is left to the update", async () => {
    await deploy();
    store.patch(live("MachineDeployment", "management"), { spec: { replicas: 5 } });
    store.delete(live("Cluster", "edge"));
    editStack({ cluster: { workers: { default: { replicas: 5 } } }, workloadClusters: { edge: null } });
    expect((await drift()).map((item) => item.repair)).toEqual(["up", "up"]);
    await repair();
    expect(writes()).toEqual([]);
  });

  test("a missing object that today's stack changes comes back with today's values, since Pulumi cannot update it", async () => {
    await deploy();
    store.delete(live("MachineDeployment", "management"));
    editStack({ cluster: { workers: { default: { replicas: 5 } } } });
    await repair();
    expect([live("MachineDeployment", "management").spec.replicas, mockWorld.awaited]).toEqual([5, []]);
  });

  test.each([
    ["before the pivot", () => (mockWorld.state.steps = ["provision"])],
    ["after an interrupted destroy", () => (mockWorld.state.steps = ["provision", "pivot"])],
    ["during a move or a restore", () => store.patch(live("Cluster", "management"), { spec: { paused: true } })],
  ])("nothing is repaired %s", async (_, arrange) => {
    await deploy();
    store.delete(live("Deployment", "source-controller"));
    arrange();
    await repair();
    expect(writes()).toEqual([]);
  });

  test("a deleted CRD is reported and applied again, unless its objects stood for machines", async () => {
    await deploy();
    const kube = mockWorld.kubes.management;
    const served = await kube.discover();
    const without = (kind) => async () => served.filter((type) => type.kind !== kind || store.all(CRD).length > 0);
    const CRD = "CustomResourceDefinition";
    kube.discover = without("Machine");
    await expect(repair()).rejects.toThrow(/machines\.cluster\.x-k8s\.io is missing.*restore/);
    kube.discover = without("HelmRepository");
    store.delete(live("HelmRepository"));
    await repair();
    expect(writes().filter((text) => !text.includes("probe"))).toEqual([
      `apply ${CRD} helmrepositories.source.toolkit.fluxcd.io`,
      "apply HelmRepository demo",
    ]);
  });

  test("a cluster that does not answer is never free of drift", async () => {
    await deploy();
    mockWorld.kubes.edge.isUp = () => false;
    await expect(planned({ failOn: "drift" })).rejects.toThrow("The cluster edge was not checked for drift");
    expect(said.at(-1)).toContain("The stack has no change. **Drift is not known for `edge`.**");
    expect(JSON.parse(await planned({ format: "json" }))).toMatchObject({ drift: [], driftChecked: false });
  });

  describe("of a Helm unit", () => {
    const [one, two] = ["one", "two"].map((name) => configMap({ name }, { text: "a", free: "a" }));
    const inDemo = (item) => merge(item, { metadata: { namespace: "demo" } });
    async function install(unit = {}) {
      await deploy("capd", merge(BASE, { workloadClusters: { edge: { units: { demo: unit } } } }));
      store.patch(live("HelmRelease"), { status: { history: [{ name: "demo", version: 3, status: "deployed" }] } });
      const release = gzipSync(JSON.stringify({ namespace: "demo", manifest: toYamlStream([one, two]) }));
      const record = secret({ name: "sh.helm.release.v1.demo.v3" }, { release: release.toString("base64") });
      await mockWorld.kubes.edge.apply([namespace("demo"), ...[record, one, two].map(inDemo)]);
      expect(await drift()).toEqual([]);
      const edge = mockWorld.kubes.edge.store;
      edge.patch(inDemo(one), { data: { text: "b", free: "b" }, ...by("kubectl-edit", { "f:data": {} }) });
      edge.delete(inDemo(two));
    }

    test("is reported before Flux has seen it, and Flux is asked to correct it", async () => {
      await install({ driftIgnore: [{ paths: ["/data/free"], target: { kind: "Config.*" } }] });
      expect(await drift()).toMatchObject([
        {
          cluster: "edge",
          unit: "demo",
          id: "ConfigMap/demo/one",
          fields: [{ path: "data.text", by: ["kubectl-edit"] }],
        },
        { id: "ConfigMap/demo/two", state: "missing" },
      ]);
      await expect(repair()).rejects.toThrow("HelmRelease demo has not been reconciled yet");
      mockWorld.calls.afterWrite = () => {
        const lastHandledReconcileAt = live("HelmRelease").metadata.annotations["reconcile.fluxcd.io/requestedAt"];
        store.patch(live("HelmRelease"), { status: { lastHandledReconcileAt } });
      };
      await repair();
      expect(writes()).toEqual(["patch HelmRelease demo"]);
    });

    test("is reported, with a warning, before the update that brings drift detection undoes it", async () => {
      await install();
      const { applied, deployed } = mockWorld.state;
      for (const objects of [applied.map(({ object }) => object), deployed.objects])
        delete find(objects, "HelmRelease").spec.driftDetection;
      const report = JSON.parse(await planned({ format: "json" }));
      expect(report.drift.map((item) => item.repair)).toEqual(["up", "up"]);
      expect(report.warnings).toEqual([expect.stringMatching(/^edge: .*demo.*driftIgnore/)]);
    });

    test.each([
      ["warn", ["skipped", "skipped"]],
      ["disabled", []],
    ])("with driftDetection %s is left alone", async (driftDetection, expected) => {
      await install({ driftDetection });
      expect((await drift()).map((item) => item.repair)).toEqual(expected);
      await repair();
      expect(writes()).toEqual([]);
    });
  });
});

test("--fail-on drift is refused with --against, which asks no cluster", async () => {
  await expect(planned({ failOn: "uninstall,drift", against: "before.yaml" })).rejects.toThrow("--against asks none");
});

test("a chart has drift detection by default, and a Kustomization takes no such setting", async () => {
  const objects = await rendered("capd", { cluster: { units: { demo: CHART } } });
  expect(find(objects, "HelmRelease").spec.driftDetection).toEqual({ mode: "enabled" });
  const unit = (settings) => problems("capd", { cluster: { units: { demo: settings } } });
  expect(unit({ ...FOLDER, driftDetection: "warn" })).toEqual([expect.stringContaining("are for a chart")]);
  expect(unit({ ...CHART, driftIgnore: [{ paths: ["spec.replicas"] }] })).toEqual([
    expect.stringContaining("a JSON pointer"),
  ]);
});
