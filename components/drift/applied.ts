import { dig } from "../../lib/data";
import { isObject, type KubeObject } from "../../lib/objects";

/** A Kubernetes object as Pulumi last applied it. */
export interface Applied {
  /** The name of the cluster that it lives in. */
  readonly cluster: string;
  /** With Pulumi's annotations, and a Secret with its values. */
  readonly object: KubeObject;
  /** Pulumi created it, and Flux has kept it from Git since. */
  readonly isHandedOver: boolean;
  /** Paths such as `spec.online`, which Pulumi set once and then left to a controller. */
  readonly controllerFields: readonly string[];
  /** What the API server made of it then, with the defaults and the webhooks' rewrites. */
  readonly answer?: KubeObject;
}

interface Resource {
  readonly urn: string;
  readonly type: string;
  readonly provider?: string;
  readonly inputs?: unknown;
  readonly outputs?: unknown;
  readonly ignoreChanges?: string[];
  /** It has been replaced, and waits to be deleted. */
  readonly delete?: boolean;
}

/** The Kubernetes objects in a stack's export, whose secrets have been revealed. */
export function appliedIn(state: unknown): Applied[] {
  const resources = (dig(state, "deployment", "resources") ?? []) as Resource[];
  const clusters = new Map(resources.map(({ urn, inputs }) => [urn, dig(inputs, "clusterIdentifier")]));
  return resources.flatMap(({ type, provider = "", inputs, outputs, ignoreChanges = [], delete: isReplaced }) => {
    // A reference to a provider is its URN and its ID.
    const cluster = clusters.get(provider.slice(0, provider.lastIndexOf("::")));
    if (!type.startsWith("kubernetes:") || isReplaced || typeof cluster !== "string" || !isObject(inputs)) return [];
    const { __internal, ...object } = inputs;
    return {
      cluster,
      object: object as KubeObject,
      isHandedOver: ignoreChanges.includes("*"),
      controllerFields: ignoreChanges.filter((path) => path !== "*"),
      answer: isObject(outputs) ? outputs : undefined,
    };
  });
}
