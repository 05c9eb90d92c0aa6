import { componentOf, type KubeObject } from "../../lib/objects";
import type { ClusterView } from "../model/cluster";
import { isControlPlane } from "../model/kinds";
import { CONTROL_PLANE } from "../model/settings/cluster";
import { isPool } from "./machines";

/** The management cluster is always rendered first. */
export function clustersAmong(objects: readonly KubeObject[]): ClusterView[] {
  const byNamespace = new Map<string | undefined, KubeObject[]>();
  for (const item of objects.filter((other) => componentOf(other) === "cluster"))
    byNamespace.set(item.metadata.namespace, [...(byNamespace.get(item.metadata.namespace) ?? []), item]);
  return objects
    .filter((item) => item.kind === "Cluster" && componentOf(item) === "cluster")
    .map(({ metadata: { name } }, index) => {
      const own = byNamespace.get(name) ?? [];
      const poolName = (pool: KubeObject): string =>
        isControlPlane(pool) ? CONTROL_PLANE : pool.metadata.name.slice(name.length + 1);
      return {
        name,
        isManagement: index === 0,
        path: index === 0 ? "cluster" : `workloadClusters.${name}`,
        objects: own,
        pools: new Map(own.filter(isPool).map((pool) => [poolName(pool), pool])),
      };
    });
}

/** What a cluster has become. The management cluster is the same one whatever it is now called. */
export const successorOf = (cluster: ClusterView, now: readonly ClusterView[]): ClusterView | undefined =>
  now.find((other) => (cluster.isManagement ? other.isManagement : !other.isManagement && other.name === cluster.name));
