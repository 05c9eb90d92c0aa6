import { HELD } from "../../components/etcd-backup/pause";
import {
  etcd,
  faults,
  joinAtFirstWrite,
  logged,
  patchCluster,
  pausedBy,
  restore,
  start,
  useFakeRestores,
} from "../support/restores";

jest.mock("node:timers/promises");
jest.mock("../../lib/files", () => ({ scratchFolder: () => "in-memory" }));

useFakeRestores();

test("hosts that a restore without the API held off are let go before its pause is lifted", async () => {
  start(3, false);
  patchCluster("prod", pausedBy("prod"));
  const fences = [];
  const inventory = { fence: async (_, name, fates) => void fences.push([name, fates, etcd.paused.includes("prod")]) };
  const cluster = { name: "prod", isManagement: false, infrastructure: { inventory } };
  expect(await restore(undefined, undefined, { cluster })).toEqual({ outcome: "done" });
  expect([fences, etcd.paused]).toEqual([[["prod", { reached: etcd.nodes.map(({ name }) => name) }, true]], ["held"]]);
});

describe("a Cluster that the user has paused", () => {
  beforeEach(() => {
    start(1, false);
    // Cluster API leaves a paused Cluster's status behind its spec.
    patchCluster("prod", { spec: { paused: true }, status: { observedGeneration: 0 } });
  });

  test("is restored, stays paused, and keeps its old data", async () => {
    expect(await restore()).toEqual({ outcome: "done" });
    expect([etcd.hasSnapshotData, etcd.nodes[0].kept.length, etcd.paused]).toEqual([true, 1, ["prod", "held"]]);
    expect(logged.join()).toMatch(/warning: prod stays paused.*delete \/var\/lib\/etcd\/coppice-restore/);
  });

  /** On the restored data, the resume reads the Clusters first. */
  function failReadsAfterResume() {
    const list = etcd.management.list.bind(etcd.management);
    let reads = 0;
    etcd.management.list = (...args) =>
      etcd.hasSnapshotData && reads++ > 0 ? Promise.reject(new Error("no answer")) : list(...args);
  }

  test.each([
    ["did not come up", () => (etcd.rejectsRestored = true)],
    ["has no server", () => (etcd.kube.checkReady = () => Promise.reject(new Error("has no server")))],
    ["the Cluster to be read", failReadsAfterResume],
  ])("is not said to be resumed after a failure: %s", async (cause, spoil) => {
    spoil();
    const { message } = (await restore()).error;
    expect([message.includes(cause), message.includes("resumed")]).toEqual([true, false]);
  });
});

test.each([
  ["while it prepares", "no space left", (fail) => (etcd.kube.onExec = fail(etcd.kube.onExec))],
  ["in the switch", "did not come up", () => (etcd.nodes[0].missesRestored = true)],
])("a rerun that fails %s keeps the pause of the restore before it", async (_, cause, spoil) => {
  start(1, false);
  patchCluster("prod", pausedBy("prod"));
  spoil((exec) => (...args) => {
    if (args[2][0] === "etcdutl") throw new Error("no space left on device");
    return exec(...args);
  });
  expect((await restore()).error.message).toMatch(RegExp(`${cause}[^]*stays paused`));
  expect(etcd.paused).toEqual(["prod", "held"]);
});

test("a restore that fails resumes a Cluster that ran with an earlier restore's annotation", async () => {
  start(1, false);
  patchCluster("prod", { ...pausedBy("prod"), spec: { paused: false } });
  etcd.rejectsRestored = true;
  expect([(await restore()).outcome, etcd.paused]).toEqual(["failed", ["held"]]);
});

test("a restore that fails resumes a Cluster that ran, although an earlier restore's pause was left on another", async () => {
  start(1);
  patchCluster("running", pausedBy("prod"));
  etcd.rejectsRestored = true;
  expect([(await restore()).outcome, etcd.paused]).toEqual(["failed", ["held"]]);
});

test.each([
  ["an earlier restore", pausedBy("prod"), /is changing.*until you resume the Cluster/],
  ["the user", { spec: { paused: true } }, /is changing.*until you resume the Cluster/],
  ["another cluster's restore", pausedBy("hub"), /Do not resume/],
  ["a recovery", { metadata: { annotations: { [HELD]: "paused" } }, spec: { paused: true } }, /Do not resume/],
])("a Machine with no member, under the pause of %s, gets the advice that is safe", async (_, patch, advice) => {
  start(3, false);
  patchCluster("prod", patch);
  joinAtFirstWrite();
  expect([(await restore()).error.message, etcd.paused]).toEqual([expect.stringMatching(advice), ["prod", "held"]]);
});

test.each([
  ["is advised under a pause", pausedBy("prod"), true],
  ["is not advised while Cluster API runs", {}, false],
])("with an unhealthy member, changing the data by hand %s", async (_, patch, isAdvised) => {
  start(3, false);
  patchCluster("prod", patch);
  const { onExec } = etcd.kube;
  etcd.kube.onExec = (...args) => {
    if (args[2].join(" ").includes("endpoint health")) throw new Error("unhealthy");
    return onExec(...args);
  };
  const { message } = (await restore()).error;
  expect([message.includes("has changed nothing"), message.includes("swap.sh")]).toEqual([true, isAdvised]);
});

test("a failure to resume does not hide the failure before it", async () => {
  start(1, false);
  etcd.kube.onExec = ((exec) => (namespace, pod, command, options) => {
    if (command[0] !== "etcdutl") return exec(namespace, pod, command, options);
    etcd.management.isUp = () => false;
    throw new Error("no space left on device");
  })(etcd.kube.onExec);
  expect((await restore()).error.message).toMatch(/^no space left on device.*stays paused.*Cannot reach management/s);
});

test("the management cluster's restore leaves the pause of another cluster's restore", async () => {
  start(1);
  patchCluster("running", pausedBy("running"));
  await restore();
  expect(etcd.paused).toEqual(["running", "held"]);
});

test.each([1, 3])(
  "waits for the timers that an earlier release left on %d members, and lifts its pause",
  async (size) => {
    start(size);
    for (const name of ["prod", "running"]) patchCluster(name, pausedBy("true"));
    etcd.armAsEarlierRelease(15);
    expect(await restore()).toEqual({ outcome: "done" });
    expect(faults()).toEqual([]);
  },
);
