import { base64, type Data, dig, isData, mapValues, plain } from "./data";
import { CoppiceError } from "./errors";

export type Strings = Record<string, string>;

export interface Metadata {
  name: string;
  namespace?: string;
  labels?: Strings;
  annotations?: Strings;
  uid?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  finalizers?: string[];
  ownerReferences?: { uid: string; kind: string; name: string }[];
}

export interface KubeObject extends Data {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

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

export const object = (apiVersion: string, kind: string, metadata: Metadata, body: Data = {}): KubeObject =>
  plain({ apiVersion, kind, metadata, ...body });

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
  typeof dig(value, "apiVersion") === "string" &&
  typeof dig(value, "kind") === "string" &&
  typeof dig(value, "metadata", "name") === "string";

export const isCrd = (item: KubeObject): boolean => item.kind === "CustomResourceDefinition";

export const groupOf = ({ apiVersion }: Pick<KubeObject, "apiVersion">): string =>
  apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";

/** The object's type as kubectl takes it. */
export const typeOf = (item: KubeObject): string => [item.kind, groupOf(item)].filter(Boolean).join(".");

/** Identifies an object within a cluster, whatever its API version. */
export const idOf = (item: KubeObject): string =>
  [typeOf(item), item.metadata.namespace, item.metadata.name].filter(Boolean).join("/");

export const nameOf = (item: KubeObject): string => `${item.kind} ${item.metadata.name}`;

export const conditionsOf = (item: KubeObject): Condition[] =>
  (dig(item, "status", "conditions") as Condition[] | undefined) ?? [];

export const conditionOf = (item: KubeObject, type: string): Condition | undefined =>
  conditionsOf(item).find((condition) => condition.type === type);

/** Whether the controller has seen the object's latest spec. */
export const isObserved = (item: KubeObject): boolean =>
  (dig(item, "status", "observedGeneration") ?? item.metadata.generation) === item.metadata.generation;

/** Why a condition does not hold yet, in its controller's words. Empty when it holds. */
export function unmet(item: KubeObject, type: string): string[] {
  const condition = conditionOf(item, type);
  if (condition?.status === "True" && isObserved(item)) return [];
  const why = condition?.status === "True" ? "its status is stale" : condition?.message || condition?.reason;
  return [`${nameOf(item)} is not ${type}${why ? `: ${why.replace(/\s+/g, " ").trim()}` : ""}`];
}

/** Server-side apply cannot remove a key that was set through `stringData`, so Secrets are sent as `data`. */
export function forApply(item: KubeObject): KubeObject {
  const { stringData, ...rest } = item;
  return isData(stringData) ? { ...rest, data: mapValues(stringData as Strings, base64) } : item;
}

/** Changes a copy of one object. It fails if the object is missing, so an upstream bump cannot drop an edit. */
export function edit(
  objects: readonly KubeObject[],
  kind: string,
  name: string,
  change: (copy: KubeObject) => void,
): KubeObject[] {
  const target = objects.find((item) => item.kind === kind && item.metadata.name === name);
  if (!target) throw new CoppiceError(`The upstream release has no ${kind} ${name}, which Coppice must adapt.`);
  const copy = structuredClone(target);
  change(copy);
  return objects.map((item) => (item === target ? plain(copy) : item));
}
