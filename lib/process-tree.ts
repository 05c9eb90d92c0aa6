// Who started whom. Linux has it in /proc, where a slim container may have no ps; macOS has only ps.
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import { Socket } from "node:net";
import path from "node:path";

export interface Process {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  readonly name: string;
}

const hasProc = process.platform === "linux";

function fromProc(pid: number): Process | undefined {
  try {
    const [, name = "", parent, group] =
      /\((.*)\) \S (\d+) (\d+)/s.exec(fs.readFileSync(`/proc/${pid}/stat`, "utf8")) ?? [];
    return { pid, name, parent: Number(parent), group: Number(group) };
  } catch {
    return undefined;
  }
}

function allProcesses(): Process[] {
  try {
    if (hasProc) return fs.readdirSync("/proc").flatMap((name) => (Number(name) ? (fromProc(Number(name)) ?? []) : []));
    const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,pgid=,comm="], { encoding: "utf8" });
    return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, group, name = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      name: path.basename(name),
    }));
  } catch {
    return [];
  }
}

export type LookUp = (pid: number) => Process | undefined;

export function processTable(): LookUp {
  if (hasProc) return fromProc;
  const all = allProcesses();
  return (pid) => all.find((item) => item.pid === pid);
}

/** A process's ancestors, nearest first, as far as they share its process group. */
export function ancestorsInGroup(lookUp: LookUp, pid: number): Process[] {
  const self = lookUp(pid);
  const parent = self && lookUp(self.parent);
  return parent && parent.group === self.group ? [parent, ...ancestorsInGroup(lookUp, parent.pid)] : [];
}

/** These processes and all that they have started. */
export function withDescendants(pids: readonly number[]): number[] {
  const [found, all] = [new Set(pids), pids.length > 0 ? allProcesses() : []];
  for (const pid of found) for (const item of all) if (item.parent === pid) found.add(item.pid);
  return [...found];
}

/** Sends a signal, and says whether the process exists. */
export function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/**
 * Runs a command once this process has ended, even by SIGKILL, unless the function that it returns has been called.
 * A shell waits on a pipe, which the kernel closes.
 */
export function afterDeath(...command: string[]): () => void {
  const waiter = spawn("/bin/sh", ["-c", 'read -r _ || "$@"', "sh", ...command], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  waiter.on("error", () => undefined).unref();
  waiter.stdin.on("error", () => undefined);
  if (waiter.stdin instanceof Socket) waiter.stdin.unref();
  return () => void waiter.stdin.end("\n");
}
