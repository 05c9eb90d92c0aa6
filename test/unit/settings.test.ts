import { parseStack, restoreStack } from "../../components/platform/parse";
import { BACKUP, CA, config, everything, problems, secretsNamed, SHIPPED, stackOf } from "../support/stacks";

test.each(SHIPPED)("the shipped stack %s is valid", (name) => expect(problems(name)).toEqual([]));

test("capd needs only its infrastructure", () => {
  const { management } = parseStack({ cluster: { infrastructure: "capd" } }).stack;
  expect(management).toMatchObject({
    name: "management",
    protect: false,
    cni: "calico",
    workers: [],
    controlPlane: { replicas: 1, version: "v1.34.3" },
  });
});

test("all problems come at once, each with its path, what was found and what is allowed", () => {
  const cluster = {
    name: "My_Cluster",
    controlPlane: { replicas: 2 },
    network: { services: ["100.72.5.0/24"] },
    verison: "v1.34.3",
    distribution: "kubadm",
  };
  expect(problems("capd", { cluster })).toEqual([
    "cluster.name: must be lower-case letters, digits and '-', with no '-' at either end, found \"My_Cluster\"",
    'cluster.distribution: must be one of kubeadm, rke2, ck8s, kadm (did you mean kubeadm?), found "kubadm"',
    "cluster.controlPlane.replicas: must be odd, so that etcd keeps a majority, found 2",
    expect.stringMatching(
      /^cluster\.verison: is not a setting \(did you mean version\?\); allowed here: name, infrastructure/,
    ),
    "cluster.network.services: 100.72.5.0/24 overlaps network.pods 100.72.0.0/16",
  ]);
});

const hosts = (changes) => ({ capm3: { hosts: changes } });
const unit = (dependsOn) => ({ kustomization: { url: "https://example.net/x" }, dependsOn });

test.each([
  ["capd", { infrastructure: null }, "cluster.infrastructure: is required"],
  ["capd", { name: "kube-system" }, "cluster.name: must not be the name of a system namespace"],
  ["capd", { workers: { "control-plane": {} } }, "cluster.workers.control-plane: this name is reserved"],
  ["capd", { workers: { GPU: {} } }, "cluster.workers.GPU: this name must be lower-case"],
  ["capd", { workers: { ["p".repeat(40)]: {} } }, "at most 50 characters"],
  [
    "capd",
    { workers: { gpu: { maxSurge: 0, maxUnavailable: 0 } } },
    "cluster.workers.gpu.maxSurge: 0 needs maxUnavailable of 1 or more, found 0",
  ],
  ["capd", { controlPlane: { maxSurge: 0 } }, "cluster.controlPlane.maxSurge: 0 needs 3 or more replicas, found 1"],
  ["capd", { network: { pods: ["10.1/16"] } }, "cluster.network.pods[0]: must be an IPv4 network"],
  ["capd", { network: { pods: ["10.1.0.1/16"] } }, "with no host bits"],
  ["capd", { version: 1.3 }, "YAML reads two parts as a number, found 1.3"],
  ["capd", { version: "v1.30.1" }, "cluster.version: must be one of 1.33, 1.34, 1.35"],
  ["capd", { version: "v1.34.3+rke2r3" }, "is an RKE2 version"],
  [
    "capd",
    { version: "v1.33.4", workers: { default: { version: "v1.34.3" } } },
    "cluster.workers.default.version: workers may not be newer",
  ],
  ["capd", { disks: [{ device: "/dev/sdb", mountPath: "/x" }] }, "cluster.disks: is not possible on capd"],
  ["capd", { capo: { flavor: "x" } }, "cluster.capo: is for capo"],
  ["capd", { distribution: "ck8s" }, "ck8s runs on capm3 only"],
  ["capd", { files: [{ path: "/x", content: "", permissions: 420 }] }, 'must be quoted, such as "0644"'],
  ["capd", { nodeLabels: { a: 1.1 } }, "put a number in quotes"],
  ["capd", { nodeLabels: { a: "x" }, rke2: { nodeLabels: { a: "y" } } }, "contradicts nodeLabels"],
  [
    "capd",
    { nodeAnnotations: { a: "x".repeat(4097) } },
    "cluster.nodeAnnotations.a: must have at most 4096 bytes, found 4097",
  ],
  [
    "capd",
    { patches: [{ file: "nowhere.yaml" }] },
    "cluster.patches[0]: cannot read nowhere.yaml: there is no such file",
  ],
  ["capd", { units: { a: unit(["b"]), b: unit(["a"]) } }, "cluster.units.a.dependsOn: makes a cycle: a -> b -> a"],
  ["capd", { patches: [{ file: "test/fixtures/flux-system/gotk-sync.yaml" }] }, "gotk-sync.yaml does not hold a patch"],
  ["capd", { units: { a: unit(["z"]) } }, "z is not a unit"],
  ["capd", { units: { a: unit(["b"]), b: { ...unit([]), enabled: false } } }, "b is not enabled"],
  ["capd", { backup: BACKUP }, "cluster.backup.s3.accessKey: names the secret a, which is not in coppice:secrets"],
  ["capo-rke2", { version: null }, "cluster.version: is required on capo"],
  ["capo-rke2", { os: null }, "cluster.os: is required on capo"],
  ["capo-rke2", { endpoint: { address: "192.168.11.5" } }, "must be in the subnet 192.168.10.0/24"],
  ["capo-rke2", { endpoint: { address: "192.168.10.1" } }, "must not be the gateway"],
  ["capo-rke2", { capo: { flavor: null } }, "cluster.capo.flavor: is required"],
  ["capo-kubeadm", { endpoint: { type: "virtualIp", address: "192.168.10.5" } }, "needs an existing network"],
  ["capm3-ck8s", { os: "suse" }, "ck8s runs on ubuntu only"],
  ["capm3-kubeadm", { endpoint: { address: "10.0.0.5" } }, "must be in the subnet 192.168.20.0/24"],
  ["capm3-kubeadm", { endpoint: { address: "192.168.20.1" } }, "must not be the gateway"],
  ["capm3-kubeadm", { endpoint: { address: "192.168.20.30" } }, "must be outside the pool"],
  [
    "capm3-kubeadm",
    hosts({ "server-1": { labels: { role: "none" } } }),
    "server-1.labels: must match the hostSelector of exactly one pool, found none",
  ],
  ["capm3-kubeadm", { workers: { storage: { capm3: null } } }, "found control-plane and storage"],
  [
    "capm3-kubeadm",
    { controlPlane: { maxSurge: 1 } },
    "the pool control-plane needs 4 hosts (replicas 3, maxSurge 1), found 3",
  ],
  [
    "capm3-kubeadm",
    { capm3: { networks: { primary: { end: "192.168.20.24" } } } },
    "must hold 6 addresses, counting surge, found 5",
  ],
  [
    "capm3-kubeadm",
    hosts({ "server-2": { bootMac: "5254.0000.0001" } }),
    "52:54:00:00:00:01 is already used by the host server-1",
  ],
  [
    "capm3-kubeadm",
    hosts({ "server-2": { bmc: { address: "idrac-virtualmedia://192.0.2.11/redfish/v1/Systems/1/" } } }),
    "is already used by the host server-1",
  ],
  [
    "capm3-kubeadm",
    hosts({ "server-2": { bmc: { address: "ipmi://192.0.2.99" } } }),
    "boots by PXE, which cannot reach kind",
  ],
])("%s with %j is refused", (name, cluster, message) =>
  expect(problems(name, { cluster }).join("\n")).toContain(message),
);

test.each([
  ["in a proxy's URL", { proxies: { httpProxy: "http://user:hunter2@proxy:3128" } }],
  ["in a proxy's URL with no scheme", { proxies: { httpProxy: "user:hunter2@proxy:3128" } }],
  ["where a secret's name belongs", { cluster: { backup: { s3: { ...BACKUP.s3, secretKey: "hunter2" } } } }],
  ["under a mistyped key", { secrets: { a: { value: "hunter2" } }, cluster: { password: "hunter2" } }],
  ["in a repository's URL", { flux: { sync: { url: "https://git:hunter2@example.net/x" } } }],
])("a password %s is refused and not repeated", (_, changes) => {
  expect(problems("capd", changes)).not.toEqual([]);
  expect(problems("capd", changes).join()).not.toContain("hunter2");
});

test.each([
  ["1.34.3", "kubeadm", "v1.34.3"],
  ["v1.34.3", "rke2", "v1.34.3+rke2r1"],
  ["1.34.3+rke2r3", "rke2", "v1.34.3+rke2r3"],
])("the version %s under %s is %s", (version, distribution, expected) => {
  expect(stackOf("capd", { cluster: { version, distribution } }).management.controlPlane.version).toBe(expected);
});

test.each(["52:54:00:AA:BB:CC", "52-54-00-aa-bb-cc", "5254.00aa.bbcc", "525400AABBCC", " 525400-aabbcc "])(
  "%s is a MAC address",
  (bootMac) => {
    expect(
      stackOf("capm3-kubeadm", { cluster: hosts({ "server-1": { bootMac } }) }).management.own.hosts["server-1"]
        .bootMac,
    ).toBe("52:54:00:aa:bb:cc");
  },
);

test.each([
  "2026-01-31T12:00:00Z",
  "2026-01-31T13:00:00+01:00",
  "2026-01-31 12:00:00 +0000 UTC",
  "2026-01-31 12:00:00Z",
  "2026-01-31 12:00:00",
  "2026-01-31T07:00:00-0500",
  "2026-01-31 13:00:00 +0100 +0100",
])("%s is a time", (rolloutAfter) => {
  expect(stackOf("capd", { cluster: { rolloutAfter } }).management.controlPlane.rolloutAfter).toBe(
    "2026-01-31T12:00:00Z",
  );
});

test("a PEM bundle loses the text around it, and a cut one is refused", () => {
  expect(
    stackOf("capd", { extraCaCerts: `subject=test\n${CA}\n# again\n${CA.replaceAll("\n", "\r\n")}` }).settings
      .extraCaCerts,
  ).toBe(CA + CA);
  expect(problems("capd", { extraCaCerts: CA + CA.slice(0, 100) })).toEqual([
    expect.stringContaining("one is cut short"),
  ]);
});

test("maps merge, the nearest value wins, and an image is replaced whole", () => {
  const id = "0b6f1f3e-5c1a-4c5e-9d0a-3f1c2b4a5d6e";
  const cluster = {
    kubeletArgs: { a: 1, "--b": 2 },
    workers: { default: { os: "ubuntu", kubeletArgs: { b: 3 }, capo: { image: { id } } } },
  };
  const { controlPlane, workers } = stackOf("capo-rke2", { cluster }).management;
  expect([controlPlane.os, controlPlane.kubeletArgs, controlPlane.machine.image]).toEqual([
    "suse",
    { a: "1", b: "2" },
    { name: "sles-15" },
  ]);
  expect([workers[0].os, workers[0].kubeletArgs, workers[0].machine.image, workers[0].machine.flavor]).toEqual([
    "ubuntu",
    { a: "1", b: "3" },
    { id },
    "m1.large",
  ]);
});

test("a workload cluster inherits its defaults and nothing from the management cluster", () => {
  const changes = {
    cluster: { kubeletArgs: { a: 1 } },
    workloadClusterDefaults: { infrastructure: "capd", version: "v1.33.4" },
    workloadClusters: { edge: {} },
  };
  const [{ controlPlane }] = stackOf("capd", changes).workloads;
  expect([controlPlane.version, controlPlane.kubeletArgs]).toEqual(["v1.33.4", undefined]);
  expect(problems("capd", { ...changes, workloadClusterDefaults: { infrastructure: "capd", os: "windows" } })).toEqual([
    expect.stringMatching(/^workloadClusterDefaults\.os: /),
  ]);
});

test("what a step stores reads back as the same stack, files included", () => {
  const { stack } = parseStack(
    config("capm3-rke2", {
      ...everything(),
      flux: { directory: "test/fixtures/flux-system" },
      secrets: secretsNamed("a", "b"),
    }),
  );
  const restored = restoreStack(JSON.parse(JSON.stringify(stack.config)));
  expect([restored.management, restored.settings.flux]).toEqual([stack.management, stack.settings.flux]);
});
