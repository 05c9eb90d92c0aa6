import {
  deleteAtResume,
  etcd,
  faults,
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

describe("the control plane's pods", () => {
  const spoiling = (name, spoil) => {
    const list = etcd.kube.list.bind(etcd.kube);
    etcd.kube.list = async (...args) =>
      (await list(...args)).flatMap((item) => (item.metadata.name === name ? spoil(item) : item));
  };
  const withStatus = (changes) => (pod) => ({ ...pod, status: { ...pod.status, ...changes } });
  const notReady = withStatus({ conditions: [{ type: "Ready", status: "False" }] });
  const asInSnapshot = withStatus({ containerStatuses: [{ containerID: "containerd://stopped" }] });

  test.each([
    ["kube-scheduler-node-0", "is Ready only as the snapshot has it", 1, asInSnapshot],
    ["etcd-node-2", "is Ready only as the snapshot has it", 3, asInSnapshot],
    ["kube-apiserver-node-1", "is not Ready", 3, notReady],
    ["kube-controller-manager-node-0", "does not exist", 1, () => []],
  ])("keep the pause and the old data if %s %s", async (name, _, size, spoil) => {
    start(size, false);
    spoiling(name, (pod) => (etcd.hasSnapshotData ? spoil(pod) : pod));
    expect((await restore()).error?.message).toMatch(RegExp(`${name}[^]*stays paused, and each node keeps both`));
    expect([etcd.nodes.map(({ kept }) => kept.length), etcd.paused]).toEqual([Array(size).fill(1), ["prod", "held"]]);
  });

  test("do not keep the pause if one was failing before, but do keep the old data", async () => {
    start(3, false);
    spoiling("kube-scheduler-node-1", notReady);
    expect((await restore()).error?.message).toMatch(/kube-scheduler-node-1[^]*is resumed. The nodes keep their old/);
    expect([etcd.nodes.map(({ kept }) => kept.length), etcd.paused]).toEqual([[1, 1, 1], ["held"]]);
  });

  test("keep the pause through a rerun if the restored data has broken one", async () => {
    start(1, false);
    spoiling("kube-scheduler-node-0", (pod) => (etcd.hasSnapshotData ? notReady(pod) : pod));
    await restore();
    expect((await restore()).error?.message).toMatch(/kube-scheduler-node-0[^]*stays paused/);
    expect(etcd.paused).toEqual(["prod", "held"]);
  });

  test.each(["etcd-node-1", "kube-apiserver-node-1"])("keep the pause if %s was failing before", async (name) => {
    start(3, false);
    spoiling(name, notReady);
    expect((await restore()).error?.message).toMatch(RegExp(`${name}[^]*stays paused`));
    expect(etcd.paused).toEqual(["prod", "held"]);
  });

  test.each([
    ["an earlier restore", pausedBy("prod")],
    ["the user", { spec: { paused: true } }],
  ])("get a warning and no excuse under the pause of %s", async (_, patch) => {
    start(1, false);
    patchCluster("prod", patch);
    spoiling("kube-scheduler-node-0", notReady);
    expect((await restore()).error?.message).toMatch(/the control plane's pods[^]*stays paused/);
    expect(logged.join()).toContain("kube-scheduler-node-0 is not Ready already");
  });

  test("are named as the first thing to repair if Cluster API cannot be resumed", async () => {
    start(1);
    spoiling("kube-scheduler-node-0", notReady);
    const patch = etcd.management.patch.bind(etcd.management);
    etcd.management.patch = (item, changes) =>
      changes.spec?.paused === null ? Promise.reject(new Error("failed calling webhook")) : patch(item, changes);
    expect((await restore()).error?.message).toMatch(/calling webhook[^]*stays paused[^]*kube-scheduler-node-0/);
  });

  test("lose the old data once one that was failing before has recovered", async () => {
    start(1, false);
    spoiling("kube-scheduler-node-0", (pod) =>
      etcd.hasSnapshotData && !etcd.paused.includes("prod") ? pod : notReady(pod),
    );
    expect([await restore(), faults()]).toEqual([{ outcome: "done" }, []]);
  });

  test("are not waited for on a failing member that Cluster API has removed", async () => {
    start(2, false);
    spoiling("kube-scheduler-node-0", notReady);
    deleteAtResume("node-0", "coppice-restore-node-0");
    expect([await restore(), etcd.nodes[1].kept]).toEqual([{ outcome: "done" }, []]);
  });

  test("are waited for while their containers start, and Cluster API with them", async () => {
    start(1, false);
    const { onExec } = etcd.kube;
    const pausedAtLooks = [];
    etcd.kube.onExec = (...args) => {
      if (args[2].at(-1) !== "crictl ps --quiet" || pausedAtLooks.length === 3) return onExec(...args);
      pausedAtLooks.push(etcd.paused.includes("prod"));
      return "";
    };
    expect(await restore()).toEqual({ outcome: "done" });
    expect([pausedAtLooks, faults()]).toEqual([[true, true, true], []]);
  });
});
