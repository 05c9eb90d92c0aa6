import { messageOf } from "../../lib/errors";
import { isRefusal } from "../../lib/kube/errors";
import type { Kube } from "../../lib/kube/types";
import { type KubeObject, nameOf } from "../../lib/objects";
import { PermanentError, retry, type Timeout } from "../../lib/progress";
import { replacementReasons } from "./rolling";

/**
 * Why applying a pool would start to replace its machines, going by the server's own dry run. Empty for a pool that does
 * not exist, or that has been applied already. `objects` has the pool and its templates.
 */
export async function reasonsToRoll(kube: Kube, pool: KubeObject, objects: readonly KubeObject[]): Promise<string[]> {
  const [live] = await kube.live([pool]);
  return live ? replacementReasons({ pool: live, objects }, { pool: await kube.preview(pool), objects }) : [];
}

/** The same for a step, which waits for an API that is away, and fails at once on a webhook's refusal. */
export const willRoll = (
  kube: Kube,
  pool: KubeObject,
  objects: readonly KubeObject[],
  timeout: Timeout,
): Promise<boolean> =>
  retry(`a dry run of ${nameOf(pool)}`, timeout, () =>
    reasonsToRoll(kube, pool, objects).then(
      (reasons) => reasons.length > 0,
      (error: unknown) => {
        throw isRefusal(error) ? new PermanentError(messageOf(error)) : error;
      },
    ),
  );
