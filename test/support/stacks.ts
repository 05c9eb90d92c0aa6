import fs from "node:fs";
import path from "node:path";
import { RELEASES } from "../../components/cluster/releases";
import { managementObjects, renderStack } from "../../components/platform/objects";
import { parseStack } from "../../components/platform/parse";
import { findStackFile, readConfig } from "../../components/platform/project";
import { upstreamFolder } from "../../lab/paths";
import { merge, plain } from "../../lib/data";
import { PACKAGE_ROOT } from "../../lib/files";
import { placeholders } from "../../lib/secrets";
import { noUpstream, upstreamFrom } from "../../lib/upstream";

export const SHIPPED = ["capd", "capd-rke2", "capo-kubeadm", "capo-rke2", "capm3-kubeadm", "capm3-rke2", "capm3-ck8s"];
export const fixture = (name) => path.join(PACKAGE_ROOT, "test", "fixtures", name);
export const CA = fs.readFileSync(fixture("ca.pem"), "utf8");

export const upstream = upstreamFrom({ mirror: upstreamFolder(), proxy: {} }, RELEASES);

/** A shipped stack's configuration with some changes. `null` removes a key. */
export const config = (name, changes = {}) =>
  JSON.parse(JSON.stringify(merge(readConfig(findStackFile(name)), changes), (_, value) => value ?? undefined));

export const stackOf = (name, changes) => parseStack(config(name, changes)).stack;

/** The errors for a stack, a line each. */
export function problems(name, changes) {
  try {
    stackOf(name, changes);
    return [];
  } catch (error) {
    return error.message.split("\n");
  }
}

export const rendered = async (name, changes, source = noUpstream, reveal = placeholders) =>
  plain(managementObjects(await renderStack(stackOf(name, changes), source, reveal)));

export function find(objects, kind, name = "") {
  const found = objects.find((item) => item.kind === kind && item.metadata.name.startsWith(name));
  if (!found) throw new Error(`no ${kind} ${name}`);
  return found;
}

/** Secrets for every name that the tests' stacks use. */
export const secretsNamed = (...names) => Object.fromEntries(names.map((name) => [name, { env: "UNUSED" }]));

export const BACKUP = {
  s3: { endpoint: "s3.example.net", bucket: "etcd", accessKey: { secret: "a" }, secretKey: { secret: "b" } },
};

export const AWKWARD_TEXT = `it's "quoted" $HOME \`id\` {{ v1.x }} {% if %} {# c #} \\n é\n  second line\n`;

/** Every security setting and all node tuning. ck8s takes no `hardening`. */
export const secured = (name) => ({
  cluster: {
    oidc: {
      issuer: "https://id.example.net",
      clientId: "kubernetes",
      ca: CA,
      adminGroups: ["ops"],
      scopes: ["groups"],
    },
    audit: { maxAge: 7 },
    encryptSecrets: { key: { secret: "key" } },
    hardening: name.endsWith("ck8s") ? "none" : "cis",
    kubeletConfig: { maxPods: "90", kubeReserved: { cpu: 0.5 } },
    sysctls: { "net.core.somaxconn": 2048 },
    kernelModules: ["br_netfilter"],
  },
  secrets: secretsNamed("key"),
});

/** Every node and site setting at once. */
export const everything = (isMachine = true) => ({
  cluster: {
    drainTimeout: "5m",
    rolloutAfter: "2026-01-31T12:00:00Z",
    nodeLabels: { tier: "gold", "node-role.kubernetes.io/worker": "" },
    nodeAnnotations: { "example.net/note": "???" },
    kubeletArgs: { "max-pods": 200, "provider-note": '{{ "x" }} $y' },
    apiServerArgs: { "audit-log-maxage": 7 },
    endpoint: { extraSans: ["api.example.net"] },
    controlPlane: { taints: [{ key: "example.net/busy", value: "yes", effect: "PreferNoSchedule" }] },
    files: [
      { path: "/etc/awkward", content: AWKWARD_TEXT },
      { path: "/etc/plain", content: "one\n\n\ttwo: $x 'y'\n" },
      { path: "/etc/empty", content: "" },
      { path: "/etc/hidden", contentFrom: { secret: "a" } },
    ],
    preCommands: [`echo ${AWKWARD_TEXT}`],
    postCommands: ["echo done"],
    ...(isMachine && {
      disks: [{ device: "/dev/sdb", mountPath: "/mnt/data" }],
      sshKeys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA== ops@example.net"],
      ntp: { servers: ["ntp.example.net"] },
    }),
  },
  proxies: { httpProxy: "http://proxy.example.net:3128", httpsProxy: { secret: "b" } },
  extraCaCerts: CA,
  mirror: {
    registries: {
      "*": { url: "https://registry.example.net" },
      "docker.io": { url: "https://hub.example.net", credentials: { secret: "a" } },
    },
  },
  secrets: secretsNamed("a", "b"),
});
