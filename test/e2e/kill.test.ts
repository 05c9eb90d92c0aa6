import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { PACKAGE_ROOT, scratchFolder } from "../../lib/files";
import { until } from "../support/servers";
import { isTrue, machineNames, TestStack, wrapping } from "./stack";

const stack = new TestStack("killed");
let containers;

beforeAll(() => stack.remove().then(() => stack.configure()));
afterAll(() => stack.remove());

/** Every process that a process has started, at any depth. Pulumi puts its plugins in groups of their own. */
function familyOf(pid) {
  const tasks = `/proc/${pid}/task`;
  const read = (task) =>
    fs
      .readFileSync(path.join(tasks, task, "children"), "utf8")
      .split(" ")
      .filter(Boolean);
  try {
    return [Number(pid), ...fs.readdirSync(tasks).flatMap(read).flatMap(familyOf)];
  } catch {
    return [Number(pid)];
  }
}

/** Runs `pulumi VERB`, and kills it and all that it started once `isDue`. Then clears the lock, as a user must. */
async function killed(verb, isDue, env = {}) {
  const child = spawn("pulumi", [verb, "--yes", "--skip-preview", "--stack", stack.name], {
    cwd: PACKAGE_ROOT,
    env: { ...process.env, ...stack.env, ...env },
    stdio: "ignore",
  });
  await until("the moment to kill", async () => child.exitCode !== null || (await isDue()), 900);
  expect(child.exitCode).toBeNull();
  for (const pid of familyOf(child.pid)) if (fs.existsSync(`/proc/${pid}`)) process.kill(pid, "SIGKILL");
  await stack.pulumi(["cancel", "--yes"]);
}

/** The same, with the real clusterctl frozen as it logs a line for the nth time. */
function killedInMove(verb, line, nth = 1) {
  const flag = path.join(scratchFolder(), "due");
  const script = `[ "$1" = move ] || exec $REAL "$@"
    exec $REAL "$@" -v 1 2> >(n=0; while read -r line; do [[ $line == ${JSON.stringify(line)}* ]] && ((++n == ${nth})) && kill -STOP $$ && touch ${flag}; done)`;
  return killed(verb, async () => fs.existsSync(flag), wrapping("clusterctl", script));
}

test("up is killed during provisioning, after the pause, in the copy and in the source's deletion, and a rerun ends well", async () => {
  await killed("up", async () => Object.keys((containers = await stack.containers())).length === 2);
  await killedInMove("up", "Waiting for all resources to be ready to move");
  await killedInMove("up", "Creating ", 5);
  await killedInMove("up", "Deleting ", 5);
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
