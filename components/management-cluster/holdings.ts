import { when } from "../../lib/data";
import type { Kube } from "../../lib/kube/types";
import { idOf, type KubeObject, MOVE_LABEL, nameOf, ofKind, withOwned } from "../../lib/objects";
import { CLUSTERCTL_LABEL } from "../cluster-api/objects";
import { traitsOfKind } from "../cluster/infrastructure";
import { hasNode } from "../cluster/machines";
import { isPaused } from "../model/kinds";

/** What one side has of the management cluster. */
export interface Holdings {
  readonly ids: readonly string[];
  readonly cluster?: { readonly paused: boolean; readonly deleting: boolean };
  /** Objects that are being deleted. */
  readonly deleting: readonly string[];
  /** Why clusterctl would refuse to move them. */
  readonly unready: readonly string[];
}

/** The objects that clusterctl moves: the Cluster, what is labelled to move, and all that those own. */
export function movableAmong(objects: readonly KubeObject[], name: string): KubeObject[] {
  const isRoot = ({ kind, metadata }: KubeObject): boolean =>
    (kind === "Cluster" && metadata.name === name) ||
    traitsOfKind(kind).movesAlone ||
    MOVE_LABEL in (metadata.labels ?? {}) ||
    (kind === "Secret" &&
      ["ca", "etcd", "sa", "proxy", "kubeconfig"].some((suffix) => metadata.name === `${name}-${suffix}`));
  return withOwned(objects.filter(isRoot), objects);
}

/** All that clusterctl would look at in a namespace. */
export async function objectsIn(kube: Kube, namespace: string): Promise<KubeObject[]> {
  const types = (await kube.crdNames(CLUSTERCTL_LABEL)).filter((type) => !type.endsWith("cert-manager.io"));
  const objects = await kube.list([...types, "secrets", "configmaps"].join(","), { namespace });
  return objects.filter(({ metadata }) => metadata.namespace === namespace);
}

export const movableIn = async (kube: Kube, name: string): Promise<KubeObject[]> =>
  movableAmong(await objectsIn(kube, name), name);

export function holdingsOf(objects: readonly KubeObject[]): Holdings {
  const cluster = ofKind(objects, "Cluster")[0];
  const { infrastructureProvisioned, controlPlaneInitialized } = cluster?.status?.initialization ?? {};
  const isInitialised = infrastructureProvisioned && controlPlaneInitialized;
  return {
    ids: objects.map(idOf),
    cluster: cluster && {
      paused: isPaused(cluster),
      deleting: cluster.metadata.deletionTimestamp !== undefined,
    },
    deleting: objects.filter(({ metadata }) => metadata.deletionTimestamp).map(nameOf),
    unready: [
      ...when(cluster && !isInitialised, "the Cluster is not initialised"),
      ...objects
        .filter((item) => item.kind === "Machine" && !hasNode(item))
        .map((machine) => `${nameOf(machine)} has no Node yet`),
    ],
  };
}
