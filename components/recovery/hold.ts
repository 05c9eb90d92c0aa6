// Restored data describes clusters as they were. All that would act on it stands still until it has been compared with
// what runs: the Cluster, its hosts and its units.
import { type Data, dig, merge, nested, unique, without } from "../../lib/data";
import type { Kube } from "../../lib/kube/types";
import type { KubeObject } from "../../lib/objects";
import { retry, type Timeout } from "../../lib/progress";
import { forRecovery } from "../cluster/controller-fields";
import { traitsOfKind } from "../cluster/infrastructure";
import { MACHINE_KEYS } from "../etcd-backup/graft";
import { entryOf, type Etcdctl, putEntries, readObjects } from "../etcd-backup/keys";
import { HELD, isPausedFor, PAUSED_BY_RESTORE } from "../etcd-backup/pause";
import { CLUSTER_TYPE } from "../model/kinds";
import { readJournal } from "./journal";

/** The values of `HELD`: the release lifts the object's pause, or someone else had set it. This is a stored format. */
const [OURS, THEIRS] = ["paused", "was-paused"];

const UNIT_KEYS = ["kustomize", "helm"].map((name) => `/registry/${name}.toolkit.fluxcd.io/`);
const SWITCHES: Readonly<Record<string, string>> = {
  Cluster: "paused",
  Kustomization: "suspend",
  HelmRelease: "suspend",
};

/** Where an object's pause is, and the value that sets it. */
function switchOf(kind: string): { path: string[]; on: unknown } | undefined {
  const [field, annotation] = [SWITCHES[kind], traitsOfKind(kind).pausedBy];
  if (field) return { path: ["spec", field], on: true };
  return annotation === undefined ? undefined : { path: ["metadata", "annotations", annotation], on: HELD };
}

const markOf = (item: KubeObject): string | undefined => item.metadata.annotations?.[HELD];

/** Undefined for an object that has no pause, or is held already. */
function holdPatch(item: KubeObject): Data | undefined {
  const found = switchOf(item.kind);
  if (!found) return undefined;
  const mark = (value: string): Data => ({ metadata: { annotations: { [HELD]: value } } });
  const value = dig(item, ...found.path);
  if (value === undefined || value === false) return merge(mark(OURS), nested(found.path, found.on)) as Data;
  return markOf(item) === undefined ? mark(THEIRS) : undefined;
}

const RESTORES_PAUSE = [
  ["spec", "paused"],
  ...[PAUSED_BY_RESTORE, HELD].map((key) => ["metadata", "annotations", key]),
];

/**
 * Holds every cluster in a copy of the etcd data of the management cluster `name`, so that its controllers never see one
 * of them unpaused. The hold replaces the pause of an unfinished restore of it, which would be lifted with no comparison.
 * `wasHeld` is whether the data had that cluster as held already.
 */
export async function holdInData(etcd: Etcdctl, name: string): Promise<{ wasHeld: boolean }> {
  const objects = [...(await readObjects(etcd, [...MACHINE_KEYS, ...UNIT_KEYS]))];
  const namespaces = objects.flatMap(([, { kind, metadata }]) => (kind === "Cluster" ? [metadata.namespace] : []));
  const entries = objects.flatMap(([key, stored]) => {
    const item = isPausedFor({ name }, stored)
      ? (RESTORES_PAUSE.reduce<unknown>(without, stored) as KubeObject)
      : stored;
    const patch = namespaces.includes(item.metadata.namespace) ? holdPatch(item) : undefined;
    return patch ? [entryOf(key, merge(forRecovery(item), patch) as KubeObject)] : [];
  });
  await putEntries(etcd, entries);
  const own = objects.find(([, { kind, metadata }]) => kind === "Cluster" && metadata.namespace === name);
  return { wasHeld: own !== undefined && markOf(own[1]) !== undefined };
}

/** What has a pause in a namespace, other than its Clusters. */
export async function companionsIn(kube: Kube, namespace: string | undefined): Promise<KubeObject[]> {
  const served = (await kube.discover()).filter(({ kind }) => kind !== "Cluster" && switchOf(kind));
  const types = unique(served.map(({ plural, group }) => `${plural}.${group}`));
  return types.length > 0 ? kube.list(types.join(","), { namespace }) : [];
}

/** Flux would install a cluster's units in its new, empty control plane, and make volumes that the restore forgets. */
export async function holdUnits(kube: Kube, namespace: string): Promise<void> {
  for (const item of (await companionsIn(kube, namespace)).filter(({ kind }) => kind in SWITCHES)) {
    const patch = holdPatch(item);
    if (patch) await kube.patch(item, patch);
  }
}

export const heldClusters = async (kube: Kube): Promise<KubeObject[]> =>
  (await kube.list(CLUSTER_TYPE, { namespace: "*" })).filter(markOf);

async function lift(kube: Kube, item: KubeObject): Promise<void> {
  const pause = markOf(item) === OURS ? nested(switchOf(item.kind)?.path ?? [], null) : {};
  await kube.patch(item, merge({ metadata: { annotations: { [HELD]: null } } }, pause) as Data);
}

/** A snapshot from the time of a hold brings its units back as held, while their Cluster is as it is now. */
export async function releaseStrayUnits(kube: Kube): Promise<void> {
  const held = (await heldClusters(kube)).map(({ metadata }) => metadata.namespace);
  for (const item of (await companionsIn(kube, "*")).filter((unit) => unit.kind in SWITCHES && markOf(unit))) {
    const { namespace = "" } = item.metadata;
    if (!held.includes(namespace) && !(await readJournal(kube, namespace))) await lift(kube, item);
  }
}

/** Resumes a cluster. The Cluster goes last, so that a run which is cut short still finds it held. */
export const release = (kube: Kube, { name, namespace }: KubeObject["metadata"], timeout: Timeout): Promise<void> =>
  retry(`Cluster API to take ${name} back`, timeout, async () => {
    const held = (await heldClusters(kube)).filter(({ metadata }) => metadata.namespace === namespace);
    const own = held.filter(({ metadata }) => metadata.name === name);
    // Clusters that are not a stack's may share a namespace.
    const companions = own.length === held.length ? (await companionsIn(kube, namespace)).filter(markOf) : [];
    for (const item of [...companions, ...own]) await lift(kube, item);
  });
