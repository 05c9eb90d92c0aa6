// Today's credentials may lead to another cluster or project than the stored ones did. A destroy would find nothing
// there and forget what still runs, or delete a namesake. So they are used only on evidence.
import { connect, type Credentials } from "../../lib/credentials";
import { dig } from "../../lib/data";
import { messageOf, required } from "../../lib/errors";
import { caOf, readContext } from "../../lib/kube/kubeconfig";
import { PATCH_MANAGERS } from "../../lib/kube/managers";
import type { Kube } from "../../lib/kube/types";
import { forApply, idOf, nameOf, ofKind } from "../../lib/objects";
import { isListedIn } from "../../lib/process";
import { log } from "../../lib/progress";
import type { Reveal } from "../../lib/secrets";
import { claimedNamespaces, clustersIn, findBootstrap, refuseNamesake } from "../bootstrap-cluster/access";
import { tenancyOf, type Tenant, tenantOf } from "../cluster/tenancy";
import type { Cluster } from "../model/cluster";
import { isPaused, MACHINE_TYPE } from "../model/kinds";
import type { Evidence } from "../model/lifecycle";
import type { Session } from "../model/session";
import { isKnownEmpty } from "./provision";

/** The user's word stands in for evidence that is gone. */
export const isVouchedFor = (cluster: string): boolean => isListedIn("COPPICE_SAME_SITE", cluster);

async function addressOf(session: Session): Promise<{ server: string; ca?: string }> {
  const { kubeconfig, name } = required(await findBootstrap(session), "The bootstrap cluster").kube;
  const context = readContext(kubeconfig, name);
  return { server: context.server.href, ca: caOf(context) };
}

/** Whether today's bootstrap cluster is the stored one, or the stored one can hold nothing. Throws if it is of no use. */
export async function canReplaceBootstrap(
  stored: Session,
  today: Session,
  credentials?: Credentials,
): Promise<boolean> {
  const { name } = stored.stack.management;
  const now = await findBootstrap(today);
  if (!now) return false;
  await refuseNamesake(now, today);
  if ((await claimedNamespaces(now, today)).length > 0 || isVouchedFor(name)) return true;
  // The stored kubeconfig may name files that have gone.
  const [was, is] = await Promise.all([addressOf(stored).catch(() => undefined), addressOf(today)]);
  // One CA may serve many clusters, as behind a gateway.
  if (was && was.ca === is.ca && (was.server === is.server || (is.ca !== undefined && (await isKnownEmpty(stored)))))
    return true;
  // A cluster that manages itself has left nothing in any bootstrap cluster.
  const held = credentials ? await clustersIn(await connect(credentials), name).catch(() => []) : [];
  return held.some((cluster) => !isPaused(cluster));
}

/** The provider IDs of a cluster's machines, from whichever of these clusters answers. */
export async function machinesOf(name: string, holders: readonly Kube[]): Promise<string[]> {
  const lists = await Promise.all(holders.map((kube) => kube.list(MACHINE_TYPE, { namespace: name }).catch(() => [])));
  return ofKind(lists.flat(), "Machine").flatMap(({ spec }) => spec?.providerID ?? []);
}

/** Whether a tenant's credentials lead to where its cluster is. Throws if they do not work. */
export const isSameSite = async (tenant: Tenant, evidence: Evidence): Promise<boolean> =>
  (await tenancyOf(tenant).renewal?.isSamePlace(tenant.site, evidence)) === true || isVouchedFor(tenant.cluster);

/**
 * Gives the providers in `kube` today's credentials for a cluster's infrastructure. They delete the machines with the
 * Secrets that the last update left, and a move takes those along.
 */
export async function renewSecrets(kube: Kube, cluster: Cluster, reveal: Reveal): Promise<void> {
  try {
    const wanted = ofKind((cluster.infrastructure.cluster(cluster, reveal).support ?? []).map(forApply), "Secret");
    const live = wanted.length > 0 ? await kube.live(wanted) : [];
    const stale = wanted.filter(({ data = {}, ...item }) =>
      live.some(
        (other) =>
          idOf(other) === idOf(item) && Object.entries(data).some(([key, value]) => dig(other, "data", key) !== value),
      ),
    );
    if (stale.length === 0) return;
    const tenant = tenantOf(cluster, reveal);
    if (tenant && !(await isSameSite(tenant, { secrets: live, machines: await machinesOf(cluster.name, [kube]) })))
      throw new Error(notShown(cluster.name));
    for (const item of stale) await kube.patch(item, { data: item.data }, { fieldManager: PATCH_MANAGERS.untilUpdate });
    log(`Put today's credentials in ${stale.map(nameOf).join(", ")}.`);
  } catch (error) {
    log(`warning: the providers keep their credentials for ${cluster.name}: ${messageOf(error)}`);
  }
}

export const notShown = (cluster: string): string =>
  `nothing shows that today's lead to the same place; if they do, set COPPICE_SAME_SITE=${cluster}`;
