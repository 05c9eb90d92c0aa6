// Destroying a stack whose management cluster can no longer delete anything.
import fs from "node:fs";
import type { Credentials } from "../../lib/credentials";
import { fingerprint } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { cachePath, privateFile, writeAtomically } from "../../lib/files";
import { log, phase } from "../../lib/progress";
import { findBootstrap } from "../bootstrap-cluster/access";
import { haltOf, isSilent } from "../cluster/halt";
import type { Cluster } from "../model/cluster";
import type { Session } from "../model/session";
import { clustersOf } from "../model/stack";
import { isKnownEmpty } from "./provision";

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

type ClusterCa = Pick<Credentials, "cluster" | "serverCa">;

/** Only the state has the workload clusters' CAs, and a step cannot read that. Those started after this call get them. */
export function shareCas(clusters: readonly ClusterCa[]): void {
  const cas = clusters.map(({ cluster, serverCa }) => ({ cluster, serverCa }));
  process.env.COPPICE_WORKLOAD_CAS = privateFile("cas.json", JSON.stringify(cas));
}

function sharedCas(): ClusterCa[] {
  const file = process.env.COPPICE_WORKLOAD_CAS;
  if (file) return JSON.parse(fs.readFileSync(file, "utf8")) as ClusterCa[];
  throw new CoppiceError(
    "Nothing was deleted: the management cluster has stopped, and this run cannot tell its workload clusters' machines from another stack's. Run `coppice pulumi destroy` on the whole stack.",
  );
}

const removeMachines = ({ name, infrastructure }: Cluster): Promise<void> =>
  phase(`Removing the machines of ${name}`, async () => infrastructure.lifecycle.removeMachines?.(name));

/** Another stack may have taken the cluster's name since. */
async function removeIfOwn(cluster: Cluster, cas: readonly ClusterCa[]): Promise<void> {
  const { name } = cluster;
  const { lifecycle } = cluster.infrastructure;
  for (const { serverCa } of cas.filter((known) => known.cluster === name))
    if (await lifecycle.hasOnlyCa?.(name, serverCa, cluster.distribution)) return removeMachines(cluster);
  const left = (await lifecycle.machines?.(name)) ?? [];
  if (left.length > 0)
    log(`warning: ${left.join(", ")} are left as they are, because no CA shows them to be this stack's ${name}.`);
}

/** Once a stopped cluster's containers are gone, only this file tells their engine from one that never had them. */
const removalFileOf = ({ id }: Session): string => cachePath("removed", fingerprint(id));

function wasRemovedHere(session: Session, { serverCa }: Credentials): boolean {
  const file = removalFileOf(session);
  return fs.existsSync(file) && fs.readFileSync(file, "utf8") === serverCa;
}

/** A recovery may build the cluster again under the same CA. */
export const forgetRemoval = (session: Session): void => fs.rmSync(removalFileOf(session), { force: true });

/** Removes the machines of a stack that has stopped. The management cluster's go last, since they are the evidence. */
export async function removeHalted(session: Session, credentials: Credentials): Promise<void> {
  const reason = isAbandoned(session) ? undefined : await removableHalt(session, credentials);
  if (reason === undefined) return;
  const { management, workloads } = session.stack;
  const cas = workloads.length > 0 ? sharedCas() : [];
  log(
    `warning: ${credentials.cluster} does not answer: ${reason}. A Cluster that is not in the stack is left as it is.`,
  );
  for (const cluster of workloads) await removeIfOwn(cluster, cas);
  writeAtomically(removalFileOf(session), credentials.serverCa);
  await removeMachines(management);
}

const mayRunElsewhere = (name: string): CoppiceError =>
  new CoppiceError(
    `Nothing was deleted: ${name} does not answer and has no machine here, but it may run on another machine or Docker context. ` +
      `Destroy it from there. If its machines are gone for good, run: COPPICE_ABANDON=${name} coppice pulumi destroy`,
  );

/**
 * Whether the management cluster has no machine left. Any other Docker engine says so too, so this throws unless the
 * cluster is silent and something shows the engine to be its own: the stack's kind, or this machine's removal of the
 * containers. With `mayBeDeleted`, the caller knows that an earlier destroy may have got that far.
 */
export async function isGone(session: Session, credentials: Credentials, mayBeDeleted = false): Promise<boolean> {
  if (!(await isKnownEmpty(session))) return false;
  const { name } = session.stack.management;
  if (!(await isSilent(credentials)))
    throw new CoppiceError(
      `Nothing was deleted: ${name} answers, but has no machine here, so it runs on another machine or Docker context. ` +
        `Destroy it from there. To empty the stack and leave it running, run: COPPICE_ABANDON=${name} coppice pulumi destroy`,
    );
  if (mayBeDeleted || wasRemovedHere(session, credentials) || (await findBootstrap(session))?.host === "kind")
    return true;
  throw mayRunElsewhere(name);
}

const isEmpty = async ({ name, infrastructure }: Cluster): Promise<boolean> =>
  (await infrastructure.lifecycle.machines?.(name).catch(() => undefined))?.length === 0;

/** Whether a destroy can, and must, do without the management cluster's API. Throws if only the user can know. */
export async function isLost(session: Session, credentials: Credentials): Promise<boolean> {
  const { management } = session.stack;
  if (isAbandoned(session)) return isSilent(credentials);
  if ((await isEmpty(management)) && (await isSilent(credentials))) throw mayRunElsewhere(management.name);
  return (await removableHalt(session, credentials)) !== undefined;
}
