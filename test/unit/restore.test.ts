import { membersOf } from "../../components/etcd-backup/members";
import {
  deleteAtResume,
  etcd,
  faults,
  joinAtFirstWrite,
  liveData,
  namesOf,
  logged,
  restore,
  start,
  useFakeRestores,
  wait,
} from "../support/restores";

jest.mock("node:timers/promises");
jest.mock("../../lib/files", () => ({ scratchFolder: () => "in-memory" }));

useFakeRestores();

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

test("a machine that joins just before the pause stops the restore", async () => {
  start(3);
  joinAtFirstWrite();
  expect((await restore()).error.message).toContain("The control plane is changing (Machine late)");
  expect([etcd.served, etcd.paused]).toEqual(["original", ["held"]]);
});
