import fs from "node:fs";
import path from "node:path";
import { parseStack } from "../../components/platform/parse";
import { fromBase64 } from "../../lib/data";
import { scratchFolder, writeTree } from "../../lib/files";
import { run } from "../../lib/process";
import { parseYaml, toYaml } from "../../lib/yaml";
import { FOUR_DISKS } from "../support/generated-stacks";
import { AWKWARD_TEXT, config, find, problems, rendered } from "../support/stacks";

const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA==";
const ROLE = "node-role.kubernetes.io/control-plane";
const taint = (key, value, effect = "NoSchedule") => ({ key, value, effect });
const many = (count, item) => [...Array(count).keys()].map(item);

async function controlPlane(name, cluster) {
  const objects = await rendered(name, { cluster });
  const spec = find(objects, "KubeadmControlPlane").spec.kubeadmConfigSpec;
  const written = (spec.files ?? []).map(({ path: file, content, contentFrom, encoding }) => {
    const text = content ?? find(objects, "Secret", contentFrom.secret.name).stringData[contentFrom.secret.key];
    return { file, text, content: encoding ? fromBase64(text) : text };
  });
  return { spec, written, files: Object.fromEntries(written.map(({ file, content }) => [file, content])) };
}

test.each([
  [{ taints: [taint("dedicated", "infra")] }, "cluster.taints: no node is left for Cluster API"],
  [
    { controlPlane: { taints: [taint(ROLE, "", "NoExecute")] }, workers: { default: { replicas: 0 } } },
    "no node is left",
  ],
  [
    { controlPlane: { taints: [taint("a", "1"), taint("a", "2")] } },
    "cluster.controlPlane.taints: gives one key and effect two values",
  ],
  [
    { kubeletArgs: { "container-runtime": "remote" } },
    "container-runtime: the kubelet would not start: the flag was removed",
  ],
  [{ version: "v1.35.0", kubeletArgs: { "pod-infra-container-image": "x" } }, "the flag was removed in 1.35"],
  [{ kubeletArgs: { "max-pod": 200 } }, "did you mean max-pods?"],
  [{ kubeletArgs: { "max-pods": "many" } }, "the value must be a whole number"],
  [{ kubeletArgs: { "fail-swap-on": "no" } }, "the value must be true or false"],
  [{ kubeletArgs: { "feature-gates": "A" } }, "the value must be a list such as"],
  [{ kubeletArgs: { "feature-gates": "A=true,DynamicKubeletConfig=true" } }, "1.34 has no DynamicKubeletConfig"],
  [{ kubeletArgs: { "eviction-hard": "memory.available=1Gi" } }, "a list such as memory.available<500Mi"],
  [{ kubeletArgs: { "eviction-hard": "memory.available<500MB" } }, "a list such as memory.available<500Mi"],
  [{ kubeletArgs: { "system-reserved": "cpu=500m,memory=1GB" } }, "a list such as cpu=500m,memory=1Gi"],
  [{ kubeletArgs: { "cpu-manager-policy": "Static" } }, "none or static"],
  [{ apiServerArgs: { "tls-min-version": "TLS1.2" } }, "VersionTLS12"],
  [{ apiServerArgs: { "authorization-mode": "Node,Rbac" } }, "there is no Rbac"],
  [{ apiServerArgs: { "oidc-issuer-url": "http://example.net", "oidc-client-id": "a" } }, "an https:// URL"],
  [{ kubeletArgs: { "log-file": "/var/log/kubelet.log" } }, "the flag was removed"],
  [{ kubeletArgs: { "cloud-provider": "openstack" } }, "external or empty"],
  [{ kubeletArgs: { "audit-log-maxage": 1 } }, "this is a flag of the API server"],
  [{ apiServerArgs: { "cloud-provider": "external" } }, "the API server would not start: the flag was removed"],
  [{ apiServerArgs: { "min-compatibility-version": "1.33" } }, "the flag is new in 1.35"],
  [{ apiServerArgs: { "event-ttl": 60 } }, "a duration with its unit"],
  [
    { apiServerArgs: { "enable-admission-plugins": "NodeRestriction,PodSecurityPolicy" } },
    "there is no PodSecurityPolicy",
  ],
  [{ apiServerArgs: { "oidc-issuer-url": "https://example.net" } }, "need each other"],
  [{ apiServerArgs: { "audit-policy-file": "/etc/audit.yaml" } }, "the API server's pod cannot read /etc/audit.yaml"],
  [
    { network: { pods: ["10.1.0.0/24"] }, workers: { default: { replicas: 4 } } },
    "cluster.network.pods: 10.1.0.0/24 has a /24 for 1 node, and the cluster has 5; use a /21",
  ],
  [{ network: { services: ["10.0.0.0/8"] } }, "must be a /12 or smaller"],
  [{ drainTimeout: "999999h" }, "cluster.drainTimeout: must be at most"],
  [{ files: many(201, (n) => ({ path: `/etc/${n}`, content: "" })) }, "cluster.files: kubeadm takes at most 200"],
  [{ files: [{ path: "/etc/x", content: "é".repeat(400_000) }] }, "its largest file is /etc/x"],
  [
    { endpoint: { extraSans: many(99, (n) => `a${n}.example.net`) } },
    "cluster.endpoint.extraSans: kubeadm takes at most 100",
  ],
])("%# is refused", (cluster, message) => expect(problems("capd", { cluster }).join("\n")).toContain(message));

test("a timeout that no wait can meet is refused", () =>
  expect(problems("capd", { timeouts: { ready: "0s", machines: "1s" } })).toEqual([
    expect.stringMatching(/^timeouts.ready: must be 5s or more/),
    expect.stringMatching(/^timeouts.machines: must be 10s or more/),
  ]));

test.each([
  [{ taints: [taint("a", "b", "PreferNoSchedule"), taint("node.cilium.io/agent-not-ready", "true")] }, []],
  [{ workers: { default: { taints: [taint("gpu")] } } }, []],
  [
    {
      kubeletArgs: { "pod-infra-container-image": "x", "feature-gates": "A=true, B=false", "sync-frequency": "1m30s" },
    },
    [],
  ],
  [{ apiServerArgs: { "audit-policy-file": "/etc/kubernetes/pki/audit.yaml", "runtime-config": "api/all=true" } }, []],
  [{ distribution: "rke2", kubeletArgs: { "log-file": "/var/log/kubelet.log" } }, []],
  [{ kubeletArgs: { "eviction-soft": "memory.available<1Gi" } }, ["without eviction-soft-grace-period"]],
  [{ kubeletArgs: { "eviction-hard": "memory.available<0.5Gi, nodefs.available<7.5%" } }, []],
  [{ kubeletArgs: { "cpu-manager-policy": "static", "kube-reserved": "cpu=1, memory=1e9,pid=1k" } }, []],
  [{ kubeletArgs: { "cpu-manager-policy": "static" } }, ["without a reserved CPU"]],
  [{ kubeletArgs: { "cgroup-driver": "system" } }, ["neither systemd nor cgroupfs"]],
  [{ kubeletArgs: { "cgroup-driver": "systemd" } }, []],
  [{ kubeletArgs: { "image-gc-high-threshold": 70 } }, ["without a lower image-gc-low-threshold"]],
  [{ kubeletArgs: { "image-gc-high-threshold": 70, "image-gc-low-threshold": 60 } }, []],
  [{ network: { pods: ["10.1.0.0/24"] } }, ["and the cluster has 2"]],
  [{ kubeletArgs: { "our-own-flag": "x" } }, ["unless your build adds it"]],
  [{ network: { pods: ["10.1.0.0/23"] } }, ["a rollout needs 3"]],
  [{ apiServerArgs: { "audit-log-path": "/var/log/audit.log" } }, ["is lost when that restarts"]],
])("%j is accepted, with the warnings %j", (cluster, warnings) =>
  expect(parseStack(config("capd", { cluster })).warnings).toEqual(
    warnings.map((text) => expect.stringContaining(text)),
  ),
);

test("OpenStack's limit on user data is kept", () => {
  const withFile = (bytes) => ({
    cluster: { workers: { default: { files: [{ path: "/etc/x", content: `${"x".repeat(bytes)}\n` }] } } },
  });
  expect(problems("capo-kubeadm", withFile(50_000))).toEqual([
    expect.stringMatching(
      /^cluster.workers.default.files: the user data of the pool default .* capo takes 49149; its largest file is \/etc\/x/,
    ),
  ]);
  const warnings = (bytes) =>
    parseStack(config("capo-kubeadm", withFile(bytes))).warnings.filter((line) => line.includes("user data"));
  expect([warnings(46_000).length, warnings(30_000).length]).toEqual([1, 0]);
});

test("the control plane's own taint is rendered once", async () => {
  const { spec } = await controlPlane("capd", { controlPlane: { taints: [taint(ROLE)] } });
  expect(spec.initConfiguration.nodeRegistration.taints).toEqual([taint(ROLE)]);
});

test.each(["corp\\someone@PC-1", "Zoë O'Brien (laptop): #2", "note:"])(
  "an ssh key with the comment %s survives being pasted into YAML",
  async (comment) => {
    const { spec } = await controlPlane("capo-kubeadm", { sshKeys: [`${KEY} ${comment}`] });
    expect(parseYaml(`- ${spec.users[0].sshAuthorizedKeys[0]}`, "user data")).toEqual([`${KEY} ${comment}`]);
  },
);

test("a file that an API server's flag names is mounted, unless a patch gives the volumes", async () => {
  const file = "/etc/kubernetes/audit/policy.yaml";
  const cluster = {
    apiServerArgs: { "audit-policy-file": file },
    controlPlane: { files: [{ path: file, content: "x" }] },
  };
  expect((await controlPlane("capd", cluster)).spec.clusterConfiguration.apiServer.extraVolumes).toEqual([
    { name: "file-0", hostPath: file, mountPath: file, readOnly: true, pathType: "File" },
  ]);
  const mounting = (mountPath) => {
    const patch = [
      {
        op: "add",
        path: "/spec/kubeadmConfigSpec/clusterConfiguration/apiServer/extraVolumes",
        value: [{ mountPath }],
      },
    ];
    return problems("capd", { cluster: { ...cluster, patches: [{ target: { kind: "KubeadmControlPlane" }, patch }] } });
  };
  expect([mounting("/etc/kubernetes/audit"), mounting("/var/log")]).toEqual([
    [],
    [expect.stringContaining("a patch sets the pod's volumes")],
  ]);
});

describe.each(["capd", "capm3-kubeadm"])("past the CRDs' limits on %s", (name) => {
  test("a file arrives whole, and one that just fits stays in the object", async () => {
    const contents = {
      "/etc/fits": `${"x".repeat(10_239)}\n`,
      "/etc/text": "allow example\n".repeat(3600),
      "/etc/odd": AWKWARD_TEXT.repeat(800),
    };
    const { spec, files, written } = await controlPlane(name, {
      files: Object.entries(contents).map(([file, content]) => ({ path: file, content })),
    });
    expect(files).toMatchObject(contents);
    expect(spec.files.slice(-3).map((file) => "content" in file)).toEqual([true, false, false]);
    const longestLine = Math.max(...written.flatMap(({ text }) => text.split("\n").map(({ length }) => length)));
    expect(longestLine < 65_536).toBe(name === "capd");
  });

  test("a change to such a file changes the control plane", async () => {
    const specWith = async (text) =>
      (await controlPlane(name, { files: [{ path: "/etc/x", content: text.repeat(20_000) }] })).spec;
    expect(await specWith("a")).not.toEqual(await specWith("b"));
  });

  test("kubeadm's configuration has the kubelet's arguments once the commands have run", async () => {
    const long = `${"a|b&c\\d {{ e }} ".repeat(100)}"`;
    const { spec, files } = await controlPlane(name, {
      nodeAnnotations: FOUR_DISKS,
      kubeletArgs: { "container-hints": long },
    });
    const { nodeRegistration } = spec.joinConfiguration;
    const root = scratchFolder();
    writeTree(root, { ...files, "/run/kubeadm/kubeadm-join-config.yaml": toYaml(nodeRegistration) });
    await run("sh", ["-c", spec.preKubeadmCommands[0].replace(/ \//g, ` ${root}/`)]);
    const after = parseYaml(
      fs.readFileSync(path.join(root, "/run/kubeadm/kubeadm-join-config.yaml"), "utf8"),
      "kubeadm",
    );
    const args = Object.fromEntries(after.kubeletExtraArgs.map((arg) => [arg.name, arg.value]));
    expect(args["container-hints"]).toBe(long);
    const pieces = args["node-labels"].match(/(?<=(?:config\d|-\d+)=x?)[^,]+/g);
    expect(pieces.length).toBeGreaterThan(8);
    expect(args["node-labels"].length).toBeGreaterThan(1024);
    expect(args["node-labels"].includes("metal3.io/uuid={{")).toBe(name !== "capd");
  });

  test("an API server's argument becomes a kubeadm patch, and a command a script", async () => {
    const [value, command] = ["a,".repeat(600), `echo '{{ ${"x".repeat(11_000)} }}'`];
    const { spec, files } = await controlPlane(name, {
      apiServerArgs: { "api-audiences": value },
      postCommands: [command],
    });
    const { directory } = spec.initConfiguration.patches;
    expect([spec.joinConfiguration.patches, spec.clusterConfiguration?.apiServer?.extraArgs]).toEqual([
      { directory },
      undefined,
    ]);
    expect(JSON.parse(files[`${directory}/kube-apiserver+json.json`])).toMatchObject([
      { value: `--api-audiences=${value}` },
    ]);
    expect(files[spec.postKubeadmCommands.at(-1).replace(". ", "")]).toBe(`${command}\n`);
  });
});
