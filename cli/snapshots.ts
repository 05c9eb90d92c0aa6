// How the commands find a cluster's snapshots.
import { locationOf, storeOf } from "../components/cluster/backup-store";
import { keyIdOf, keysOf } from "../components/cluster/security/keyring";
import { unknownKeysIn } from "../components/etcd-backup/secret-keys";
import { authorityId } from "../components/etcd-backup/shells";
import { Bucket, type Snapshot } from "../components/etcd-backup/snapshots";
import type { Store } from "../components/model/backup";
import type { Cluster } from "../components/model/cluster";
import type { Access } from "../lib/credentials";
import { CoppiceError } from "../lib/errors";
import { revealFrom } from "../lib/secrets";
import { clusterOf, type ClusterOption, openTarget, secretsFor, type Target } from "./target";

export interface Subject {
  readonly target: Target;
  readonly cluster: Cluster;
  readonly store: Store;
}

export function subjectOf(target: Target, cluster: Cluster): Subject {
  const store = storeOf(cluster);
  if (!store) throw new CoppiceError(`${cluster.path.join(".")}.backup: is not set, so ${cluster.name} has no backups`);
  return { target, cluster, store };
}

export function openSubject(argument: string, options: ClusterOption): Subject {
  const target = openTarget(argument);
  return subjectOf(target, clusterOf(target, options));
}

/** The id in the names of the snapshots of the cluster that has these Secrets. */
export const authorityOf = ({ name }: Cluster, recovery: Access["recovery"]): string =>
  authorityId(Buffer.from(recovery[`${name}-etcd`]?.["tls.crt"] ?? "", "base64"));

export async function openBucket({
  target,
  cluster,
  store,
}: Subject): Promise<{ bucket: Bucket; snapshots: Snapshot[] }> {
  const bucket = new Bucket(cluster, store, revealFrom(await secretsFor(target, [store, cluster.proxy])));
  return { bucket, snapshots: await bucket.list() };
}

/** The snapshot with this id, or else the newest that has this authority. */
export function choose(
  { cluster, store }: Subject,
  snapshots: readonly Snapshot[],
  id: string | undefined,
  authority: string | undefined,
): Snapshot {
  const found = snapshots.findLast((item) => (id === undefined ? item.authority === authority : item.id === id));
  if (found) return found;
  throw new CoppiceError(
    id === undefined
      ? `${cluster.name} has no snapshot in ${store.host}/${locationOf(store)}.`
      : `There is no snapshot ${id}. \`coppice backup list\` shows those that there are.`,
  );
}

/** An API server that cannot read a Secret can list none. `running` names the keys that the cluster's have, if it runs. */
export async function requireKeysFor(
  { target, cluster }: Subject,
  { id, file }: Snapshot & { file: string },
  running?: readonly string[],
): Promise<void> {
  const keys = keysOf(cluster).filter(({ secret }) => running?.includes(secret) ?? true);
  const unknown = await unknownKeysIn(file, Object.values(await secretsFor(target, keys)).map(keyIdOf));
  if (unknown.length > 0)
    throw new CoppiceError(
      `${id} has Secrets that are encrypted with a key that ${cluster.name} does not have (${unknown.join(", ")}). Add the key of that time to ${cluster.path.join(".")}.encryptSecrets.oldKeys${running ? ", and run pulumi up" : ""}.`,
    );
}

/** Downloads a snapshot to restore, and fails unless it is whole, the cluster's own, and readable with its keys. */
export async function fetchOwn(
  subject: Subject,
  id: string | undefined,
  authority: string,
  runningKeys?: readonly string[],
): Promise<Snapshot & { file: string }> {
  const { bucket, snapshots } = await openBucket(subject);
  const chosen = choose(subject, snapshots, id, authority);
  if (chosen.authority !== authority)
    throw new CoppiceError(
      `${chosen.id} was taken of another cluster named ${subject.cluster.name}, whose certificates this one does not have.`,
    );
  const fetched = { ...chosen, file: await bucket.fetch(chosen) };
  await requireKeysFor(subject, fetched, runningKeys);
  return fetched;
}
