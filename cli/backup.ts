import { locationOf, storeOf } from "../components/cluster/backup-store";
import { restoreCluster } from "../components/etcd-backup/restore";
import { Bucket, isOverdue, type Snapshot } from "../components/etcd-backup/snapshots";
import { takeSnapshot } from "../components/etcd-backup/take";
import type { Store } from "../components/model/backup";
import type { Cluster } from "../components/model/cluster";
import { timeoutOf } from "../components/model/session";
import { clustersOf } from "../components/model/stack";
import { connect } from "../lib/credentials";
import { sha256, unique } from "../lib/data";
import { CoppiceError, messageOf } from "../lib/errors";
import { ask } from "../lib/progress";
import { revealFrom } from "../lib/secrets";
import { clusterOf, type ClusterOption, credentialsOf, openTarget, readState, secretsFor, type Target } from "./target";

interface Subject {
  readonly target: Target;
  readonly cluster: Cluster;
  readonly store: Store;
}

function subjectOf(argument: string, options: ClusterOption): Subject {
  const target = openTarget(argument);
  const cluster = clusterOf(target, options);
  const store = storeOf(cluster);
  if (!store) throw new CoppiceError(`${cluster.path.join(".")}.backup: is not set, so ${cluster.name} has no backups`);
  return { target, cluster, store };
}

/** The id in the names of the snapshots that the deployed cluster makes. */
async function authorityOf({ target, cluster }: Subject): Promise<string> {
  const { recovery } = credentialsOf(await readState(target), cluster);
  return sha256(Buffer.from(recovery[`${cluster.name}-etcd`]?.["tls.crt"] ?? "", "base64")).slice(0, 8);
}

async function openBucket({ target, cluster, store }: Subject): Promise<{ bucket: Bucket; snapshots: Snapshot[] }> {
  const bucket = new Bucket(cluster, store, revealFrom(await secretsFor(target, [store, cluster.proxy])));
  return { bucket, snapshots: await bucket.list() };
}

function named(snapshots: readonly Snapshot[], id: string): Snapshot {
  const found = snapshots.find((snapshot) => snapshot.id === id);
  if (found) return found;
  throw new CoppiceError(`There is no snapshot ${id}. \`coppice backup list\` shows those that there are.`);
}

export async function now(argument: string, options: ClusterOption): Promise<void> {
  const { target, cluster } = subjectOf(argument, options);
  console.log(
    await takeSnapshot(await connect(credentialsOf(await readState(target), cluster)), cluster.settings.distribution),
  );
}

export async function list(argument: string, options: ClusterOption): Promise<void> {
  for (const { id, time, bytes, isEncrypted } of (await openBucket(subjectOf(argument, options))).snapshots)
    console.log([id, time.toISOString(), `${bytes} bytes`, ...(isEncrypted ? ["encrypted"] : [])].join("  "));
}

async function verifyOne(subject: Subject, options: { snapshot?: string }): Promise<void> {
  const { cluster, store } = subject;
  const { bucket, snapshots } = await openBucket(subject);
  // A namesake's fresh snapshot must not hide that this cluster's are overdue.
  const authority =
    unique(snapshots.map((snapshot) => snapshot.authority)).length > 1
      ? await authorityOf(subject)
      : snapshots[0]?.authority;
  const snapshot =
    options.snapshot === undefined
      ? snapshots.findLast((item) => item.authority === authority)
      : named(snapshots, options.snapshot);
  if (!snapshot) throw new CoppiceError(`${cluster.name} has no snapshot in ${store.host}/${locationOf(store)}.`);
  await bucket.fetch(snapshot);
  if (options.snapshot === undefined && isOverdue(snapshot, store.schedule, new Date()))
    throw new CoppiceError(
      `The newest snapshot, ${snapshot.id}, is whole but older than the schedule "${store.schedule}" allows.`,
    );
  console.log(`${snapshot.id} is whole, and was taken at ${snapshot.time.toISOString()}.`);
}

export async function verify(
  argument: string,
  options: ClusterOption & { snapshot?: string; all?: boolean },
): Promise<void> {
  if (!options.all) return verifyOne(subjectOf(argument, options), options);
  if (options.cluster ?? options.snapshot) throw new CoppiceError("--all cannot go with --cluster or --snapshot.");
  const target = openTarget(argument);
  const failures: string[] = [];
  for (const cluster of clustersOf(target.stack)) {
    const store = storeOf(cluster);
    if (store)
      await verifyOne({ target, cluster, store }, {}).catch((error: unknown) =>
        failures.push(`${cluster.name}: ${messageOf(error)}`),
      );
    else console.log(`${cluster.name} has no backups.`);
  }
  if (failures.length > 0) throw new CoppiceError(failures.join("\n"));
}

async function confirm({ name }: Cluster, { time }: Snapshot): Promise<void> {
  if (!process.stdin.isTTY) throw new CoppiceError("A restore needs confirmation: run it on a terminal, or add --yes.");
  const answer = await ask(
    `This undoes every change in ${name} since ${time.toISOString()}, and its API will be away for a while.\nType the cluster's name to go on: `,
  );
  if (answer !== name) throw new CoppiceError("Nothing was changed.");
}

export async function restore(
  argument: string,
  options: ClusterOption & { snapshot: string; yes?: boolean },
): Promise<void> {
  const subject = subjectOf(argument, options);
  const { target, cluster, store } = subject;
  const { backups } = cluster.distribution;
  if (backups?.by === "distribution")
    return void process.stdout.write(backups.restoreSteps(cluster, store, options.snapshot, target.name));

  const { bucket, snapshots } = await openBucket(subject);
  const chosen = named(snapshots, options.snapshot);
  const snapshot = await bucket.fetch(chosen);
  if (chosen.authority !== (await authorityOf(subject)))
    throw new CoppiceError(
      `${chosen.id} was taken of another cluster named ${cluster.name}, whose certificates this one does not have.`,
    );
  if (!options.yes) await confirm(cluster, chosen);
  const state = await readState(target);
  const [kube, management] = [
    await connect(credentialsOf(state, cluster)),
    await connect(credentialsOf(state, target.stack.management)),
  ];
  await restoreCluster({ cluster, kube, management, snapshot, timeout: timeoutOf(target.stack, "ready") });
  console.log(
    `${cluster.name} is back at ${chosen.time.toISOString()}. To apply the stack's later changes again, run: pulumi up --refresh`,
  );
}
