import { dig } from "../../lib/data";
import type { Strings } from "../../lib/objects";
import type { SecretRef } from "../../lib/schema";
import { type Reveal, trimmed } from "../../lib/secrets";
import type { Cluster } from "../cluster/model";

/** Where a cluster's snapshots go, whichever block says so. */
export interface Store {
  readonly schedule: string;
  readonly retention: number;
  /** `host` or `host:port`. */
  readonly host: string;
  readonly isHttps: boolean;
  readonly bucket: string;
  /** With no slash at either end. It may be empty. */
  readonly folder: string;
  readonly region?: string;
  readonly verifyTls: boolean;
  readonly ca?: string;
  readonly addressing?: "path" | "virtualHost";
  readonly keys?: { readonly access: SecretRef; readonly secret: SecretRef };
  readonly encryptionKey?: SecretRef;
}

const REFERENCE = /\$\{([^}]*)\}/g;

function lookUp(cluster: Cluster, reference: string): string | undefined {
  const { settings, name, endpoint } = cluster;
  const value = dig({ cluster: { ...settings, name, endpoint } }, ...reference.trim().split("."));
  return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
}

/** Replaces each `${cluster.x}` with that setting. One that names nothing stays as it is. */
export const interpolate = (cluster: Cluster, template: string): string =>
  template.replace(REFERENCE, (whole, reference: string) => lookUp(cluster, reference) ?? whole);

export const unknownReferences = (cluster: Cluster, template: string): string[] =>
  interpolate(cluster, template).match(/\$\{[^}]*\}?/g) ?? [];

/** Takes an endpoint with or without a scheme, a port or a trailing slash. Undefined if it is anything more. */
export function parseEndpoint(endpoint: string): Pick<Store, "host" | "isHttps"> | undefined {
  const address = endpoint.includes("://") ? endpoint : `https://${endpoint}`;
  if (!/^https?:\/\/(\[[\da-f:]+\]|[a-z\d][-a-z\d.]*)(:\d+)?\/*$/i.test(address) || !URL.canParse(address))
    return undefined;
  const { host, protocol } = new URL(address);
  return { host, isHttps: protocol === "https:" };
}

export const trimFolder = (folder: string): string => folder.replace(/^\/+|\/+$/g, "");

/** The cluster's store, or undefined if it sends no snapshots to S3. */
export function storeOf(cluster: Cluster): Store | undefined {
  const { backup, rke2: { backupConfig: direct } = {} } = cluster.settings;
  const endpoint = parseEndpoint(interpolate(cluster, backup?.s3.endpoint ?? direct?.s3?.endpoint ?? ""));
  const bucket = backup?.s3.bucket ?? direct?.s3?.bucket;
  if (!endpoint || bucket === undefined) return undefined;
  return {
    ...endpoint,
    // Without a `backup` block, the defaults are RKE2's own.
    schedule: backup?.schedule ?? direct?.scheduleCron ?? (backup ? "0 */6 * * *" : "0 */12 * * *"),
    retention: backup?.retention ?? direct?.retention ?? (backup ? 28 : 5),
    bucket,
    folder: trimFolder(interpolate(cluster, backup?.s3.folder ?? direct?.s3?.folder ?? (backup ? cluster.name : ""))),
    region: backup?.s3.region ?? direct?.s3?.region,
    verifyTls: backup?.s3.verifyTls ?? direct?.s3?.enforceSslVerify ?? true,
    ca: backup?.s3.ca ?? cluster.site.extraCaCerts,
    addressing: backup?.s3.addressing,
    keys: backup && { access: backup.s3.accessKey, secret: backup.s3.secretKey },
    encryptionKey: backup?.encryptionKey,
  };
}

export const locationOf = ({ bucket, folder }: Store): string => [bucket, folder].filter(Boolean).join("/");

/** The folder as it is in the bucket, once `rcloneSettings` are in the environment. */
export const plainRemoteOf = (store: Store): string => `s3:${locationOf(store)}/`;
/** The same folder through encryption, which adds `.bin` to each name. */
export const SEALED_REMOTE = "sealed:";

/** rclone's configuration as environment variables. The job and the CLI use the same. */
export const rcloneSettings = (store: Store): Strings => ({
  RCLONE_CONFIG: "/dev/null",
  RCLONE_CONFIG_S3_TYPE: "s3",
  RCLONE_CONFIG_S3_PROVIDER: store.host.endsWith(".amazonaws.com") ? "AWS" : "Other",
  RCLONE_CONFIG_S3_ENDPOINT: `${store.isHttps ? "https" : "http"}://${store.host}`,
  RCLONE_CONFIG_S3_REGION: store.region ?? "us-east-1",
  RCLONE_CONFIG_S3_FORCE_PATH_STYLE: String(store.addressing !== "virtualHost"),
  // A mistyped bucket must be an error, not a new bucket.
  RCLONE_CONFIG_S3_NO_CHECK_BUCKET: "true",
  RCLONE_CONFIG_S3_ENV_AUTH: String(!store.keys),
  RCLONE_NO_CHECK_CERTIFICATE: String(!store.verifyTls),
  RCLONE_RETRIES: "1",
  RCLONE_LOW_LEVEL_RETRIES: "3",
  RCLONE_CONTIMEOUT: "15s",
  ...(store.encryptionKey && {
    RCLONE_CONFIG_SEALED_TYPE: "crypt",
    RCLONE_CONFIG_SEALED_REMOTE: `s3:${locationOf(store)}`,
    RCLONE_CONFIG_SEALED_FILENAME_ENCRYPTION: "off",
  }),
});

export const rcloneKeys = ({ keys }: Store, reveal: Reveal): Strings =>
  keys
    ? {
        RCLONE_CONFIG_S3_ACCESS_KEY_ID: reveal(keys.access, trimmed),
        RCLONE_CONFIG_S3_SECRET_ACCESS_KEY: reveal(keys.secret, trimmed),
      }
    : {};
