import { CHART, patchOf, PLACES, planFor } from "../support/plans";
import { CA, secretsNamed } from "../support/stacks";
import { withKustomize } from "../support/suites";

const refusalsFor = async (...args) => (await planFor(...args)).refusals;
const etcd = (etcdImageTag) => ({ kubeadm: { etcdImageTag } });
const behind = { version: "v1.35.0", workers: { default: { version: "v1.34.3" } } };

describe.each(PLACES)("in the cluster %s", (name, place) => {
  const path = name === "edge" ? "workloadClusters.edge" : "cluster";
  const refusalsOf = (from, to) => refusalsFor("capd", place({ workers: { default: {} }, ...from }), place(to));

  test.each([
    [{}, etcd("3.5.21-0"), "kubeadm.etcdImageTag: the cluster runs etcd v3.6"],
    [
      { version: "v1.33.4", ...etcd("3.6.5-0") },
      { kubeadm: null },
      "kubeadm.etcdImageTag: the cluster runs etcd v3.6.5",
    ],
    [etcd("3.4.13-0"), { kubeadm: null }, "kubeadm.etcdImageTag: the cluster runs etcd v3.4.13, and an upgrade cannot"],
    [{}, etcd("3.6.5-0@sha256:00"), "kubeadm.etcdImageTag: must be an image's tag alone"],
    [behind, { kubeletArgs: { "max-pods": 200 } }, "workers.default.version: this change makes new machines"],
    [behind, { workers: { default: { replicas: 2 } } }, "workers.default.version: this change makes new machines"],
    [{}, { workers: { old: { version: "v1.33.4" } } }, "workers.old.version: this change makes new machines"],
  ])("from %j, %j is refused", async (from, to, refusal) => {
    expect(await refusalsOf(from, to)).toEqual([expect.stringContaining(`${path}.${refusal}`)]);
  });

  test.each([
    [{}, etcd("3.6.4-0")],
    [etcd("3.5.24-0"), { kubeadm: null }],
    [{ version: "v1.33.4" }, { version: "v1.34.3" }],
    [{}, behind],
    [behind, { workers: { default: { version: null } } }],
    [behind, { workers: { default: { replicas: 0 } } }],
    [{ version: "v1.35.0", workers: { default: { version: "v1.33.4" } } }, { workers: { default: { version: null } } }],
    [{ distribution: "rke2" }, { workers: { old: { version: "v1.33.4" } } }],
  ])("from %j, %j is not", async (from, to) => {
    expect(await refusalsOf(from, to)).toEqual([]);
  });

  withKustomize("a patch", () => {
    const config = "/spec/kubeadmConfigSpec/clusterConfiguration";
    const plane = (...operation) => patchOf("KubeadmControlPlane", operation);
    test.each([
      ["clusterConfiguration.certificatesDir", {}, plane("add", `${config}/certificatesDir`, "/pki")],
      ["external and local etcd", {}, plane("add", `${config}/etcd`, { external: { endpoints: ["https://a"] } })],
      ["an odd number of replicas", {}, plane("replace", "/spec/replicas", 2)],
      ["certificateValidityPeriodDays above 60", {}, plane("add", `${config}/certificateValidityPeriodDays`, 30)],
      ["{{ .random }}", {}, plane("add", "/spec/machineNaming", { template: "node" })],
      ["must match its selector", {}, patchOf("MachineDeployment", ["add", "/spec/selector/matchLabels/a", "b"])],
      ["clusterName cannot change", {}, patchOf("MachineHealthCheck", ["replace", "/spec/clusterName", "other"])],
      [
        "cannot do without its DevCluster",
        {},
        patchOf("Cluster", ["replace", "/spec/infrastructureRef/name", "other"]),
      ],
      [
        "registrationMethod cannot change",
        { distribution: "rke2" },
        patchOf("RKE2ControlPlane", ["replace", "/spec/registrationMethod", "internal-first"]),
      ],
    ])("is refused for: %s", async (refusal, from, patch) => {
      const refusals = await refusalsOf(from, { patches: [patch] });
      expect(refusals).toEqual([expect.stringContaining(refusal)]);
      expect(refusals[0].startsWith(`${path}.patches: `)).toBe(true);
    });
  });
});

test("a protected cluster can be neither removed nor renamed, and one whose protection was lifted can", async () => {
  const edge = { infrastructure: "capd", protect: true };
  const refused = [expect.stringContaining("protect is on for edge")];
  const from = { workloadClusters: { edge } };
  expect(await refusalsFor("capd", from, { workloadClusters: { edge: null } })).toEqual(refused);
  expect(await refusalsFor("capd", from, { workloadClusters: { edge: null, other: edge } })).toEqual(refused);
  const lifted = { workloadClusters: { edge: { ...edge, protect: false } } };
  expect(await refusalsFor("capd", lifted, { workloadClusters: { edge: null } })).toEqual([]);
});

test("removing all of clusterConfiguration is refused, and the advice works", async () => {
  const from = { cluster: { apiServerArgs: { v: 2 } } };
  expect(await refusalsFor("capm3-kubeadm", from, { cluster: { apiServerArgs: null } })).toEqual([
    expect.stringContaining("keep one, such as endpoint.extraSans: [localhost]"),
  ]);
  const advised = { apiServerArgs: null, endpoint: { extraSans: ["localhost"] } };
  expect(await refusalsFor("capm3-kubeadm", from, { cluster: advised })).toEqual([]);
});

withKustomize("with kustomize", () => {
  test("a second file at a path that Coppice writes is refused", async () => {
    const file = { path: "/usr/local/share/ca-certificates/coppice.crt", content: "x" };
    const patches = [patchOf("KubeadmConfigTemplate", ["add", "/spec/template/spec/files/-", file])];
    expect(await refusalsFor("capd", { extraCaCerts: CA }, { cluster: { patches } })).toEqual([
      expect.stringContaining(
        "cluster.files: the pool default would get /usr/local/share/ca-certificates/coppice.crt twice",
      ),
    ]);
  });
});

test.each([
  [{ storageClass: "b" }, ["flux.persistentSources.storageClass"]],
  [{ size: "1G" }, ["flux.persistentSources.size"]],
  [{ size: "1024Mi" }, []],
  [{ size: "2G" }, []],
])("a change of Flux's volume to %j has the refusals %j", async (change, settings) => {
  const from = { flux: { persistentSources: { storageClass: "a" } } };
  const refusals = await refusalsFor("capd", from, { flux: { persistentSources: change } });
  expect(refusals.map((refusal) => refusal.replace(/:.*/, ""))).toEqual(settings);
});

test("two objects of one name are refused", async () => {
  const units = {
    a: { ...CHART, secretValues: { x: { secret: "a" } } },
    "a-values": { kustomization: { url: "https://git.example.net/apps", token: { secret: "a" } } },
  };
  expect(await refusalsFor("capd", {}, { cluster: { units }, secrets: secretsNamed("a") })).toEqual([
    expect.stringContaining("Secret/flux-system/a-values twice"),
  ]);
});
