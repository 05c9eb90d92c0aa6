import type { Strings } from "../../lib/objects";
import { type Reveal, trimmed } from "../../lib/secrets";
import { locationOf } from "../cluster/backup-store";
import type { Store } from "../model/backup";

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
  // Under a KMS key an ETag looks like an MD5 and is none. A snapshot is checked by its own checksum instead.
  RCLONE_IGNORE_CHECKSUM: "true",
  RCLONE_CONFIG_S3_USE_MULTIPART_ETAG: "false",
  // Streams could read parts of two uploads, and bring back the HEAD that the job's upload turns off.
  RCLONE_MULTI_THREAD_STREAMS: "0",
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
