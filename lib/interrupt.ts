// What a signal does: it ends this process's children and then the process, unless some work must wind down first.
import { constants } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { ancestorsInGroup, type LookUp, processTable, signalProcess, withDescendants } from "./process-tree";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
export type Signal = (typeof SIGNALS)[number];

/** A signal to a process group arrives once more from each launcher that passes it on. */
const ECHO_MS = 2000;
/** GitHub kills a job 2.5 s after its SIGTERM, and Pulumi has its state to save once the steps have gone. */
const GRACE_MS = 700;
const POLL_MS = 100;

/** The running children's IDs. */
export const children = new Set<number>();

let received: { readonly signal: Signal; readonly at: number } | undefined;
let windDown: ((signal: Signal) => void) | undefined;
let isEnding = false;

export const interruption = (): Signal | undefined => received?.signal;

/** Whether this process is ending its children, whose failure nothing may then act on. */
export const isStopping = (): boolean => isEnding;

/** Dies of the signal, and does not just exit, so that a shell's loop stops too. */
export function exitIfInterrupted(): void {
  if (!received) return;
  const { signal } = received;
  process.once("exit", () => process.removeAllListeners(signal).kill(process.pid, signal));
  process.exit(128 + constants.signals[signal]);
}

async function stop(): Promise<void> {
  isEnding = true;
  let left = withDescendants([...children]).filter((pid) => signalProcess(pid, "SIGTERM"));
  for (let waited = 0; left.length > 0 && waited < GRACE_MS; waited += POLL_MS) {
    await pause(POLL_MS);
    left = left.filter((pid) => signalProcess(pid, 0));
  }
  for (const pid of withDescendants(left)) signalProcess(pid, "SIGKILL");
  exitIfInterrupted();
}

function interrupt(signal: Signal): void {
  if (isEnding || (received && Date.now() - received.at < ECHO_MS)) return;
  received = { signal, at: Date.now() };
  if (windDown) windDown(signal);
  else void stop();
}

/** While `work` runs, a signal goes to `onSignal` and ends nothing. The caller then asks for `interruption()`. */
export async function windingDown<T>(onSignal: (signal: Signal) => void, work: Promise<T>): Promise<T> {
  const outer = windDown;
  windDown = onSignal;
  return work.finally(() => (windDown = outer));
}

/** Takes the end of any of these processes for a SIGTERM. */
function endWith(pids: readonly number[]): void {
  if (pids.length === 0) return;
  setInterval(() => {
    if (!received && !pids.every((pid) => signalProcess(pid, 0))) interrupt("SIGTERM");
  }, POLL_MS).unref();
}

/**
 * The processes that may get a signal in this one's place, and die without passing it on: npm and its shell, and in a
 * pipeline the job's scripts. Elsewhere a script may well leave a run behind on purpose.
 */
export function launchersOf(lookUp: LookUp, pid: number, isPipeline: boolean): number[] {
  const ancestors = ancestorsInGroup(lookUp, pid);
  const npm = ancestors.findIndex(({ name }) => /^npm\b/.test(name));
  return ancestors.slice(0, isPipeline ? undefined : npm + 1).map((item) => item.pid);
}

export function handleSignals(): void {
  for (const signal of SIGNALS) process.on(signal, interrupt);
  endWith(launchersOf(processTable(), process.pid, Boolean(process.env.CI)));
}

/**
 * The processes from a step's parent up to Pulumi, whose plugin leads the step's process group. None if Pulumi did not
 * start the step, and "cut" if one of them has gone already.
 */
export function lineToPulumi(lookUp: LookUp, pid: number): number[] | "cut" {
  const plugin = lookUp(lookUp(pid)?.group ?? 0);
  const engine = plugin && lookUp(plugin.parent);
  if (!plugin || !engine?.name.startsWith("pulumi")) return [];
  const line = ancestorsInGroup(lookUp, pid).map((item) => item.pid);
  return line.includes(plugin.pid) ? [...line, engine.pid] : "cut";
}

/** On a cancel, Pulumi's command plugin kills only the shell that it started, and then waits for the step to end. */
export function endWithPulumi(): void {
  const line = lineToPulumi(processTable(), process.pid);
  if (line === "cut") interrupt("SIGTERM");
  else endWith(line);
}
