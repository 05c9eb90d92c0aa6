import path from "node:path";
import { storeOf } from "../../components/cluster/backup-store";
import { rke2RestoreSteps } from "../../components/cluster/distribution/rke2/restore";
import { corruptionOf, isOverdue, snapshotNamed } from "../../components/etcd-backup/snapshots";
import { parseStack } from "../../components/platform/parse";
import { lastDue } from "../../lib/cron";
import { merge } from "../../lib/data";
import { privateFile } from "../../lib/files";
import { componentOf } from "../../lib/objects";
import { snapshotBytes } from "../support/snapshots";
import { CA, config, find, problems, rendered, stackOf } from "../support/stacks";

const s3 = (changes) => ({ cluster: { backup: { s3: changes } } });
const direct = (backupConfig, backup) => ({ cluster: { backup, rke2: { backupConfig } } });
const backupConfig = async (changes) =>
  find(await rendered("capo-rke2", changes), "RKE2ControlPlane").spec.serverConfig.etcd.backupConfig;
const jobPod = async (changes) =>
  find(await rendered("capo-kubeadm", changes), "CronJob", "backup-etcd").spec.jobTemplate.spec.template.spec;
const jobEnv = async (changes) =>
  Object.fromEntries((await jobPod(changes)).containers[0].env.map(({ name, value }) => [name, value]));

test.each([
  [{ version: "v1.33.4" }, "etcdctl"],
  [{ version: "v1.34.3" }, "etcdutl"],
  [{ version: "v1.35.0" }, "etcdutl"],
  [{ version: "v1.34.3", kubeadm: { etcdImageTag: "v3.5.24" } }, "etcdctl"],
  [{ version: "v1.33.4", kubeadm: { etcdImageTag: "3.6.5-0" } }, "etcdutl"],
])("with %j the job verifies with %s, which its image has", async (cluster, program) => {
  expect((await jobPod({ cluster })).initContainers.at(-1).command.slice(0, 3)).toEqual([
    program,
    "snapshot",
    "status",
  ]);
});

test("an image of etcd 3.6 that has no etcdutl takes the snapshot, and a later one verifies it", async () => {
  const { initContainers } = await jobPod({ cluster: { kubeadm: { etcdImageTag: "3.6.4-0" } } });
  expect(initContainers.map(({ image }) => image.split(":")[1])).toEqual(["3.6.4-0", "3.6.4-0", "3.6.5-0"]);
});

test.each([
  ["s3.example.net", "s3.example.net", "https://s3.example.net"],
  ["https://s3.example.net:9000/", "s3.example.net:9000", "https://s3.example.net:9000"],
  ["http://10.0.0.1:9000", "10.0.0.1:9000", "http://10.0.0.1:9000"],
  [
    "minio.${cluster.name}.example.net:9000",
    "minio.management.example.net:9000",
    "https://minio.management.example.net:9000",
  ],
])("the endpoint %s is %s for RKE2 and %s for rclone", async (endpoint, host, url) => {
  expect([
    (await backupConfig(s3({ endpoint }))).s3.endpoint,
    (await jobEnv(s3({ endpoint }))).RCLONE_CONFIG_S3_ENDPOINT,
  ]).toEqual([host, url]);
});

test.each([
  [
    "capo-rke2",
    s3({ endpoint: "${cluster.nmae}.net" }),
    "cluster.backup.s3.endpoint: ${cluster.nmae} names no setting",
  ],
  ["capo-rke2", s3({ folder: "${secrets.openstack}" }), "names no setting"],
  ["capo-rke2", s3({ endpoint: "https://s3.example.net/bucket" }), "with no path"],
  ["capo-rke2", s3({ folder: "../other" }), "cluster.backup.s3.folder: must be a path"],
  ["capo-rke2", { cluster: { backup: { schedule: "0 0 30 2 *" } } }, "a day that never comes"],
  ["capo-rke2", { cluster: { backup: { schedule: "0 0 * * 7" } } }, "its day of the week must be from 0 to 6"],
  [
    "capo-rke2",
    direct({ retention: "5" }, { retention: 6 }),
    "cluster.rke2.backupConfig.retention: contradicts backup.retention",
  ],
  ["capo-rke2", direct({ s3: { bucket: "other" } }), "contradicts backup.s3.bucket"],
  ["capo-rke2", direct({ disableAutomaticSnapshots: true }), "contradicts backup"],
  ["capo-rke2", { cluster: { backup: { encryptionKey: { secret: "openstack" } } } }, "is not possible under rke2"],
  ["capo-kubeadm", direct({ retention: 3 }), "is for rke2"],
  [
    "capm3-ck8s",
    {
      cluster: {
        backup: { s3: { endpoint: "x", bucket: "etcd", accessKey: { secret: "bmc" }, secretKey: { secret: "bmc" } } },
      },
    },
    "is not supported under ck8s",
  ],
])("%s with %j is refused", (name, changes, message) => expect(problems(name, changes).join("\n")).toContain(message));

describe("under rke2", () => {
  test("retention is a string, TLS is verified in so many words, and there is no CronJob", async () => {
    expect(await backupConfig(s3({ folder: "${cluster.endpoint.address}/" }))).toMatchObject({
      retention: "28",
      scheduleCron: "0 */6 * * *",
      s3: { enforceSslVerify: true, folder: "192.168.10.5" },
    });
    expect((await backupConfig(s3({ verifyTls: false }))).s3.enforceSslVerify).toBe(false);
    expect((await rendered("capo-rke2")).filter(({ kind }) => kind === "CronJob")).toEqual([]);
  });

  test("its own fields work alone, or beside backup where they agree", async () => {
    const alone = await backupConfig(
      direct({ retention: 9, s3: { endpoint: "https://x.net/", bucket: "etcd" } }, null),
    );
    expect(alone).toMatchObject({ retention: "9", s3: { endpoint: "x.net", enforceSslVerify: true } });
    expect(
      await backupConfig(
        direct({ directory: "/d", scheduleCron: "@daily", s3: { endpoint: "https://s3.example.net/" } }),
      ),
    ).toMatchObject({ directory: "/d", scheduleCron: "@daily" });
  });

  test("the options that the provider lacks go in a drop-in file", async () => {
    const { files } = find(
      await rendered("capo-rke2", s3({ endpoint: "http://x.net", addressing: "virtualHost" })),
      "RKE2ControlPlane",
    ).spec;
    expect(files.at(-1).content).toBe(
      "etcd-s3-retention: 28\netcd-s3-insecure: true\netcd-s3-bucket-lookup-type: dns\n",
    );
  });

  test("the S3 Secrets are among the Cluster's objects, which the bootstrap cluster gets, and are labelled to move", async () => {
    const objects = (await rendered("capo-rke2", s3({ ca: CA }))).filter((item) => componentOf(item) === "cluster");
    const { s3CredentialSecret, endpointCAsecret } = (await backupConfig(s3({ ca: CA }))).s3;
    const secrets = [s3CredentialSecret, endpointCAsecret].map(({ name }) => find(objects, "Secret", name));
    expect(secrets.map(({ stringData }) => Object.keys(stringData))).toEqual([
      ["aws_access_key_id", "aws_secret_access_key"],
      ["ca.pem"],
    ]);
    for (const { metadata } of secrets)
      expect(metadata).toMatchObject({
        namespace: s3CredentialSecret.namespace,
        labels: { "clusterctl.cluster.x-k8s.io/move": "" },
      });
  });

  test("it warns that a change replaces the control plane, and of a retention below the number of nodes", () => {
    const warnings = (retention) =>
      parseStack(config("capo-rke2", { cluster: { name: "site", backup: { retention } } })).warnings;
    expect(warnings(3)).toEqual([expect.stringContaining("replaces the control plane")]);
    expect(warnings(2)[0]).toContain("cluster.backup.retention: 2 is below the 3 control plane nodes");
  });

  test("the restore steps have this cluster's values", () => {
    const { management } = stackOf("capo-rke2");
    expect(rke2RestoreSteps(management, storeOf(management), "snap-1", management)).toMatch(
      /--cluster-reset-restore-path='snap-1'[^]*--etcd-s3-endpoint='s3.example.net'[^]*--etcd-s3-bucket='etcd'[^]*--etcd-s3-folder='management'/,
    );
  });
});

describe("under kubeadm", () => {
  test("backups are no part of any node's configuration, and say nothing of rke2", async () => {
    const of = async (component, changes) =>
      (await rendered("capo-kubeadm", changes)).filter((item) => componentOf(item) === component);
    expect(await of("cluster", { cluster: { backup: null } })).toEqual(await of("cluster"));
    expect(JSON.stringify(await of("etcd-backup"))).not.toMatch(/rke2|rancher/i);
  });

  test("the job has upstream images, no capability and no token", async () => {
    const { initContainers, containers, automountServiceAccountToken, volumes } = await jobPod();
    expect([...new Set([...initContainers, ...containers].map(({ image }) => image))]).toEqual([
      "registry.k8s.io/etcd:3.6.5-0",
      "docker.io/rclone/rclone:1.73.3",
    ]);
    for (const { securityContext } of [...initContainers, ...containers])
      expect(securityContext).toMatchObject({ capabilities: { drop: ["ALL"] }, readOnlyRootFilesystem: true });
    expect(automountServiceAccountToken).toBe(false);
    expect(volumes.flatMap(({ hostPath }) => (hostPath ? [path.basename(hostPath.path)] : []))).toEqual([
      "ca.crt",
      "healthcheck-client.crt",
      "healthcheck-client.key",
    ]);
  });

  test("it verifies TLS unless told not to, and takes the addressing and the proxy", async () => {
    expect(await jobEnv()).toMatchObject({
      RCLONE_NO_CHECK_CERTIFICATE: "false",
      RCLONE_CONFIG_S3_FORCE_PATH_STYLE: "true",
    });
    expect(
      await jobEnv(
        merge(s3({ verifyTls: false, addressing: "virtualHost" }), { proxies: { httpsProxy: "http://proxy:3128" } }),
      ),
    ).toMatchObject({
      RCLONE_NO_CHECK_CERTIFICATE: "true",
      RCLONE_CONFIG_S3_FORCE_PATH_STYLE: "false",
      https_proxy: "http://proxy:3128",
    });
  });
});

test.each([
  ["0 */6 * * *", "2026-03-10T06:00:00.000Z"],
  ["30 8 * * *", "2026-03-09T08:30:00.000Z"],
  ["@weekly", "2026-03-08T00:00:00.000Z"],
  ["0 0 1 * mon", "2026-03-09T00:00:00.000Z"],
  ["0 0 29 feb *", "2024-02-29T00:00:00.000Z"],
  ["@every 1h", "2026-03-10T07:15:00.000Z"],
])("at 08:15 on Tuesday 10 March 2026, %s was last due at %s", (schedule, due) => {
  expect(lastDue(schedule, new Date("2026-03-10T08:15:00Z")).toISOString()).toBe(due);
});

test("a snapshot is overdue once the next run has had its half hour", () => {
  const snapshot = snapshotNamed(stackOf("capd").management, "management_20260310T000005Z_0123abcd.db", 1);
  expect(
    ["06:29", "06:31"].map((time) => isOverdue(snapshot, "0 */6 * * *", new Date(`2026-03-10T${time}:00Z`))),
  ).toEqual([false, true]);
  expect(snapshotNamed(stackOf("capd").management, "management-2_20260310T000005Z_0123abcd.db", 1)).toBeUndefined();
  expect(snapshotNamed(stackOf("capd-rke2").management, "etcd-snapshot-node-1-1773100805", 1).time).toEqual(
    snapshot.time,
  );
});

test("a snapshot that is empty, cut or altered is corrupt", async () => {
  const whole = snapshotBytes();
  const verdicts = [whole, Buffer.alloc(0), whole.subarray(0, -512), Buffer.from(whole).fill(2, 9000, 9001)].map(
    (bytes) => corruptionOf(privateFile("db", bytes)),
  );
  expect(await Promise.all(verdicts)).toEqual([
    undefined,
    expect.stringContaining("cut short"),
    expect.stringContaining("checksum"),
    expect.stringContaining("checksum"),
  ]);
});
