import { componentOf, type KubeObject } from "../../lib/objects";
import { isPool } from "./machines";
import { isControlPlane } from "./objects";
import { CONTROL_PLANE } from "./settings";

/** One cluster as a list of rendered objects has it. */
export interface ClusterView {
  readonly name: string;
  readonly isManagement: boolean;
  /** Where its settings are in the stack. */
  readonly path: string;
  readonly objects: KubeObject[];
  /** Its control plane and MachineDeployments, by pool name. */
  readonly pools: Map<string, KubeObject>;
}

/** The management cluster is always rendered first. */
export function clustersAmong(objects: readonly KubeObject[]): ClusterView[] {
  const byNamespace = new Map<string | undefined, KubeObject[]>();
  for (const item of objects.filter((other) => componentOf(other) === "cluster"))
    byNamespace.set(item.metadata.namespace, [...(byNamespace.get(item.metadata.namespace) ?? []), item]);
  return objects
    .filter(({ kind }) => kind === "Cluster")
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
