import { GATEWAY } from "../../lab/paths";
import { selfSigned } from "../../lib/certificates";
import { cached, privateFile, scratchFolder } from "../../lib/files";
import { run } from "../../lib/process";
import { minioServer, until } from "../support/servers";

export const KEYS = { access: "access-key", secret: "secret-never-shown" };
/** Names that no resolver knows, unless a test gives them to a proxy. */
export const [S3_HOST, BUCKET_HOST] = ["s3.test", "etcd.s3.test"];

/** MinIO over TLS with a private authority, with an empty bucket `etcd`. */
export async function startS3() {
  // The same authority each time, so that a kept cluster's settings stay the same.
  const pair = JSON.parse(
    await cached("e2e", `${S3_HOST}-${new Date().getFullYear()}`, async () =>
      JSON.stringify(await selfSigned([S3_HOST, BUCKET_HOST], [GATEWAY], 400)),
    ),
  );
  const data = scratchFolder();
  const env = {
    RCLONE_CONFIG: "/dev/null",
    RCLONE_CA_CERT: privateFile("ca.pem", pair.certificate),
    RCLONE_S3_PROVIDER: "Minio",
    RCLONE_S3_ENDPOINT: `https://${GATEWAY}:9000`,
    RCLONE_S3_ACCESS_KEY_ID: KEYS.access,
    RCLONE_S3_SECRET_ACCESS_KEY: KEYS.secret,
  };
  const s3 = {
    rclone: (args, options) => run("rclone", args, { env, ...options }),
    async start() {
      s3.server = await minioServer(GATEWAY, 9000, pair, data, KEYS);
      await until("the bucket", () => s3.rclone(["mkdir", ":s3:etcd"]).then(() => true));
    },
    stop: () => s3.server.stop(),
    env: { S3_ACCESS: KEYS.access, S3_SECRET: KEYS.secret },
    settings: {
      cluster: {
        backup: {
          schedule: "0 0 1 1 *",
          s3: {
            endpoint: `${GATEWAY}:9000`,
            bucket: "etcd",
            ca: pair.certificate,
            accessKey: { secret: "access" },
            secretKey: { secret: "secret" },
          },
        },
      },
      secrets: { access: { env: "S3_ACCESS" }, secret: { env: "S3_SECRET" } },
    },
  };
  await s3.start();
  return s3;
}
