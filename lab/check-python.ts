import { attempt, run } from "../lib/process";
import { condaTask } from "./packages";
import { labPath, sourcePath } from "./paths";
import { isPending, runTasks } from "./tasks";

const checkers = condaTask("python-checkers", ["python=3.11", "ruff=0.16.9", "mypy=2.3.0"]);

/** Lints the lab's Python and checks its types, without installing what it imports. Returns an exit code. */
export async function checkPython(): Promise<number> {
  await runTasks([checkers].filter(isPending));
  const cwd = sourcePath();
  const files = (await run("git", ["ls-files", "*.py"], { cwd })).split("\n").filter(Boolean);
  const checks = [
    ["ruff", "check", "--no-cache"],
    ["ruff", "format", "--no-cache", "--diff"],
    ["mypy", "--cache-dir", labPath("mypy")],
  ];
  let worst = 0;
  for (const [tool = "", ...args] of checks) {
    const program = labPath("conda", "python-checkers", "bin", tool);
    worst = Math.max(worst, (await attempt(program, [...args, ...files], { cwd, interactive: true })).code);
  }
  return worst;
}
