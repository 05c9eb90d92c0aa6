import { isPool } from "../../components/cluster/machines";
import { kubeconfigForPeople } from "../../components/cluster/security/oidc";
import { isControlPlane } from "../../components/model/kinds";
import { parseStack } from "../../components/platform/parse";
import { dig, fromBase64, merge } from "../../lib/data";
import { podOf } from "../../lib/pods";
import { parseYaml } from "../../lib/yaml";
import { patchOf, planFor } from "../support/plans";
import { CA, config, find, problems, rendered, secured, SHIPPED, stackOf, upstream } from "../support/stacks";

const below = (value, key) =>
  typeof value === "object"
    ? Object.entries(value ?? {}).flatMap(([name, item]) => (name === key ? item : below(item, key)))
    : [];
const fileOf = (item, end) => {
  const { content, encoding } = below(item, "files").find(({ path }) => path.endsWith(end));
  return encoding ? fromBase64(content) : content;
};
const warnings = (cluster, name = "capd") => parseStack(config(name, { cluster })).warnings;

describe.each(SHIPPED)("%s", (name) => {
  test("its control plane is given each file that a flag names, and its workers none of them", async () => {
    const objects = await rendered(name, secured(name));
    const plane = objects.find(isControlPlane);
    const written = below(plane, "files").map(({ path }) => path);
    const named = JSON.stringify(plane, (key, value) => (key === "files" ? undefined : value)).match(
      /\/etc\/[\w/-]*coppice\/[\w/-]+\.(yaml|pem)/g,
    );
    expect([named.length >= 3, written]).toEqual([true, expect.arrayContaining(named)]);
    const others = objects.filter(({ kind }) => kind.endsWith("ConfigTemplate"));
    expect(JSON.stringify(others)).not.toMatch(/encryption|audit|oidc/);
  });

  test("every pool's kubelet gets its configuration, typed as it needs", async () => {
    const objects = await rendered(name, secured(name));
    const configs = objects.filter((item) => isControlPlane(item) || item.kind.endsWith("ConfigTemplate"));
    expect(configs.length).toBe(objects.filter(isPool).length);
    for (const item of configs) {
      const isKubeadm = item.kind.startsWith("Kubeadm");
      const text = fileOf(item, isKubeadm ? "kubeletconfiguration+merge.yaml" : "/kubelet.yaml");
      expect(parseYaml(text, "")).toMatchObject({
        kind: "KubeletConfiguration",
        maxPods: 90,
        kubeReserved: { cpu: "0.5" },
      });
      expect(JSON.stringify(item)).toMatch(
        isKubeadm ? /"directory":"\/etc\/coppice\/kubeadm-patches"/ : /config(=|":")\/etc\/coppice\/kubelet.yaml/,
      );
      expect(JSON.stringify(item)).toMatch(/modprobe -a br_netfilter \|\| exit 1","sysctl -p/);
      expect(fileOf(item, "99-coppice.conf")).toContain("net.core.somaxconn = 2048\n");
      if (item.kind.startsWith("RKE2")) expect(below(item, "cisProfile")).toEqual(["cis"]);
    }
  });
});

test.each(SHIPPED)("under the restricted standard, every pod that %s installs can run", async (name) => {
  const plane = (await rendered("capd", secured("capd"))).find(isControlPlane);
  const exempt = dig(
    parseYaml(fileOf(plane, "admission.yaml"), ""),
    "plugins",
    0,
    "configuration",
    "exemptions",
    "namespaces",
  );
  const objects = await rendered(name, { cluster: { nodeAnnotations: { "example.net/a": "b" } } }, upstream);
  const workloads = objects.filter((item) => podOf(item) && !exempt.includes(item.metadata.namespace));
  expect(workloads.length).toBeGreaterThan(5);
  for (const item of workloads) {
    const { hostNetwork = false, volumes = [], containers, initContainers = [], securityContext } = podOf(item).spec;
    expect([item.metadata.name, hostNetwork, volumes.filter(({ hostPath }) => hostPath)]).toEqual([
      item.metadata.name,
      false,
      [],
    ]);
    for (const container of [...containers, ...initContainers])
      expect({ name: item.metadata.name, ...securityContext, ...container.securityContext }).toMatchObject({
        name: item.metadata.name,
        runAsNonRoot: true,
        allowPrivilegeEscalation: false,
        capabilities: { drop: ["ALL"] },
        seccompProfile: { type: "RuntimeDefault" },
      });
  }
});

test("another administrator group replaces no machine, and is bound with its prefix", async () => {
  const more = { cluster: { oidc: { adminGroups: ["ops", "sre"] } } };
  expect((await planFor("capd", secured("capd"), more)).replacements).toEqual([]);
  const binding = find(await rendered("capd", merge(secured("capd"), more)), "ClusterRoleBinding", "coppice-oidc");
  expect(binding.subjects.map(({ name }) => name)).toEqual(["oidc:ops", "oidc:sre"]);
});

test("a pool's own tuning replaces that pool alone, and the plan names the setting", async () => {
  const from = { cluster: { kubeletConfig: { maxPods: 90 }, sysctls: { "net.a": 1 }, workers: { gpu: {} } } };
  const to = { cluster: { workers: { gpu: { kubeletConfig: { podPidsLimit: 100 }, sysctls: { "net.a": 2 } } } } };
  expect((await planFor("capd", from, to)).replacements).toMatchObject([
    { pool: "gpu", reasons: ["sysctls changed", "kubeletConfig changed"] },
  ]);
});

test("the kubeconfig for people holds no credential", () => {
  const access = {
    cluster: "edge",
    server: "https://api",
    serverCa: CA,
    clientKey: "PRIVATE",
    clientCa: { key: "PRIVATE" },
  };
  const text = kubeconfigForPeople(access, stackOf("capd", secured("capd")).management.settings.oidc);
  expect(parseYaml(text, "").users[0].user).toEqual({
    exec: expect.objectContaining({
      args: expect.arrayContaining(["--oidc-client-id=kubernetes", "--oidc-extra-scope=groups"]),
    }),
  });
  expect(text).not.toMatch(/PRIVATE|client-key|token:/);
});

test.each([
  [{ kubeletConfig: { maxPod: 90 } }, /kubeletConfig.maxPod: is not a field .* maxPods/],
  [{ kubeletConfig: { maxPods: "many" } }, /kubeletConfig.maxPods: must be a whole number/],
  [{ kubeletConfig: { shutdownGracePeriod: 30 } }, /must be a duration with its unit/],
  [
    { kubeletConfig: { maxPods: 9 }, kubeletArgs: { config: "/x" } },
    /kubeletArgs.config: cannot go with kubeletConfig/,
  ],
  [{ kernelModules: ["a; reboot"] }, /must be a module's name/],
  [{ sysctls: { "net.a": "1\nvm.b = 2" } }, /must be one line/],
  [{ hardening: "cis", sysctls: { "vm.overcommit_memory": 2 } }, /must be 1 with hardening: cis/],
  [{ audit: { policy: "rules: []" } }, /audit.policy: the API server would not start: apiVersion/],
  [
    { audit: { policy: "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None, resources: [secrets]}]}" } },
    /rules.0.resources.0/,
  ],
  [{ kubeletConfig: { clusterDNS: [1] } }, /must be a list of texts/],
  [{ kubeletConfig: { protectKernelDefaults: true }, sysctls: { "kernel/panic": 0 } }, /must be 10 with/],
  [{ distribution: "rke2", hardening: "cis", sysctls: { "kernel.panic": 0 } }, /must be 10 with/],
  [{ audit: { maxage: 3 } }, /audit.*maxAge/],
  [{ audit: true, apiServerArgs: { "audit-policy-file": "/etc/kubernetes/pki/a" } }, /cannot go with audit/],
  [{ oidc: { issuer: "http://id", clientId: "a" } }, /oidc.issuer: must be a URL that starts with https/],
  [
    { oidc: { issuer: "https://id", clientId: "a" }, apiServerArgs: { "oidc-groups-claim": "a" } },
    /cannot go with oidc/,
  ],
])("%j is refused", (cluster, error) => {
  expect(problems("capd", { cluster })).toEqual([expect.stringMatching(error)]);
});

test("a patch that moves kubeadm's patches folder is refused, since the kubelet would lose its configuration", async () => {
  const patches = [
    patchOf("KubeadmControlPlane", [
      "add",
      "/spec/kubeadmConfigSpec/joinConfiguration/patches",
      { directory: "/etc/mine" },
    ]),
  ];
  expect((await planFor("capd", { cluster: { patches } }, { cluster: { hardening: "cis" } })).refusals).toEqual([
    expect.stringContaining("kubeadm reads one folder of patches"),
  ]);
});

test("ck8s refuses hardening by name", () => {
  expect(problems("capm3-ck8s", { cluster: { hardening: "cis" } })).toEqual([
    expect.stringMatching(/^cluster.hardening: cis is not possible under ck8s/),
  ]);
});

test.each([
  [{ kubeletConfig: { maxPods: 9 }, kubeletArgs: { "max-pods": 8 } }, /the kubelet's flag max-pods outranks it/],
  [{ hardening: "cis" }, /also asks for encryptSecrets/],
  [{ sysctls: { "vm.swappiness": 1 } }, /the kernel of the Docker host/],
  [{ oidc: { issuer: "https://id", clientId: "a", groupsPrefix: "" } }, /system:masters/],
])("%j gets a warning", (cluster, warning) => {
  expect(warnings(cluster)).toEqual([expect.stringMatching(warning)]);
});
