// The operations that a killed run left in the state. Pulumi warns of an interrupted create on every later run.
import { dig } from "../../lib/data";
import { pulumi } from "../pulumi";

export interface Pending {
  readonly type: string;
  readonly resource: { readonly urn: string; readonly type: string; readonly inputs?: unknown };
}

export async function readPending(root: string, stack: string): Promise<Pending[]> {
  const state: unknown = JSON.parse(await pulumi(root, "stack", "export", "--stack", stack));
  return (dig(state, "deployment", "pending_operations") ?? []) as Pending[];
}

const STEP = /^(npm run -s coppice -- step|node \S*step\.js) [a-z-]+$/;

/** A step looks at what exists before it acts, and a server-side apply takes over an object that is there. */
export function isSafeToRepeat({ resource: { urn, type, inputs } }: Pending): boolean {
  if (!/[:$]coppice:index/.test(urn)) return false;
  if (type === "command:local:Command")
    return [dig(inputs, "create"), dig(inputs, "delete")].every(
      (script) => script === undefined || (typeof script === "string" && STEP.test(script)),
    );
  return (
    type === "pulumi:providers:kubernetes" ||
    dig(inputs, "metadata", "annotations", "pulumi.com/patchFieldManager") !== undefined
  );
}

/**
 * The flags with which a refresh drops these creates and no others: it turns each into an import, and Pulumi keeps only
 * creates from one run to the next. `stack import` would drop them all, and could overwrite a newer state.
 */
export const clearingFlags = (operations: readonly Pending[]): string[] =>
  operations
    .filter(({ type }) => type === "creating")
    .flatMap(({ resource }) => [resource.urn, "none"].map((value) => `--import-pending-creates=${value}`));
