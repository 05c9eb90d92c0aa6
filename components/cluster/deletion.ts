import { PATCH_MANAGERS } from "../../lib/kube/managers";
import type { Kube } from "../../lib/kube/types";
import { nameOf, ofKind } from "../../lib/objects";
import type { Timeout } from "../../lib/progress";
import { CLUSTER_TYPE, CONTROL_PLANE_LABEL, MACHINE_TYPE } from "../model/kinds";
import { listUnits } from "./live-units";
import { awaitCluster } from "./rollout";
import { tenancyOf, type Tenant } from "./tenancy";

/** Deletes a Cluster and waits until it is gone, with all that its workloads made in the cloud. */
export function deleteAndSweep(kube: Kube, name: string, tenant: Tenant | undefined, timeout: Timeout): Promise<void> {
  return awaitCluster(kube, name, "the machines to be deleted", timeout, async () => {
    const left = await kube.list(`${CLUSTER_TYPE},${MACHINE_TYPE}`, { namespace: name });
    const clusters = ofKind(left, "Cluster").filter(({ metadata }) => !metadata.deletionTimestamp);
    // A move drops the status. Until this field is back, the control plane's controller sees no machines, and would let
    // the Cluster go while they still run.
    const unseen = clusters.find(({ status }) => !status?.initialization?.infrastructureProvisioned);
    if (unseen && left.some(({ metadata }) => CONTROL_PLANE_LABEL in (metadata.labels ?? {})))
      return [`${nameOf(unseen)} has not found its infrastructure since the move`];
    await kube.delete(clusters);
    // A cloud controller that still runs would make them again.
    const isEmpty = left.every(({ kind }) => kind === "Cluster");
    const leftovers = tenant && isEmpty ? await tenancyOf(tenant).sweep(tenant.site) : [];
    return [...leftovers, ...left.map((item) => `${nameOf(item)} still exists`)];
  });
}

/** Flux would try for ever to uninstall a unit from a cluster that is gone, but lets a suspended one go as it is. */
export async function abandonUnits(management: Kube, clusters: readonly string[]): Promise<void> {
  for (const namespace of clusters)
    for (const unit of await listUnits(management, { namespace }))
      await management.patch(unit, { spec: { suspend: true } }, { fieldManager: PATCH_MANAGERS.untilUpdate });
}
