import { connect, type Credentials } from "../../lib/credentials";
import { CoppiceError, messageOf } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import type { KubeObject } from "../../lib/objects";
import { log, phase, retry } from "../../lib/progress";
import {
  claimedNamespaces,
  claimNamespace,
  clustersIn,
  ensureBootstrap,
  findBootstrap,
  refuseNamesake,
} from "../bootstrap-cluster/access";
import { installProviders, removeUnits } from "../bootstrap-cluster/install";
import { deleteKind } from "../bootstrap-cluster/kind";
import { abandonUnits, deleteAndSweep } from "../cluster/deletion";
import { dropHealthChecks } from "../cluster/health-checks";
import { hasNode } from "../cluster/machines";
import { tenancyOf, tenantOf } from "../cluster/tenancy";
import { deleteLoadBalancers, keepData, keepVolumes, workloadOf } from "../cluster/vacate";
import { isPaused, MACHINE_TYPE } from "../model/kinds";
import type { Side } from "../model/lifecycle";
import { type Session, timeoutOf } from "../model/session";
import { clustersOf } from "../model/stack";
import { forgetRemoval, givenUp, isAbandoned, isGone, removeHalted } from "./loss";
import { completeMove, recordOn, settle } from "./move";
import { managementSide, moveBetween, releaseBootstrap } from "./pivot";
import { IDENTITY, isKnownEmpty, lostBootstrap } from "./provision";
import { renewSecrets } from "./renewal";
import { stopServices } from "./services";

/** On the cluster's namespace in a bootstrap cluster, which outlasts the Cluster, and so tells a rerun why that is gone. */
const DELETING = "coppice.dev/deleting";

/** Without `credentials`, the cluster's API never answered, and nothing has run in it. */
async function deleteCluster(session: Session, side: Side, name: string, credentials?: Credentials): Promise<void> {
  const { kube } = side;
  const { management } = session.stack;
  const timeout = timeoutOf(session.stack, "machines");
  const [cluster] = await clustersIn(kube, name);
  if (session.renewed?.includes(name)) await renewSecrets(kube, management, session.reveal);
  const tenant = credentials && tenantOf(management, session.reveal);
  if (tenant && cluster && !cluster.metadata.deletionTimestamp) {
    const inside = await connect(credentials);
    if (await keepVolumes(tenancyOf(tenant), name, inside)) await deleteLoadBalancers(tenant, inside);
  }
  await management.infrastructure.inventory?.retire(kube, name, timeout);
  for (const claimed of await claimedNamespaces(side, session))
    await kube.patch(claimed, { metadata: { annotations: { [DELETING]: "true" } } });
  await phase("Deleting the machines", () => deleteAndSweep(kube, name, tenant, timeout));
  await management.infrastructure.lifecycle.afterDelete?.(name, kube, timeout);
  await stopServices(management, side, timeout);
}

/** Destroying the management cluster would leave any other Cluster in it running with nobody to manage it. */
export async function refuseOtherClusters(
  session: Session,
  credentials: Credentials,
  known: readonly string[],
): Promise<void> {
  if (isAbandoned(session) || (await isGone(session, credentials))) return;
  const { kube } = await managementSide(credentials);
  const clusters = await retry(kube.name, { seconds: 30 }, () => clustersIn(kube)).catch((error: unknown) => {
    throw new CoppiceError(
      `${messageOf(error)}\nNothing was deleted, because a cluster that cannot be reached may still be running. ` +
        `If its machines are gone for good, run: COPPICE_ABANDON=${credentials.cluster} pulumi destroy`,
    );
  });
  const others = clusters.filter(({ metadata: { name, namespace } }) => name !== namespace || !known.includes(name));
  if (others.length > 0)
    throw new CoppiceError(
      `Nothing was deleted: the management cluster also manages ${others.map(({ metadata }) => `${metadata.namespace ?? ""}/${metadata.name}`).join(", ")}, ` +
        "which this stack does not know. Delete or move each of them first.",
    );
}

/** Pulumi deletes the workload clusters next, and their providers need credentials that work. */
export async function renewWorkloadSecrets(session: Session, credentials: Credentials): Promise<void> {
  const clusters = session.stack.workloads.filter(({ name }) => session.renewed?.includes(name));
  if (clusters.length === 0 || isAbandoned(session) || (await isKnownEmpty(session))) return;
  const kube = await connect(credentials);
  for (const cluster of clusters) await renewSecrets(kube, cluster, session.reveal);
}

/** Lets the units of the workload clusters that the user has given up be deleted. */
export async function abandonWorkloads(session: Session, credentials: Credentials): Promise<void> {
  const names = session.stack.workloads.map(({ name }) => name).filter((name) => givenUp().includes(name));
  if (names.length === 0 || isAbandoned(session) || (await isKnownEmpty(session))) return;
  await abandonUnits(await connect(credentials), names);
}

/** Readies the workload clusters for a destroy. It needs no step of theirs, which an earlier release's state lacks. */
export async function vacateWorkloads(session: Session, credentials: Credentials): Promise<void> {
  const tenants = session.stack.workloads.flatMap((cluster) => tenantOf(cluster, session.reveal) ?? []);
  if (tenants.length === 0 || isAbandoned(session) || (await isKnownEmpty(session))) return;
  const kube = await connect(credentials);
  if ((await clustersIn(kube)).length === 0) return;
  await keepData(kube, [credentials.cluster]);
  for (const tenant of tenants) {
    const inside = await workloadOf(kube, tenant.cluster);
    if (inside) await deleteLoadBalancers(tenant, inside);
  }
}

/** Whether an interrupted destroy has already removed a cluster that never left the bootstrap cluster. */
async function isGoneFromCloud(session: Session, { kube }: Side): Promise<boolean> {
  const tenant = tenantOf(session.stack.management, session.reveal);
  const isSilent = (): Promise<boolean> =>
    kube.checkReady().then(
      () => false,
      () => true,
    );
  return (
    tenant !== undefined && (await isSilent()) && (await tenancyOf(tenant).traces(tenant.site, false)).length === 0
  );
}

/** clusterctl refuses a Machine with no Node, and a broken cluster must be destroyable. A move carries no status. */
async function excuseMissingNodes(kube: Kube, namespace: string): Promise<void> {
  await dropHealthChecks(kube, namespace);
  for (const machine of (await kube.list(MACHINE_TYPE, { namespace })).filter((item) => !hasNode(item)))
    await kube.patch(machine, { status: { nodeRef: { name: machine.metadata.name } } }, { subresource: "status" });
}

/** Brings the Cluster back to a bootstrap cluster, if it ever left, and deletes it there. kind is left to `cleanup`. */
export async function teardown(session: Session, credentials: Credentials): Promise<void> {
  if (isAbandoned(session)) return;
  await removeHalted(session, credentials);
  const { name } = session.stack.management;
  const management = await managementSide(credentials);
  const found = await findBootstrap(session);
  if (found?.host === "existing") await refuseNamesake(found, session);
  const record = found && (await recordOn(found, moveBetween(session, credentials, management, found)));
  if (found && record?.state === "committed") return deleteCluster(session, found, name, credentials);

  if (record?.state !== "started") {
    const heldIn = async (side: Side): Promise<KubeObject | undefined> => (await clustersIn(side.kube, name))[0];
    const isInCharge = async (side: Side): Promise<boolean> =>
      heldIn(side).then((cluster) => cluster !== undefined && !isPaused(cluster));
    if (found && (await isInCharge(found))) return deleteCluster(session, found, name, credentials);
    if (found && !(await heldIn(found)) && (await isGoneFromCloud(session, management)))
      return deleteCluster(session, found, name, credentials);
    const claimed = found ? await claimedNamespaces(found, session) : [];
    const hasBegun = claimed.some(({ metadata }) => metadata.annotations?.[DELETING]);
    if (await isGone(session, credentials, hasBegun)) {
      log("No machine is left.");
      return;
    }
    await refuseOtherClusters(session, credentials, [name]);
    await settle(moveBetween(session, credentials, found, management));
    if (found && (await isInCharge(found))) return deleteCluster(session, found, name, credentials);
    if (!found && (await clustersIn(management.kube, name)).length === 0) throw lostBootstrap(name);
  }

  const bootstrap = found ?? (await ensureBootstrap(session));
  await claimNamespace(bootstrap, session);
  // clusterctl wants each of the source's providers on the target, even those that only workload clusters used.
  await installProviders(bootstrap, session, clustersOf(session.stack));
  await completeMove(moveBetween(session, credentials, management, bootstrap), () =>
    excuseMissingNodes(management.kube, name),
  );
  await deleteCluster(session, bootstrap, name, credentials);
}

/** Refuses to forget a bootstrap cluster that is somewhere else, and may still have machines. */
export async function requireBootstrap(session: Session): Promise<void> {
  if (isAbandoned(session) || (await findBootstrap(session)) || (await isKnownEmpty(session))) return;
  throw lostBootstrap(session.stack.management.name);
}

/** Deletes this stack's Cluster if it is still in the bootstrap cluster, and then lets that cluster go. */
export async function cleanup(session: Session): Promise<void> {
  forgetRemoval(session);
  const side = await findBootstrap(session);
  if (!side || (side.host === "kind" && isAbandoned(session))) return deleteKind(session.id);
  for (const { metadata } of await claimedNamespaces(side, session)) {
    const [cluster] = await clustersIn(side.kube, metadata.name);
    if (isPaused(cluster))
      throw new CoppiceError(
        "The cluster is in the middle of a move that this stack's state does not know, so nothing was deleted. Restore that state with `pulumi stack import --file FILE`.",
      );
    // A reserved address or a host can exist without the Cluster.
    if (cluster ?? metadata.annotations?.[IDENTITY]) await deleteCluster(session, side, metadata.name);
  }
  if (side.host === "existing") await removeUnits(side.kube, session);
  await releaseBootstrap(session, side);
}
