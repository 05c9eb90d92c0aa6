import { messageOf } from "../../../../lib/errors";
import { type Problem, warningIf } from "../../../../lib/schema";
import type { Pool } from "../../../model/cluster";
import type { Cloud, Resources } from "./api";
import type { Capo, Machine } from "./settings";

export interface LivePool {
  readonly pool: Pool<Machine>;
  readonly servers: readonly Resources["server"][];
  readonly flavor: Resources["flavor"] | undefined;
  /** Whether this update replaces its machines. */
  readonly isReplaced: boolean;
}

/** A cluster, and what its project has of it now. */
export interface Tenant {
  readonly cluster: Capo;
  readonly cloud: Cloud;
  /** Whether anything has its names. Whose that is, only the steps can tell. */
  readonly exists: boolean;
  readonly pools: readonly LivePool[];
  readonly flavors: readonly Resources["flavor"][];
}

/** A cloud's policy may hide what it would still let the cluster use, so a failure to look is only a warning. */
export const unlessHidden = (path: Problem["path"] | string, check: () => Promise<Problem[]>): Promise<Problem[]> =>
  check().catch((error: unknown) => warningIf(true, path, `could not be checked: ${messageOf(error)}`));

const MAX_CHOICES = 15;

/** Why a name does not pick exactly one resource, if it does not. */
export function notOne(
  what: string,
  wanted: string,
  found: number,
  choices: readonly string[] = [],
): string | undefined {
  if (found > 1) return `the cloud has ${found} of the ${what} ${wanted}; give its id`;
  const offer = [...new Set(choices)].sort();
  const more = offer.length > MAX_CHOICES ? ` and ${offer.length - MAX_CHOICES} more` : "";
  return found === 1
    ? undefined
    : `the cloud has no ${what} ${wanted}${offer.length > 0 ? `; it has ${offer.slice(0, MAX_CHOICES).join(", ")}${more}` : ""}`;
}
