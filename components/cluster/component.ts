import type * as pulumi from "@pulumi/pulumi";
import type { KubeObject } from "../../lib/objects";
import type { Timeout } from "../../lib/progress";
import type { RolloutPart } from "../model/infrastructure";
import type { Connection } from "../resources/connection";
import { applyObjects, type ApplyOptions } from "../resources/objects";
import { step } from "../resources/step";
import { inventoryIn } from "./inventory";
import { isPool } from "./machines";
import type { Stages } from "./stages";

export interface HostsArgs {
  /** The stack's, for `retire`. */
  readonly id?: string;
  readonly name: string;
  readonly objects: readonly KubeObject[];
  /** The management cluster. */
  readonly connection: Connection;
  readonly timeout: Timeout;
}

/**
 * The steps for a cluster whose stack lists hosts, and none for any other. `prepare` goes before the cluster's objects.
 * `retire` goes right after a Cluster that Pulumi deletes, so that it runs before that deletion.
 */
export function hostsStep(
  purpose: "prepare" | "retire",
  { id, name, objects, connection, timeout }: HostsArgs,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const wanted = inventoryIn(objects);
  if (!wanted) return [];
  const input = { id, credentials: connection.credentials, cluster: name, wanted, timeout };
  // Creating `retire` again takes back what an interrupted destroy began.
  const undo = purpose === "retire" ? "retire-hosts" : undefined;
  return [step(`${name}/hosts/${purpose}`, { create: "prepare-hosts", delete: undo, input }, opts)];
}

export interface RolloutArgs extends ApplyOptions {
  readonly name: string;
  readonly stages: Stages;
  /** The management cluster. */
  readonly connection: Connection;
  readonly timeout: Timeout;
  /** The control plane's resources, and whatever else its nodes need to become Ready. */
  readonly dependsOn: pulumi.Resource[];
}

/** Waits for the control plane, and only then applies the pools and waits for them. Returns the last wait. */
export function rollOut({ name, stages, connection, timeout, ...options }: RolloutArgs): pulumi.Resource {
  const wanted = inventoryIn([...stages.foundation, ...stages.cluster, ...stages.controlPlane, ...stages.workers]);
  const wait = (part: RolloutPart, objects: KubeObject[], dependsOn: pulumi.Resource[]): pulumi.Resource => {
    const pools = objects.filter(isPool);
    // The Command runs again whenever its input changes, and that holds each pool's spec.
    const input = {
      credentials: connection.credentials,
      cluster: name,
      pools,
      timeout,
      hosts: wanted && { wanted, part },
    };
    return step(`${name}/rollout/${part}`, { create: "rollout", input }, { parent: options.parent, dependsOn });
  };
  const controlPlane = wait("control-plane", stages.controlPlane, options.dependsOn);
  const workers = applyObjects(connection, stages.workers, { ...options, dependsOn: [controlPlane] });
  return wait("workers", stages.workers, [controlPlane, ...workers]);
}
