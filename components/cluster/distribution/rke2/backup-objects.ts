import { nonEmpty, when } from "../../../../lib/data";
import type { Field } from "../../../../lib/kinds";
import { type KubeObject, type Metadata, secret } from "../../../../lib/objects";
import { type Reveal, trimmed } from "../../../../lib/secrets";
import { compareVersions } from "../../../../lib/version";
import { toYaml } from "../../../../lib/yaml";
import type { Store } from "../../../model/backup";
import type { Cluster } from "../../../model/cluster";
import type { NodeFile } from "../../../model/node";
import { storeOf } from "../../backup-store";
import { RKE2_S3_RETENTION } from "./backup-checks";

const secretFor = ({ name }: Cluster, what: "keys" | "authority"): Metadata => ({
  name: `${name}-backup-${what}`,
  namespace: name,
});

/**
 * RKE2 trusts this CA alone, so the site's would shut out a public endpoint. With none it trusts what its node does,
 * `extraCaCerts` included. Where nothing is verified the site's stays, since its removal would replace the machines.
 */
const endpointCaOf = ({ settings }: Cluster, store: Store): string | undefined =>
  store.isHttps && store.verifyTls ? settings.backup?.s3.ca : store.ca;

export function rke2BackupConfig(
  cluster: Cluster,
): Field<"RKE2ControlPlane", "spec.serverConfig.etcd.backupConfig"> | undefined {
  const direct = cluster.settings.rke2?.backupConfig ?? {};
  const store = storeOf(cluster);
  // Validation refuses an `s3` that names no store.
  if (!store) return nonEmpty({ ...direct, s3: undefined, retention: direct.retention?.toString() });
  // The provider does not default a reference's namespace.
  const given = (reference?: Metadata): Metadata | undefined => reference && { namespace: cluster.name, ...reference };
  return {
    ...direct,
    scheduleCron: store.schedule,
    retention: String(store.retention),
    s3: {
      endpoint: store.host,
      bucket: store.bucket,
      folder: store.folder || undefined,
      region: store.region,
      s3CredentialSecret: store.keys ? secretFor(cluster, "keys") : given(direct.s3?.s3CredentialSecret),
      endpointCAsecret:
        given(direct.s3?.endpointCAsecret) ??
        (endpointCaOf(cluster, store) === undefined ? undefined : secretFor(cluster, "authority")),
      // RKE2 skips TLS verification when this is omitted.
      enforceSslVerify: store.verifyTls,
    },
  };
}

/** The provider reads these when it writes a node's configuration, so they live and move with the Cluster. */
export function rke2BackupSecrets(cluster: Cluster, reveal: Reveal): KubeObject[] {
  const { keys, ca } = storeOf(cluster) ?? {};
  const authority = secretFor(cluster, "authority");
  const isNamed = rke2BackupConfig(cluster)?.s3?.endpointCAsecret?.name === authority.name;
  return [
    ...(keys
      ? [
          secret(secretFor(cluster, "keys"), {
            aws_access_key_id: reveal(keys.access, trimmed),
            aws_secret_access_key: reveal(keys.secret, trimmed),
          }),
        ]
      : []),
    ...when(isNamed && ca, secret(authority, { "ca.pem": ca })),
  ];
}

/** RKE2's options for which its provider has no field. */
export function rke2BackupFiles(cluster: Cluster): NodeFile[] {
  const store = storeOf(cluster);
  if (!store) return [];
  const options = nonEmpty({
    "etcd-s3-retention":
      compareVersions(cluster.controlPlane.version, RKE2_S3_RETENTION) < 0 ? undefined : store.retention,
    "etcd-s3-insecure": store.isHttps ? undefined : true,
    "etcd-s3-bucket-lookup-type": store.addressing && { path: "path", virtualHost: "dns" }[store.addressing],
  });
  return options ? [{ path: "/etc/rancher/rke2/config.yaml.d/50-coppice-backup.yaml", content: toYaml(options) }] : [];
}
