// Reads the live form of what was applied. Nothing here writes or judges.
import { mapConcurrently } from "../../lib/concurrency";
import { unique, when } from "../../lib/data";
import { messageOf } from "../../lib/errors";
import { apiVersionOf } from "../../lib/kube/discovery";
import type { ApiResource, Kube } from "../../lib/kube/types";
import { asKind, COMPONENT_LABEL, componentOf, idOf, type KubeObject } from "../../lib/objects";
import type { DriftReport } from "../model/drift";
import { lacksDriftDetection } from "../units/objects";
import type { Applied } from "./applied";
import { driftModeOf, manifestOf, recordOf } from "./helm";

/** An object that should exist, and what the cluster has in its place. */
export interface Pair {
  readonly object: KubeObject;
  readonly live: KubeObject | undefined;
  readonly isServed: boolean;
}

export interface Seen {
  readonly cluster: string;
  readonly served: readonly ApiResource[];
  readonly objects: readonly (Pair & Applied)[];
  /** The objects of the Helm units that are installed in it, each with its HelmRelease as it was applied. */
  readonly charts: readonly (Pair & { readonly release: KubeObject })[];
}

export interface Observation extends Pick<DriftReport, "unreachable"> {
  readonly clusters: readonly Seen[];
}

/** Up to this many namespaces are asked one by one, which spares a large cluster a list of all its workloads. */
const FEW_NAMESPACES = 3;
const CLUSTERS_AT_ONCE = 20;

export const resourceOf = (served: readonly ApiResource[], item: KubeObject): ApiResource | undefined =>
  served.find((resource) => resource.kind === item.kind && apiVersionOf(resource) === item.apiVersion);

async function listFor(kube: Kube, resource: ApiResource, objects: readonly KubeObject[]): Promise<KubeObject[]> {
  const { plural, version, group, kind, namespaced } = resource;
  const list = (namespace: string | undefined, selector?: string): Promise<KubeObject[]> => {
    const query = { namespace, selector, managedFields: true };
    return kube.list(group ? `${plural}.${version}.${group}` : plural, query);
  };
  const others = objects.filter((item) => !componentOf(item));
  const namespaces = unique(others.map(({ metadata }) => (namespaced ? metadata.namespace : "*")));
  const isBulky = kind === "Secret" || kind === "ConfigMap";
  if (namespaces.length > FEW_NAMESPACES && !isBulky) return list("*");
  const lists = [
    ...(others.length < objects.length ? [list("*", COMPONENT_LABEL)] : []),
    ...namespaces.map((namespace) => list(namespace, isBulky ? "owner!=helm" : undefined)),
  ];
  return (await Promise.all(lists)).flat();
}

async function pairUp<T extends { object: KubeObject }>(
  kube: Kube,
  served: readonly ApiResource[],
  wanted: readonly T[],
): Promise<(T & Pair)[]> {
  const groups = new Map<ApiResource | undefined, T[]>();
  for (const item of wanted) {
    const resource = resourceOf(served, item.object);
    groups.set(resource, [...(groups.get(resource) ?? []), item]);
  }
  const pairs = [...groups].map(async ([resource, items]) => {
    if (!resource) return items.map((item) => ({ ...item, live: undefined, isServed: false }));
    // A manifest may give a namespace to an object that cannot have one, and none to one that must.
    const keyOf = (item: KubeObject): string => {
      const namespace = resource.namespaced ? item.metadata.namespace || "default" : undefined;
      return idOf({ ...item, metadata: { ...item.metadata, namespace } });
    };
    const objects = items.map((item) => item.object);
    const found = new Map((await listFor(kube, resource, objects)).map((item) => [keyOf(item), item]));
    // One that has lost its label is not in the list, and must not pass for missing.
    for (const item of await kube.live(objects.filter((other) => !found.has(keyOf(other)))))
      found.set(keyOf(item), item);
    return items.map((item) => ({ ...item, live: found.get(keyOf(item.object)), isServed: true }));
  });
  return (await Promise.all(pairs)).flat();
}

async function chartsIn(
  kube: Kube,
  served: readonly ApiResource[],
  releases: readonly Pair[],
): Promise<Seen["charts"]> {
  const manifests = releases.map(async ({ object: release, live }) => {
    const wanted = live && recordOf(live);
    const [record] = wanted ? await kube.live([wanted]) : [];
    return (record ? manifestOf(record) : wanted ? [wanted] : []).map((object) => {
      const namespace = resourceOf(served, object)?.namespaced === false ? undefined : object.metadata.namespace;
      return { release, object: { ...object, metadata: { ...object.metadata, namespace } } };
    });
  });
  return pairUp(kube, served, (await Promise.all(manifests)).flat());
}

/** A workload cluster's units are in its namespace, and act through its kubeconfig. */
const targetOf = (release: KubeObject, management: string): string | undefined =>
  asKind(release, "HelmRelease")?.spec?.kubeConfig ? release.metadata.namespace : management;

/** A unit that an earlier Coppice applied has no such setting, and the next update has Flux undo its edits. */
const isWatched = ({ object }: Pick<Pair, "object">): boolean =>
  driftModeOf(object) !== "disabled" || lacksDriftDetection(object);

/** A cluster that fails to answer any request is unreachable, and none of its objects counts as missing. */
export async function observeApplied(
  applied: readonly Applied[],
  management: string,
  open: (cluster: string) => Promise<Kube>,
): Promise<Observation> {
  const kept = applied.filter(({ isHandedOver }) => !isHandedOver);
  const targets = kept.filter(isWatched).flatMap(({ object }) => targetOf(object, management) ?? []);
  const names = unique([...when(kept.length > 0, management), ...kept.map(({ cluster }) => cluster), ...targets]);

  async function read(cluster: string): Promise<Omit<Seen, "charts"> & { kube: Kube }> {
    const kube = await open(cluster);
    const served = await kube.discover();
    const own = kept.filter((item) => item.cluster === cluster);
    return { cluster, kube, served, objects: await pairUp(kube, served, own) };
  }
  let hub: ReturnType<typeof read> | undefined;
  async function observe(cluster: string): Promise<Seen> {
    const { kube, ...seen } = await (cluster === management ? (hub = read(cluster)) : read(cluster));
    const releases = targets.includes(cluster) ? ((await hub)?.objects.filter(isWatched) ?? []) : [];
    const own = releases.filter(({ object }) => targetOf(object, management) === cluster);
    return { ...seen, charts: await chartsIn(kube, seen.served, own) };
  }

  const results = await mapConcurrently(names, CLUSTERS_AT_ONCE, (cluster) =>
    observe(cluster).catch((error: unknown) => ({ cluster, reason: messageOf(error) })),
  );
  return {
    clusters: results.filter((item) => "served" in item),
    unreachable: results.filter((item) => "reason" in item),
  };
}
