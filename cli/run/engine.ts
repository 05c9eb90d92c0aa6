// Runs a Pulumi command that may hold the stack's lock, and so must be left to end by itself.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { windingDown } from "../../lib/interrupt";
import { isFromKeyboard } from "../../lib/process";
import { afterDeath } from "../../lib/process-tree";
import { log } from "../../lib/progress";
import { tool } from "../../lib/tools";
import { optionsFor } from "../pulumi";

export interface EngineOptions {
  readonly env?: NodeJS.ProcessEnv;
  /** Takes each line of stdout. Without it, Pulumi has this process's stdin, stdout and stderr. */
  readonly onLine?: (line: string) => void;
}

export interface Ending {
  readonly code: number;
  readonly stderr: string;
  /** Its process ID if a signal killed it, which leaves it no time to unlock the stack. */
  readonly killed?: number;
}

export async function runEngine(root: string, args: readonly string[], options: EngineOptions = {}): Promise<Ending> {
  const { onLine } = options;
  const hasTerminal = !onLine && process.stdin.isTTY;
  const program = await tool("pulumi");
  const child = spawn(program, args, {
    cwd: root,
    env: { ...process.env, ...optionsFor(root, program, options.env).env },
    stdio: onLine ? ["ignore", "pipe", "pipe"] : ["inherit", "inherit", "pipe"],
    // Pulumi gives up saving its state on a second signal, so one to the whole group must reach it only from here.
    detached: !hasTerminal,
  });
  const dismiss = child.pid === undefined ? undefined : afterDeath("kill", "-TERM", String(child.pid));
  let stderr = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    stderr += text;
    if (!onLine) process.stderr.write(text);
  });
  if (onLine && child.stdout) createInterface(child.stdout).on("line", onLine);

  const ending = new Promise<Ending>((resolve) => {
    child.on("error", (error) => resolve({ code: 127, stderr: error.message }));
    child.on("close", (code, signal) => resolve({ code: code ?? 1, stderr, killed: signal ? child.pid : undefined }));
  });
  let isCancelling = false;
  return windingDown((signal) => {
    if (onLine) log(isCancelling ? "Stopping at once." : "Stopping: the steps end, and Pulumi saves its state.");
    isCancelling = true;
    if (!(hasTerminal && isFromKeyboard(signal))) child.kill(signal === "SIGHUP" ? "SIGTERM" : signal);
  }, ending.finally(dismiss));
}

/** Takes the stack's lock for a moment, and rewrites its state with no resource refreshed. */
export function touchState(root: string, stack: string | undefined, ...flags: string[]): Promise<Ending> {
  const nothing = ["--target", "urn:pulumi:*::*::pulumi:pulumi:Stack::*", "--skip-pending-creates"];
  const quietly = ["--yes", "--skip-preview", "--non-interactive"];
  return runEngine(root, ["refresh", ...stackFlag(stack), ...nothing, ...quietly, ...flags], {
    onLine: () => undefined,
  });
}

export const stackFlag = (stack: string | undefined): string[] => (stack === undefined ? [] : ["--stack", stack]);
