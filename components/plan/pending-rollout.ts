import type { Kube } from "../../lib/kube/types";
import type { KubeObject } from "../../lib/objects";
import { replacementReasons } from "./rolling";

/**
 * Why applying a pool would start to replace its machines, going by the server's own dry run. Empty for a pool that does
 * not exist, or that has been applied already. `objects` has the pool and its templates.
 */
export async function reasonsToRoll(kube: Kube, pool: KubeObject, objects: readonly KubeObject[]): Promise<string[]> {
  const [live] = await kube.live([pool]);
  return live ? replacementReasons({ pool: live, objects }, { pool: await kube.preview(pool), objects }) : [];
}
