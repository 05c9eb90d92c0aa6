import type { Container, EnvVar, PodSpec, Toleration, Volume, VolumeMount } from "../../lib/core-kinds";
import { when } from "../../lib/data";
import { type KubeObject, object, ownedBy, secret } from "../../lib/objects";
import { CONTROL_PLANE_ROLE } from "../../lib/pods";
import { isSecretProxy, proxyVariables } from "../../lib/proxy";
import { IMAGES } from "../../lib/releases";
import { type Reveal, trimmed } from "../../lib/secrets";
import { storeOf } from "../cluster/backup-store";
import type { Store } from "../model/backup";
import type { Cluster } from "../model/cluster";
import { plainRemoteOf, rcloneKeys, rcloneSettings, SEALED_REMOTE } from "./rclone";
import { UPLOAD_SCRIPT } from "./upload-script";

export const BACKUP_JOB = { name: "backup-etcd", namespace: "kube-system" };
/** A run that takes longer has failed. */
export const DEADLINE_SECONDS = 1800;
const ETCD_PKI = "/etc/kubernetes/pki/etcd";
const WORK = "/work";
const SNAPSHOT = `${WORK}/snapshot.db`;
const CLIENT_FILES = { cacert: "ca.crt", cert: "healthcheck-client.crt", key: "healthcheck-client.key" };

/** How etcdctl reaches the member on its own node. */
export const ETCD_CLIENT = [
  "--endpoints=https://127.0.0.1:2379",
  ...Object.entries(CLIENT_FILES).map(([flag, file]) => `--${flag}=${ETCD_PKI}/${file}`),
];

/** What checks and restores a snapshot. Kubernetes' images of etcd 3.5 have no etcdutl, and from 3.6 etcdctl cannot. */
export const snapshotProgramOf = (etcdImage: string): string =>
  /:v?3\.[0-5]\./.test(etcdImage) ? "etcdctl" : "etcdutl";

/** The image that has that program. Kubernetes' images of etcd 3.6 got etcdutl only with 3.6.5. */
export const snapshotImageOf = (etcdImage: string): string => etcdImage.replace(/:v?3\.6\.[0-4]\b.*/, ":3.6.5-0");

const pkiMount = (flag: keyof typeof CLIENT_FILES): VolumeMount => ({
  name: flag,
  mountPath: `${ETCD_PKI}/${CLIENT_FILES[flag]}`,
  readOnly: true,
});

const container = (
  name: string,
  image: string,
  command: string[],
  mounts: VolumeMount[],
  rest: Partial<Container> = {},
): Container => ({
  name,
  image,
  command,
  volumeMounts: [{ name: "work", mountPath: WORK }, ...mounts],
  terminationMessagePolicy: "FallbackToLogsOnError",
  resources: { requests: { cpu: "10m", memory: "64Mi" } },
  // Root, because only root may read etcd's client key; but with none of root's capabilities.
  securityContext: {
    runAsUser: 0,
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ["ALL"] },
  },
  ...rest,
});

function uploadContainer(
  cluster: Cluster,
  store: Store,
  variables: Record<string, string>,
  secretKeys: string[],
): Container {
  const settings = {
    ...rcloneSettings(store),
    ...variables,
    CLUSTER: cluster.name,
    FOLDER: plainRemoteOf(store),
    REMOTE: store.encryptionKey ? SEALED_REMOTE : plainRemoteOf(store),
    RETENTION: String(store.retention),
    WORK,
    ETCD_CA: `${ETCD_PKI}/${CLIENT_FILES.cacert}`,
    TERMINATION_LOG: "/dev/termination-log",
  };
  const ca: VolumeMount = { name: "s3-ca", mountPath: "/etc/ssl/certs/s3-ca.pem", subPath: "ca.pem", readOnly: true };
  return container(
    "upload",
    IMAGES.rclone,
    ["/bin/sh", "-c", UPLOAD_SCRIPT],
    [pkiMount("cacert"), ...when(store.ca, ca)],
    {
      env: [
        ...Object.entries(settings).map(([name, value]): EnvVar => ({ name, value })),
        ...secretKeys.map((key): EnvVar => ({
          name: key,
          valueFrom: { secretKeyRef: { name: BACKUP_JOB.name, key } },
        })),
      ],
    },
  );
}

/** The backup job, where the distribution has none of its own. It lives in the cluster and is no part of any node's configuration. */
export function backupObjects(cluster: Cluster, reveal: Reveal): KubeObject[] {
  const store = storeOf(cluster);
  const { backups } = cluster.distribution;
  if (!store || backups?.by !== "job") return [];
  const proxy = proxyVariables(cluster.proxy, reveal);
  const hidesProxy = cluster.proxy !== undefined && isSecretProxy(cluster.proxy);
  const secrets = {
    ...rcloneKeys(store, reveal),
    ...(store.encryptionKey && { ENCRYPTION_KEY: reveal(store.encryptionKey, trimmed) }),
    ...(hidesProxy && proxy),
  };
  const etcd = backups.etcdImage(cluster);
  const flags = Object.keys(CLIENT_FILES) as (keyof typeof CLIENT_FILES)[];
  const pod: PodSpec = {
    restartPolicy: "Never",
    automountServiceAccountToken: false,
    hostNetwork: true,
    dnsPolicy: "ClusterFirstWithHostNet",
    nodeSelector: { [CONTROL_PLANE_ROLE]: "" },
    tolerations: [CONTROL_PLANE_ROLE, ...(cluster.controlPlane.taints ?? []).map(({ key }) => key)].map(
      (key): Toleration => ({
        key,
        operator: "Exists",
      }),
    ),
    securityContext: { seccompProfile: { type: "RuntimeDefault" } },
    initContainers: [
      // `snapshot save` waits for an etcd that is down until its long timeout; a health check fails at once.
      container("reach-etcd", etcd, ["etcdctl", ...ETCD_CLIENT, "endpoint", "health"], flags.map(pkiMount)),
      container(
        "snapshot",
        etcd,
        ["etcdctl", ...ETCD_CLIENT, "--dial-timeout=15s", "--command-timeout=10m", "snapshot", "save", SNAPSHOT],
        flags.map(pkiMount),
      ),
      container("verify", snapshotImageOf(etcd), [snapshotProgramOf(etcd), "snapshot", "status", SNAPSHOT], []),
    ],
    containers: [uploadContainer(cluster, store, hidesProxy ? {} : proxy, Object.keys(secrets))],
    volumes: [
      { name: "work", emptyDir: {} },
      ...flags.map((flag): Volume => ({
        name: flag,
        hostPath: { path: `${ETCD_PKI}/${CLIENT_FILES[flag]}`, type: "File" },
      })),
      ...when<Volume>(store.ca, {
        name: "s3-ca",
        secret: { secretName: BACKUP_JOB.name, items: [{ key: "ca.pem", path: "ca.pem" }] },
      }),
    ],
  };
  return ownedBy("etcd-backup", [
    secret(BACKUP_JOB, { ...secrets, "ca.pem": store.ca }),
    object("batch/v1", "CronJob", BACKUP_JOB, {
      spec: {
        schedule: store.schedule,
        timeZone: "Etc/UTC",
        concurrencyPolicy: "Forbid",
        successfulJobsHistoryLimit: 1,
        failedJobsHistoryLimit: 3,
        jobTemplate: { spec: { backoffLimit: 2, activeDeadlineSeconds: DEADLINE_SECONDS, template: { spec: pod } } },
      },
    }),
  ]);
}
