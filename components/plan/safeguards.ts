import { when } from "../../lib/data";
import { componentOf, type KubeObject, ofKind } from "../../lib/objects";
import { placeholders } from "../../lib/secrets";
import { BACKUP_DEFAULTS, parseEndpoint, trimFolder } from "../cluster/backup-store";
import { distributionOf } from "../cluster/distribution";
import { MIN_CHECKED_MEMBERS } from "../cluster/health-checks";
import { infrastructureOf } from "../cluster/infrastructure";
import { asPool, wantedBy } from "../cluster/machines";
import type { ShownBackups } from "../model/backup";
import type { ClusterView } from "../model/cluster";
import type { ClusterChange } from "../model/infrastructure";
import { CONTROL_PLANE } from "../model/settings/cluster";
import { type ClusterRecord, recordOf, releasesHold } from "./record";

function jobBackups(objects: readonly KubeObject[]): ShownBackups | undefined {
  const own = objects.filter((item) => componentOf(item) === "etcd-backup");
  const env = ofKind(own, "CronJob")[0]?.spec?.jobTemplate?.spec?.template?.spec?.containers?.[0]?.env;
  if (!Array.isArray(env)) return undefined;
  const variable = (name: string): string => env.find((item) => item.name === name)?.value ?? "";
  const { host = "", isHttps = false } = parseEndpoint(variable("RCLONE_CONFIG_S3_ENDPOINT")) ?? {};
  return {
    place: `${host}/${variable("FOLDER").replace(/^s3:|\/$/g, "")}`,
    retention: Number(variable("RETENTION")),
    verifiesTls: isHttps && variable("RCLONE_NO_CHECK_CERTIFICATE") !== "true",
    key: ofKind(own, "Secret")[0]?.stringData?.ENCRYPTION_KEY,
  };
}

function recordedBackups(name: string, { backup }: ClusterRecord): ShownBackups | undefined {
  if (!backup) return undefined;
  const { s3, retention = BACKUP_DEFAULTS.retention, encryptionKey } = backup;
  const named = (text: string): string => text.replaceAll("${cluster.name}", name);
  const { host = s3.endpoint, isHttps = true } = parseEndpoint(named(s3.endpoint)) ?? {};
  return {
    place: [host, s3.bucket, trimFolder(named(s3.folder ?? name))].filter(Boolean).join("/"),
    retention,
    verifiesTls: isHttps && s3.verifyTls !== false,
    key: encryptionKey && placeholders(encryptionKey),
  };
}

function backupsOf(
  { name, pools, isManagement }: ClusterView,
  objects: readonly KubeObject[],
): ShownBackups | undefined {
  const plane = pools.get(CONTROL_PLANE);
  const backups = plane && distributionOf([plane])?.backups;
  if (plane && backups?.by === "distribution") return backups.shownIn(plane);
  return isManagement ? jobBackups(objects) : recordedBackups(name, recordOf(objects).cluster(name));
}

function backupWarnings(
  was: ShownBackups | undefined,
  now: ShownBackups | undefined,
  rotated: readonly string[],
): string[] {
  if (!was) return [];
  if (!now) return ["backups stop: etcd gets no more snapshots."];
  if (was.place !== undefined && now.place === undefined) return ["backups stop: no more snapshots of etcd go to S3."];
  const isKeyNew = was.key !== now.key || rotated.some((secret) => placeholders({ secret }) === now.key);
  return [
    ...when(
      was.place !== undefined && was.place !== now.place,
      `backups move, and backup restore will not find the snapshots in ${was.place ?? ""}.`,
    ),
    ...when(
      now.retention < was.retention,
      `the backups' retention falls from ${was.retention} to ${now.retention}, so the next backup deletes older snapshots.`,
    ),
    ...when(was.verifiesTls && !now.verifiesTls, "backups go to an endpoint whose certificate is no longer verified."),
    ...when(
      was.key !== undefined && isKeyNew,
      `${now.key === undefined ? "backups are no longer encrypted" : "backup.encryptionKey changes"}. Keep the old key: no earlier snapshot can be restored without it.`,
    ),
  ];
}

const hasHealthCheck = ({ objects }: ClusterView, pool: KubeObject): boolean =>
  objects.some(({ kind, metadata }) => kind === "MachineHealthCheck" && metadata.name === pool.metadata.name);

function poolWarnings(was: ClusterView, now: ClusterView): string[] {
  return [...now.pools].flatMap(([name, pool]) => {
    const old = was.pools.get(name);
    if (!old) return [];
    const [from = 0, to = 0] = [old, pool].map((item) => asPool(item)?.spec?.rollout?.before?.certificatesExpiryDays);
    const isTooSmall = name === CONTROL_PLANE && wantedBy(pool).replicas < MIN_CHECKED_MEMBERS;
    return [
      ...when(
        hasHealthCheck(was, old) && !hasHealthCheck(now, pool) && !isTooSmall,
        "healthCheck is turned off, so an unhealthy machine is no longer replaced.",
      ),
      ...when(
        isTooSmall && wantedBy(old).replicas >= MIN_CHECKED_MEMBERS,
        "etcd will no longer survive the loss of a machine.",
      ),
      ...when(from > 0 && to === 0, "its machines are no longer replaced before their certificates expire."),
      ...when(to > from, `any machine whose certificates expire within ${to} days is replaced at once.`),
    ].map((warning) => `${now.name}/${name}: ${warning}`);
  });
}

/** The safeguards that a cluster gives up. `known` is what is known of it beside its record. */
export function safeguardWarnings(
  { was, now, before, after }: ClusterChange,
  known: ClusterRecord,
  rotated: readonly string[],
): string[] {
  const wasProtected = recordOf(before).cluster(was.name).protect ?? known.protect;
  const unknown = `${was.name}: an earlier Coppice did not record protect.`;
  if (!now)
    return when(wasProtected === undefined, `${unknown} If it was on, pulumi up refuses to remove this cluster.`);
  const [recorded, wanted] = [recordOf(before).cluster(was.name), recordOf(after).cluster(now.name)];
  const isProtected = wanted.protect === true;
  const isOnByDefault = infrastructureOf(was.objects)?.defaults.disposable === false;
  return [
    ...when(
      wasProtected === undefined && isOnByDefault && !isProtected,
      `${unknown} It is now off, so nothing stops the cluster's deletion.`,
    ),
    ...[
      ...when(wasProtected && !isProtected, "protect is turned off, so nothing stops the cluster's deletion."),
      ...when(
        releasesHold(recorded, wanted),
        "its hold is released, so all that was pending is applied. Only a plan against the running clusters shows all of it.",
      ),
      ...when(
        recorded.maintenanceWindow && !wanted.maintenanceWindow,
        "its maintenanceWindow is removed, so its machines may be replaced at any hour.",
      ),
      ...backupWarnings(backupsOf(was, before), backupsOf(now, after), rotated),
    ].map((warning) => `${was.name}: ${warning}`),
    ...poolWarnings(was, now),
  ];
}
