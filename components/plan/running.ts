import { componentOf, type KubeObject } from "../../lib/objects";
import { hasNode, isPool, machinesOf } from "../cluster/machines";
import { isControlPlane } from "../model/kinds";
import { CONTROL_PLANE } from "../model/settings/cluster";
import { namespaceOf } from "../units/accounts";
import { isInventory } from "../units/inventory";

/** One pool as the API has it. Its objects carry the defaults of the server and of webhooks. */
export interface RunningPool {
  readonly pool: KubeObject;
  readonly machines: KubeObject[];
  /** All that was observed in its namespace. */
  readonly objects: readonly KubeObject[];
}

export interface RunningCluster {
  readonly cluster: KubeObject;
  /** By pool name. */
  readonly pools: ReadonlyMap<string, RunningPool>;
  /** Those of its namespace and of Flux's, where the management cluster has its own. */
  readonly inventories: readonly KubeObject[];
  readonly objects: readonly KubeObject[];
}

/** By name. A cluster that is not here does not exist. */
export type Running = ReadonlyMap<string, RunningCluster>;

/** Sorts what `observeLive` found by cluster and pool. */
export function runningAmong(live: readonly KubeObject[]): Running {
  const byNamespace = new Map<string | undefined, KubeObject[]>();
  for (const item of live) {
    const neighbours = byNamespace.get(item.metadata.namespace) ?? [];
    byNamespace.set(item.metadata.namespace, neighbours);
    neighbours.push(item);
  }
  const clusters = live.filter(({ kind, metadata }) => kind === "Cluster" && metadata.name === metadata.namespace);
  return new Map(
    clusters.map((cluster) => {
      const { name } = cluster.metadata;
      const objects = byNamespace.get(name) ?? [];
      const pools = objects
        .filter((item) => isPool(item) && componentOf(item) === "cluster" && !item.metadata.deletionTimestamp)
        .map((pool): [string, RunningPool] => [
          isControlPlane(pool) ? CONTROL_PLANE : pool.metadata.name.slice(name.length + 1),
          { pool, machines: machinesOf(pool, objects), objects },
        ]);
      const inventories = [...objects, ...(byNamespace.get(namespaceOf({})) ?? [])].filter(isInventory);
      return [name, { cluster, pools: new Map(pools), inventories, objects }];
    }),
  );
}

/** The machines that have become nodes. A provider ID is not enough: OpenStack gives one to a server that never joins. */
export const nodesOf = (running: RunningPool | undefined): KubeObject[] => running?.machines.filter(hasNode) ?? [];
