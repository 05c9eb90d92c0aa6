import fs from "node:fs";
import path from "node:path";
import { kindConfig } from "../../components/bootstrap-cluster/objects";
import { hostObstacles } from "../../components/cluster/infrastructure/capm3/lifecycle";
import { poolObstacles } from "../../components/cluster/machines";
import { fileContent, literal } from "../../components/cluster/node-text";
import { fromBase64, merge } from "../../lib/data";
import { scratchFolder, writeTree } from "../../lib/files";
import { componentOf, isCrd } from "../../lib/objects";
import { run } from "../../lib/process";
import { placeholders, revealFrom } from "../../lib/secrets";
import { noUpstream } from "../../lib/upstream";
import { toYamlStream } from "../../lib/yaml";
import { AWKWARD_TEXT, CA, everything, find, rendered, SHIPPED, stackOf, upstream } from "../support/stacks";
import { withKustomize, withUpstream } from "../support/suites";

const clusterObjects = async (...args) => (await rendered(...args)).filter((item) => componentOf(item) === "cluster");
const templateNames = (objects) =>
  objects.filter(({ kind }) => kind.endsWith("Template")).map(({ metadata }) => metadata.name);

// A change in these files replaces users' machines. UPDATE_GOLDEN=1 rewrites them.
test.each(SHIPPED)("the machines of %s are configured as in the last release", async (name) => {
  const objects = (await clusterObjects(name)).filter(
    ({ kind }) => /ControlPlane$/.test(kind) || kind === "MachineDeployment",
  );
  const file = path.join(__dirname, "golden", `${name}.yaml`);
  if (process.env.UPDATE_GOLDEN) writeTree(path.dirname(file), { [path.basename(file)]: toYamlStream(objects) });
  expect(toYamlStream(objects)).toBe(fs.readFileSync(file, "utf8"));
});

test("a template's name follows its content, and neither a secret's value nor the order of keys", async () => {
  const names = async (changes, reveal) =>
    templateNames(await rendered("capm3-rke2", merge(everything(), changes), noUpstream, reveal));
  const before = await names({});
  expect(await names({}, revealFrom({ a: "u:p", b: "http://u:p@x", bmc: "u:p" }))).toEqual(before);
  expect(await names({ cluster: { workers: { storage: { replicas: 2 } } } })).toEqual(before);
  // The network is in the data template, which the machine template refers to.
  expect(
    (await names({ cluster: { workers: { storage: { capm3: { mtu: 9000 } } } } })).filter(
      (name) => !before.includes(name),
    ),
  ).toHaveLength(2);
  const ordered = (kubeletArgs) => clusterObjects("capd-rke2", { cluster: { kubeletArgs } });
  expect(await ordered({ a: 1, b: 2 })).toEqual(await ordered({ b: 2, a: 1 }));
});

test("a change to the management cluster never alters a workload cluster's objects", async () => {
  const workloadClusters = { edge: { infrastructure: "capd", workers: { a: {} } } };
  const edge = async (cluster) =>
    (await clusterObjects("capd", { cluster, workloadClusters })).filter(
      ({ metadata }) => metadata.namespace === "edge",
    );
  const { cluster, proxies } = everything(false);
  expect(
    await edge({
      ...cluster,
      files: null,
      version: "v1.33.4",
      proxies: { httpProxy: proxies.httpProxy },
      extraCaCerts: CA,
    }),
  ).toEqual(await edge({}));
});

test("each rollout strategy is at its own API's path, and maxSurge is 0 on bare metal", async () => {
  const kubeadm = await rendered("capm3-kubeadm");
  expect(find(kubeadm, "KubeadmControlPlane").spec.rollout.strategy.rollingUpdate).toEqual({ maxSurge: 0 });
  expect(find(kubeadm, "MachineDeployment").spec.rollout.strategy.rollingUpdate).toEqual({
    maxSurge: 0,
    maxUnavailable: 1,
  });
  expect(find(await rendered("capo-rke2"), "RKE2ControlPlane").spec.rolloutStrategy.rollingUpdate).toEqual({
    maxSurge: 1,
  });
});

test.each([
  ["the first node", true, "super-admin.conf"],
  ["a node that joins", false, "admin.conf"],
])("on %s kube-vip starts with its kubeconfig, and ends with admin.conf", async (_, isFirst, during) => {
  const objects = await rendered("capm3-kubeadm");
  const { files, preKubeadmCommands, postKubeadmCommands } = find(objects, "KubeadmControlPlane").spec
    .kubeadmConfigSpec;
  const root = scratchFolder();
  const { path: manifest, content } = files.find((file) => file.path.endsWith("kube-vip.yaml"));
  writeTree(root, {
    [manifest]: content,
    [isFirst ? "/run/kubeadm/kubeadm.yaml" : "/run/kubeadm/kubeadm-join-config.yaml"]: "",
  });
  const execute = async (commands) => {
    await run("sh", [
      "-ec",
      commands
        .join("\n")
        .replace("/run/", `${root}/run/`)
        .replace(manifest, root + manifest)
        .replace("sed -i", "sed -i.bak"),
    ]);
    return fs.readFileSync(root + manifest, "utf8");
  };
  expect(await execute(preKubeadmCommands)).toMatch(
    new RegExp(`mountPath: /etc/kubernetes/admin.conf[^]* path: /etc/kubernetes/${during}`),
  );
  expect(await execute(postKubeadmCommands)).toBe(content);
  expect(JSON.stringify(find(objects, "KubeadmConfigTemplate"))).not.toContain("kube-vip");
});

test("the OS decides where the CA goes", async () => {
  const spec = async (os) =>
    find(await rendered("capo-rke2", { cluster: { os }, extraCaCerts: CA }), "RKE2ConfigTemplate").spec.template.spec;
  expect(await spec("ubuntu")).toMatchObject({
    files: [{ path: "/usr/local/share/ca-certificates/coppice.crt", content: CA }],
    preRKE2Commands: ["update-ca-certificates"],
  });
  expect((await spec("suse")).files[0].path).toBe("/etc/pki/trust/anchors/coppice.pem");
});

test("text that cloud-init would alter is escaped or encoded", () => {
  expect(literal("a {{ b }} {% c %} {# d #} {e} $f", true)).toBe(
    "a {%raw%}{{%endraw%}{ b }} {%raw%}{{%endraw%}% c %} {%raw%}{{%endraw%}# d #} {e} $f",
  );
  expect(literal("{{ b }}", false)).toBe("{{ b }}");
  expect(fileContent("plain: $x\n")).toEqual({ content: "plain: $x\n" });
  for (const text of [AWKWARD_TEXT, " indented\n", "no newline", "two\n\n", "cr\r\n", "{{\n"])
    expect(fromBase64(fileContent(text).content)).toBe(text);
});

test("OpenStack admits the CNI and RKE2's registration, and reserves the virtual IP", async () => {
  const objects = await rendered("capo-rke2");
  const ports = (rules) => rules.map(({ protocol, portRangeMin }) => `${protocol}/${portRangeMin}`);
  const groups = find(objects, "OpenStackCluster").spec.managedSecurityGroups;
  expect([ports(groups.allNodesSecurityGroupRules), ports(groups.controlPlaneNodesSecurityGroupRules)]).toEqual([
    ["udp/4789", "tcp/5473"],
    ["tcp/9345"],
  ]);
  expect(find(objects, "Port").spec).toMatchObject({
    managedOptions: { onDelete: "detach" },
    resource: { addresses: [{ ip: "192.168.10.5" }] },
  });
  expect(find(objects, "OpenStackMachineTemplate", "management-control").spec.template.spec.ports).toEqual([
    { allowedAddressPairs: [{ ipAddress: "192.168.10.5" }] },
  ]);
  expect(find(objects, "RKE2ControlPlane").spec).toMatchObject({
    registrationAddress: "192.168.10.5",
    serverConfig: { cni: "calico", cloudProviderName: "external" },
  });
});

test("kind forwards Ironic's ports from the address that the hosts are given", () => {
  const { nodes } = kindConfig(stackOf("capm3-kubeadm"), "/mounts", placeholders).config;
  expect(nodes[0].extraPortMappings).toEqual(
    [6385, 6180].map((port) => ({ containerPort: port, hostPort: port, listenAddress: "192.168.20.2" })),
  );
});

test("a provisioned host with an old error count is at rest, and one being inspected is not", () => {
  const host = (state) => ({
    kind: "BareMetalHost",
    metadata: { name: "h" },
    status: { provisioning: { state }, errorCount: 4, errorMessage: "" },
  });
  expect([hostObstacles(host("provisioned")), hostObstacles(host("inspecting"))]).toEqual([
    [],
    ["BareMetalHost h is inspecting"],
  ]);
});

describe("a rollout", () => {
  const reference = (name) => ({ kind: "DevMachineTemplate", name });
  const pool = {
    apiVersion: "cluster.x-k8s.io/v1beta2",
    kind: "MachineDeployment",
    metadata: { name: "c-a", namespace: "c", generation: 2 },
    spec: { replicas: 1, template: { spec: { version: "v1.34.3", infrastructureRef: reference("new") } } },
    status: { observedGeneration: 2, upToDateReplicas: 1 },
  };
  const machine = {
    kind: "Machine",
    metadata: {
      name: "m",
      creationTimestamp: "2020-01-01T00:00:00Z",
      labels: { "cluster.x-k8s.io/cluster-name": "c", "cluster.x-k8s.io/deployment-name": "c-a" },
    },
    spec: { version: "v1.34.3", infrastructureRef: { kind: "DevMachine", name: "m" } },
    status: { nodeRef: { name: "m" }, conditions: [{ type: "Ready", status: "True" }] },
  };
  const clone = (from) => ({
    kind: "DevMachine",
    metadata: { name: "m", annotations: { "cluster.x-k8s.io/cloned-from-name": from } },
  });

  test("is over when the machines themselves are as wanted", () =>
    expect(poolObstacles(pool, [machine, clone("new")], true)).toEqual([]));

  test.each([
    ["is from the old template", {}, [machine, clone("old")], "yet to be replaced"],
    ["has the old version", {}, [merge(machine, { spec: { version: "v1.33.4" } })], "yet to be replaced"],
    [
      "is older than rolloutAfter",
      { spec: { rollout: { after: "2021-01-01T00:00:00Z" } } },
      [machine],
      "yet to be replaced",
    ],
    ["is not Ready", {}, [merge(machine, { status: { conditions: [] } })], "is not Ready"],
    ["is being deleted", {}, [merge(machine, { metadata: { deletionTimestamp: "now" } })], "is being deleted"],
    ["is missing", {}, [], "has 0 of 1 machines"],
    ["was judged against an earlier spec", { metadata: { generation: 3 } }, [machine], "not been reconciled"],
  ])("goes on, whatever the pool's status says, while a machine %s", (_, change, live, obstacle) => {
    expect(poolObstacles(merge(pool, change), live, true).join()).toContain(obstacle);
  });
});

withUpstream("with the upstream releases", () => {
  test.each(["capo-kubeadm", "capo-rke2"])(
    "the cloud controller of %s runs on a control plane node whatever its label's value",
    async (name) => {
      const { spec } = find(await rendered(name, {}, upstream), "DaemonSet", "openstack").spec.template;
      expect(spec.nodeSelector).toBeUndefined();
      expect(spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms).toEqual([
        { matchExpressions: [{ key: "node-role.kubernetes.io/control-plane", operator: "Exists" }] },
      ]);
    },
  );

  test.each(SHIPPED)(
    "%s has no unfilled variable, labels each provider's CRDs for clusterctl, and runs without workers",
    async (name) => {
      const objects = await rendered(name, {}, upstream);
      const namespaces = objects.filter(({ kind }) => kind === "Namespace").map(({ metadata }) => metadata.name);
      expect(JSON.stringify(objects.filter((item) => !isCrd(item) && !componentOf(item)))).not.toMatch(/\$\{[A-Z]/);
      for (const { metadata } of objects.filter((item) => isCrd(item) && item.spec.group.endsWith("cluster.x-k8s.io")))
        expect(metadata.labels["clusterctl.cluster.x-k8s.io"]).toBe("");
      for (const { metadata } of objects.filter(({ kind }) => kind === "Provider"))
        expect(namespaces).toContain(metadata.namespace);
      for (const { spec } of objects.filter(({ kind }) => kind === "Deployment"))
        expect(spec.template.spec.tolerations).toContainEqual(
          expect.objectContaining({ key: "node-role.kubernetes.io/control-plane" }),
        );
    },
  );

  test("Calico is installed for kubeadm with the pods' network, and not for RKE2, which brings its own", async () => {
    const { env } = find(await rendered("capd", {}, upstream), "DaemonSet", "calico-node").spec.template.spec
      .containers[0];
    expect(env).toContainEqual({ name: "CALICO_IPV4POOL_CIDR", value: "100.72.0.0/16" });
    expect((await rendered("capd-rke2", {}, upstream)).filter(({ kind }) => kind === "DaemonSet")).toEqual([]);
  });

  test.each(SHIPPED)("%s has a secret's value in Secrets and nowhere else", async (name) => {
    const objects = await rendered(
      name,
      name.startsWith("capd") ? everything(false) : everything(),
      upstream,
      (_, derive = String) => derive("u:hunter2"),
    );
    expect(JSON.stringify(objects.filter(({ kind }) => kind === "Secret"))).toContain("hunter2");
    expect(JSON.stringify(objects.filter(({ kind }) => kind !== "Secret"))).not.toMatch(
      new RegExp(`hunter2|${btoa("u:hunter2")}`),
    );
  });
});

withKustomize("cluster.patches", () => {
  test("a patched template gets a new name, and the reference follows", async () => {
    const patch = [{ op: "add", path: "/spec/template/spec/backend/docker/preLoadImages", value: ["x"] }];
    const objects = await rendered("capd", {
      cluster: { patches: [{ patch, target: { kind: "DevMachineTemplate", name: "management-default" } }] },
    });
    const { name } = find(objects, "DevMachineTemplate", "management-default").metadata;
    expect(templateNames(await rendered("capd"))).not.toContain(name);
    expect(find(objects, "MachineDeployment").spec.template.spec.infrastructureRef.name).toBe(name);
  });
});
