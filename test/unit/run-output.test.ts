import { previewSummary, summaryOf } from "../../cli/run/confirm";
import { Display } from "../../cli/run/display";
import { explainFailure } from "../../cli/run/failure";
import { explainLock } from "../../cli/run/lock";
import { isSafeToRepeat } from "../../cli/run/pending";
import { interruption, launchersOf, lineToPulumi } from "../../lib/interrupt";

jest.mock("../../lib/interrupt", () => ({ ...jest.requireActual("../../lib/interrupt"), interruption: jest.fn() }));

const urnOf = (type, name) => `urn:pulumi:s::p::coppice:index:Platform$${type}::${name}`;
const [COMMAND, DEPLOYMENT] = ["command:local:Command", "kubernetes:apps/v1:Deployment"];
const metadata = (type, name) => ({
  op: "create",
  type,
  urn: urnOf(type, name),
  new: { custom: true, parent: urnOf("coppice:index:Flux", "flux") },
});

test("a long phase says that it began, what it waits for and its time, and a short one only its time", () => {
  const lines = [];
  const spy = jest.spyOn(console, "error").mockImplementation((line) => lines.push(line));
  let now = 0;
  const display = new Display(false, { now: () => now });
  const after = (seconds) => ((now += seconds * 1000), display.tick());
  const status = (item, message) =>
    display.take({ diagnosticEvent: { urn: item.urn, severity: "info", ephemeral: true, message: `${message}\n` } });
  const [step, deployment] = [metadata(COMMAND, "pivot"), metadata(DEPLOYMENT, "source")];

  display.take({ resourcePreEvent: { metadata: deployment } });
  status(deployment, "Waiting for Pods");
  after(2);
  after(30);
  display.take({ resOutputsEvent: { metadata: deployment } });
  display.take({ resourcePreEvent: { metadata: step } });
  for (const line of ["Short...", "Short: 0.1 s", "Long..."]) status(step, line);
  after(2);
  for (const line of ["waiting for x: y", "This step failed:", "the cause"]) status(step, line);
  spy.mockRestore();

  expect(lines).toEqual([
    "[0:02] Updating...",
    "[0:02] Applying Flux...",
    "[0:32] still running: Deployment source (32 s, Waiting for Pods)",
    "[0:32] Short: 0.1 s",
    "[0:34] Applying Flux, 1 object: 32.0 s",
    "[0:34] Long...",
    "[0:34] waiting for x: y",
  ]);
});

test("after a signal no phase begins or ends, and only what holds up the stop is named", () => {
  const lines = [];
  const spy = jest.spyOn(console, "error").mockImplementation((line) => lines.push(line));
  let now = 0;
  const display = new Display(false, { now: () => now });
  const [step, deployment] = [metadata(COMMAND, "pivot"), metadata(DEPLOYMENT, "source")];
  for (const item of [step, deployment]) display.take({ resourcePreEvent: { metadata: item } });

  interruption.mockReturnValue("SIGTERM");
  now = 3000;
  display.tick();
  display.take({ resOutputsEvent: { metadata: deployment } });
  now = 40_000;
  display.tick();
  display.take({ summaryEvent: {} });
  interruption.mockReset();
  spy.mockRestore();

  expect(lines).toEqual(["[0:40] still running: pivot (40 s)"]);
});

test("a cause that names its next step gets no second one, and further failures are counted", () => {
  const failed = (name, cause) => ({
    urn: urnOf(COMMAND, name),
    text: `exit status 1: running "x":\nA...\nThis step failed:\n${cause}`,
  });
  const failures = [failed("a", "Run pulumi destroy first."), failed("b", "other"), { urn: "", text: "update failed" }];
  expect(explainFailure(failures, "")).toBe(
    "error: a: Run pulumi destroy first.\n1 other resource failed too, which --verbose shows.",
  );
});

test("a lock's holder and age come from Pulumi's refusal", () => {
  const refusal = "locked\n  s3://b/l.json: created by ci@corp@runner-7 (pid 12) at 2026-01-01T00:00:00Z";
  expect(explainLock("/my project", "prod", refusal, Date.parse("2026-01-01T03:10:00Z"))).toMatch(
    /^The stack is locked by ci@corp@runner-7 \(process 12\), since 3 hours ago.*\n.*\n {2}cd '\/my project' && .*pulumi cancel --yes --stack prod$/,
  );
  expect(explainLock("/", "prod", "error: something else")).toBeUndefined();
});

test.each([
  [COMMAND, { create: "npm run -s coppice -- step pivot" }, true],
  [COMMAND, { create: "node node_modules/coppice/bin/step.js pivot" }, true],
  [COMMAND, { create: "./charge-the-card" }, false],
  [DEPLOYMENT, { metadata: { annotations: { "pulumi.com/patchFieldManager": "coppice" } } }, true],
  [DEPLOYMENT, { metadata: {} }, false],
  ["aws:s3/bucket:Bucket", {}, false],
])("an interrupted %s with %j is safe to repeat: %s", (type, inputs, expected) =>
  expect(isSafeToRepeat({ type: "creating", resource: { urn: urnOf(type, "x"), type, inputs } })).toBe(expected),
);

test("the question comes after the consequences, without the diff", () => {
  const plan =
    "## Coppice plan for `a`\n\n**This replaces 1 machine.**\n\n- `m`: replaces 1\n- **Warning:** `w`\n\n<details>diff";
  expect(summaryOf(plan)).toBe("This replaces 1 machine.\n\n- m: replaces 1");
  const planned = ["update", "delete"].map((op) => ({ op, urn: urnOf(DEPLOYMENT, op) }));
  expect(previewSummary(planned)).toBe("Pulumi will update 1 resource, delete 1 resource.\n- delete Deployment delete");
});

describe("the processes whose end cancels a run", () => {
  const table =
    (...rows) =>
    (wanted) =>
      rows.map(([pid, parent, group, name]) => ({ pid, parent, group, name })).find(({ pid }) => pid === wanted);
  const script = table(
    [5, 4, 2, "node"],
    [4, 3, 2, "sh"],
    [3, 2, 2, "npm exec"],
    [2, 1, 2, "bash"],
    [1, 0, 1, "login"],
  );

  test("are npm's, and a script only in a pipeline", () => {
    expect([launchersOf(script, 5, false), launchersOf(script, 5, true)]).toEqual([
      [4, 3],
      [4, 3, 2],
    ]);
  });

  test("reach from a step to Pulumi, and may have ended before the step began", () => {
    const above = [
      [3, 2, 3, "plugin"],
      [2, 1, 2, "pulumi"],
      [1, 0, 1, "init"],
    ];
    expect(lineToPulumi(table([5, 4, 3, "node"], [4, 3, 3, "sh"], ...above), 5)).toEqual([4, 3, 2]);
    expect(lineToPulumi(table([5, 1, 3, "node"], ...above), 5)).toBe("cut");
    expect(lineToPulumi(script, 5)).toEqual([]);
  });
});
