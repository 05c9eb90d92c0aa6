import type * as pulumi from "@pulumi/pulumi";
import type { KubeObject } from "../../lib/objects";
import type { Timeout } from "../../lib/progress";
import type { RolloutPart } from "../model/infrastructure";
import { isControlPlane } from "../model/kinds";
import type { RenderedCluster } from "../model/rendered";
import { type Connection, timeoutIn } from "../resources/connection";
import { applyObjects, type ApplyOptions } from "../resources/objects";
import { step } from "../resources/step";
import { inventoryIn } from "./inventory";
import { isPool } from "./machines";
import { keyringIn } from "./security/keyring";
import type { Stages } from "./stages";
import { isTemplate } from "./templates";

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

/**
 * For a cluster with a window or with lower waves, the step that stops an update from replacing its machines out of
 * turn. The plan was made when the update began, which may be hours earlier.
 */
export function turnStep(
  management: Connection,
  { cluster, objects }: RenderedCluster,
  lower: readonly string[],
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const window = cluster.settings.maintenanceWindow;
  if (!window && lower.length === 0) return [];
  const input = {
    credentials: management.credentials,
    cluster: cluster.name,
    objects: objects.filter((item) => isPool(item) || isTemplate(item)),
    window,
    lower,
    timeout: timeoutIn(management),
  };
  return [step(`${cluster.name}/turn`, { create: "turn", input }, opts)];
}

/** For a cluster with `encryptSecrets`, the step that brings all its Secrets under the key that it now writes with. */
export function rewriteStep(
  connection: Connection,
  objects: readonly KubeObject[],
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const keys = keyringIn(objects.find(isControlPlane)?.spec);
  const input = { credentials: connection.credentials, key: keys?.writes, timeout: timeoutIn(connection) };
  return keys ? [step(`${connection.name}/rewrite-secrets`, { create: "rewrite-secrets", input }, opts)] : [];
}
