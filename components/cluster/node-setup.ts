import { fingerprint, mapValues, sortedEntries, when } from "../../lib/data";
import type { Strings } from "../../lib/objects";
import { type Reveal, unchanged } from "../../lib/secrets";
import type { Cluster, Pool } from "../model/cluster";
import type { BootstrapFile, NodeFile, NodeIdentity, NodeSetup, Steps } from "../model/node";
import type { Taint } from "../model/settings/node";
import { diskCommands } from "./disks";
import { filesSecretOf } from "./node-files";
import { encoded, fileContent, literal } from "./node-text";
import { apiServerFiles } from "./security";
import { tuningArgs, tuningSteps } from "./tuning";

const OPERATING_SYSTEMS = {
  ubuntu: { caFile: "/usr/local/share/ca-certificates/coppice.crt", user: "ubuntu" },
  suse: { caFile: "/etc/pki/trust/anchors/coppice.pem", user: "sles" },
};

function machineSteps(cluster: Cluster, pool: Pool): Steps {
  const { caFile } = OPERATING_SYSTEMS[pool.os];
  const pem = cluster.site.extraCaCerts;
  return {
    files: pem === undefined ? [] : [{ path: caFile, content: pem }],
    pre: [...when(pem, "update-ca-certificates"), ...diskCommands(cluster, pool)],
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
  const security = { files: pool.isControlPlane ? apiServerFiles(cluster) : [] };
  const all: Steps[] = [machineSteps(cluster, pool), tuningSteps(cluster, pool), security, steps, userSteps(pool)];
  const secretFiles: Strings = {};
  const toFile = ({ path, permissions, content }: NodeFile): BootstrapFile => {
    if (typeof content === "string")
      return { path, permissions: permissions ?? "0644", ...fileContent(content, jinja) };
    // The key follows all of the content but the secret, so that a changed setting still replaces the machines.
    const key = fingerprint([path, content.text(({ secret }, derive = String) => derive(`${secret}:`))]);
    secretFiles[key] = reveal(content.ref, () => encoded(content.text(reveal), jinja));
    const contentFrom: BootstrapFile["contentFrom"] = { secret: { name: filesSecretOf(pool), key } };
    return { path, permissions: permissions ?? "0600", encoding: "base64", contentFrom };
  };
  const commands = (stage: "pre" | "post"): string[] =>
    all.flatMap((part) => part[stage] ?? []).map((command) => literal(command, jinja));
  return {
    name: identity.name,
    kubeletArgs: {
      ...identity.kubeletArgs,
      ...tuningArgs(cluster, pool),
      ...mapValues(pool.kubeletArgs ?? {}, (value) => literal(value, jinja)),
    },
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
