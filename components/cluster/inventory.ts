// The steps of an infrastructure that lists its hosts. For any other they do nothing.
import type { Kube } from "../../lib/kube/types";
import type { KubeObject } from "../../lib/objects";
import { retry, type Timeout } from "../../lib/progress";
import type { Cluster } from "../model/cluster";
import { type Fates, type MovedHost, type RolloutPart } from "../model/infrastructure";
import { infrastructureOf, INFRASTRUCTURES } from "./infrastructure";
import { rolloutObstacles } from "./rollout";

/** The part of a cluster's objects that those steps need. */
export function inventoryIn(objects: readonly KubeObject[]): KubeObject[] | undefined {
  const inventory = infrastructureOf(objects)?.inventory;
  return inventory && objects.filter((item) => inventory.concerns(item));
}

export async function prepareHosts(kube: Kube, objects: readonly KubeObject[], timeout: Timeout): Promise<void> {
  await infrastructureOf(objects)?.inventory?.prepare(kube, objects, timeout);
}

/** Takes the next step with the hosts that are leaving, and says what they and some pools still lack. */
export async function advanceRollout(
  kube: Kube,
  objects: readonly KubeObject[],
  { part, pools, ready }: { part: RolloutPart; pools: readonly KubeObject[]; ready: boolean },
): Promise<string[]> {
  const { obstacles = [], excused } = (await infrastructureOf(objects)?.inventory?.advance(kube, objects, part)) ?? {};
  // A move takes no machine without a Node, so before one no machine is excused.
  return [...(await rolloutObstacles(kube, pools, ready, undefined, ready ? excused : [])), ...obstacles];
}

/**
 * Keeps the hosts of dead Machines from booting, and lets go of those that an earlier call took for dead. Two of a
 * control plane's that booted would have a quorum on the old data, take the API's address, and run the old controllers.
 */
export async function fenceHosts(
  management: Kube,
  { name, infrastructure: { inventory } }: Pick<Cluster, "name" | "infrastructure">,
  fates: Fates,
  timeout: Timeout,
): Promise<void> {
  if (inventory) await retry("the hosts' power to be set", timeout, () => inventory.fence(management, name, fates));
}

export const movedHosts = (objects: readonly KubeObject[], wanted: readonly KubeObject[]): MovedHost[] =>
  Object.values(INFRASTRUCTURES).flatMap(({ inventory }) => inventory?.moved(objects, wanted) ?? []);
