import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { CoppiceError } from "./errors";
import { children, isStopping, windingDown } from "./interrupt";

export interface RunOptions {
  /** Text for stdin, which is where secrets travel. */
  readonly input?: string;
  /** Added to this process's environment. */
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
  readonly timeoutSeconds?: number;
  /** Files to connect to stdin and stdout, for data that is large or binary. */
  readonly inputFile?: string;
  readonly outputFile?: string;
  /** Kills the child. */
  readonly signal?: AbortSignal;
  /** Hands the terminal to the child, and leaves it to the child to end on a signal. */
  readonly interactive?: boolean;
}

export interface Outcome {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** Node.js fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** A terminal has sent its Ctrl+C to the children too. */
export const isFromKeyboard = (signal: NodeJS.Signals): boolean => signal === "SIGINT" && process.stdin.isTTY;

/** Runs a program, and reports its exit code instead of failing. A program that cannot start gives 127. */
export function attempt(program: string, args: readonly string[], options: RunOptions = {}): Promise<Outcome> {
  if (isStopping()) return new Promise(() => undefined);
  const { input, inputFile, outputFile, timeoutSeconds } = options;
  const files = [inputFile && fs.openSync(inputFile, "r"), outputFile && fs.openSync(outputFile, "w", 0o600)];
  const child = spawn(program, args, {
    cwd: options.cwd,
    signal: options.signal,
    killSignal: "SIGKILL",
    env: { ...process.env, ...options.env },
    stdio: options.interactive ? "inherit" : [files[0] || "pipe", files[1] || "pipe", "pipe"],
  });
  for (const file of files) if (file) fs.closeSync(file);
  const { pid } = child;
  if (pid !== undefined) children.add(pid);
  child.on("exit", () => pid !== undefined && children.delete(pid));

  const output = { stdout: "", stderr: "" };
  child.stdout?.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => (output.stderr += text));
  // A child that exits without reading its input reports that through its exit code.
  child.stdin?.on("error", () => undefined).end(input);
  const timer =
    timeoutSeconds &&
    setTimeout(
      () => {
        output.stderr += `\nno answer within ${timeoutSeconds} s`;
        child.kill("SIGKILL");
        // A child of its own, such as a credential plugin, may hold these open.
        child.stdout?.destroy();
        child.stderr?.destroy();
      },
      Math.min(timeoutSeconds * 1000, MAX_TIMER_MS),
    );
  const outcome = new Promise<Outcome>((resolve) => {
    child.on("error", (error) => resolve({ code: 127, stdout: "", stderr: error.message }));
    child.on("close", (code) => {
      if (!isStopping()) resolve({ code: code ?? 1, ...output });
    });
  }).finally(() => clearTimeout(timer));
  return options.interactive ? windingDown((signal) => isFromKeyboard(signal) || child.kill(signal), outcome) : outcome;
}

/** Runs a program and returns its stdout. A failure carries its stderr only, since stdout may hold secrets. */
export async function run(program: string, args: readonly string[], options: RunOptions = {}): Promise<string> {
  const { code, stdout, stderr } = await attempt(program, args, options);
  if (code === 0) return stdout;
  throw new CoppiceError(`${path.basename(program)} ${args[0] ?? ""} failed: ${stderr.trim() || `exit code ${code}`}`);
}

export const onPath = (name: string): string | undefined =>
  (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((folder) => path.resolve(folder, name))
    .find((file) => ((fs.statSync(file, { throwIfNoEntry: false })?.mode ?? 0) & 0o100111) > 0o100000);

/** Whether an environment variable lists a name, among others that commas separate. */
export const isListedIn = (variable: string, name: string): boolean =>
  (process.env[variable] ?? "").split(",").some((item) => item.trim() === name);
