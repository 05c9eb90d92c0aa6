import { mapConcurrently } from "../../../lib/concurrency";
import type { Kube } from "../../../lib/kube/types";
import { retry, type Timeout } from "../../../lib/progress";

const REQUESTS_AT_ONCE = 8;

/** An API server stores a Secret anew on any write, even an empty one, if etcd has it under another key than its first. */
export function rewriteSecrets(kube: Kube, timeout: Timeout): Promise<void> {
  const done = new Set<string | undefined>();
  // One that was deleted meanwhile fails, and is not in the next list.
  return retry("the Secrets to be rewritten", timeout, async () => {
    const secrets = await kube.list("secrets", { namespace: "*" });
    await mapConcurrently(
      secrets.filter(({ metadata }) => !done.has(metadata.uid)),
      REQUESTS_AT_ONCE,
      async (item) => {
        await kube.patch(item, {});
        done.add(item.metadata.uid);
      },
    );
  });
}
