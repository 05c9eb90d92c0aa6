import type { Access } from "../../lib/credentials";
import { when } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { answers } from "../../lib/network";
import { COMPONENT_LABEL, idOf, type KubeObject } from "../../lib/objects";
import { phase, retry } from "../../lib/progress";
import {
  claimedNamespaces,
  claimNamespace,
  clustersIn,
  ensureBootstrap,
  findBootstrap,
  identityOf,
} from "../bootstrap-cluster/access";
import { installFlux, installProviders } from "../bootstrap-cluster/install";
import { withControllerValues } from "../cluster/controller-fields";
import { awaitCredentials, kindOf } from "../cluster/credentials";
import { clusterIdentity, type Identity, identityChanges } from "../cluster/identity";
import { traitsOfKind } from "../cluster/infrastructure";
import { prepareHosts } from "../cluster/inventory";
import { clusterObjects } from "../cluster/objects";
import { stagesOf } from "../cluster/stages";
import { nameTaken, tenancyOf, tenantOf } from "../cluster/tenancy";
import { API_PORT, apiAddressOf } from "../model/cluster";
import { isPaused } from "../model/kinds";
import type { Side } from "../model/lifecycle";
import { type Session, timeoutOf } from "../model/session";
import { movableIn } from "./holdings";
import { refuseChangedKeys } from "./keys";
import { runServicesOn } from "./services";

/** What `provision` leaves in Pulumi's state. This is a stored format. */
export interface Provisioned {
  readonly credentials: Access;
  readonly identity: Identity;
}

/** Set on the claimed namespace once the providers run, and before any of the cluster's objects exists. */
export const IDENTITY = "coppice.dev/identity";

/** Set on a cluster's namespace, in the cluster that builds it, for as long as it is being recovered. */
export const RECOVERY = "coppice.dev/recovery";

/** An update would take the new, empty cluster for a first one, and build every workload cluster again. */
export async function refuseRecovering(session: Session, side: Side | undefined): Promise<void> {
  const claimed = side ? await claimedNamespaces(side, session) : [];
  if (claimed.some(({ metadata }) => metadata.annotations?.[RECOVERY]))
    throw new CoppiceError(
      `${session.stack.management.name} is being recovered. Run coppice recover again to finish that.`,
    );
}

/** Signs that the management cluster exists, seen from outside. */
async function tracesOf(session: Session, side: Side | undefined): Promise<string[]> {
  const { management } = session.stack;
  const tenant = tenantOf(management, session.reveal);
  if (tenant) {
    // An interrupted run may have made the support objects, and not yet the Cluster.
    const claimed = side ? await claimedNamespaces(side, session) : [];
    const hasBegun = claimed.some(
      ({ metadata }) => metadata.name === management.name && metadata.annotations?.[IDENTITY],
    );
    const traces = await tenancyOf(tenant).traces(tenant.site, !hasBegun);
    if (traces.length > 0) return traces;
  }
  const machines = await management.infrastructure.lifecycle.machines?.(management.name);
  const address = apiAddressOf(management);
  if (machines) return machines.map((name) => `the container ${name} exists`);
  // A load balancer that the site provides answers before any machine does.
  const isOurs = management.endpoint.type === "virtualIp" || tenant !== undefined;
  return when(
    address !== undefined && isOurs && (await answers(address, API_PORT)),
    `${address ?? ""}:${API_PORT} answers`,
  );
}

/** Whether the infrastructure itself says that there is no machine. Silence from an API never does. */
export const isKnownEmpty = async ({ stack: { management } }: Session): Promise<boolean> =>
  (await management.infrastructure.lifecycle.machines?.(management.name))?.length === 0;

/** A new bootstrap cluster would build a second management cluster on top of one that it knows nothing about. */
export async function refuseSecondCluster(session: Session, side: Side | undefined): Promise<KubeObject | undefined> {
  const { name } = session.stack.management;
  await refuseRecovering(session, side);
  const [held] = side ? await clustersIn(side.kube, name) : [];
  const traces = held ? [] : await tracesOf(session, side);
  if (traces.length > 0) throw nameTaken(name, traces);
  return held;
}

async function refuseChangedIdentity(session: Session, side: Side, identity: Identity): Promise<void> {
  for (const { metadata } of await claimedNamespaces(side, session)) {
    const [cluster] = await clustersIn(side.kube, metadata.name);
    const was = cluster && metadata.annotations?.[IDENTITY];
    const changes = was ? identityChanges("cluster", JSON.parse(was) as Identity, identity) : [];
    if (changes.length > 0) throw new CoppiceError(`${changes.join("\n")}\nRun pulumi destroy first.`);
  }
}

/** Applies a cluster's objects in the cluster that builds it: first what must exist before any machine does. */
export async function applyCluster(
  session: Session,
  kube: Kube,
  objects: readonly KubeObject[],
  target = session.stack.management,
): Promise<void> {
  const timeout = timeoutOf(session.stack, "ready");
  const apply = (part: readonly KubeObject[]): Promise<void> =>
    retry("the providers to accept the cluster", timeout, async () =>
      kube.applyThroughWebhooks(await withControllerValues(kube, part)),
    );
  const { foundation, cluster, controlPlane, workers } = stagesOf(objects);
  const prepare = (): Promise<void> => prepareHosts(kube, objects, timeoutOf(session.stack, "machines", target));
  await refuseChangedKeys(kube, target.name, objects);
  await prepare();
  await apply(foundation);
  // Again, for the hosts that are new.
  await prepare();
  await target.infrastructure.lifecycle.awaitSupport?.(target.name, kube, timeout);
  const tenant = tenantOf(target, session.reveal);
  if (tenant) await tenancyOf(tenant).attach(tenant.site);
  await apply([...cluster, ...controlPlane, ...workers]);
}

/** Deletes the objects that an earlier version of the stack applied. Pulumi would never learn of them. */
export async function pruneCluster(
  kube: Kube,
  name: string,
  objects: readonly KubeObject[],
  only: (item: KubeObject) => boolean,
): Promise<void> {
  const wanted = new Set(objects.map(idOf));
  const isOurs = ({ kind, metadata }: KubeObject): boolean =>
    metadata.labels?.[COMPONENT_LABEL] === "cluster" &&
    (traitsOfKind(kind).isPruned ?? /Template$|^(MachineDeployment|MachineHealthCheck|Secret|ConfigMap)$/.test(kind));
  await kube.delete(
    (await movableIn(kube, name)).filter((item) => isOurs(item) && only(item) && !wanted.has(idOf(item))),
  );
}

/** Has the bootstrap cluster build the management cluster, up to an API that answers. */
export async function provision(session: Session, bootstrapIdentity: string): Promise<Provisioned> {
  const { stack, reveal } = session;
  const { management } = stack;
  const found = await findBootstrap(session);
  const held = await refuseSecondCluster(session, found);
  if (held?.metadata.deletionTimestamp)
    throw new CoppiceError("The cluster is being deleted. Run pulumi destroy to finish that.");
  if (isPaused(held))
    throw new CoppiceError(
      "The cluster is in the middle of a move that this stack's state does not know. Restore that state with `pulumi stack import --file FILE`.",
    );
  if (!held && (!found || (await identityOf(found)) !== bootstrapIdentity) && !(await isKnownEmpty(session)))
    throw lostBootstrap(management.name);

  const side = found ?? (await ensureBootstrap(session));
  const objects = await clusterObjects(management, reveal);
  const identity = clusterIdentity(objects);
  await refuseChangedIdentity(session, side, identity);
  await claimNamespace(side, session);
  await installProviders(side, session, [management]);
  await runServicesOn(management, side, undefined, timeoutOf(stack, "machines"));
  // Another stack may have taken the name while the providers started.
  await refuseSecondCluster(session, side);
  for (const claimed of await claimedNamespaces(side, session))
    await side.kube.patch(claimed, { metadata: { annotations: { [IDENTITY]: JSON.stringify(identity) } } });
  await applyCluster(session, side.kube, objects);

  // Flux is installed while the first machine boots.
  await installFlux(side, session);
  const credentials = await phase("Starting the first control plane machine", () =>
    awaitCredentials(side.kube, kindOf(management), objects, timeoutOf(stack, "machines")),
  );
  return { credentials, identity };
}

export const lostBootstrap = (name: string): CoppiceError =>
  new CoppiceError(
    "This stack's bootstrap cluster is not on this machine, and it may hold the only record of machines. Run again where the first run was.\n" +
      `If it is gone for good, remove the machines by hand and run: COPPICE_ABANDON=${name} pulumi destroy\n` +
      "bootstrap.kubeconfig avoids this.",
  );
