// The age of a cluster's newest snapshot. The bucket is what counts; the cluster's own record stands in for it.
import type { Access } from "../../lib/credentials";
import { sha256, when } from "../../lib/data";
import { conditionOf, type KubeObject, ofKind } from "../../lib/objects";
import { storeOf } from "../cluster/backup-store";
import { BACKUP_JOB } from "../etcd-backup/objects";
import { isOverdue, type Snapshot } from "../etcd-backup/snapshots";
import type { Cluster } from "../model/cluster";
import { isControlPlane } from "../model/kinds";
import { coppice, type Subject } from "./advice";
import type { Observation } from "./observe";
import { type BackupReport, type Finding, type Judged, problem, skipped, warning } from "./report";
import type { View, Want } from "./view";

export function backupWants(cluster: Cluster): Want[] {
  const { backups } = cluster.distribution;
  if (backups?.by === "distribution") return [[backups.records.type, undefined]];
  return when<Want>(storeOf(cluster), ["Job.batch", BACKUP_JOB.namespace]);
}

/** Undefined if the cluster takes no snapshots. */
function scheduleOf(cluster: Cluster, objects: readonly KubeObject[]): string | undefined {
  const { backups } = cluster.distribution;
  if (backups?.by !== "distribution") return storeOf(cluster)?.schedule;
  const plane = objects.find(isControlPlane);
  if (!plane || !backups.shownIn(plane)) return undefined;
  return storeOf(cluster)?.schedule ?? backups.storeIn(cluster).schedule ?? backups.defaults.schedule;
}

const cronJobIn = (inside: View) =>
  ofKind(inside.in(BACKUP_JOB.namespace), "CronJob").find(({ metadata }) => metadata.name === BACKUP_JOB.name);

function recordedIn(cluster: Cluster, inside: View): Date[] {
  const { backups } = cluster.distribution;
  if (backups?.by === "distribution") return backups.records.timesIn(inside.objects, storeOf(cluster) !== undefined);
  // The CronJob does not count the Jobs of `backup now` and of `up`.
  const jobs = ofKind(inside.in(BACKUP_JOB.namespace), "Job").filter(
    (job) => job.metadata.name.startsWith(`${BACKUP_JOB.name}-`) && conditionOf(job, "Complete")?.status === "True",
  );
  return [cronJobIn(inside)?.status?.lastSuccessfulTime, ...jobs.map(({ status }) => status?.completionTime)].flatMap(
    (time) => (time ? new Date(time) : []),
  );
}

/** A namesake's fresh snapshot must not hide that this cluster's are overdue. */
function ownTimes(snapshots: readonly Snapshot[], { cluster, recovery }: Access): Date[] {
  const own = sha256(Buffer.from(recovery[`${cluster}-etcd`]?.["tls.crt"] ?? "", "base64")).slice(0, 8);
  return snapshots.filter(({ authority = own }) => authority === own).map(({ time }) => time);
}

/** A run that has failed shows here well before its snapshot is overdue. */
function failedRun(inside: View | undefined, newest: Date | undefined): string[] {
  const { lastScheduleTime: due, lastSuccessfulTime: done, active } = (inside && cronJobIn(inside)?.status) ?? {};
  const hasFailed = due && !active?.length && due > (done ?? "") && !(newest && newest >= new Date(due));
  return when(hasFailed, `the backup that was due at ${due ?? ""} failed`);
}

export function judgeBackup(subject: Subject, observation: Observation): Judged<BackupReport | null> {
  const { cluster, now } = subject;
  const { expected, credentials, snapshots } = observation;
  const schedule = scheduleOf(cluster, expected.objects);
  if (schedule === undefined || !credentials) return { value: null, findings: [] };

  const view = observation.inside?.value;
  const inside = view?.knows(...backupWants(cluster).map(([type]) => type)) ? view : undefined;
  const times = snapshots?.value ? ownTimes(snapshots.value, credentials) : inside && recordedIn(cluster, inside);
  const instead = inside ? ", so the age of the last backup is the cluster's word" : "";
  const gaps = when(snapshots?.error, skipped("backup", `the bucket${instead}: ${snapshots?.error ?? ""}`));
  if (!times) return { value: null, findings: gaps };

  const newest = times.toSorted((a, b) => a.getTime() - b.getTime()).at(-1);
  // `up` fills a bucket at once, but a cluster need have no record before its first scheduled run.
  const born = observation.managed?.value?.view.in(cluster.name).find(({ kind }) => kind === "Cluster");
  const since = (inside && cronJobIn(inside)) ?? born;
  const time = newest ?? new Date(snapshots?.value ? 0 : (since?.metadata.creationTimestamp ?? now));
  const overdue = isOverdue({ id: "", time, bytes: 0, isEncrypted: false }, schedule, now);
  const late = newest
    ? `the newest snapshot, of ${newest.toISOString()}, is older than the schedule "${schedule}" allows`
    : "there is no snapshot";
  const report = (text: string): Finding =>
    storeOf(cluster)
      ? problem("backup", text, `run ${coppice("backup now", subject)}, which takes one or says why it cannot`)
      : warning("backup", text, `read the log of ${cluster.settings.distribution} on a control plane machine`);
  return {
    value: {
      newest: newest?.toISOString().replace(/\.\d+Z$/, "Z") ?? null,
      ageSeconds: newest ? Math.max(0, Math.floor((now.getTime() - newest.getTime()) / 1000)) : null,
      overdue,
      source: snapshots?.value ? "bucket" : "cluster",
    },
    findings: [...[...when(overdue, late), ...failedRun(inside, newest)].map(report), ...gaps],
  };
}
