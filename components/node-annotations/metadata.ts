import { pick, unique } from "../../lib/data";
import type { Strings } from "../../lib/objects";
import { type Cluster, type Pool, poolsOf } from "../cluster/model";
import { domainOf, encodeAnnotations, isIn } from "./encoding";

/** A pool's labels and annotations, by the way in which each reaches the Node. */
export interface NodeMetadata {
  readonly kubeletLabels: Strings;
  readonly machineLabels: Strings;
  readonly machineAnnotations: Strings;
}

const KUBELET_MAY_SET =
  /^(kubernetes\.io\/(hostname|os|arch)|(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region)|beta\.kubernetes\.io\/(os|arch|instance-type))$/;

/** A kubelet that is given any other label of Kubernetes' own domains refuses to start. */
const kubeletMaySet = (key: string): boolean =>
  !isIn(key, "kubernetes.io", "k8s.io") ||
  isIn(key, "kubelet.kubernetes.io", "node.kubernetes.io") ||
  KUBELET_MAY_SET.test(key);

const keysOf = (clusters: readonly Cluster[], map: (cluster: Cluster, pool: Pool) => Strings): string[] =>
  unique(clusters.flatMap((cluster) => poolsOf(cluster).flatMap((pool) => Object.keys(map(cluster, pool))))).sort();

const labelNames = new WeakMap<Cluster, Set<string>>();

export function labelNamesOf(cluster: Cluster): Set<string> {
  const names = labelNames.get(cluster) ?? new Set(keysOf([cluster], (_, pool) => pool.nodeLabels));
  labelNames.set(cluster, names);
  return names;
}

/** The annotations that Kyverno must decode in this cluster. With none, Kyverno is not installed. */
export const carriedKeysOf = (cluster: Cluster): string[] =>
  cluster.settings.nodeMetadata === "labels" ? keysOf([cluster], (_, pool) => pool.nodeAnnotations) : [];

export function nodeMetadataOf(cluster: Cluster, { nodeLabels, nodeAnnotations }: Pool): NodeMetadata {
  if (cluster.settings.nodeMetadata === "machine")
    return { kubeletLabels: {}, machineLabels: nodeLabels, machineAnnotations: nodeAnnotations };
  return {
    kubeletLabels: { ...pick(nodeLabels, kubeletMaySet), ...encodeAnnotations(nodeAnnotations, labelNamesOf(cluster)) },
    machineLabels: pick(nodeLabels, (key) => !kubeletMaySet(key)),
    machineAnnotations: {},
  };
}

/** Cluster API's flags for copying more keys from Machines to Nodes than it does by itself. */
export function machineSyncFlags(clusters: readonly Cluster[]): Record<string, string | undefined> {
  const patterns = (keys: string[]): string | undefined =>
    keys
      .filter((key) => !isIn(key, "node.cluster.x-k8s.io"))
      .map((key) => `^${key.replaceAll(".", "\\.")}$`)
      .join(",") || undefined;
  const labels = keysOf(clusters, (cluster, pool) => nodeMetadataOf(cluster, pool).machineLabels);
  return {
    "additional-sync-machine-labels": patterns(
      labels.filter(
        (key) => domainOf(key) !== "node-role.kubernetes.io" && !isIn(key, "node-restriction.kubernetes.io"),
      ),
    ),
    "additional-sync-machine-annotations": patterns(
      keysOf(clusters, (cluster, pool) => nodeMetadataOf(cluster, pool).machineAnnotations),
    ),
  };
}
