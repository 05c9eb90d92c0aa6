// The steps of an infrastructure that lists its hosts. For any other they do nothing.
import type { Kube } from "../../lib/kube";
import type { KubeObject } from "../../lib/objects";
import type { Patience } from "../../lib/progress";
import { infrastructureOf } from "./infrastructure";
import type { RolloutPart } from "./infrastructure/types";
import { rolloutObstacles } from "./rollout";

/** The part of a cluster's objects that those steps need. */
export function inventoryIn(objects: readonly KubeObject[]): KubeObject[] | undefined {
  const inventory = infrastructureOf(objects)?.inventory;
  return inventory && objects.filter((item) => inventory.concerns(item));
}

export async function prepareHosts(kube: Kube, objects: readonly KubeObject[], patience: Patience): Promise<void> {
  await infrastructureOf(objects)?.inventory?.prepare(kube, objects, patience);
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
