// The step that takes a snapshot before a control plane is replaced.
import { snapshotStep } from "../../cli/steps/snapshot";
import { kindOf } from "../../components/cluster/credentials";
import { clusterObjects } from "../../components/cluster/objects";
import { stagesOf } from "../../components/cluster/stages";
import { backupObjects } from "../../components/etcd-backup/objects";
import { takeSnapshot } from "../../components/etcd-backup/take";
import { CLUSTER_LABEL, CONTROL_PLANE_LABEL, isControlPlane } from "../../components/model/kinds";
import { connect } from "../../lib/credentials";
import { merge } from "../../lib/data";
import { namespace, object } from "../../lib/objects";
import { placeholders } from "../../lib/secrets";
import { FakeKube, resource } from "../support/fake-kube";
import { BACKUP, secretsNamed, stackOf } from "../support/stacks";

jest.mock("../../lib/credentials");
jest.mock("../../components/etcd-backup/take");
jest.mock("../../components/cluster/credentials", () => ({
  ...jest.requireActual("../../components/cluster/credentials"),
  readAccess: async () => ({}),
}));

const backedUp = { backup: BACKUP };
const rolled = merge(backedUp, { controlPlane: { kubeletArgs: { "max-pods": 90 } } });
let kube, logged;

async function inputOf(name, changes) {
  const cluster = stackOf(name, { cluster: changes, secrets: secretsNamed("a", "b") }).management;
  const objects = stagesOf(await clusterObjects(cluster, placeholders)).controlPlane;
  return { cluster: kindOf(cluster), objects, job: backupObjects(cluster, placeholders), timeout: { seconds: 0 } };
}

/** Runs the step for an update from one cluster's settings to another's. `was` is undefined for a new cluster. */
async function update(was, now, name = "capd", status = { nodeRef: { name: "node" } }) {
  const input = await inputOf(name, now);
  kube = new FakeKube("management");
  kube.store.create(namespace("management"));
  for (const { apiVersion, kind } of input.objects) kube.define(resource(apiVersion, kind));
  const deployed = was && (await inputOf(name, was));
  if (deployed) await kube.apply([...deployed.objects.filter(isControlPlane), ...deployed.job]);
  const labels = { [CLUSTER_LABEL]: "management", [CONTROL_PLANE_LABEL]: "" };
  kube.define(resource("cluster.x-k8s.io/v1beta2", "Machine"));
  kube.store.create(
    object("cluster.x-k8s.io/v1beta2", "Machine", { name: "first", namespace: "management", labels }, { status }),
  );
  connect.mockResolvedValue(kube);
  await snapshotStep(input);
  return takeSnapshot.mock.calls.length;
}

beforeEach(() => {
  takeSnapshot.mockReset().mockResolvedValue("uploaded");
  logged = jest.spyOn(console, "error").mockImplementation(() => {});
  delete process.env.COPPICE_SKIP_SNAPSHOT;
});
afterEach(() => logged.mockRestore());

test.each([
  ["a new argument", backedUp, rolled, 1],
  ["a new image", backedUp, merge(backedUp, { capd: { image: "other" } }), 1],
  ["a new version", merge(backedUp, { version: "v1.33.4" }), backedUp, 1],
  ["rolloutAfter", backedUp, merge(backedUp, { rolloutAfter: "2026-01-31T12:00:00Z" }), 1],
  ["a new cluster", undefined, backedUp, 0],
  ["more replicas", backedUp, merge(backedUp, { controlPlane: { replicas: 3 } }), 0],
  ["a rerun of a rollout that has begun", rolled, rolled, 0],
])("%s", async (_, was, now, snapshots) => expect(await update(was, now)).toBe(snapshots));

test.each([
  ["turns backups on", {}],
  ["mends them", merge(backedUp, { backup: { s3: { bucket: "missing" } } })],
])("the update that %s takes the snapshot with its own job", async (_, was) => {
  takeSnapshot.mockImplementation(async () => JSON.stringify(kube.store.all("CronJob")));
  await update(was, rolled);
  expect(logged).toHaveBeenCalledWith(expect.stringContaining("s3:etcd/"));
});

test("a control plane that never came up is corrected without one", async () =>
  expect(await update(backedUp, rolled, "capd", {})).toBe(0));

test("a failure stops the update, and names the override", async () => {
  takeSnapshot.mockRejectedValue(new Error("S3 is down"));
  await expect(update(backedUp, rolled)).rejects.toThrow(
    /was left as it is.*S3 is down.*COPPICE_SKIP_SNAPSHOT=management/s,
  );
});

test.each([
  ["edge, management", 0],
  ["edge", 1],
])("the override %j counts only for the clusters that it names", async (names, snapshots) => {
  process.env.COPPICE_SKIP_SNAPSHOT = names;
  expect(await update(backedUp, rolled)).toBe(snapshots);
});

test.each([
  ["takes none while the running machines have no bucket", {}, 0],
  ["takes one once they have", backedUp, 1],
])("under rke2 it %s", async (_, was, snapshots) => expect(await update(was, rolled, "capd-rke2")).toBe(snapshots));
