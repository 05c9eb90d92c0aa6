import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import { CoppiceError } from "../../lib/errors";
import { PACKAGE_ROOT } from "../../lib/files";
import { log } from "../../lib/progress";
import { labPath } from "../paths";
import { familyOf, proportionalMegabytes } from "../processes";

export const ROUNDS = 3;
const LOG = labPath("log", "bench");

export interface Options {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  /** Called with the process's id while it runs. */
  readonly watch?: (pid: number) => void;
}

/** Runs a program with its output in the benchmark's log. */
export async function logged([program = "", ...args]: readonly string[], options: Options = {}): Promise<void> {
  const { cwd = PACKAGE_ROOT, env, watch } = options;
  const output = fs.openSync(LOG, "a");
  fs.writeSync(output, `\n${new Date().toISOString()} $ ${[program, ...args].join(" ")}\n`);
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: ["ignore", output, output] });
  fs.closeSync(output);
  const timer = watch && setInterval(() => watch(child.pid ?? 0), 100);
  const code = await new Promise((resolve) => child.on("error", resolve).on("close", resolve));
  clearInterval(timer);
  if (code !== 0) throw new CoppiceError(`${program} ${args[0] ?? ""} failed (${String(code)}); see ${LOG}`);
}

/** The processor time that the whole machine has used. */
const busySeconds = (): number =>
  os.cpus().reduce((sum, { times: { user, nice, sys, irq } }) => sum + user + nice + sys + irq, 0) / 1000;

export async function seconds(name: string, work: () => Promise<unknown>): Promise<number> {
  const [started, busy] = [performance.now(), busySeconds()];
  await work();
  const elapsed = (performance.now() - started) / 1000;
  log(`${name}: ${elapsed.toFixed(1)} s, using ${(busySeconds() - busy).toFixed(1)} s of processor time`);
  return elapsed;
}

/**
 * The time that a program takes, and the most memory that it and all its children held at once. Reading that walks
 * every page of every process, so it has a run of its own.
 */
export async function cost(
  name: string,
  command: readonly string[],
  options: Options,
): Promise<Record<"seconds" | "megabytes", number>> {
  let megabytes = 0;
  const watch = (pid: number): void => {
    const now = familyOf(pid).reduce((sum, member) => sum + proportionalMegabytes(member), 0);
    megabytes = Math.max(megabytes, now);
  };
  await logged(command, { ...options, watch });
  return { seconds: await seconds(name, () => logged(command, options)), megabytes };
}

export const median = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;

/** Two series of measurements, and the largest ratio of their medians that meets the target. */
export interface Comparison {
  readonly what: string;
  readonly measured: readonly number[];
  readonly baseline: readonly number[];
  /** Left out of a row that is only there to inform. */
  readonly target?: number;
}

export function rowOf({ what, measured, baseline, target }: Comparison): { text: string; isMet: boolean } {
  const series = (values: readonly number[]): string =>
    `${median(values).toFixed(1)} (${values.map((value) => value.toFixed(1)).join(", ")})`;
  const ratio = median(measured) / median(baseline);
  const isMet = ratio <= (target ?? Infinity);
  const verdict = ratio.toFixed(2) + (target === undefined ? "" : `, target ${target}: ${isMet ? "met" : "MISSED"}`);
  return { text: `${what}: ${series(measured)} / ${series(baseline)} = ${verdict}`, isMet };
}
