import { unique } from "../../lib/data";
import type { Kube, Query } from "../../lib/kube/types";
import type { KubeObject } from "../../lib/objects";

/** Flux's HelmReleases and Kustomizations. A stack may leave out the controller, and so the kind, of either. */
export async function listUnits(kube: Kube, query: Query): Promise<KubeObject[]> {
  const types = (await kube.discover())
    .filter(({ kind, group }) => ["HelmRelease", "Kustomization"].includes(kind) && group.endsWith(".fluxcd.io"))
    .map(({ kind, group }) => `${kind}.${group}`);
  return types.length > 0 ? kube.list(unique(types).join(), query) : [];
}
