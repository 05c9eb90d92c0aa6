// Which keys a control plane machine's API server has for Secrets. Each machine's configuration says so in a file of its
// own, which is a stored format, as are the keys' ids and the way in which a key is made from its secret.
import { createHash } from "node:crypto";
import { dig, fromBase64, isData, sha256, unique, when } from "../../../lib/data";
import { type KubeObject, secret } from "../../../lib/objects";
import type { SecretRef } from "../../../lib/schema";
import { type Reveal, trimmed } from "../../../lib/secrets";
import { parseYaml, toYaml } from "../../../lib/yaml";
import type { Cluster } from "../../model/cluster";
import type { NodeFile } from "../../model/node";

/** By the names of the stack's secrets. Plain text is always read, and is written if `writes` is undefined. */
export interface Keyring {
  readonly writes?: string;
  readonly reads: readonly string[];
}

const KEYRING_FILE = "/etc/coppice/encryption-keys.yaml";
export const MIN_KEY_LENGTH = 32;

export const keysOf = ({ settings: { encryptSecrets: own } }: Cluster): SecretRef[] =>
  own ? [own.key, ...own.oldKeys] : [];

const keyNamesOf = (cluster: Cluster): string[] => unique(keysOf(cluster).map((ref) => ref.secret)).sort();

/** etcd has this in front of each Secret that the key encrypts. */
export const keyIdOf = (value: string): string => `coppice-${sha256(`id:${trimmed(value)}`).slice(0, 12)}`;

export const ENCRYPTED_BY = /k8s:enc:secretbox:v1:(coppice-[0-9a-f]{12}):/g;

function configuration(cluster: Cluster, reveal: Reveal): string {
  const providerOf = (name: string | undefined): object => {
    if (name === undefined) return { identity: {} };
    const bytes = (value: string): string => createHash("sha256").update(trimmed(value)).digest("base64");
    const ref = { secret: name };
    return { secretbox: { keys: [{ name: reveal(ref, keyIdOf), secret: reveal(ref, bytes) }] } };
  };
  return toYaml({
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "EncryptionConfiguration",
    resources: [
      {
        resources: ["secrets"],
        providers: unique([cluster.writingKey, ...keyNamesOf(cluster), undefined]).map(providerOf),
      },
    ],
  });
}

/** The API server's configuration at `path`, and the file that tells what is in it. */
export function encryptionFiles(cluster: Cluster, path: string): NodeFile[] {
  const [ref] = keysOf(cluster);
  const keyring: Keyring = {
    ...(cluster.writingKey !== undefined && { writes: cluster.writingKey }),
    reads: keyNamesOf(cluster),
  };
  return ref
    ? [
        { path, content: { ref, text: (reveal) => configuration(cluster, reveal) } },
        { path: KEYRING_FILE, content: toYaml(keyring) },
      ]
    : [];
}

/** The entry of the `recovery` output that has a cluster's keys. */
export const keysEntryOf = (cluster: string): string => `${cluster}-encryption`;

export const keyIdsSecretOf = (cluster: string): string => `${cluster}-encryption-ids`;

export const isKeyIdsOf =
  (cluster: string) =>
  ({ kind, metadata }: KubeObject): boolean =>
    kind === "Secret" && metadata.name === keyIdsSecretOf(cluster);

/** By this, a later update knows that a name still stands for the key that the machines have. */
export function keyIdObjects(cluster: Cluster, reveal: Reveal): KubeObject[] {
  const ids = Object.fromEntries(keysOf(cluster).map((ref) => [ref.secret, reveal(ref, keyIdOf)]));
  return when(keysOf(cluster).length > 0, secret({ name: keyIdsSecretOf(cluster.name), namespace: cluster.name }, ids));
}

/** That of a control plane, under any distribution. Undefined if it has none of Coppice's. */
export function keyringIn(value: unknown): Keyring | undefined {
  if (isData(value) && value.path === KEYRING_FILE) {
    const text = String(dig(value, "content"));
    return parseYaml(value.encoding === "base64" ? fromBase64(text) : text, KEYRING_FILE) as Keyring;
  }
  return typeof value === "object"
    ? Object.values(value ?? {})
        .map(keyringIn)
        .find(Boolean)
    : undefined;
}
