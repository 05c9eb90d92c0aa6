import { pick, unique } from "../../lib/data";
import type { Strings } from "../../lib/objects";
import { type Cluster, type NodeMetadata, type Pool, poolsOf } from "../model/cluster";
import type { ClusterSettings } from "../model/settings/cluster";
import { domainOf, encodeAnnotations, isIn } from "./encoding";

const KUBELET_MAY_SET =
  /^(kubernetes\.io\/(hostname|os|arch)|(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region)|beta\.kubernetes\.io\/(os|arch|instance-type))$/;

/** A kubelet that is given any other label of Kubernetes' own domains refuses to start. */
const kubeletMaySet = (key: string): boolean =>
  !isIn(key, "kubernetes.io", "k8s.io") ||
  isIn(key, "kubelet.kubernetes.io", "node.kubernetes.io") ||
  KUBELET_MAY_SET.test(key);

type Written = Pick<Pool, "nodeLabels" | "nodeAnnotations">;
type Mode = ClusterSettings["nodeMetadata"];

const keysOf = (maps: readonly Strings[]): string[] => unique(maps.flatMap((map) => Object.keys(map))).sort();

/** The names of all the labels that the settings give to a cluster's pools. */
export const labelNamesOf = (pools: readonly Written[]): Set<string> =>
  new Set(keysOf(pools.map(({ nodeLabels }) => nodeLabels)));

export const carriedKeysOf = (mode: Mode, pools: readonly Written[]): string[] =>
  mode === "labels" ? keysOf(pools.map(({ nodeAnnotations }) => nodeAnnotations)) : [];

export function nodeMetadataOf(
  mode: Mode,
  { nodeLabels, nodeAnnotations }: Written,
  labelNames: ReadonlySet<string>,
): NodeMetadata {
  if (mode === "machine") return { kubeletLabels: {}, machineLabels: nodeLabels, machineAnnotations: nodeAnnotations };
  return {
    kubeletLabels: { ...pick(nodeLabels, kubeletMaySet), ...encodeAnnotations(nodeAnnotations, labelNames) },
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
  const all = clusters.flatMap(poolsOf).map(({ metadata }) => metadata);
  const labels = keysOf(all.map(({ machineLabels }) => machineLabels));
  return {
    "additional-sync-machine-labels": patterns(
      labels.filter(
        (key) => domainOf(key) !== "node-role.kubernetes.io" && !isIn(key, "node-restriction.kubernetes.io"),
      ),
    ),
    "additional-sync-machine-annotations": patterns(keysOf(all.map(({ machineAnnotations }) => machineAnnotations))),
  };
}
