import fs from "node:fs";
import path from "node:path";
import { storeOf } from "../../components/cluster/backup-store";
import { Bucket } from "../../components/etcd-backup/snapshots";
import { selfSigned } from "../../lib/certificates";
import { privateFile, scratchFolder, writeTree } from "../../lib/files";
import { run } from "../../lib/process";
import { revealFrom } from "../../lib/secrets";
import { minioServer, proxyServer, until } from "../support/servers";
import { BACKUP, secretsNamed, stackOf } from "../support/stacks";

const KEYS = { access: "access-key", secret: "secret-key" };
const SNAPSHOT = "management_20260101T000000Z_0123abcd.db";
let pair, env, minio, proxy;
const rclone = (...args) =>
  run(
    "rclone",
    [...args, "--s3-env-auth", "--s3-provider=Minio", "--s3-endpoint=https://127.0.0.1:9100", "--no-check-certificate"],
    { env, input: "x" },
  );

beforeAll(async () => {
  pair = await selfSigned(["s3.test", "etcd.s3.test"], ["127.0.0.1"], 1);
  env = { AWS_ACCESS_KEY_ID: KEYS.access, AWS_SECRET_ACCESS_KEY: KEYS.secret };
  minio = await minioServer("127.0.0.1", 9100, pair, scratchFolder(), KEYS);
  proxy = await proxyServer("127.0.0.1", 3100, ["s3.test", "etcd.s3.test"]);
  await until("the buckets", () =>
    rclone("mkdir", ":s3:etcd")
      .then(() => rclone("mkdir", ":s3:state"))
      .then(() => true),
  );
  await rclone("rcat", `:s3:etcd/management/${SNAPSHOT}`);
});
afterAll(() => Promise.all([minio.stop(), proxy.stop()]));

function list(changes) {
  const s3 = { ...BACKUP.s3, endpoint: "s3.test:9100", ...changes };
  const { management } = stackOf("capd", {
    cluster: { backup: { s3 } },
    proxies: { httpsProxy: "http://127.0.0.1:3100" },
    secrets: secretsNamed("a", "b"),
  });
  return new Bucket(management, storeOf(management), revealFrom({ a: KEYS.access, b: `${KEYS.secret}\n` })).list();
}

test.each([
  ["path", "s3.test"],
  ["virtualHost", "etcd.s3.test"],
])("%s addressing works through a proxy, with a private CA", async (addressing, host) => {
  expect(await list({ addressing, ca: pair.certificate })).toMatchObject([{ id: SNAPSHOT }]);
  expect(proxy.requests().at(-1)).toBe(`CONNECT ${host}:9100`);
});

test("an unknown authority is refused unless verification is switched off", async () => {
  await expect(list({})).rejects.toThrow("unknown authority");
  expect(await list({ verifyTls: false })).toHaveLength(1);
});

test("Pulumi keeps its state in S3 with the documented settings", async () => {
  const cwd = scratchFolder();
  writeTree(cwd, { "Pulumi.yaml": "name: coppice\nruntime: nodejs\n" });
  const url = /PULUMI_BACKEND_URL='(.*)'/.exec(
    fs.readFileSync(path.join(__dirname, "../../docs/pipelines.md"), "utf8"),
  )[1];
  const backend = {
    PULUMI_BACKEND_URL: url.replace("s3.example.net", "127.0.0.1:9100"),
    PULUMI_CONFIG_PASSPHRASE: "test",
    AWS_CA_BUNDLE: privateFile("ca.pem", pair.certificate),
  };
  await run("pulumi", ["stack", "init", "production"], { cwd, env: { ...env, ...backend } });
  expect(await rclone("lsf", "--recursive", ":s3:state")).toContain("stacks/coppice/production.json");
});
