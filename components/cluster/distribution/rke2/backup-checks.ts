import { dig } from "../../../../lib/data";
import { type Problem, problemIf, under, warningIf } from "../../../../lib/schema";
import { compareVersions } from "../../../../lib/version";
import type { Cluster } from "../../../model/cluster";
import { checkLocation, interpolate, parseEndpoint, storeOf, trimFolder } from "../../backup-store";

/** The first RKE2 that keeps a separate count of snapshots in S3. */
export const RKE2_S3_RETENTION = "v1.33.4";

/** Settings of `backup`, and the fields of RKE2 that say the same. */
const SAME = {
  schedule: "scheduleCron",
  retention: "retention",
  "s3.endpoint": "s3.endpoint",
  "s3.bucket": "s3.bucket",
  "s3.folder": "s3.folder",
  "s3.region": "s3.region",
  "s3.verifyTls": "s3.enforceSslVerify",
  "s3.accessKey": "s3.s3CredentialSecret",
  "s3.ca": "s3.endpointCAsecret",
};

function checkAgreement(cluster: Cluster): Problem[] {
  const { backup, rke2 } = cluster.settings;
  const normal = (key: string, value: unknown): string => {
    if (typeof value !== "string") return JSON.stringify(value);
    return key === "s3.endpoint"
      ? (parseEndpoint(interpolate(cluster, value))?.host ?? value)
      : trimFolder(interpolate(cluster, value));
  };
  return under("rke2.backupConfig", [
    ...problemIf(
      backup && rke2?.backupConfig?.disableAutomaticSnapshots,
      "disableAutomaticSnapshots",
      "contradicts backup, which asks for snapshots",
    ),
    ...Object.entries(SAME).flatMap(([ours, theirs]) => {
      const [a, b] = [dig(backup, ...ours.split(".")), dig(rke2?.backupConfig, ...theirs.split("."))];
      const differ = a !== undefined && b !== undefined && normal(ours, a) !== normal(ours, b);
      return problemIf(differ, theirs, `contradicts backup.${ours}; keep one of them, found ${JSON.stringify(b)}`);
    }),
  ]);
}

export function checkBackupConfig(cluster: Cluster): Problem[] {
  const { backup, rke2 } = cluster.settings;
  const direct = rke2?.backupConfig?.s3;
  const { replicas, version } = cluster.controlPlane;
  const store = storeOf(cluster);
  return [
    ...checkAgreement(cluster),
    ...under("rke2.backupConfig.s3", [
      ...checkLocation(cluster, direct ?? {}),
      ...(["endpoint", "bucket"] as const).flatMap((key) =>
        problemIf(direct && !backup && !direct[key], key, "is required"),
      ),
      ...(["s3CredentialSecret", "endpointCAsecret"] as const).flatMap((key) =>
        warningIf(
          cluster.isManagement && direct?.[key],
          key,
          "must exist in the bootstrap cluster too, with clusterctl's move label; `backup.s3` sees to that",
        ),
      ),
    ]),
    ...problemIf(
      backup?.encryptionKey,
      "backup.encryptionKey",
      "is not possible under rke2, which uploads its own snapshots",
    ),
    ...warningIf(
      store && store.retention < replicas,
      backup ? "backup.retention" : "rke2.backupConfig.retention",
      `${store?.retention ?? 0} is below the ${replicas} control plane nodes, each of which uploads a snapshot, so not even one full round is kept`,
    ),
    ...warningIf(
      backup && compareVersions(version, RKE2_S3_RETENTION) < 0,
      "backup",
      `RKE2 before ${RKE2_S3_RETENTION} has one retention for S3 and for each node's disk`,
    ),
    ...warningIf(
      store,
      backup ? "backup" : "rke2.backupConfig",
      "under rke2, any change to the backup settings replaces the control plane machines",
    ),
  ];
}
