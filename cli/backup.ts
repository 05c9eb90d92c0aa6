import { storeOf } from "../components/cluster/backup-store";
import { clusterObjects } from "../components/cluster/objects";
import { isOverdue, type Snapshot } from "../components/etcd-backup/snapshots";
import { takeSnapshot } from "../components/etcd-backup/take";
import { withThrowAway } from "../components/etcd-backup/throw-away";
import { clustersOf } from "../components/model/stack";
import { absentFrom, faultsOf, misfitsOf, readContents } from "../components/recovery/contents";
import { connect } from "../lib/credentials";
import { count, unique, when } from "../lib/data";
import { CoppiceError, messageOf } from "../lib/errors";
import { ofKind } from "../lib/objects";
import { log } from "../lib/progress";
import { placeholders } from "../lib/secrets";
import { authorityOf, choose, openBucket, openSubject, requireKeysFor, type Subject } from "./snapshots";
import { type ClusterOption, credentialsOf, openTarget, readState } from "./target";

export async function now(argument: string, options: ClusterOption): Promise<void> {
  const { target, cluster } = openSubject(argument, options);
  console.log(
    await takeSnapshot(await connect(credentialsOf(await readState(target), cluster)), cluster.settings.distribution),
  );
}

export async function list(argument: string, options: ClusterOption): Promise<void> {
  for (const { id, time, bytes, isEncrypted } of (await openBucket(openSubject(argument, options))).snapshots)
    console.log([id, time.toISOString(), `${bytes} bytes`, ...(isEncrypted ? ["encrypted"] : [])].join("  "));
}

interface VerifyOptions extends ClusterOption {
  readonly snapshot?: string;
  readonly all?: boolean;
  readonly restore?: boolean;
}

/** Restores a snapshot on this machine, and says what a recovery would find in it. */
async function rehearse(subject: Subject, snapshot: Snapshot, file: string): Promise<string> {
  const [{ target, cluster }, { id }] = [subject, snapshot];
  await requireKeysFor(subject, { ...snapshot, file });
  const contents = await withThrowAway(file, readContents);
  const faults = faultsOf(contents, cluster);
  if (faults.length > 0)
    throw new CoppiceError(`${cluster.name} cannot be recovered from ${id}: ${faults.join("; ")}.`);
  const wanted = cluster.isManagement ? await clusterObjects(cluster, placeholders) : undefined;
  for (const text of wanted ? misfitsOf(contents.objects, cluster, wanted) : [])
    log(`warning: with today's stack, recover would refuse ${id}: ${text}`);
  for (const name of cluster.isManagement ? absentFrom(contents, target.stack) : [])
    log(`warning: ${id} does not have the workload cluster ${name}. Once that exists, run coppice backup now.`);
  const managed = (["Cluster", "Machine"] as const).map((kind) => count(ofKind(contents.objects, kind).length, kind));
  const found = [
    count(contents.nodes.length, "Node"),
    count(contents.secrets.length, "Secret"),
    ...when(cluster.isManagement, ...managed),
  ];
  return `It restores, and holds ${found.join(", ")}.`;
}

async function verifyOne(subject: Subject, options: VerifyOptions): Promise<void> {
  const { target, cluster, store } = subject;
  const { bucket, snapshots } = await openBucket(subject);
  // A namesake's fresh snapshot must not hide that this cluster's are overdue.
  const authority =
    unique(snapshots.map((snapshot) => snapshot.authority)).length > 1
      ? authorityOf(cluster, credentialsOf(await readState(target), cluster).recovery)
      : snapshots[0]?.authority;
  const snapshot = choose(subject, snapshots, options.snapshot, authority);
  const file = await bucket.fetch(snapshot);
  const rehearsal = options.restore ? ` ${await rehearse(subject, snapshot, file)}` : "";
  if (options.snapshot === undefined && isOverdue(snapshot, store.schedule, new Date()))
    throw new CoppiceError(
      `The newest snapshot, ${snapshot.id}, is whole but older than the schedule "${store.schedule}" allows.`,
    );
  console.log(`${snapshot.id} is whole, and was taken at ${snapshot.time.toISOString()}.${rehearsal}`);
}

export async function verify(argument: string, options: VerifyOptions): Promise<void> {
  if (!options.all) return verifyOne(openSubject(argument, options), options);
  if (options.cluster ?? options.snapshot) throw new CoppiceError("--all cannot go with --cluster or --snapshot.");
  const target = openTarget(argument);
  const failures: string[] = [];
  for (const cluster of clustersOf(target.stack)) {
    const store = storeOf(cluster);
    if (store)
      await verifyOne({ target, cluster, store }, options).catch((error: unknown) =>
        failures.push(`${cluster.name}: ${messageOf(error)}`),
      );
    else console.log(`${cluster.name} has no backups.`);
  }
  if (failures.length > 0) throw new CoppiceError(failures.join("\n"));
}
