// Which commit a stack runs. The record is the message of Pulumi's update, so it is kept with the state, and an update
// from anywhere else is seen to have none.
import { z } from "zod";
import { CoppiceError, messageOf } from "../../lib/errors";
import { attempt, run } from "../../lib/process";
import { log } from "../../lib/progress";
import { pulumi } from "../pulumi";
import type { Target } from "../target";

/** A stored format. */
const RECORD = /^coppice pipeline: (\{.*\})$/;

/** Each `start` also leaves a refresh, so this is about 50 updates. */
const DEPTH = 100;

const deployment = z.object({
  commit: z.string().regex(/^[0-9a-f]{40,64}$/),
  /** What the schedule may carry out, as keys of `Losses`. */
  approved: z.array(z.string()),
});

export type Deployment = z.output<typeof deployment>;

export interface Update {
  readonly hasSucceeded: boolean;
  /** Undefined for an update that no pipeline ran, and for a destroy. */
  readonly deployment: Deployment | undefined;
}

export const messageFor = (record: Deployment): string => `coppice pipeline: ${JSON.stringify(record)}`;

function recordIn(message: string): Deployment | undefined {
  const json = RECORD.exec(message)?.[1];
  try {
    return json === undefined ? undefined : deployment.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** The newest comes first. */
export async function updatesOf({ root, name }: Pick<Target, "root" | "name">): Promise<Update[]> {
  const json = await pulumi(root, "stack", "history", "--json", "--page-size", String(DEPTH), "--stack", name).catch(
    (error: unknown) => {
      if (messageOf(error).includes("no stack named")) return "[]";
      throw error;
    },
  );
  const entries = JSON.parse(json) as { kind: string; result: string; message: string }[];
  const isUpdate = ({ kind }: { kind: string }): boolean => kind === "update" || kind === "destroy";
  const updates = entries.filter(isUpdate).map(({ kind, result, message }) => ({
    hasSucceeded: result === "succeeded",
    deployment: kind === "update" ? recordIn(message) : undefined,
  }));
  // Pulumi records an update only as it ends. Of one that was killed, there is just the refresh that went before it.
  const since = entries.some(isUpdate) ? entries.slice(0, entries.findIndex(isUpdate)) : entries;
  const begun = since
    .map(({ message }) => recordIn(message))
    .find((record) => record && record.commit !== updates[0]?.deployment?.commit);
  return begun ? [{ hasSucceeded: false, deployment: begun }, ...updates] : updates;
}

const git = async (root: string, ...args: string[]): Promise<string> => (await run("git", args, { cwd: root })).trim();

export const headOf = (root: string): Promise<string> => git(root, "rev-parse", "HEAD");

/** Neither forge starts waiting jobs in the order of their commits, and both let an old job be run again. */
export async function requireNewest(target: Target, commit: string): Promise<void> {
  const { root, name } = target;
  const last = (await updatesOf(target)).find((update) => update.deployment)?.deployment?.commit;
  const precedes = async (earlier: string, later: string): Promise<boolean> =>
    (await attempt("git", ["merge-base", "--is-ancestor", earlier, later], { cwd: root })).code === 0;
  if (last === undefined || (await precedes(last, commit))) return;
  if (await precedes(commit, last))
    throw new CoppiceError(
      `The stack ${name} already has the newer commit ${last}, so ${commit} is not deployed. To go back, merge a revert.`,
    );
  if ((await git(root, "rev-parse", "--is-shallow-repository")) === "true")
    throw new CoppiceError(
      `The stack ${name} has the commit ${last}, and a shallow clone cannot tell whether that is newer. Fetch the whole history.`,
    );
  log(`warning: the stack ${name} has the commit ${last}, which is not in this branch's history.`);
}
