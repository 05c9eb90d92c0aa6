import { HELD, PAUSED_BY_RESTORE } from "../../components/etcd-backup/pause";
import { managementObjects, renderStack } from "../../components/platform/objects";
import { expectedOf } from "../../components/status/expected";
import { textOf } from "../../components/status/text";
import { selfSigned } from "../../lib/certificates";
import { base64, sha256 } from "../../lib/data";
import { placeholders } from "../../lib/secrets";
import { noUpstream } from "../../lib/upstream";
import { fakeFleet, holds, inDays, NOW, put } from "../support/fake-fleet";
import { hosts, METAL } from "../support/metal";
import { BACKUP, secretsNamed, SHIPPED, stackOf } from "../support/stacks";

const UNIT = { helm: { repository: "https://charts.example.net", chart: "demo", version: "1.0.0" } };
const WHOLE = {
  cluster: {
    name: "core",
    network: { cni: "calico" },
    nodeAnnotations: { "example.net/note": "x" },
    nodeMetadata: "labels",
    units: { demo: UNIT, base: { kustomization: { url: "https://git.example.net/base.git" } } },
    controlPlane: { replicas: 3 },
  },
  workloadClusters: { edge: { infrastructure: "capd", units: { demo: UNIT } } },
};
const messages = (report, level = "problem") =>
  report.clusters.flatMap(({ findings }) =>
    findings.filter((item) => item.level === level).map((item) => item.message),
  );
const failing = (type, message) => ({ status: { conditions: [{ type, status: "False", message }] } });
const CNI = { apiVersion: "apps/v1", kind: "DaemonSet" };

test.each(SHIPPED)("%s is healthy when all of it runs", async (name) => {
  const fleet = await fakeFleet(name);
  const { cluster } = fleet.rendered.management;
  if (cluster.distribution.installsCni) {
    const agent = { calico: "calico-node", cilium: "cilium" }[cluster.cni];
    expect(messages(await fleet.status())).toContain(`DaemonSet ${agent} does not exist`);
    put(fleet.kube, { ...CNI, metadata: { name: agent, namespace: "anywhere" } });
  }
  expect(messages(await fleet.status())).toEqual([]);
});

test("the text keeps the released lines, has a row for each cluster, and nothing is written", async () => {
  const fleet = await fakeFleet("capd", WHOLE);
  const text = textOf(await fleet.status());
  expect(text).toMatch(/^core: self-managed\n {2}core-control-plane-0 {2}v1\.\S+ {2}Ready\n[^]*\nHealthy\.\n$/);
  expect(text).toMatch(/^core +healthy +v1\S+ +4\/4 +4\/4 +3\/3 +8\/8 +2\/2 +- +90d$/m);
  expect(text).toMatch(/^edge +healthy /m);
  expect(fleet.kube.calls.made.filter(({ writes }) => writes)).toEqual([]);
});

test.each([
  ["a deleted controller", (f) => f.remove("Deployment", "source-"), /source-controller in flux-system does not exist/],
  ["a provider scaled to 0", (f) => f.change("Deployment", "capd", { spec: { replicas: 0 } }), /capd.* scaled to 0/],
  [
    "cert-manager without a pod",
    (f) => f.change("Deployment", "cert-manager", { status: { availableReplicas: null } }),
    /cert-manager.* 0 of 1 pods/,
  ],
  ["a sick CNI", (f) => f.change("DaemonSet", "calico", { status: { numberAvailable: 1 } }), /calico-node.* 1 of 2/],
  ["a deleted Kyverno", (f) => f.remove("Deployment", "kyverno-adm"), /kyverno-admission-controller .*not exist/],
  [
    "a failed unit",
    (f) => f.change("HelmRelease", "demo", failing("Ready", "no chart")),
    /demo is not Ready: no chart/,
  ],
  ["a deleted unit", (f) => f.remove("Kustomization", "base"), /Kustomization base in flux-system does not exist/],
  ["a deleted pool", (f) => f.remove("MachineDeployment", "core"), /MachineDeployment core-default does not exist/],
  [
    "a pool scaled by hand",
    (f) => f.change("MachineDeployment", "core", { spec: { replicas: 5 } }),
    /has replicas 5, and the stack has 1/,
  ],
  ["a lost machine", (f) => f.remove("Machine", "core-control"), /has 2 of 3 machines/],
  ["an old version", (f) => f.change("Machine", "core-def", { spec: { version: "v1.30.0" } }), /yet to be replaced/],
  [
    "an old template",
    (f) =>
      f.change("DevMachine", "core-def", { metadata: { annotations: { "cluster.x-k8s.io/cloned-from-name": "old" } } }),
    /core-default-0 is yet to be replaced/,
  ],
  ["a dead Node", (f) => f.change("Node", "core-def", failing("Ready", "silent")), /Node .* not Ready: silent/],
  ["a deleted Node", (f) => f.remove("Node", "edge", f.kubes.edge), /the Node edge-\S+ of Machine .* does not exist/],
  [
    "a sick etcd member",
    (f) => f.change("Machine", "core-control", failing("EtcdMemberHealthy", "NOSPACE")),
    /etcd member on .*: NOSPACE/,
  ],
  [
    "an etcd member without a machine",
    (f) => f.change("KubeadmControlPlane", "core", failing("EtcdClusterHealthy", "stray")),
    /etcd is not healthy: stray/,
  ],
  ["a paused Cluster", (f) => f.change("Cluster", "edge", { spec: { paused: true } }), /the Cluster is paused/],
  [
    "a machine's expiring certificates",
    (f) => f.change("Machine", "core-control", { status: { certificatesExpiryDate: inDays(3) } }),
    /Machine core-control-plane-0 expires/,
  ],
  [
    "a Certificate that was not renewed",
    (f) => f.change("Certificate", "capi-serving", { status: { notAfter: inDays(-1), renewalTime: inDays(-31) } }),
    /capi-serving-cert expired/,
  ],
  [
    "a failing object that the sync brought",
    (f) =>
      put(f.kube, {
        ...f.find("Kustomization"),
        metadata: { name: "apps", namespace: "flux-system" },
        ...failing("Ready", "bad"),
      }),
    /Kustomization apps is not Ready: bad/,
  ],
])("%s is a problem with a next step", async (_, harm, expected) => {
  const fleet = await fakeFleet("capd", WHOLE);
  harm(fleet);
  const report = await fleet.status();
  expect(report.clusters.flatMap(({ findings }) => findings)).toContainEqual(
    expect.objectContaining({
      level: "problem",
      message: expect.stringMatching(expected),
      next: expect.stringMatching(/\w/),
    }),
  );
  expect(textOf(report)).toMatch(/^Not healthy:$/m);
  expect(textOf(report)).not.toMatch(/^Healthy/m);
});

test("a missing Ironic and a missing cloud controller are named", async () => {
  const [metal, cloud] = [await fakeFleet(METAL), await fakeFleet("capo-kubeadm")];
  metal.remove("Ironic", "");
  cloud.remove("DaemonSet", "openstack");
  expect([...messages(await metal.status()), ...messages(await cloud.status())]).toEqual([
    "Ironic ironic in baremetal-operator-system does not exist",
    "DaemonSet openstack-cloud-controller-manager in kube-system does not exist",
  ]);
});

test("Flux's periodic run is no problem, unless it drags on or follows a failure", async () => {
  const fleet = await fakeFleet("capd", WHOLE);
  const isHealthyAfter = async (seconds, lastReconciledStatus) => {
    const conditions = [{ type: "Ready", status: "Unknown", lastTransitionTime: inDays(-seconds / 86_400) }];
    fleet.change("Kustomization", "base", { status: { conditions, history: [{ lastReconciledStatus }] } });
    return (await fleet.status()).healthy;
  };
  expect(await isHealthyAfter(2, "ReconciliationSucceeded")).toBe(true);
  expect(await isHealthyAfter(200, "ReconciliationSucceeded")).toBe(false);
  expect(await isHealthyAfter(2, "HealthCheckFailed")).toBe(false);
});

test("a cluster that does not answer is a row, and hides no other", async () => {
  const fleet = await fakeFleet("capd", WHOLE);
  fleet.kubes.edge.isUp = () => false;
  expect(textOf(await fleet.status())).toMatch(/^core +healthy.*\nedge +unreachable +\S+ +1\/1 +- /m);

  [fleet.kubes.edge.isUp, fleet.kube.isUp] = [() => true, () => false];
  const report = await fleet.status();
  expect(textOf(report)).toMatch(/^core +unreachable.*\nedge +not healthy +\S+ +- +1\/1 /m);
  expect(messages(report).join()).not.toContain("does not exist");
});

test("a type that cannot be listed is not taken for absent", async () => {
  const fleet = await fakeFleet("capd", WHOLE);
  const list = fleet.kube.list.bind(fleet.kube);
  fleet.kube.list = (type, query) =>
    /^(HelmRelease|KubeadmControlPlane)/.test(type) ? Promise.reject(new Error("webhook down")) : list(type, query);
  fleet.remove("Deployment", "source-");
  const found = messages(await fleet.status());
  expect(found).toContain("HelmRelease.helm.toolkit.fluxcd.io cannot be listed: webhook down");
  expect(found.filter((text) => text.includes("does not exist"))).toEqual([expect.stringContaining("source-")]);
});

test("the phases before the pivot, and a cluster that is not there yet", async () => {
  const fleet = await fakeFleet("capd", WHOLE);
  const phases = async () => (await fleet.status()).clusters.map(({ phase }) => phase);
  expect(await phases()).toEqual(["self-managed", "managed by core"]);
  fleet.remove("Cluster", "edge");
  expect(await phases()).toEqual(["self-managed", "unknown"]);
  delete fleet.sources.kubes.edge;
  delete fleet.sources.credentials.edge;
  expect(await phases()).toEqual(["self-managed", "not deployed"]);
  fleet.remove("ConfigMap", "coppice-pivot");
  expect((await phases())[0]).toBe("managed by the bootstrap cluster");
  fleet.sources.kubes = fleet.sources.credentials = {};
  expect((await phases())[0]).toBe("being built from the bootstrap cluster");
});

test("without the upstream files, the state says which controllers should run", async () => {
  const fleet = await fakeFleet("capd");
  const applied = managementObjects(fleet.rendered).map((object) => ({ cluster: fleet.sources.management, object }));
  const expected = expectedOf(await renderStack(stackOf("capd"), noUpstream, placeholders), applied);
  fleet.remove("Deployment", "source-");
  expect(messages(await fleet.status(expected))).toEqual([expect.stringContaining("source-controller")]);
});

test("more clusters cost the management cluster one request each", async () => {
  const requests = async (count) => {
    const clusters = Array.from({ length: count }, (_, index) => [`edge-${index}`, { infrastructure: "capd" }]);
    const fleet = await fakeFleet("capd", { workloadClusters: Object.fromEntries(clusters) });
    expect((await fleet.status()).healthy).toBe(true);
    return fleet.kube.calls.made.length;
  };
  expect((await requests(14)) - (await requests(4))).toBe(10);
});

test("RKE2's provider never asks etcd, so its members are not counted as healthy", async () => {
  const report = await (await fakeFleet("capo-rke2")).status();
  expect([report.clusters[0].etcd, messages(report, "skipped")]).toEqual([
    null,
    expect.arrayContaining([expect.stringContaining("etcd")]),
  ]);
});

test.each([
  ["capd", WHOLE, "Cluster", "edge", "coppice -- plan"],
  ["capd", {}, "KubeadmControlPlane", "", "coppice -- plan"],
  ["capd", {}, "DevCluster", "", "coppice -- plan"],
  ["capm3-kubeadm", {}, "BareMetalHost", "", "coppice -- plan"],
  ["capd", { flux: { sync: { url: "https://example.net/fleet" }, managedBy: "git" } }, "Deployment", "source-", "Git"],
])("on %s with %j, start alone is not the advice for a lost %s", async (name, changes, kind, start, advice) => {
  const fleet = await fakeFleet(name, changes);
  fleet.remove(kind, start);
  const findings = (await fleet.status()).clusters.flatMap((cluster) => cluster.findings);
  expect(findings.find(({ message }) => message.includes("does not exist")).next).toContain(advice);
});

test.each([
  ["Cluster", "edge", "paused", {}, /kubectl.* patch /],
  ["Cluster", "edge", "paused", { [HELD]: "paused" }, /^do not resume it by hand: a recovery/],
  ["Cluster", "edge", "paused", { [PAUSED_BY_RESTORE]: "core" }, /^do not resume it yet: a restore/],
  ["Kustomization", "base", "suspend", { [HELD]: "paused" }, /^unless .*recover.* is unfinished, .*spec.suspend/],
])("%s %s with %s and %j is advised to be resumed only if that is safe", async (kind, name, key, annotations, next) => {
  const fleet = await fakeFleet("capd", WHOLE);
  fleet.change(kind, name, { metadata: { annotations }, spec: { [key]: true } });
  const findings = (await fleet.status()).clusters.flatMap((cluster) => cluster.findings);
  expect(findings.find(({ message }) => /is (paused|suspended)/.test(message)).next).toMatch(next);
});

test("a unit that is held with its Cluster is not advised to be resumed", async () => {
  const edge = { infrastructure: "capd", units: { base: WHOLE.cluster.units.base } };
  const fleet = await fakeFleet("capd", { workloadClusters: { edge } });
  const metadata = { annotations: { [HELD]: "paused" } };
  fleet.change("Cluster", "edge", { metadata, spec: { paused: true } });
  fleet.change("Kustomization", "base", { metadata, spec: { suspend: true } });
  const findings = (await fleet.status()).clusters.flatMap((cluster) => cluster.findings);
  expect(findings.find(({ message }) => /is suspended/.test(message)).next).toMatch(/^do not resume it by hand/);
});

test.each([
  ["pulumi", [expect.stringMatching(/flux-system\/flux-system also applies Deployment source-controller/)]],
  ["git", []],
])("with managedBy %s, Flux that its own sync has applied gives %j", async (managedBy, expected) => {
  const fleet = await fakeFleet("capd", { flux: { sync: { url: "https://example.net/fleet" }, managedBy } });
  const labels = {
    "kustomize.toolkit.fluxcd.io/name": "flux-system",
    "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
  };
  fleet.change("Deployment", "source-controller", { metadata: { labels } });
  expect(messages(await fleet.status(), "warning")).toEqual(expected);
});

test("a provider that says nothing of etcd or of certificates is named, and a kubeconfig's expiry is read", async () => {
  const fleet = await fakeFleet("capd");
  fleet.change("Machine", "management-control", {
    status: { conditions: holds("Ready"), certificatesExpiryDate: null },
  });
  const { certificate } = await selfSigned(["admin"], [], 20);
  const report = fleet.judge(await fleet.observe(), `    client-certificate-data: ${base64(certificate)}\n`);
  expect(report.healthy).toBe(true);
  expect(messages(report, "skipped")).toEqual([expect.stringContaining("etcd"), expect.stringContaining("no date")]);
  expect(messages(report, "warning")).toEqual([expect.stringContaining("the stack's kubeconfig expires")]);
});

test("a machine that waits for a host under repair is a warning, and without the repair a problem", async () => {
  const machine = `${stackOf(METAL).management.name}-storage-0`;
  const statusWith = async (maintenance) => {
    const fleet = await fakeFleet(METAL, { cluster: hosts({ "server-4": { maintenance } }) });
    fleet.change("Machine", machine, { status: { nodeRef: null, conditions: [] } });
    fleet.remove("Node", machine);
    return fleet.status();
  };
  const repaired = await statusWith(true);
  expect(messages(repaired)).toEqual([]);
  expect(messages(repaired, "warning")).toContain("the host server-4 is out for repair");
  expect(messages(await statusWith(false))).toContain(`Machine ${machine} has no Node yet`);
});

describe("backups", () => {
  const settings = { cluster: { backup: BACKUP }, secrets: secretsNamed("a", "b") };
  const daysAgo = (days, authority) => ({ time: new Date(inDays(-days)), authority });

  test("the bucket counts, and a namesake's snapshot does not", async () => {
    const fleet = await fakeFleet("capd", settings);
    const own = sha256(fleet.authority.certificate).slice(0, 8);
    const statusWith = (...snapshots) => {
      fleet.sources.snapshots = () => Promise.resolve(snapshots);
      return fleet.status();
    };
    expect(textOf(await statusWith(daysAgo(3, own), daysAgo(0, own)))).toMatch(
      new RegExp(`last backup: ${NOW.toISOString().slice(0, 19)}Z\n[^]*Healthy`),
    );
    expect(messages(await statusWith(daysAgo(3, own), daysAgo(0, "other")))).toEqual([
      expect.stringContaining("older than the schedule"),
    ]);
    expect(messages(await statusWith())).toEqual(["there is no snapshot"]);
  });

  test("where the bucket cannot be read, the CronJob stands in and the report says so", async () => {
    const fleet = await fakeFleet("capd", settings);
    fleet.sources.snapshots = () => Promise.reject(new Error("no key"));
    const fresh = await fleet.status();
    expect([fresh.healthy, messages(fresh, "skipped")]).toEqual([true, [expect.stringMatching(/bucket.*no key/)]]);
    fleet.change("CronJob", "backup", { status: { lastSuccessfulTime: inDays(-2), lastScheduleTime: inDays(-0.1) } });
    expect(messages(await fleet.status())).toEqual([
      expect.stringContaining("older than the schedule"),
      expect.stringContaining("failed"),
    ]);
  });

  test("of RKE2's own records, only an uploaded snapshot counts for a bucket", async () => {
    const fleet = await fakeFleet("capd-rke2", settings);
    const record = (name, spec, days) =>
      put(fleet.kube, {
        apiVersion: "k3s.cattle.io/v1",
        kind: "ETCDSnapshotFile",
        metadata: { name },
        spec,
        status: { readyToUse: true, creationTime: inDays(-days) },
      });
    record("local", {}, 0);
    record("uploaded", { s3: {} }, 2);
    expect((await fleet.status()).clusters[0].backup).toMatchObject({ ageSeconds: 2 * 86_400, overdue: true });
  });
});
