import type { KubeObject } from "../../lib/objects";
import { isControlPlane } from "../model/kinds";
import { infrastructureOf } from "./infrastructure";
import { isTemplate } from "./templates";

/** A cluster's objects in the stages in which they are applied. */
export interface Stages {
  /** What must exist before the Cluster, and outlive it: the namespace, credentials and hosts. */
  readonly foundation: KubeObject[];
  readonly cluster: KubeObject[];
  readonly controlPlane: KubeObject[];
  readonly workers: KubeObject[];
}

/** The names in all the references of a spec. */
function namesIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    key === "name" && typeof item === "string" ? item : namesIn(item),
  );
}

/** Sorts one cluster's objects by their kinds and references. A template or a Secret goes with the first that names it. */
export function stagesOf(objects: readonly KubeObject[]): Stages {
  const clusterKind = infrastructureOf(objects)?.clusterKind;
  const isSupport = (item: KubeObject): boolean => isTemplate(item) || item.kind === "Secret";
  const ownStageOf = (item: KubeObject): keyof Stages => {
    if (item.kind === "Cluster") return "cluster";
    if (item.kind === clusterKind || isControlPlane(item)) return "controlPlane";
    return isTemplate(item) || ["MachineDeployment", "MachineHealthCheck"].includes(item.kind)
      ? "workers"
      : "foundation";
  };
  const support = new Map<string, KubeObject[]>();
  for (const item of objects.filter(isSupport))
    support.set(item.metadata.name, [...(support.get(item.metadata.name) ?? []), item]);

  const assigned = new Map<KubeObject, keyof Stages>();
  function assign({ spec }: KubeObject, stage: keyof Stages): void {
    for (const item of namesIn(spec).flatMap((name) => support.get(name) ?? [])) {
      if (assigned.has(item)) continue;
      assigned.set(item, stage);
      assign(item, stage);
    }
  }
  // The infrastructure needs its credentials until the last of the cluster is gone.
  for (const item of objects.filter(({ kind }) => kind === clusterKind)) assign(item, "foundation");
  for (const stage of ["foundation", "controlPlane", "workers"] as const)
    for (const item of objects.filter((other) => !isSupport(other) && ownStageOf(other) === stage)) assign(item, stage);

  const inStage = (stage: keyof Stages): KubeObject[] =>
    objects.filter((item) => (assigned.get(item) ?? ownStageOf(item)) === stage);
  return {
    foundation: inStage("foundation"),
    cluster: inStage("cluster"),
    controlPlane: inStage("controlPlane"),
    workers: inStage("workers"),
  };
}
