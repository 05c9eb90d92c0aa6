import { approvedBy, excessOver, lossesOf } from "../../cli/pipeline/losses";

const pool = (name, machines, until = undefined) => ({
  cluster: "edge",
  pool: name,
  machines,
  action: "replace",
  until,
});
const unit = (name) => ({ cluster: "edge", kind: "unit", name });
const drift = (repair, machines) => ({
  cluster: "edge",
  id: "pool",
  repair,
  machines: { replaced: 0, deleted: 0, ...machines },
});
const plan = (parts) => ({ replacements: [], deletions: [], pending: [], uninstalls: [], drift: [], ...parts });
const excess = (approved, live) =>
  excessOver(approvedBy(plan(approved)), lossesOf(plan(live))).map((line) => line.trim());

test.each([
  ["fewer machines", { replacements: [pool("a", 3)] }, { replacements: [pool("a", 2)] }],
  ["the same uninstall", { uninstalls: [unit("x")] }, { uninstalls: [unit("x")] }],
  ["a window that has opened", { pending: [pool("a", 3, "window")] }, { replacements: [pool("a", 3)] }],
  ["a window that has closed", { replacements: [pool("a", 3)] }, { pending: [pool("a", 3, "window")] }],
  ["a held replacement that was shown", { pending: [pool("a", 3, "released")] }, { replacements: [pool("a", 3)] }],
  ["more of what stays held", {}, { pending: [pool("a", 3, "released")] }],
  ["drift that costs no machine", {}, { drift: [drift("start", {}), drift("skipped", { replaced: 1 })] }],
])("an approval covers %s", (_, approved, live) => {
  expect(excess(approved, live)).toEqual([]);
});

test.each([
  ["replace edge/a: 4, approved 3", { replacements: [pool("a", 3)] }, { replacements: [pool("a", 4)] }],
  ["replace edge/b: 1, approved 0", { replacements: [pool("a", 3)] }, { replacements: [pool("b", 1)] }],
  ["replace edge/a: 1, approved 0", {}, { pending: [pool("a", 1, "window")] }],
  ["delete edge/a: 1, approved 0", { replacements: [pool("a", 3)] }, { deletions: [pool("a", 1)] }],
  ["delete edge/a: 2, approved 1", { deletions: [pool("a", 1)] }, { deletions: [pool("a", 1), pool("a", 1)] }],
  ["uninstall edge/unit/y: 1, approved 0", { uninstalls: [unit("x")] }, { uninstalls: [unit("y")] }],
  ["delete by repairing edge/pool: 2, approved 0", {}, { drift: [drift("start", { deleted: 2 })] }],
  ["replace by repairing edge/pool: 2, approved 0", {}, { drift: [drift("start", { replaced: 2 })] }],
])("an approval does not cover %s", (line, approved, live) => {
  expect(excess(approved, live)).toEqual([line]);
});
