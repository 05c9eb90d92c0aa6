// Signals, locks and output, with the real Pulumi on a file backend.
import fs from "node:fs";
import path from "node:path";
import { familyOf } from "../../lab/processes";
import { signalProcess } from "../../lib/process-tree";
import { until } from "../support/servers";
import { COPPICE, isAlive, tinyProject } from "../support/tiny-project";

const NPM = { STEP: "npm run -s coppice -- step" };
const DIRECT = { STEP: "node step.js" };
const START = [process.execPath, COPPICE, "start", "dev"];
const UP = ["up", "--yes", "--skip-preview", "--stack", "dev"];
const times = (text, part) => text.split(part).length - 1;

test.each([
  ["SIGINT", "start", START, NPM],
  ["SIGTERM", "start's group", START, DIRECT],
  ["SIGTERM", "start, whose shell gives its place to the step", START, { ...DIRECT, STEP_SHELL: "/bin/bash" }],
  ["SIGINT", "npm's group", ["npm", "run", "-s", "direct", "--", "start", "dev"], NPM],
  ["SIGTERM", "npm, whose shell passes nothing on", ["npm", "run", "-s", "coppice", "--", "start", "dev"], NPM],
  ["SIGTERM", "a pipeline's script", ["sh", "-c", '"$@"; true', "sh", ...START], { ...NPM, CI: "true" }],
  ["SIGINT", "coppice pulumi's group", [process.execPath, COPPICE, "pulumi", ...UP], NPM],
  ["SIGTERM", "plain Pulumi", ["pulumi", ...UP], NPM],
])("%s to %s leaves no process, private file, lock or pending operation", async (signal, whom, command, env) => {
  const project = await tinyProject();
  const { child, log } = await project.hang(command, env);
  const family = familyOf(child.pid);
  expect([project.locks().length, project.privateFiles().length]).toEqual([1, 1]);

  process.kill(whom.endsWith("group") ? -child.pid : child.pid, signal);
  await until("every process to end", () => !family.some(isAlive), 60);

  expect([project.locks(), project.privateFiles(), (await project.state()).pending_operations]).toEqual([
    [],
    [],
    undefined,
  ]);
  if (command.includes("start"))
    expect(log()).toMatch(/Stopping: .*\nCancelled by SIG\w+\. Run the same command again.*\n$/);
  if (command === START) expect(child.signalCode).toBe(signal);
});

test("a signal while Pulumi does not heed one leaves no lock", async () => {
  const project = await tinyProject();
  const lock = `{"pid": $$, "username": "u", "hostname": "$(uname -n)", "timestamp": "2026-01-01T00:00:00Z"}`;
  const script = (real) => `[ "$1" = up ] || exec ${real} "$@"
folder=\${PULUMI_BACKEND_URL#file://}/.pulumi/locks/organization/tiny/dev
mkdir -p $folder
cat >$folder/lock.json <<END
${lock}
END
touch hangs
exec sleep 600
`;
  await project.wrapPulumi(script);
  const { child } = await project.hang(START);
  expect(project.locks()).toHaveLength(1);
  child.kill("SIGTERM");
  await until("start to end", () => !isAlive(child.pid));
  expect(project.locks()).toEqual([]);
});

test("a signal that Pulumi forgets as the preview ends starts no update", async () => {
  const project = await tinyProject();
  await project.start();
  // The moment in which it forgets one is too short to aim at, so this shell keeps the signal from it.
  await project.wrapPulumi((real) => `trap '' TERM; ${real} "$@"`);
  const env = { ...DIRECT, KIND_FAILS: "1" };
  const { stderr } = await project.run("sh", ["-c", 'CANCEL=$$ exec "$@"', "sh", ...START], env);
  const history = JSON.parse((await project.run("pulumi", ["stack", "history", "--json"])).stdout);
  expect(stderr).toContain("Cancelled by SIGTERM");
  expect([history.filter(({ kind }) => kind === "update").length, project.locks()]).toEqual([1, []]);
});

test("after a kill, the command in the error clears the lock, and start clears only its own operations", async () => {
  const project = await tinyProject();
  const { child } = await project.hang(START, { ...NPM, FOREIGN: "1" });
  await until("the other command", () => fs.existsSync(path.join(project.root, "foreign")));
  expect((await project.start()).stderr).toContain(", which still runs)");
  const family = familyOf(child.pid);
  for (const signal of ["SIGSTOP", "SIGKILL"]) for (const pid of family) signalProcess(pid, signal);
  await until("every process to end", () => !family.some((pid) => signalProcess(pid, 0)));
  const before = await project.state();
  expect(before.pending_operations).toHaveLength(2);

  const locked = await project.start();
  expect(locked).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /^error: The stack is locked by \S+@\S+ \(process \d+, which has ended\), since \d+ \w+ ago/,
    ),
  });
  const command = locked.stderr.trim().split("\n").at(-1);
  expect((await project.run(process.execPath, [COPPICE, "pulumi", ...UP])).stderr).toContain(command);
  expect((await project.run("sh", ["-c", command], { PULUMI_BACKEND_URL: undefined })).code).toBe(0);

  const { code, stderr } = await project.start({ REFUSE: "1" });
  expect([code, stderr]).toEqual([1, expect.stringContaining("Cleared 1 operation")]);
  expect(times(stderr, "::foreign")).toBe(1);
  const after = await project.state();
  expect(after.pending_operations.map(({ type, resource }) => [type, resource.urn])).toEqual([
    ["creating", expect.stringMatching(/::foreign$/)],
  ]);
  // Pulumi leaves out empty lists of these when it writes the state again.
  const contents = ({ resources }) => resources.map((item) => ({ ...item, propertyDependencies: undefined }));
  expect(contents(after)).toEqual(contents(before));
});

test("start shows phases, each warning once, and one cause with one next step", async () => {
  const project = await tinyProject();
  const first = await project.start();
  expect([first.code, first.stdout]).toEqual([0, ""]);
  expect(first.stderr).toMatch(/Updating, 1 change: [\d.]+ s\nThe stack dev is up to date/);
  expect(first.stderr).not.toContain("provision");

  const failed = await project.start({ ...NPM, KIND_FAILS: "1" });
  expect(failed.code).toBe(1);
  expect(failed.stderr).toMatch(/\nerror: bootstrap: kind create failed: no such image\nNext: [^\n]*\n$/);
  expect(["no such image", "error", "this uninstalls"].map((part) => times(failed.stderr, part))).toEqual([1, 1, 1]);

  const refused = await project.start({ REFUSE: "1" });
  expect(refused.stderr).toMatch(/\nerror: cluster.version: cannot go down\nNext: [^\n]*\n$/);
  expect((await project.start({ ...NPM, KIND_FAILS: "1" }, "--verbose")).stderr).toContain("will create bootstrap");
});

test("on a terminal a later run shows what would change, and changes nothing without a yes", async () => {
  const project = await tinyProject();
  await project.start();
  const onTerminal = (answer) =>
    project.run(
      "sh",
      [
        "-c",
        `(until grep -qs "Go ahead" seen; do sleep 0.2; done; echo ${answer}) | script -qefc '${START.join(" ")}' seen; rm seen`,
      ],
      { ...NPM, KIND_FAILS: "1" },
    );
  const declined = (await onTerminal("n")).stdout;
  expect(declined).toMatch(/Pulumi will create 1 resource\.[^]*Go ahead\?[^]*Nothing was changed\./);
  expect(declined).not.toContain("no such image");
  expect((await onTerminal("y")).stdout).toContain("no such image");
});

test("under a plain destroy, a delete reads today's stack file and decrypts its secrets", async () => {
  const project = await tinyProject();
  await project.start({ UNDO: "find-bootstrap" });
  const set = (...args) => project.run("pulumi", ["config", "set", "--path", ...args]);
  await set("coppice:mirror.files", "https://mirror.invalid");
  await set("coppice:mirror.credentials.secret", "login");
  await set("--secret", "coppice:secrets.login", "user:password");
  const { code, stdout } = await project.run("pulumi", ["destroy", "--yes", "--skip-preview", "--json"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("Using today's mirror.")]);
});
