import { merge } from "../../lib/data";
import { patchOf } from "./plans";
import { BACKUP, CA } from "./stacks";

const CONFIG = "/spec/kubeadmConfigSpec";
const patched = (...args) => ({ patches: [patchOf(...args)] });
const added = (kind, path, value) => patched(kind, ["add", path, value]);
const merged = (kind, spec) => ({ patches: [{ target: { kind }, patch: { kind, metadata: { name: "any" }, spec } }] });
const plane = (spec) => merged("KubeadmControlPlane", spec);
const clusterConfig = (clusterConfiguration) => plane({ kubeadmConfigSpec: { clusterConfiguration } });

/** Values of a cluster's settings that mean the same on every infrastructure. `pool` is its pool's name. */
const shared = (pool) => [
  { version: "v1.35.0" },
  { version: "v1.33.4" },
  { protect: false, drainTimeout: "5m", rolloutAfter: "2026-01-31T12:00:00Z" },
  { nodeLabels: { a: "b", "node-role.kubernetes.io/x": "" }, nodeAnnotations: { "example.net/a": "???" } },
  { nodeMetadata: "machine", nodeLabels: { a: "b" }, nodeAnnotations: { "example.net/a": "b" } },
  { kubeletArgs: { "max-pods": 200 } },
  { apiServerArgs: { "audit-log-maxage": 7 } },
  { endpoint: { extraSans: ["api.example.net"] } },
  { kubeadm: { etcdImageTag: "3.6.4-0" } },
  { kubeadm: { etcdImageTag: "3.6.4+site" } },
  {
    files: [
      { path: "/etc/a", content: "b" },
      { path: "/etc/c", contentFrom: { secret: "a" } },
    ],
  },
  { preCommands: ["true"], postCommands: ["true"] },
  { proxies: { httpProxy: "http://proxy.example.net:3128" }, extraCaCerts: CA },
  { mirror: { registries: { "*": { url: "https://registry.example.net" } } } },
  { backup: BACKUP },
  { network: { cni: "none" } },
  { network: { pods: ["10.9.0.0/16"] } },
  { controlPlane: { schedulable: true, taints: [{ key: "a", effect: "PreferNoSchedule" }] } },
  { controlPlane: { replicas: 3, maxSurge: 0, drainTimeout: "1m" } },
  { workers: { [pool]: { replicas: 2, maxSurge: 0, maxUnavailable: 2, healthCheck: false } } },
];

const byPatch = [
  plane({ kubeadmConfigSpec: { files: ["a", "b"].map((content) => ({ path: "/etc/twice", content })) } }),
  plane({ remediation: { maxRetry: 3 }, machineNaming: { template: "a-{{ .random }}" } }),
  plane({ machineNaming: { template: "a" } }),
  plane({ replicas: 2 }),
  plane({ rollout: { strategy: { rollingUpdate: { maxSurge: 2 } } } }),
  clusterConfig({ imageRepository: "registry.example.net", featureGates: { EtcdLearnerMode: true } }),
  clusterConfig({ certificatesDir: "/pki" }),
  clusterConfig({ controlPlaneEndpoint: "api.example.net:6443" }),
  clusterConfig({ caCertificateValidityPeriodDays: 4000 }),
  clusterConfig({ certificateValidityPeriodDays: 30 }),
  clusterConfig({ certificateValidityPeriodDays: 700, encryptionAlgorithm: "RSA-4096" }),
  clusterConfig({ etcd: { external: { endpoints: ["https://a"], caFile: "a", certFile: "b", keyFile: "c" } } }),
  added("KubeadmControlPlane", `${CONFIG}/initConfiguration/timeouts`, { controlPlaneComponentHealthCheckSeconds: 9 }),
  added("KubeadmControlPlane", `${CONFIG}/joinConfiguration/skipPhases`, ["preflight"]),
  added("MachineDeployment", "/spec/selector/matchLabels/a", "b"),
  added("MachineDeployment", "/spec/clusterName", "other"),
  added("MachineDeployment", "/spec/rollout/strategy/rollingUpdate", { maxSurge: 0, maxUnavailable: 0 }),
  added("MachineDeployment", "/spec/template/metadata/labels/a", "not a label"),
  added("MachineDeployment", "/spec/template/metadata/annotations", { "not a key": "b" }),
  added("MachineHealthCheck", "/spec/checks/nodeStartupTimeoutSeconds", 5),
  added("MachineHealthCheck", "/spec/selector", { matchLabels: { "cluster.x-k8s.io/cluster-name": "other" } }),
  patched("Cluster", ["remove", "/spec/controlPlaneRef"]),
];

const onMachines = [
  { disks: [{ device: "/dev/sdc", mountPath: "/mnt/a" }], ntp: { servers: ["ntp.example.net"] } },
  { sshKeys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA== ops@example.net"], os: "suse" },
];
const own = (key, ...values) => values.map((value) => ({ [key]: value }));
const primary = (network) => ({ networks: { primary: network } });
const openStack = [
  ...own(
    "capo",
    { flavor: "big", keyPair: "a", image: { name: "other" }, rootVolume: { sizeGiB: 80, type: "fast" } },
    { volumes: [{ name: "a", sizeGiB: 5 }], serverGroup: { name: "a" }, securityGroups: [{ name: "a" }] },
    { failureDomain: "b" },
    { controlPlaneFailureDomains: ["a", "b"] },
    { cloud: "other", ca: CA },
    { allowAllInClusterTraffic: true },
    { externalNetwork: { name: "other" } },
    { network: { subnet: "192.168.8.0/22" } },
  ),
  { endpoint: { floatingIp: "203.0.113.99" }, capo: { externalNetwork: { name: "public" } } },
  added("OpenStackCluster", "/spec/tags", ["a"]),
  added("OpenStackCluster", "/spec/networkMTU", 1400),
  patched("OpenStackCluster", ["remove", "/spec/managedSecurityGroups"]),
];

const named = (name, stack, from, updates) => [name, stack, merge({ name }, from), updates];

/** By cluster: its name, a shipped stack, its settings beside that stack's, and the updates to try in both directions. */
export const UPDATES = [
  named("docker", "capd", {}, [
    ...shared("default"),
    ...byPatch,
    ...own(
      "capd",
      { image: "other:v1" },
      { dockerSocket: "/a.sock" },
      { loadBalancerImage: { repository: "a", tag: "b" } },
    ),
  ]),
  named("octavia", "capo-kubeadm", {}, [
    ...shared("default"),
    ...onMachines,
    ...openStack,
    ...own(
      "capo",
      { loadBalancerProvider: "ovn" },
      { network: { dnsServers: ["192.0.2.54"] } },
      { network: { dnsServers: null } },
    ),
    added("OpenStackCluster", "/spec/apiServerLoadBalancer/allowedCIDRs", ["192.0.2.0/24"]),
    added("OpenStackCluster", "/spec/apiServerLoadBalancer/additionalPorts", [80]),
  ]),
  named("vip", "capo-rke2", { distribution: "kubeadm", version: "v1.34.3", rke2: null }, [
    ...openStack,
    { endpoint: { interface: "eth1" } },
    { capo: { network: { name: "other" } } },
  ]),
  named("metal", "capm3-kubeadm", {}, [
    ...shared("storage"),
    ...onMachines,
    ...own(
      "capm3",
      {
        image: { url: "https://images.example.net/b.raw", checksum: "https://images.example.net/b.sum", format: "raw" },
      },
      { mtu: 9000, dnsServers: ["192.0.2.54"] },
      {
        bonds: { bond0: { interfaces: ["eno1", "eno2"] } },
        interfaces: { primary: { device: "bond0" } },
        ironic: { interface: "bond0" },
      },
      primary({ end: "192.168.20.99" }),
      primary({ start: "192.168.20.30" }),
      primary({ start: "192.168.20.10" }),
      primary({ gateway: "192.168.20.254" }),
      primary({ subnet: "192.168.20.0/23" }),
      { hostDefaults: { bootMode: "legacy", bmc: { verifyTls: false } } },
    ),
    { workers: { storage: { capm3: { keepDisks: false } } } },
    added("IPPool", "/spec/namePrefix", "other"),
    added("Metal3Cluster", "/spec/cloudProviderEnabled", true),
    added("Metal3Cluster", "/spec/controlPlaneEndpoint/port", 443),
  ]),
];
