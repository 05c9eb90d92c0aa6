import { setTimeout as pause } from "node:timers/promises";
import { membersOf } from "../../components/etcd-backup/members";
import { HELD, PAUSED_BY_RESTORE } from "../../components/etcd-backup/pause";
import { restoreCluster } from "../../components/etcd-backup/restore";
import { useFakeClock } from "../support/fake-clock";
import { FakeEtcd, SNAPSHOT } from "../support/fake-etcd";

jest.mock("node:timers/promises");
jest.mock("../../lib/files", () => ({ scratchFolder: () => "in-memory" }));

let etcd: FakeEtcd;
useFakeClock(() => etcd.tick());

const { error } = console;
let logged;
beforeAll(() => void (console.error = (line) => logged.push(line)));
afterAll(() => void (console.error = error));

function start(size, isManagement = true) {
  etcd = new FakeEtcd(size, isManagement);
  logged = [];
  // A call takes time, so the nodes move on between two of them.
  etcd.calls.afterWrite = () => void pause(200);
  etcd.tick();
}

function restore(fault?, reached?, more = {}) {
  const { kube, management, isManagement } = etcd;
  const cluster = { name: "prod", isManagement };
  return etcd.calls.run(
    () =>
      restoreCluster({ cluster, kube, management, snapshot: SNAPSHOT, timeout: { seconds: 600 }, reached, ...more }),
    fault,
  );
}

async function wait(seconds) {
  for (let passed = 0; passed < seconds; passed += 5) await pause(5000);
}

const namesOf = ({ store }, kind) => store.all(kind).map(({ metadata }) => metadata.name);
const liveData = () => etcd.nodes.map(({ live }) => live);
const patchCluster = (name, patch) =>
  etcd.management.store.patch(
    etcd.management.store.all("Cluster").find(({ metadata }) => metadata.name === name),
    patch,
  );
const pausedBy = (value) => ({ metadata: { annotations: { [PAUSED_BY_RESTORE]: value } }, spec: { paused: true } });

function joinAtFirstWrite() {
  const { afterWrite } = etcd.calls;
  etcd.calls.afterWrite = () => {
    etcd.addMachine("late");
    (etcd.calls.afterWrite = afterWrite)();
  };
}

function deleteAtResume(...names) {
  const patch = etcd.management.patch.bind(etcd.management);
  etcd.management.patch = async (item, changes) => {
    await patch(item, changes);
    if (changes.spec.paused) return;
    for (const { store } of [etcd.kube, etcd.management])
      for (const held of store.all()) if (names.includes(held.metadata.name)) store.delete(held);
  };
}

/** All that is wrong with a cluster whose restore is over. */
function faults() {
  const nodes = String(etcd.nodes.map(({ name }) => name));
  const checks = {
    "the snapshot's data is not served": etcd.hasSnapshotData,
    "the members have different data, or none": liveData().every((copy) => copy && copy === etcd.served),
    "the Machines are not today's": String(namesOf(etcd.management, "Machine")) === nodes,
    "the Nodes are not today's": String(namesOf(etcd.kube, "Node")) === nodes,
    "the user's pause is not the only one": String(etcd.paused) === "held",
    "a node has leftovers": etcd.nodes.every(({ unit, kept, restored }) => !unit && !restored && kept.length === 0),
  };
  return [...etcd.harm, ...Object.keys(checks).filter((text) => !checks[text])];
}

/** The calls are made in turn, so a kill after one is a kill before the next. No etcdctl call changes what stays. */
const distinctFaults = (how) =>
  etcd.calls
    .faults([how])
    .filter(({ when, text }) => when === "before" || (how === "fail" && !text.includes("etcdctl")));

describe.each([
  ["a management cluster of one member", 1, true],
  ["a management cluster of three members", 3, true],
  ["a workload cluster of three members", 3, false],
])("%s", (_, size, isManagement) => {
  test("is restored on today's machines, and nothing of the restore stays", async () => {
    start(size, isManagement);
    expect(await restore()).toEqual({ outcome: "done" });
    expect(faults()).toEqual([]);
    expect([...namesOf(etcd.kube, "Pod"), ...namesOf(etcd.kube, "ConfigMap")].join()).not.toContain("coppice");
  });

  test.each(["fail", "kill"])("is restored by a rerun after a %s at any call", async (how) => {
    start(size, isManagement);
    await restore();
    const found = [];
    for (const fault of distinctFaults(how)) {
      start(size, isManagement);
      const report = (text) => found.push(`${fault.text}: ${text}`);
      let result = await restore(fault);
      if (result.outcome === "failed" && String(etcd.paused) !== "held") report("a lone failure left a pause");
      // The rerun comes at once, while the nodes may be switching. If it finds the API away, another follows.
      if (result.outcome !== "done") result = await restore();
      if (result.error?.message.includes("connection refused")) result = await wait(30).then(() => restore());
      if (result.outcome !== "done") report(result.error.message);
      faults().forEach(report);
    }
    expect(found).toEqual([]);
  });
});

test("a kill at any call leaves three members on the same data, with no rerun", async () => {
  start(3, false);
  await restore();
  for (const fault of distinctFaults("kill")) {
    start(3, false);
    await restore(fault);
    await wait(60);
    expect([fault.text, liveData(), [...etcd.harm]]).toEqual([fault.text, Array(3).fill(etcd.served), []]);
  }
});

test("the old data stays until the endpoint takes new clients", async () => {
  start(1, false);
  const keptAtRefusals = [];
  etcd.kube.checkReady = async () => {
    if (keptAtRefusals.length === 3) return;
    keptAtRefusals.push(etcd.nodes[0].kept.length);
    throw new Error("the load balancer has no server");
  };
  expect(await restore()).toEqual({ outcome: "done" });
  expect([keptAtRefusals, faults()]).toEqual([[1, 1, 1], []]);
});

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

test.each([
  ["has removed", ["node-0", "coppice-restore-node-0"], []],
  [
    "has only drained",
    ["coppice-restore-node-0"],
    [expect.stringMatching(/node-0 .*\/var\/lib\/etcd\/coppice-restore/)],
  ],
])("a member that a rollout %s after the resume does not fail the restore", async (_, names, warnings) => {
  start(2, false);
  deleteAtResume(...names);
  expect([await restore(), etcd.nodes[1].kept]).toEqual([{ outcome: "done" }, []]);
  expect(logged.filter((line) => line.includes("warning:"))).toEqual(warnings);
});

test("an endpoint that never takes them fails the restore, which says where the old data is", async () => {
  start(1, false);
  etcd.kube.checkReady = () => Promise.reject(new Error("the load balancer has no server"));
  const { error } = await restore();
  expect(error.message).toMatch(/has no server[^]*The data is restored[^]*keep their old data in \/var\//);
  expect([etcd.hasSnapshotData, etcd.nodes[0].kept.length]).toEqual([true, 1]);
});

test("a cluster that stays unhealthy fails it in the same way", async () => {
  start(1, false);
  const list = etcd.management.list.bind(etcd.management);
  etcd.management.list = async (...args) =>
    (await list(...args)).map((item) =>
      item.kind === "Cluster" && etcd.hasSnapshotData ? { ...item, status: {} } : item,
    );
  const { error } = await restore();
  expect(error.message).toMatch(/the restored cluster[^]*The data is restored[^]*keep their old data in \/var\//);
  expect([etcd.hasSnapshotData, etcd.nodes[0].kept.length]).toEqual([true, 1]);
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

test("only a restore, and not the wait of a recovery, advises --without-api for a node that is not Ready", async () => {
  start(1, false);
  etcd.kube.store.patch(etcd.kube.store.all("Node")[0], { status: { conditions: [] } });
  expect(await membersOf(etcd.kube).catch(({ message }) => message)).not.toContain("--without-api");
  expect((await restore()).error.message).toMatch(/node-0[^]*--without-api/);
});

test("a restore that is part of a recovery is not to be finished by hand", async () => {
  start(1, false);
  etcd.kube.checkReady = () => Promise.reject(new Error("has no server"));
  expect((await restore()).error.message).toContain("by hand");
  const { message } = (await restore(undefined, undefined, { ifUnhealthy: "Recover again." })).error;
  expect([message.endsWith("Recover again."), message.includes("by hand")]).toEqual([true, false]);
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

describe("a lone member", () => {
  test.each([
    ["etcd does not start on the restored data", true, () => (etcd.rejectsRestored = true)],
    [
      "the API serves the restored data, but the node cannot see it",
      false,
      () => (etcd.nodes[0].missesRestored = true),
    ],
    ["the same, where the pause is in that data", true, () => (etcd.nodes[0].missesRestored = true)],
  ])("is back on its old data before Cluster API resumes: %s", async (_, isManagement, spoil) => {
    start(1, isManagement);
    spoil();
    expect((await restore()).error.message).toMatch(/did not come up.*has the data that it had before.*is resumed/s);
    expect([liveData(), etcd.paused, [...etcd.harm]]).toEqual([["original"], ["held"], []]);
  });
});

describe("three members", () => {
  beforeEach(() => start(3, false));

  test("stay paused until the slowest has switched", async () => {
    etcd.nodes[2].lag = 200;
    expect(await restore()).toEqual({ outcome: "done" });
    expect(faults()).toEqual([]);
  });

  test.each([
    ["all go back together if each has a shell", 3, Array(3).fill("original"), ["held"]],
    ["none goes back if one has no shell", 2, Array(3).fill(expect.stringMatching(/^coppice-/)), ["prod", "held"]],
  ])("when the restored data does not start, %s", async (_, shells, data, paused) => {
    etcd.rejectsRestored = true;
    const reached = etcd.nodes.slice(0, shells).map((node) => ({ name: node.name, shell: etcd.shellOn(node) }));
    expect((await restore(undefined, reached)).outcome).toBe("failed");
    expect([liveData(), etcd.paused, [...etcd.harm]]).toEqual([data, paused, []]);
  });

  test("do not switch if one cannot read the order", async () => {
    etcd.nodes[2].isCutOff = true;
    expect((await restore()).error.message).toContain("node-2 to listen for the order");
    await wait(400);
    expect([liveData(), etcd.paused, [...etcd.harm]]).toEqual([Array(3).fill("original"), ["held"], []]);
  });

  test.each([
    ["etcd does not start on the restored data", () => (etcd.rejectsRestored = true)],
    ["one reboots before its switch", () => (etcd.nodes[2].reboots = true)],
    ["two reboot before their switch", () => (etcd.nodes[1].reboots = etcd.nodes[2].reboots = true)],
  ])("stay paused with both copies, through a rerun too, when %s", async (_, spoil) => {
    spoil();
    expect((await restore()).error.message).toMatch(/stays paused.*node-0, node-1, node-2.*swap\.sh old/s);
    expect((await restore()).outcome).toBe("failed");
    expect([etcd.paused, [...etcd.harm]]).toEqual([["prod", "held"], []]);
    for (const { live, kept, restored } of etcd.nodes)
      expect([live, ...kept, restored].filter(Boolean).sort()).toEqual([
        expect.stringMatching(/^coppice-/),
        "original",
      ]);
  });
});

test("a cluster whose etcd image has no etcdutl is restored", async () => {
  start(3);
  etcd.image = "registry.k8s.io/etcd:3.5.21-0";
  for (const pod of etcd.kube.store.all("Pod")) etcd.kube.store.delete(pod);
  etcd.tick();
  expect([await restore(), faults()]).toEqual([{ outcome: "done" }, []]);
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

test("a machine that joins just before the pause stops the restore", async () => {
  start(3);
  joinAtFirstWrite();
  expect((await restore()).error.message).toContain("The control plane is changing (Machine late)");
  expect([etcd.served, etcd.paused]).toEqual(["original", ["held"]]);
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
