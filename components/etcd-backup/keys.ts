// Reads and edits the keys of an etcd, wherever its etcdctl runs.
import { base64, fromBase64 } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { isObject, type KubeObject } from "../../lib/objects";

/** Runs etcdctl against one etcd, and returns its stdout. */
export type Etcdctl = (args: readonly string[], input?: string) => Promise<string>;

export interface Entry {
  readonly key: string;
  /** In base64. */
  readonly value: string;
}

const BATCH_BYTES = 1_000_000;
const PATIENTLY = "--command-timeout=5m";

/** For an etcd that holds a copy of a snapshot, and takes transactions of any size. */
export const SCRATCH_FLAGS = ["--max-txn-ops=100000", "--quota-backend-bytes=17179869184"];

/** Such an etcd has no authentication, so it listens only on sockets in its working folder, which must be private. */
export const SOCKET = "unix://client:0";
export const SOCKET_FLAGS = [
  `--listen-client-urls=${SOCKET}`,
  `--advertise-client-urls=${SOCKET}`,
  "--listen-peer-urls=unix://peer:0",
];

/** A key that ends in a slash stands for all that start with it. */
const selecting = (key: string): string[] => (key.endsWith("/") ? ["--prefix", key] : [key]);

/** Any bytes as a string that `etcdctl txn` reads. */
const quoted = (encoded: string): string =>
  `"${Buffer.from(encoded, "base64").toString("hex").replace(/../g, "\\x$&")}"`;

export interface Reading {
  readonly entries: Entry[];
  readonly revision: number;
}

export async function readKeys(etcd: Etcdctl, keys: readonly string[], ...flags: string[]): Promise<Reading> {
  const reading = { entries: [] as Entry[], revision: 0 };
  for (const key of keys) {
    const json = await etcd(["get", ...selecting(key), ...flags, "--write-out=json", PATIENTLY]);
    const { header, kvs = [] } = JSON.parse(json) as { header: { revision: number }; kvs?: Partial<Entry>[] };
    reading.revision = header.revision;
    for (const item of kvs) reading.entries.push({ key: fromBase64(item.key ?? ""), value: item.value ?? "" });
  }
  return reading;
}

export const listKeys = async (etcd: Etcdctl, keys: readonly string[]): Promise<string[]> =>
  (await readKeys(etcd, keys, "--keys-only")).entries.map(({ key }) => key);

/** By key. Kubernetes stores custom resources as JSON, and its own kinds in a form that this cannot read. */
export async function readObjects(etcd: Etcdctl, keys: readonly string[]): Promise<Map<string, KubeObject>> {
  const objects = (await readKeys(etcd, keys)).entries.map(({ key, value }): [string, KubeObject] => {
    const text = fromBase64(value);
    const item: unknown = text.startsWith("{") ? JSON.parse(text) : undefined;
    if (isObject(item)) return [key, item];
    throw new CoppiceError(`${key} cannot be read from etcd${isEncrypted({ key, value }) ? ": it is encrypted" : ""}.`);
  });
  return new Map(objects);
}

/** Whether the API server's encryption at rest hides it. */
export const isEncrypted = ({ value }: Entry): boolean => fromBase64(value.slice(0, 12)).startsWith("k8s:enc:");

export const entryOf = (key: string, item: KubeObject): Entry => ({ key, value: base64(JSON.stringify(item)) });

const transact = (etcd: Etcdctl, operations: readonly string[]): Promise<string> =>
  etcd(["txn", PATIENTLY], `\n${operations.join("\n")}\n\n\n`);

export async function deleteKeys(etcd: Etcdctl, keys: readonly string[]): Promise<void> {
  if (keys.length > 0)
    await transact(
      etcd,
      keys.map((key) => `del ${selecting(key).join(" ")}`),
    );
}

export async function putEntries(etcd: Etcdctl, entries: readonly Entry[]): Promise<void> {
  const batches: string[][] = [];
  let size = Infinity;
  for (const { key, value } of entries) {
    if (size + value.length > BATCH_BYTES) {
      batches.push([]);
      size = 0;
    }
    size += value.length;
    batches.at(-1)?.push(`put ${quoted(base64(key))} ${quoted(value)}`);
  }
  for (const batch of batches) await transact(etcd, batch);
}
