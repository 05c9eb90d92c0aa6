import type * as pulumi from "@pulumi/pulumi";
import type { KubeObject } from "../../lib/objects";
import type { Patience } from "../../lib/progress";
import type { Connection } from "../resources/connection";
import { applyObjects, type ApplyOptions } from "../resources/objects";
import { step } from "../resources/step";
import { isPool } from "./machines";
import { isControlPlane } from "./objects";

/** A cluster's objects in the stages in which they are applied. */
export interface Stages {
  /** What must exist before the Cluster, and outlive it: the namespace, credentials and hosts. */
  readonly foundation: KubeObject[];
  readonly cluster: KubeObject[];
  readonly controlPlane: KubeObject[];
  readonly workers: KubeObject[];
}

export function stagesOf(objects: readonly KubeObject[]): Stages {
  const [cluster, plane] = [objects.findIndex(({ kind }) => kind === "Cluster"), objects.findIndex(isControlPlane)];
  return {
    foundation: objects.slice(0, cluster),
    cluster: objects.slice(cluster, cluster + 1),
    controlPlane: objects.slice(cluster + 1, plane + 1),
    workers: objects.slice(plane + 1),
  };
}

export interface RolloutArgs extends ApplyOptions {
  readonly name: string;
  readonly stages: Stages;
  /** The management cluster. */
  readonly connection: Connection;
  readonly patience: Patience;
  /** The control plane's resources, and whatever else its nodes need to become Ready. */
  readonly dependsOn: pulumi.Resource[];
}

/** Waits for the control plane, and only then applies the pools and waits for them. Returns the last wait. */
export function rollOut({ name, stages, connection, patience, ...options }: RolloutArgs): pulumi.Resource {
  const wait = (part: string, objects: KubeObject[], dependsOn: pulumi.Resource[]): pulumi.Resource => {
    const pools = objects.filter(isPool);
    // The Command runs again whenever its input changes, and that holds each pool's spec.
    const input = { credentials: connection.credentials, cluster: name, pools, patience };
    return step(`${name}/rollout/${part}`, { create: "rollout", input }, { parent: options.parent, dependsOn });
  };
  const controlPlane = wait("control-plane", stages.controlPlane, options.dependsOn);
  const workers = applyObjects(connection, stages.workers, { ...options, dependsOn: [controlPlane] });
  return wait("workers", stages.workers, [controlPlane, ...workers]);
}
