import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { planBetween } from "../../components/plan/plan";
import { downloadsOf } from "../../components/platform/downloads";
import { parseStack } from "../../components/platform/parse";
import { merge } from "../../lib/data";
import { scratchFolder, writeTree } from "../../lib/files";
import { revealFrom } from "../../lib/secrets";
import { noUpstream } from "../../lib/upstream";
import { parseYaml, toYaml } from "../../lib/yaml";
import { patchOf, planFor } from "../support/plans";
import { CA, config, find, rendered, secretsNamed, stackOf } from "../support/stacks";
import { SYSTEM_PYTHON, withJinja, withKustomize } from "../support/suites";

const warnings = (name, changes) => parseStack(config(name, changes)).warnings.join("\n");
const tainted = (key, effect = "NoSchedule", value) => ({
  cluster: { controlPlane: { taints: [{ key, effect, value }] } },
});

describe("an air gap", () => {
  const downloads = (name, changes) => downloadsOf(stackOf(name, changes), noUpstream);
  const archives = async (changes) => (await downloads("capo-rke2", changes)).other.join().match(/[\w.-]+\.zst/g);

  test("has the one archive without which RKE2's installer loads none, and Calico's only for Calico", async () => {
    const combined = "rke2-images.linux-amd64.tar.zst";
    expect(await archives({})).toEqual([combined, "rke2-images-calico.linux-amd64.tar.zst"]);
    expect(await archives({ cluster: { network: { cni: "none" } } })).toEqual([combined]);
  });

  test.each([
    [{ version: "v1.33.4" }, "core20"],
    [{ version: "v1.34.3" }, "core22"],
    [{ version: "v1.34.3", ck8s: { channel: "1.33-classic/stable" } }, "core20"],
  ])("under ck8s with %j has the proxy's image and the snap %s", async (cluster, base) => {
    const { images, other } = await downloads("capm3-ck8s", { cluster });
    expect(images).toContain("ghcr.io/canonical/cluster-api-k8s/socat:1.8.0.0");
    expect(other.join().match(/core\d+/g)).toEqual([base]);
  });

  test.each([
    ["capo-rke2", "rke2"],
    ["capm3-ck8s", "ck8s"],
  ])("with a mirror, %s warns until %s.airGapped is decided", (name, block) => {
    const warns = (mirror, airGapped) =>
      warnings(name, { mirror, cluster: { [block]: { airGapped } } }).includes(`cluster.${block}.airGapped: `);
    const mirrors = [{ files: "/mirror" }, { registries: { "*": { url: "https://registry.example.net" } } }];
    expect(mirrors.map((mirror) => warns(mirror))).toEqual([true, true]);
    expect([warns(mirrors[0], true), warns(mirrors[0], false), warns(undefined)]).toEqual([false, false, false]);
  });
});

withJinja("secrets that RKE2's provider pastes into user data", () => {
  const JINJA = "import sys, jinja2; sys.stdout.write(jinja2.Template(sys.stdin.read(), trim_blocks=True).render())";
  const mirror = { registries: { "*": { url: "https://registry.example.net", credentials: { secret: "login" } } } };

  async function secretsOf(name, text, cluster = {}) {
    const values = { login: `u${text}:${text}`, "s3-access-key": `a${text}`, "s3-secret-key": text };
    const reveal = (ref, derive) => (ref.secret in values ? revealFrom(values)(ref, derive) : "other");
    const objects = await rendered(name, { mirror, cluster, secrets: secretsNamed("login") }, noUpstream, reveal);
    const own = objects.filter(({ metadata }) => /-(registry-auth|backup-keys)$/.test(metadata.name));
    return Object.assign({}, ...own.map(({ stringData }) => stringData));
  }

  test.each(["{{7*7}}", "x{%y", "{#z#}'\"{{{", "plain{}"])("%s comes through Jinja unchanged", async (text) => {
    const input = toYaml(await secretsOf("capo-rke2", text));
    const { stdout, stderr } = spawnSync(SYSTEM_PYTHON, ["-c", JINJA], { input, encoding: "utf8" });
    expect([stderr, parseYaml(stdout, "user data")]).toEqual([
      "",
      { username: `u${text}`, password: text, aws_access_key_id: `a${text}`, aws_secret_access_key: text },
    ]);
  });

  test("are left alone on capd, which has no Jinja", async () => {
    expect(await secretsOf("capd-rke2", "{{x")).toEqual({ username: "u{{x", password: "{{x" });
  });
});

describe("the CA for S3 under rke2", () => {
  async function caOf(s3) {
    const objects = await rendered("capo-rke2", { extraCaCerts: CA, cluster: { backup: { s3 } } });
    const named = find(objects, "RKE2ControlPlane").spec.serverConfig.etcd.backupConfig.s3.endpointCAsecret?.name;
    const made = objects.find(({ metadata }) => metadata.name.endsWith("-backup-authority"))?.metadata.name;
    return [named, made];
  }

  test("is not the site's, which would take the place of the public ones", async () => {
    expect(await caOf({})).toEqual([undefined, undefined]);
  });

  test.each([{ ca: CA }, { verifyTls: false }, { endpoint: "http://s3.example.net" }])(
    "stays in the control plane's configuration in case %#",
    async (s3) => expect(await caOf(s3)).toEqual(Array(2).fill("management-backup-authority")),
  );

  test("is made for an rke2.backupConfig that names it", async () => {
    const endpointCAsecret = { name: "management-backup-authority" };
    const rke2 = { backupConfig: { s3: { endpoint: "x.net", bucket: "etcd", endpointCAsecret } } };
    const objects = await rendered("capo-rke2", { extraCaCerts: CA, cluster: { backup: null, rke2 } });
    expect(find(objects, "Secret", endpointCAsecret.name).stringData).toEqual({ "ca.pem": CA });
  });

  test("is the reason that a plan gives for replacing the control plane", async () => {
    const from = { extraCaCerts: CA, cluster: { backup: { s3: { ca: CA } } } };
    const { replacements } = await planFor("capo-rke2", from, { cluster: { backup: { s3: { ca: null } } } });
    expect(replacements).toMatchObject([{ pool: "control-plane", reasons: [expect.stringContaining("backup.s3.ca")] }]);
  });
});

describe("a taint on RKE2's control plane", () => {
  const refusalsOfNew = async (changes) => planBetween([], await rendered("capd-rke2", changes)).refusals;

  test.each([
    ["dedicated", "NoSchedule"],
    ["node-role.kubernetes.io/control-plane", "NoExecute"],
    ["node-role.kubernetes.io/etcd", "NoSchedule"],
  ])("%s:%s is refused for a new cluster, and warned of for one that runs", async (key, effect) => {
    const changes = tainted(key, effect);
    expect(await refusalsOfNew(changes)).toEqual([expect.stringMatching(/^cluster.controlPlane.taints: .*Critical/)]);
    expect((await planFor("capd-rke2", changes, {})).refusals).toEqual([]);
    expect(warnings("capd-rke2", changes)).toMatch(`cluster.controlPlane.taints: ${key}:${effect} `);
  });

  test.each([
    ["CriticalAddonsOnly", "NoExecute", "true"],
    ["node-role.kubernetes.io/control-plane", "NoSchedule", "true"],
    ["node-role.kubernetes.io/etcd", "NoExecute", undefined],
    ["dedicated", "PreferNoSchedule", undefined],
  ])("%s:%s is accepted", async (key, effect, value) => {
    const changes = tainted(key, effect, value);
    expect([await refusalsOfNew(changes), warnings("capd-rke2", changes)]).toEqual([[], ""]);
  });

  test("is not refused where another CNI may come in another way", async () => {
    expect(await refusalsOfNew(merge(tainted("dedicated"), { cluster: { network: { cni: "none" } } }))).toEqual([]);
  });
});

describe("the proxy through which ck8s joins nodes", () => {
  const host = {
    bootMac: "52:54:00:00:00:04",
    bmc: { address: "redfish-virtualmedia://192.0.2.14/redfish/v1/Systems/1" },
    labels: { role: "worker" },
  };
  const workers = { default: { replicas: 1, capm3: { hostSelector: { role: "worker" } } } };
  const objectsFor = (changes) =>
    rendered("capm3-ck8s", merge({ cluster: { workers, capm3: { hosts: { "server-4": host } } } }, changes));
  const commandsFor = async (changes) => find(await objectsFor(changes), "CK8sControlPlane").spec.spec.postRunCommands;

  /** Runs the commands under sh, with a `k8s` that fails at first, and gives the patches that then succeed. */
  function patchesBy(commands, isFirst) {
    const root = scratchFolder();
    const status = '[ "$4" != rollout ] || { [ -e waited ] && exit; : >waited; exit 1; }';
    const k8s = `#!/bin/sh\n${status}\n[ -e tried ] || { : >tried; exit 1; }\nrm tried; printf '%s\\t' "$@" >>calls; echo >>calls`;
    writeTree(root, { k8s, sleep: "#!/bin/sh", ...(isFirst && { "capi/manifests/00-k8sd-proxy.yaml": "" }) }, 0o755);
    const script = commands.join("\n").replaceAll("/capi/", "./capi/");
    const env = { PATH: `${root}:${process.env.PATH}` };
    expect(spawnSync("sh", ["-ec", script], { cwd: root, env }).status).toBe(0);
    const calls = fs.readFileSync(path.join(root, "calls"), "utf8").trim().split("\t\n");
    return calls.map((call) => call.split("\t")).map((words) => [words[4], JSON.parse(words.at(-1))]);
  }

  test("is made to tolerate the control plane's taints, and on the first node so is Cilium's operator, until it runs", async () => {
    const commands = await commandsFor(tainted("dedicated", "NoSchedule", "control"));
    const proxy = ["daemonset/k8sd-proxy", { spec: { template: { spec: { tolerations: [{ operator: "Exists" }] } } } }];
    const operator = ["deployment/cilium-operator", proxy[1]];
    expect(patchesBy(commands, false)).toEqual([proxy]);
    expect(patchesBy(commands, true)).toEqual([proxy, operator, operator]);
  });

  test.each([
    ["node-role.kubernetes.io/master", "NoSchedule"],
    ["node.cilium.io/agent-not-ready", "NoExecute"],
    ["dedicated", "PreferNoSchedule"],
  ])("needs no command for %s:%s, so those machines stay", async (key, effect) => {
    expect(await commandsFor(tainted(key, effect))).toBeUndefined();
  });

  test("needs a pod network, so cni none warns unless the first node applies a manifest", () => {
    const network = { cni: "none" };
    const files = [{ path: "/capi/manifests/calico.yaml", content: "kind: List\n" }];
    expect(warnings("capm3-ck8s", { cluster: { network } })).toMatch(/cluster.network.cni: .*k8sd-proxy/);
    expect(warnings("capm3-ck8s", { cluster: { network, controlPlane: { files } } })).not.toContain("network.cni");
  });
});

test("CAPD's HAProxy for RKE2 bounds its memory, and sends nothing new to a machine that is leaving", async () => {
  const { value } = find(await rendered("capd-rke2"), "ConfigMap", "management-load-balancer").data;
  expect(value).toMatch(/^global\n {2}maxconn \d+\n/);
  expect(value.match(/^ {2}server .*/gm)).toEqual(
    Array(2).fill(expect.stringContaining("weight {{ $server.Weight }}")),
  );
});

test.each([
  ["capm3-rke2", "rke2"],
  ["capm3-ck8s", "ck8s"],
])("a plan for %s says that a version changes nothing without an image, under %s.airGapped", async (name, block) => {
  const said = async (airGapped) => {
    const from = { cluster: { version: "v1.34.3", [block]: { airGapped } } };
    const { warnings } = await planFor(name, from, { cluster: { version: "v1.34.4" } });
    return warnings.filter((text) => text.includes(`With ${block}.airGapped`)).map((text) => text.split(":")[0]);
  };
  const pools = [stackOf(name).management.controlPlane, ...stackOf(name).management.workers];
  expect([await said(true), await said(false)]).toEqual([pools.map((pool) => `management/${pool.name}`), []]);
});

describe("on SUSE", () => {
  const commandsOf = (objects) => find(objects, "RKE2ConfigTemplate").spec.template.spec.preRKE2Commands;

  test("update-ca-certificates gets no flag, since it ends at one that it does not know", async () => {
    expect(commandsOf(await rendered("capo-rke2", { extraCaCerts: CA }))).toEqual(["update-ca-certificates"]);
  });

  withKustomize("the manual's patches", () => {
    test("keep the command that earlier machines have", async () => {
      const earlier = "update-ca-certificates --force";
      const patches = [
        patchOf("RKE2ControlPlane", ["replace", "/spec/preRKE2Commands/0", earlier]),
        patchOf("RKE2ConfigTemplate", ["replace", "/spec/template/spec/preRKE2Commands/0", earlier]),
      ];
      const objects = await rendered("capo-rke2", { extraCaCerts: CA, cluster: { patches } });
      expect([commandsOf(objects), find(objects, "RKE2ControlPlane").spec.preRKE2Commands]).toEqual([
        [earlier],
        [earlier],
      ]);
    });
  });
});

test("an RKE2 control plane may have any taint that its install Jobs are told to tolerate, in a release that has the option", async () => {
  const files = [
    { path: "/etc/rancher/rke2/config.yaml.d/60-jobs.yaml", content: "helm-controller-arg: [job-tolerations=x]\n" },
  ];
  const refusals = async (own, version) => {
    const controlPlane = { taints: [{ key: "dedicated", effect: "NoSchedule" }], files: own };
    const edge = { infrastructure: "capd", distribution: "rke2", version, controlPlane };
    return (await planFor("capd", {}, { workloadClusters: { edge } })).refusals.length;
  };
  expect([await refusals([], "v1.34.10"), await refusals(files, "v1.34.10")]).toEqual([1, 0]);
  expect([await refusals(files, "v1.33.13+rke2r2"), await refusals(files, "v1.35.7")]).toEqual([0, 0]);
  for (const version of ["v1.33.13", "v1.34.3", "v1.35.6"]) expect(await refusals(files, version)).toBe(1);
});
