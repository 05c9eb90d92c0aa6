import { decide } from "../../components/management-cluster/decide";
import { holdingsOf, movableAmong } from "../../components/management-cluster/holdings";

const ALL = ["Cluster/c", "Machine/m", "Secret/ca"];
const side = (ids, cluster = {}, rest = {}) => ({
  ids,
  cluster: ids.includes("Cluster/c") ? { paused: false, deleting: false, ...cluster } : undefined,
  deleting: [],
  unready: [],
  ...rest,
});
const [empty, active, paused] = [side([]), side(ALL), side(ALL, { paused: true })];
const partial = side(["Cluster/c", "Secret/ca"], { paused: true });
const down = { unreachable: "connection refused" };
const record = (state) => ({ state, objects: ALL });
const [started, committed, revoked] = ["started", "committed", "revoked"].map(record);

describe.each(["forward", "reverse"])("the %s move", (direction) => {
  test.each([
    ["finishes when the record says committed", committed, empty, active, "finish"],
    ["finishes when committed and kind is already gone", committed, "absent", active, "finish"],
    ["rolls forward when every listed object is in the target", started, paused, paused, "rollForward"],
    ["rolls forward in the middle of the source's deletion", started, partial, paused, "rollForward"],
    ["rolls forward after the target's unpause", started, empty, active, "rollForward"],
    [
      "rolls forward when the target has since replaced a listed machine",
      started,
      empty,
      side(["Cluster/c", "Machine/new"]),
      "rollForward",
    ],
    ["rolls forward when the copy is complete and kind is lost", started, "absent", paused, "rollForward"],
    [
      "takes charge again after a move the other way revoked the record and did nothing",
      revoked,
      empty,
      active,
      "rollForward",
    ],
    ["moves when there is no record", undefined, active, empty, "move"],
    ["moves again after a kill just after the pause", started, paused, empty, "move"],
    ["moves again after a kill in the middle of the copy", started, paused, partial, "move"],
    ["moves again when clusterctl exited with 0 having moved nothing", started, active, empty, "move"],
    [
      "moves again when the source has an object that the record did not list",
      started,
      side([...ALL, "Machine/late"], { paused: true }),
      paused,
      "move",
    ],
    ["never rolls forward over a source that is still in charge", started, active, paused, "move"],
    ["stops when the copy is incomplete and the source has lost objects", started, partial, partial, "stop"],
    ["stops when the Cluster is being deleted", undefined, side(ALL, { deleting: true }), empty, "stop"],
    ["stops when both sides are in charge", started, active, active, "stop"],
    ["stops when the target has a Cluster that no move delivered", undefined, active, paused, "stop"],
    ["stops when kind is gone before the copy is complete", started, "absent", partial, "stop"],
    ["stops when kind is gone before any move", undefined, "absent", empty, "stop"],
    ["stops when neither side has the Cluster", undefined, empty, empty, "stop"],
    ["does not take an unreachable source for an empty one", started, down, paused, "stop"],
    ["does not take an unreachable target for an empty one", undefined, active, down, "stop"],
  ])("%s", (_, found, source, target, action) => {
    expect(decide({ direction, record: found, source, target }).action).toBe(action);
  });

  test("waits for a Machine that has no Node yet", () => {
    const cluster = {
      apiVersion: "x/v1",
      kind: "Cluster",
      metadata: { name: "c" },
      status: { initialization: { infrastructureProvisioned: true, controlPlaneInitialized: true } },
    };
    const source = holdingsOf([cluster, { apiVersion: "x/v1", kind: "Machine", metadata: { name: "m" } }]);
    expect(decide({ direction, source, target: empty })).toEqual({
      action: "move",
      obstacles: ["Machine m has no Node yet"],
    });
  });
});

test("a committed forward move does not finish unless the target alone is in charge", () => {
  for (const [source, target] of [
    [active, paused],
    [down, active],
    [empty, empty],
  ])
    expect(decide({ direction: "forward", record: committed, source, target }).action).toBe("stop");
});

test("a committed reverse move ignores its source, which is being destroyed", () => {
  expect(decide({ direction: "reverse", record: committed, source: down, target: empty }).action).toBe("finish");
});

test("a machine that is being deleted holds up the forward move, and not the reverse", () => {
  const deleting = (cluster) => side(ALL, cluster, { deleting: ["Machine m"] });
  expect(decide({ direction: "forward", source: deleting(), target: empty }).obstacles).toEqual([
    "Machine m is being deleted",
  ]);
  expect(
    decide({ direction: "forward", record: started, source: deleting({ paused: true }), target: partial }).action,
  ).toBe("stop");
  expect(decide({ direction: "reverse", source: deleting(), target: empty })).toEqual({
    action: "move",
    obstacles: [],
  });
});

test("the list of what moves has what the Cluster owns at any depth and what is labelled, and nothing else", () => {
  const item = (kind, name, owner, labels) => ({
    kind,
    metadata: { name, uid: name, labels, ownerReferences: owner && [{ uid: owner }] },
  });
  const objects = [
    item("Secret", "data", "m"),
    item("Machine", "m", "c"),
    item("Cluster", "c"),
    item("Secret", "c-ca"),
    item("Secret", "cloud", undefined, { "clusterctl.cluster.x-k8s.io/move": "" }),
    item("BareMetalHost", "spare"),
    item("ConfigMap", "coppice-pivot"),
    item("Secret", "unrelated"),
  ];
  expect(
    movableAmong(objects, "c")
      .map(({ metadata }) => metadata.name)
      .sort(),
  ).toEqual(["c", "c-ca", "cloud", "data", "m", "spare"]);
});
