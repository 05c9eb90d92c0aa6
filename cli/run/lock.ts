import os from "node:os";
import { projectRoot } from "../../components/platform/project";
import { launcher, quoted } from "../../lib/commands";
import { count } from "../../lib/data";
import { signalProcess } from "../../lib/process-tree";
import { type Ending, runEngine, stackFlag, touchState } from "./engine";

export interface Lock {
  readonly user: string;
  readonly host: string;
  readonly pid: number;
  readonly since: string;
}

/** Pulumi has no command that lists locks. Its refusal does, on every backend but Pulumi Cloud. */
export const locksIn = (stderr: string): Lock[] =>
  [...stderr.matchAll(/: created by (.*)@(\S+) \(pid (\d+)\) at (\S+)/g)].map(
    ([, user = "", host = "", pid, since = ""]) => ({
      user,
      host,
      pid: Number(pid),
      since,
    }),
  );

function ageOf(since: string, now: number): string {
  const seconds = Math.max(0, Math.round((now - Date.parse(since)) / 1000));
  const units = [
    ["day", 86400],
    ["hour", 3600],
    ["minute", 60],
  ] as const;
  const [unit, size] = units.find(([, length]) => seconds >= 2 * length) ?? ["second", 1];
  return count(Math.floor(seconds / size), unit);
}

/** A bare `pulumi cancel` would not find the project's local backend, and Pulumi may not be on PATH. */
function unlockCommand(root: string, stack: string | undefined): string {
  const backend = process.env.PULUMI_BACKEND_URL;
  return [
    ...(root === projectRoot() ? [] : ["cd", quoted(root), "&&"]),
    // A URL with a user or a query may hold a credential.
    ...(backend && !/[@?]/.test(backend) ? [`PULUMI_BACKEND_URL=${quoted(backend)}`] : []),
    launcher({}),
    ...["pulumi", "cancel", "--yes", ...stackFlag(stack)].map(quoted),
  ].join(" ");
}

/** Whose the lock is, how old, and how to clear it, if that is why Pulumi failed. */
export function explainLock(
  root: string,
  stack: string | undefined,
  stderr: string,
  now = Date.now(),
): string | undefined {
  const holders = locksIn(stderr).map(({ user, host, pid, since }) => {
    const fate = host !== os.hostname() ? "" : signalProcess(pid, 0) ? ", which still runs" : ", which has ended";
    return `The stack is locked by ${user}@${host} (process ${pid}${fate}), since ${ageOf(since, now)} ago (${since}).`;
  });
  if (stderr.includes("Another update is currently in progress"))
    holders.push("The stack is locked by another update. Its page in Pulumi Cloud says whose that is, and how old.");
  if (holders.length === 0) return undefined;
  return [
    ...holders,
    "Wait for that run. If it has ended, clear the lock with:",
    `  ${unlockCommand(root, stack)}`,
  ].join("\n");
}

/** Pulumi heeds a signal only while it previews or updates. Before, between and after those, it dies with its lock. */
export async function releaseOwnLock(root: string, stack: string | undefined, { killed }: Ending): Promise<void> {
  if (killed === undefined) return;
  const locks = locksIn((await touchState(root, stack)).stderr);
  if (locks.length > 0 && locks.every(({ host, pid }) => host === os.hostname() && pid === killed))
    await runEngine(root, ["cancel", "--yes", ...stackFlag(stack)], { onLine: () => undefined });
}
