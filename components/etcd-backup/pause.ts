import type { Kube } from "../../lib/kube/types";
import type { KubeObject } from "../../lib/objects";
import { retry, type Timeout } from "../../lib/progress";
import type { Cluster } from "../model/cluster";
import { CLUSTER_TYPE, isPaused } from "../model/kinds";

/** Names the cluster whose restore set a pause, so that only a restore of that cluster lifts it. */
export const PAUSED_BY_RESTORE = "coppice.dev/paused-for-restore";
/** The value that earlier releases wrote. */
const ANY_RESTORE = "true";
/** Marks what a recovery holds. It says whether the release must lift the object's pause. This is a stored format. */
export const HELD = "coppice.dev/held-for-recovery";

/** The Clusters that must stand still: this one, or all that the restored etcd holds. */
export const affectedClusters = (management: Kube, cluster: Cluster): Promise<KubeObject[]> =>
  management.list(CLUSTER_TYPE, { namespace: cluster.isManagement ? "*" : cluster.name });

export const isPausedFor = ({ name }: Pick<Cluster, "name">, item: KubeObject): boolean =>
  [name, ANY_RESTORE].includes(item.metadata.annotations?.[PAUSED_BY_RESTORE] ?? "");

/** Who holds a pause of the cluster: a restore of it, or someone whose pause no such restore lifts. */
export type Pause = "none" | "restore" | "other";

export async function pauseOf(management: Kube, cluster: Cluster): Promise<Pause> {
  const items = await affectedClusters(management, cluster);
  if (!items.some((item) => item.metadata.namespace === cluster.name && isPaused(item))) return "none";
  return items.some((item) => isPaused(item) && isPausedFor(cluster, item)) ? "restore" : "other";
}

/** Whether a recovery, or another cluster's restore, has paused it. Its Machines may then not be those that run. */
export async function isHeldElsewhere(management: Kube, cluster: Cluster): Promise<boolean> {
  const item = await management.get(CLUSTER_TYPE, cluster.name, cluster.name);
  const marks = item?.metadata.annotations ?? {};
  return item !== undefined && (HELD in marks || (PAUSED_BY_RESTORE in marks && !isPausedFor(cluster, item)));
}

export async function pauseClusters(management: Kube, cluster: Cluster): Promise<void> {
  for (const item of await affectedClusters(management, cluster))
    if (!isPaused(item))
      await management.patch(item, {
        metadata: { annotations: { [PAUSED_BY_RESTORE]: cluster.name } },
        spec: { paused: true },
      });
}

export const resumeClusters = (management: Kube, cluster: Cluster, timeout: Timeout): Promise<void> =>
  retry("Cluster API to take the clusters back", timeout, async () => {
    for (const item of await affectedClusters(management, cluster))
      if (isPausedFor(cluster, item))
        await management.patch(item, {
          metadata: { annotations: { [PAUSED_BY_RESTORE]: null } },
          spec: { paused: null },
        });
  });
