import { type Data, fingerprint, lines, mapValues, sortedEntries, when } from "../../lib/data";
import type { Strings } from "../../lib/objects";
import { inBothCases, type Proxy, proxyVariables } from "../../lib/proxy";
import type { SecretRef } from "../../lib/schema";
import { type Reveal, unchanged } from "../../lib/secrets";
import { containerdHosts } from "../../lib/site";
import { diskCommands } from "./disks";
import type { Cluster, Pool } from "./model";
import type { Taint } from "./node-settings";
import { encoded, fileContent, literal } from "./node-text";

export interface NodeFile {
  readonly path: string;
  readonly permissions?: string;
  readonly content: string | SecretContent;
}

/** Content that holds a secret, and so reaches the node through a Secret. */
interface SecretContent {
  readonly ref: SecretRef;
  readonly text: (reveal: Reveal) => string;
}

/** Files, and the commands that run before and after Kubernetes starts. */
export interface Steps {
  readonly files?: readonly NodeFile[];
  readonly pre?: readonly string[];
  readonly post?: readonly string[];
}

/** What an infrastructure needs of its nodes. These values may use cloud-init's variables. */
export interface NodeIdentity {
  readonly name?: string;
  readonly kubeletArgs?: Strings;
  readonly labels?: Strings;
}

/** One pool's nodes in a form that every distribution can take. */
export interface NodeSetup {
  readonly name?: string;
  readonly kubeletArgs: Strings;
  /** `key=value`, sorted. */
  readonly labels: string[];
  readonly taints: Taint[];
  readonly files: Data[];
  readonly pre: string[];
  readonly post: string[];
  readonly users?: { name: string; sudo: string; shell: string; keys: string[] };
  readonly ntpServers?: string[];
  /** The content of the pool's Secret. */
  readonly secretFiles: Strings;
}

const OPERATING_SYSTEMS = {
  ubuntu: { caFile: "/usr/local/share/ca-certificates/coppice.crt", trust: "update-ca-certificates", user: "ubuntu" },
  suse: { caFile: "/etc/pki/trust/anchors/coppice.pem", trust: "update-ca-certificates --force", user: "sles" },
};

export const filesSecretOf = (pool: Pool): string => `${pool.objectName}-files`;

/** A file made from the proxy's variables, in both cases. */
export function proxyFile(proxy: Proxy, path: string, format: (variables: Strings) => string): NodeFile {
  const text = (reveal: Reveal): string => format(inBothCases(proxyVariables(proxy, reveal)));
  const ref = [proxy.http, proxy.https].find((address) => typeof address === "object");
  return { path, content: ref ? { ref, text } : text(() => "") };
}

/** The format of systemd's EnvironmentFile and of /etc/environment. */
export const environmentFile = (variables: Strings): string =>
  lines(...Object.entries(variables).map(([name, value]) => `${name}=${value}`));

export const registryFiles = ({ site }: Cluster, folder: string): NodeFile[] =>
  containerdHosts(site).map(({ name, credentials: ref, content }) => ({
    path: `${folder}/${name}`,
    content: ref ? { ref, text: (reveal) => reveal(ref, content) } : content(),
  }));

function machineSteps(cluster: Cluster, pool: Pool): Steps {
  const { caFile, trust } = OPERATING_SYSTEMS[pool.os];
  const pem = cluster.site.extraCaCerts;
  return {
    files: pem === undefined ? [] : [{ path: caFile, content: pem }],
    pre: [...when(pem, trust), ...diskCommands(cluster, pool)],
  };
}

const userSteps = (pool: Pool): Steps => ({
  files: pool.files?.map(({ path, permissions, content, contentFrom: ref }) => ({
    path,
    permissions,
    content: ref ? { ref, text: (reveal) => reveal(ref, unchanged) } : (content ?? ""),
  })),
  pre: pool.preCommands,
  post: pool.postCommands,
});

export interface NodeInputs {
  readonly identity: NodeIdentity;
  readonly labels: Strings;
  readonly taints: Taint[];
  /** The distribution's own files and commands. */
  readonly steps: Steps;
  readonly jinja: boolean;
  readonly reveal: Reveal;
}

export function nodeSetup(
  cluster: Cluster,
  pool: Pool,
  { identity, labels, taints, steps, jinja, reveal }: NodeInputs,
): NodeSetup {
  const all = [machineSteps(cluster, pool), steps, userSteps(pool)];
  const secretFiles: Strings = {};
  const toFile = ({ path, permissions, content }: NodeFile): Data => {
    if (typeof content === "string")
      return { path, permissions: permissions ?? "0644", ...fileContent(content, jinja) };
    // The key follows all of the content but the secret, so that a changed setting still replaces the machines.
    const key = fingerprint([path, content.text(({ secret }, derive = String) => derive(`${secret}:`))]);
    secretFiles[key] = reveal(content.ref, () => encoded(content.text(reveal), jinja));
    const contentFrom = { secret: { name: filesSecretOf(pool), key } };
    return { path, permissions: permissions ?? "0600", encoding: "base64", contentFrom };
  };
  const commands = (stage: "pre" | "post"): string[] =>
    all.flatMap((part) => part[stage] ?? []).map((command) => literal(command, jinja));
  return {
    name: identity.name,
    kubeletArgs: { ...identity.kubeletArgs, ...mapValues(pool.kubeletArgs ?? {}, (value) => literal(value, jinja)) },
    labels: sortedEntries({ ...labels, ...identity.labels }).map(([key, value]) => `${key}=${value}`),
    taints,
    files: all.flatMap((part) => part.files ?? []).map(toFile),
    pre: commands("pre"),
    post: commands("post"),
    users: pool.sshKeys?.length
      ? {
          name: OPERATING_SYSTEMS[pool.os].user,
          sudo: "ALL=(ALL) NOPASSWD:ALL",
          shell: "/bin/bash",
          keys: pool.sshKeys.map((key) => literal(key, jinja)),
        }
      : undefined,
    ntpServers: pool.ntp?.servers,
    secretFiles,
  };
}

export const taintText = ({ key, value, effect }: Taint): string => `${key}${value ? `=${value}` : ""}:${effect}`;

/** cloud-init's `users` list. */
export const cloudInitUsers = ({ users }: NodeSetup): Data[] | undefined =>
  users && [{ name: users.name, sudo: users.sudo, shell: users.shell, ssh_authorized_keys: users.keys }];
