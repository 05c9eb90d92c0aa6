import { base64, type Data, type Exact, isData, mapValues, plain } from "./data";
import { CoppiceError } from "./errors";
import type { ApiVersionOf, Body, Kind, Observed, Removable } from "./kinds";

export type Strings = Record<string, string>;

export interface Metadata {
  name: string;
  namespace?: string;
  labels?: Strings;
  annotations?: Strings;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  finalizers?: string[];
  ownerReferences?: { uid: string; apiVersion?: string; kind: string; name: string }[];
}

export interface KubeObject extends Data {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

/** An object that is known to be of a kind, or of one among several. */
export type ObjectOf<K extends Kind> = KubeObject & { kind: K } & Observed<Body<K>>;

/** A merge patch, in which null removes a field. */
export type PatchFor<K extends Kind> = Removable<Body<K> & { metadata: Metadata }>;

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
}

/** The one field manager that the commands and Pulumi share, so that either can remove what the other set. */
export const FIELD_MANAGER = "coppice";
/** Marks an object that Coppice itself defines, and names the part that it belongs to. */
export const COMPONENT_LABEL = "coppice.dev/component";
export const MOVE_LABEL = "clusterctl.cluster.x-k8s.io/move";

/** The kind decides which API version and which fields pass the type check. */
export const object = <K extends Kind, Given extends Body<K>>(
  apiVersion: NoInfer<ApiVersionOf<K>>,
  kind: K,
  metadata: Metadata,
  body?: Exact<Given, Body<K>>,
): KubeObject => plain({ apiVersion, kind, metadata, ...(body as Data | undefined) });

/** It ignores the API version, so that it also holds for what an earlier release rendered. */
export const isKind = <K extends Kind>(item: KubeObject | undefined, ...kinds: K[]): item is ObjectOf<K> =>
  kinds.some((kind) => kind === item?.kind);

export const asKind = <K extends Kind>(item: KubeObject | undefined, ...kinds: K[]): ObjectOf<K> | undefined =>
  isKind(item, ...kinds) ? item : undefined;

export const ofKind = <K extends Kind>(objects: readonly KubeObject[], ...kinds: K[]): ObjectOf<K>[] =>
  objects.filter((item) => isKind(item, ...kinds));

export const namespace = (name: string): KubeObject => object("v1", "Namespace", { name });

export const configMap = (metadata: Metadata, data: Strings): KubeObject =>
  object("v1", "ConfigMap", metadata, { data });

export const secret = (
  metadata: Metadata,
  stringData: Record<string, string | undefined>,
  type = "Opaque",
): KubeObject => object("v1", "Secret", metadata, { type, stringData });

export const withLabels = (item: KubeObject, labels: Strings): KubeObject => ({
  ...item,
  metadata: { ...item.metadata, labels: { ...item.metadata.labels, ...labels } },
});

export const ownedBy = (component: string, objects: readonly KubeObject[]): KubeObject[] =>
  objects.map((item) => withLabels(item, { [COMPONENT_LABEL]: component }));

export const componentOf = (item: KubeObject): string | undefined => item.metadata.labels?.[COMPONENT_LABEL];

export const isObject = (value: unknown): value is KubeObject =>
  isData(value) &&
  typeof value.apiVersion === "string" &&
  typeof value.kind === "string" &&
  isData(value.metadata) &&
  typeof value.metadata.name === "string";

export const isCrd = (item: KubeObject): item is ObjectOf<"CustomResourceDefinition"> =>
  isKind(item, "CustomResourceDefinition");

export const groupOf = ({ apiVersion }: Pick<KubeObject, "apiVersion">): string =>
  apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";

/** The object's type as kubectl takes it. */
export const typeOf = (item: KubeObject): string => [item.kind, groupOf(item)].filter(Boolean).join(".");

/** Identifies an object within a cluster, whatever its API version. */
export const idOf = (item: KubeObject): string =>
  [typeOf(item), item.metadata.namespace, item.metadata.name].filter(Boolean).join("/");

export const nameOf = (item: KubeObject): string => `${item.kind} ${item.metadata.name}`;

/** What Kubernetes' conventions give the status of any kind. */
const commonStatusOf = ({ status }: KubeObject): { conditions?: Condition[]; observedGeneration?: number } =>
  isData(status) ? status : {};

export const conditionsOf = (item: KubeObject): Condition[] => commonStatusOf(item).conditions ?? [];

export const conditionOf = (item: KubeObject, type: string): Condition | undefined =>
  conditionsOf(item).find((condition) => condition.type === type);

/** Whether the controller has seen the object's latest spec. */
export const isObserved = (item: KubeObject): boolean =>
  (commonStatusOf(item).observedGeneration ?? item.metadata.generation) === item.metadata.generation;

/** Why a condition does not hold yet, in its controller's words. Empty when it holds. */
export function unmet(item: KubeObject, type: string): string[] {
  const condition = conditionOf(item, type);
  if (condition?.status === "True" && isObserved(item)) return [];
  const why = condition?.status === "True" ? "its status is stale" : condition?.message || condition?.reason;
  return [`${nameOf(item)} is not ${type}${why ? `: ${why.replace(/\s+/g, " ").trim()}` : ""}`];
}

/**
 * An object as the server will hold it. Server-side apply cannot remove a key that was set through `stringData`, so
 * Secrets are sent as `data`. The server drops an empty map of labels, and Pulumi would then always preview a change.
 */
export function forApply({ stringData, ...item }: KubeObject): KubeObject {
  const { labels, ...metadata } = item.metadata;
  return {
    ...item,
    metadata: Object.keys(labels ?? {}).length > 0 ? item.metadata : metadata,
    ...(isData(stringData) && { data: mapValues(stringData as Strings, base64) }),
  };
}

/** Changes a copy of one object. It fails if the object is missing, so an upstream bump cannot drop an edit. */
export function edit<K extends Kind>(
  objects: readonly KubeObject[],
  kind: K,
  name: string,
  change: (copy: ObjectOf<K>) => void,
): KubeObject[] {
  const target = ofKind(objects, kind).find((item) => item.metadata.name === name);
  if (!target) throw new CoppiceError(`The upstream release has no ${kind} ${name}, which Coppice must adapt.`);
  const copy = structuredClone(target);
  change(copy);
  return objects.map((item) => (item === target ? plain(copy) : item));
}

/** Tells a live object that an update applied from one that a step or a person did. */
export const isAppliedByPulumi = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.["pulumi.com/patchFieldManager"] !== undefined;

/** Some objects, and all among the others that they own, at any depth. Owners come first. */
export function withOwned(owners: readonly KubeObject[], objects: readonly KubeObject[]): KubeObject[] {
  const found = new Set(owners);
  // A Set's iterator also visits what is added on the way.
  for (const { metadata: owner } of found)
    for (const item of objects)
      if (item.metadata.ownerReferences?.some(({ uid }) => uid === owner.uid)) found.add(item);
  return [...found];
}
