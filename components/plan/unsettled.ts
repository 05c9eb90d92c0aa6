import type { KubeObject } from "../../lib/objects";
import { infrastructureOf } from "../cluster/infrastructure";
import { isHostless, poolEdits, poolObstacles } from "../cluster/machines";
import { clustersAmong } from "../cluster/view";
import type { ClusterView } from "../model/cluster";
import { runningAmong, type RunningPool } from "./running";

function isSettled({ objects }: ClusterView, pool: KubeObject, live: RunningPool | undefined): boolean {
  if (!live) return false;
  // A rollout does not wait for these either: they can have no host until one is back from repair.
  const excused = live.machines
    .filter((machine) => isHostless(machine) && !machine.metadata.deletionTimestamp)
    .slice(0, infrastructureOf(objects)?.shortfall?.(objects, pool) ?? 0)
    .map(({ metadata }) => metadata.name);
  return poolEdits(pool, live.pool).length === 0 && poolObstacles(live.pool, live.objects, true, excused).length === 0;
}

/** Names the clusters among a stack's objects whose live Machines do not match it, or are not Ready. */
export function unsettledClusters(rendered: readonly KubeObject[], live: readonly KubeObject[]): string[] {
  const running = runningAmong(live);
  return clustersAmong(rendered)
    .filter((view) =>
      [...view.pools].some(([name, pool]) => !isSettled(view, pool, running.get(view.name)?.pools.get(name))),
    )
    .map(({ name }) => name);
}
