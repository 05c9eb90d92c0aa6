import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { familyOf } from "../../lab/processes";
import { PACKAGE_ROOT, scratchFolder } from "../../lib/files";
import { attempt } from "../../lib/process";
import { until } from "../support/servers";
import { LOG, wrapping } from "./stack";

/** Runs a command, and kills it and all that it started once `isDue`. */
async function runUntil(stack, [program, ...args], isDue, env = {}) {
  const log = fs.openSync(LOG, "a");
  const child = spawn(program, args, {
    cwd: PACKAGE_ROOT,
    env: { ...process.env, ...stack.env, ...env },
    stdio: ["ignore", log, log],
  });
  try {
    await until("the moment to kill", async () => child.exitCode !== null || (await isDue()), 1800);
    expect(child.exitCode).toBeNull();
  } finally {
    if (child.exitCode === null) await attempt("kill", ["-9", ...familyOf(child.pid).map(String)]);
  }
}

/** Kills `pulumi VERB` once `isDue`. Then clears the lock, as a user must. */
export async function killed(stack, verb, isDue, env = {}) {
  await runUntil(stack, ["pulumi", verb, "--yes", "--skip-preview", "--stack", stack.name], isDue, env);
  await stack.pulumi(["cancel", "--yes"]);
}

/** Kills `coppice VERB` once it has printed some text. */
export function killedAt(stack, text, verb, ...args) {
  const from = fs.statSync(LOG).size;
  const isDue = async () => fs.readFileSync(LOG).subarray(from).includes(text);
  return runUntil(stack, ["node", "bin/coppice.js", ...verb.split(" "), stack.name, ...args], isDue);
}

/** The same, once a script that runs in place of a tool has created the file $DUE. */
export function killedIn(stack, verb, tool, script) {
  const DUE = path.join(scratchFolder(), "due");
  return killed(stack, verb, async () => fs.existsSync(DUE), { ...wrapping(tool, script), DUE });
}

/** The real clusterctl is frozen as it logs a line for the nth time. */
export const killedInMove = (stack, verb, line, nth = 1) =>
  killedIn(
    stack,
    verb,
    "clusterctl",
    `[ "$1" = move ] || exec $REAL "$@"
    exec $REAL "$@" -v 1 2> >(n=0; while read -r line; do [[ $line == ${JSON.stringify(line)}* ]] && ((++n == ${nth})) && kill -STOP $$ && touch $DUE; done)`,
  );
