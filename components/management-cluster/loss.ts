// Destroying a stack whose management cluster can no longer delete anything.
import type { Credentials } from "../../lib/credentials";
import { log, phase } from "../../lib/progress";
import { haltOf, isSilent } from "../cluster/halt";
import type { Cluster } from "../model/cluster";
import type { Session } from "../model/session";
import { clustersOf } from "../model/stack";

/** The clusters whose machines the user has removed by hand, and wants out of the stack without them. */
export const givenUp = (): string[] => process.env.COPPICE_ABANDON?.match(/[^,\s]+/g) ?? [];

/** To give up the management cluster is to give up all that it manages. */
export const isAbandoned = ({ stack }: Session): boolean => givenUp().includes(stack.management.name);

/** Why the management cluster has stopped, if it has, and if no cluster of the stack needs it in order to be deleted. */
async function removableHalt({ stack }: Session, credentials: Credentials): Promise<string | undefined> {
  const isRemovable = clustersOf(stack).every(
    ({ infrastructure }) => infrastructure.lifecycle.removeMachines !== undefined,
  );
  return isRemovable ? haltOf(stack.management, credentials) : undefined;
}

/** Removes the machines of a stack that has stopped. The management cluster's go last, since they are the evidence. */
export async function removeHalted(session: Session, credentials: Credentials): Promise<void> {
  const reason = isAbandoned(session) ? undefined : await removableHalt(session, credentials);
  if (reason === undefined) return;
  log(
    `warning: ${credentials.cluster} does not answer: ${reason}. A Cluster that is not in the stack is left as it is.`,
  );
  for (const { name, infrastructure } of clustersOf(session.stack).reverse())
    await phase(`Removing the machines of ${name}`, async () => infrastructure.lifecycle.removeMachines?.(name));
}

const isEmpty = async ({ name, infrastructure }: Cluster): Promise<boolean> =>
  (await infrastructure.lifecycle.machines?.(name).catch(() => undefined))?.length === 0;

/** Whether a destroy can, and must, do without the management cluster's API. */
export async function isLost(session: Session, credentials: Credentials): Promise<boolean> {
  const isGone = isAbandoned(session) || (await Promise.all(clustersOf(session.stack).map(isEmpty))).every(Boolean);
  return isGone ? isSilent(credentials) : (await removableHalt(session, credentials)) !== undefined;
}
