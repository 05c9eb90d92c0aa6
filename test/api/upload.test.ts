// The backup job's last step against MinIO, whose ETags are no checksums once it encrypts with a KMS key, as on AWS.
import fs from "node:fs";
import { storeOf } from "../../components/cluster/backup-store";
import { backupObjects } from "../../components/etcd-backup/objects";
import { Bucket } from "../../components/etcd-backup/snapshots";
import { selfSigned } from "../../lib/certificates";
import { privateFile, scratchFolder, writeTree } from "../../lib/files";
import { run } from "../../lib/process";
import { revealFrom } from "../../lib/secrets";
import { minioServer, until } from "../support/servers";
import { snapshotBytes } from "../support/snapshots";
import { BACKUP, secretsNamed, stackOf } from "../support/stacks";

const KEYS = { access: "access-key", secret: "secret-key" };
const KMS = { MINIO_KMS_SECRET_KEY: `key:${Buffer.alloc(32).toString("base64")}`, MINIO_KMS_AUTO_ENCRYPTION: "on" };
// rclone has checks of its own for AWS, and uploads in parts from 200 MiB.
const AWS_IN_PARTS = { RCLONE_CONFIG_S3_PROVIDER: "AWS", RCLONE_CONFIG_S3_UPLOAD_CUTOFF: "1k" };
const reveal = revealFrom({ a: KEYS.access, b: KEYS.secret, seal: "a key" });
let pair, minio;

beforeAll(async () => {
  pair = await selfSigned(["s3.test"], ["127.0.0.1"], 1);
  minio = await minioServer("127.0.0.1", 9101, pair, scratchFolder(), KEYS, KMS);
  const flags = ["--s3-env-auth", "--s3-provider=Minio", "--s3-endpoint=https://127.0.0.1:9101"];
  const env = { AWS_ACCESS_KEY_ID: KEYS.access, AWS_SECRET_ACCESS_KEY: KEYS.secret };
  await until("the bucket", () =>
    run("rclone", ["mkdir", ":s3:etcd", "--no-check-certificate", ...flags], { env }).then(() => true),
  );
});
afterAll(() => minio.stop());

function upload(cluster, snapshot, clock, overrides) {
  const [secret, cronJob] = backupObjects(cluster, reveal);
  const [{ command, env }] = cronJob.spec.jobTemplate.spec.template.spec.containers;
  const work = scratchFolder();
  writeTree(work, { ca: "x", "snapshot.db": snapshot });
  return run(command[0], command.slice(1), {
    env: {
      ...Object.fromEntries(env.map(({ name, value }) => [name, value ?? secret.stringData[name]])),
      PATH: `${clock}:${process.env.PATH}`,
      RCLONE_CA_CERT: privateFile("ca.pem", pair.certificate),
      WORK: work,
      ETCD_CA: "ca",
      TERMINATION_LOG: "message",
      ...overrides,
    },
  });
}

describe.each([
  ["plain", undefined],
  ["sealed", { secret: "seal" }],
])("%s snapshots", (kind, encryptionKey) => {
  test.each([
    ["one run", [1], {}],
    ["two runs of one second", [1, 2], {}],
    ["an upload in parts, with rclone's settings for AWS", [3], AWS_IN_PARTS],
  ])("can be fetched after %s", async (_, fillers, overrides) => {
    const s3 = { ...BACKUP.s3, endpoint: "127.0.0.1:9101", ca: pair.certificate, folder: kind + fillers.join("") };
    const { management } = stackOf("capd", {
      cluster: { backup: { s3, encryptionKey } },
      secrets: secretsNamed("a", "b", "seal"),
    });
    const [snapshots, clock] = [fillers.map((filler) => snapshotBytes(filler)), scratchFolder()];
    writeTree(clock, { date: "#!/bin/sh\necho 20260310T000005Z\n" }, 0o755);
    const messages = await Promise.all(snapshots.map((snapshot) => upload(management, snapshot, clock, overrides)));

    const bucket = new Bucket(management, storeOf(management), reveal);
    const listed = await bucket.list();
    expect(listed).toMatchObject([{ isEncrypted: kind === "sealed" }]);
    for (const message of messages) expect(message).toContain(`uploaded ${listed[0].id}`);
    expect(snapshots).toContainEqual(fs.readFileSync(await bucket.fetch(listed[0])));
  });
});
