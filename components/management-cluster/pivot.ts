import { connect, type Credentials } from "../../lib/credentials";
import { fingerprint } from "../../lib/data";
import { CoppiceError, required } from "../../lib/errors";
import { nameOf, namespace, unmet } from "../../lib/objects";
import { phase } from "../../lib/progress";
import { claimedNamespaces, clustersIn, findBootstrap } from "../bootstrap-cluster/access";
import { deleteKind } from "../bootstrap-cluster/kind";
import { advanceRollout } from "../cluster/inventory";
import { isPool } from "../cluster/machines";
import { clusterObjects } from "../cluster/objects";
import { awaitCluster } from "../cluster/rollout";
import { CLUSTER_TYPE } from "../model/kinds";
import type { Side } from "../model/lifecycle";
import { type Session, timeoutOf } from "../model/session";
import { completeMove, type Move, settle } from "./move";
import { applyCluster, pruneCluster } from "./provision";

export const managementSide = async (credentials: Credentials): Promise<Side> => ({
  kube: await connect(credentials),
  host: "management",
});

export const moveBetween = (
  { stack }: Session,
  credentials: Credentials,
  source: Side | undefined,
  target: Side,
): Move => ({
  direction: target.host === "management" ? "forward" : "reverse",
  cluster: stack.management,
  authority: fingerprint(credentials.serverCa),
  source,
  target,
  timeout: timeoutOf(stack, "machines"),
});

/** Brings the cluster to today's settings while it is still in the bootstrap cluster, so a corrected image takes effect. */
function converge(session: Session, { kube }: Side): Promise<void> {
  const { stack, reveal } = session;
  const { name } = stack.management;
  return phase("Waiting for every machine to have a node", async () => {
    const objects = await clusterObjects(stack.management, reveal);
    await applyCluster(session, kube, objects);
    await pruneCluster(kube, name, objects, (item) => item.kind === "MachineDeployment");
    await awaitCluster(kube, name, "the machines", timeoutOf(stack, "machines"), () =>
      advanceRollout(kube, objects, { part: "workers", pools: objects.filter(isPool), ready: false }),
    );
    // Old templates and Secrets go only once no machine is made from them.
    await pruneCluster(kube, name, objects, () => true);
  });
}

/** Deletes kind, or this stack's namespace in an existing cluster. Never while a Cluster is there. */
export async function releaseBootstrap(session: Session, side: Side): Promise<void> {
  const namespaces = await claimedNamespaces(side, session);
  const scopes = side.host === "kind" ? ["*"] : namespaces.map(({ metadata }) => metadata.name);
  const held = (await Promise.all(scopes.map((scope) => clustersIn(side.kube, scope)))).flat();
  if (held.length > 0)
    throw new CoppiceError(`The bootstrap cluster is kept, because it still holds ${held.map(nameOf).join(", ")}.`);
  await (side.host === "kind" ? deleteKind(session.id) : side.kube.delete(namespaces));
}

/** Hands the management cluster its own objects. Returns, once that has provably worked, whether `letGo` is due. */
export async function pivot(session: Session, credentials: Credentials): Promise<boolean> {
  const { stack } = session;
  const { name } = stack.management;
  const bootstrap = await findBootstrap(session);
  const management = await managementSide(credentials);
  const forward = moveBetween(session, credentials, bootstrap, management);
  // A destroy may have been interrupted.
  if (bootstrap) await settle(moveBetween(session, credentials, management, bootstrap));
  await completeMove(forward, async () => {
    // A recovered cluster has it, with labels that this would remove.
    if (!(await management.kube.get("namespace", name))) await management.kube.apply([namespace(name)]);
    await converge(session, required(bootstrap, "The bootstrap cluster"));
  });

  // A move succeeds even where the target's providers cannot manage what they were given.
  await phase("Waiting for the cluster to manage itself", () =>
    awaitCluster(management.kube, name, "the Cluster to be Available in itself", forward.timeout, async () =>
      unmet(required(await management.kube.get(CLUSTER_TYPE, name, name), "The Cluster"), "Available"),
    ),
  );
  return bootstrap !== undefined && !stack.settings.bootstrap.keep;
}

export async function letGo(session: Session): Promise<void> {
  const bootstrap = await findBootstrap(session);
  if (bootstrap) await releaseBootstrap(session, bootstrap);
}
