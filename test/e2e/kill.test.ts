import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { familyOf } from "../../lab/processes";
import { PACKAGE_ROOT, scratchFolder } from "../../lib/files";
import { attempt } from "../../lib/process";
import { until } from "../support/servers";
import { isTrue, LOG, machineNames, TestStack, wrapping } from "./stack";

const stack = new TestStack("killed");
let containers;

beforeAll(() => stack.remove().then(() => stack.configure()));
afterAll(() => stack.remove());

/** Runs `pulumi VERB`, and kills it and all that it started once `isDue`. Then clears the lock, as a user must. */
async function killed(verb, isDue, env = {}) {
  const log = fs.openSync(LOG, "a");
  const child = spawn("pulumi", [verb, "--yes", "--skip-preview", "--stack", stack.name], {
    cwd: PACKAGE_ROOT,
    env: { ...process.env, ...stack.env, ...env },
    stdio: ["ignore", log, log],
  });
  await until("the moment to kill", async () => child.exitCode !== null || (await isDue()), 900);
  expect(child.exitCode).toBeNull();
  await attempt("kill", ["-9", ...familyOf(child.pid).map(String)]);
  await stack.pulumi(["cancel", "--yes"]);
}

/** The same, once a script that runs in place of a tool has created the file $DUE. */
function killedIn(verb, tool, script) {
  const DUE = path.join(scratchFolder(), "due");
  return killed(verb, async () => fs.existsSync(DUE), { ...wrapping(tool, script), DUE });
}

/** The real clusterctl is frozen as it logs a line for the nth time. */
const killedInMove = (verb, line, nth = 1) =>
  killedIn(
    verb,
    "clusterctl",
    `[ "$1" = move ] || exec $REAL "$@"
    exec $REAL "$@" -v 1 2> >(n=0; while read -r line; do [[ $line == ${JSON.stringify(line)}* ]] && ((++n == ${nth})) && kill -STOP $$ && touch $DUE; done)`,
  );

const AFTER_UNPAUSE = `[ "$1" = patch ] && grep -qs '"paused":null' "\${@: -1}" || exec $REAL "$@"
  $REAL "$@" && touch $DUE && sleep infinity`;
const BEFORE_KIND_GOES = `[ "$1" = delete ] || exec $REAL "$@"; touch $DUE; sleep infinity`;

test("up is killed during provisioning, at each stage of the move and after the unpause, and a rerun ends well", async () => {
  await killed("up", async () => Object.keys((containers = await stack.containers())).length === 2);
  await killedInMove("up", "Waiting for all resources to be ready to move");
  await killedInMove("up", "Creating ", 5);
  await killedInMove("up", "Deleting ", 5);
  await killedIn("up", "kubectl", AFTER_UNPAUSE);
  await killedIn("up", "kind", BEFORE_KIND_GOES);
  await stack.up();

  const kube = await stack.kube();
  expect(isTrue(await kube.get("cluster", "killed", "killed"), "Available")).toBe(true);
  expect(await stack.containers()).toEqual(containers);
  expect([...(await machineNames(kube, "killed")), "killed-lb"]).toEqual(Object.keys(containers).sort());
  expect(await stack.hasKind()).toBe(false);
});

test("destroy is killed in the copy, and up takes the cluster back with the same machines", async () => {
  await killedInMove("destroy", "Creating ", 5);
  await stack.up();
  expect(await stack.coppice("status")).toMatch(/self-managed[^]*Healthy/);
  expect([await stack.containers(), await stack.hasKind()]).toEqual([containers, false]);
});

test("destroy is killed in the source's deletion and while the machines go, and a rerun leaves nothing", async () => {
  await killedInMove("destroy", "Deleting ", 5);
  await killed("destroy", async () => Object.keys(await stack.containers()).length < 2);
  await stack.destroy();
  expect([await stack.containers(), await stack.hasKind(), await stack.resources()]).toEqual([{}, false, []]);
});
