// The last step of an update: every cluster's Machines are as the stack says, whatever earlier steps ran or were skipped.
import type { Kube } from "../../lib/kube/types";
import { idOf, type KubeObject, nameOf } from "../../lib/objects";
import { PermanentError, type Timeout } from "../../lib/progress";
import { advanceRollout } from "./inventory";
import { poolEdits } from "./machines";
import { awaitCluster } from "./rollout";

export interface Expected {
  readonly cluster: string;
  readonly pools: readonly KubeObject[];
  /** What `inventoryIn` gives. */
  readonly hosts?: readonly KubeObject[];
  readonly timeout: Timeout;
}

export function awaitMachines(kube: Kube, { cluster, pools, hosts = [], timeout }: Expected): Promise<void> {
  return awaitCluster(kube, cluster, `the machines of ${cluster}`, timeout, async () => {
    const live = new Map((await kube.live(pools)).map((item) => [idOf(item), item]));
    // Pulumi compares with its state, and so does not apply an edited pool again.
    const edits = pools.flatMap((pool) => {
      const found = live.get(idOf(pool));
      return found ? poolEdits(pool, found) : `${nameOf(pool)} does not exist`;
    });
    if (edits.length > 0)
      throw new PermanentError(
        `The cluster ${cluster} was changed outside Coppice: ${edits.join("; ")}.\n` +
          "Edit the stack to agree, or run `coppice start`, which puts it back.",
      );
    return advanceRollout(kube, hosts, { part: "workers", pools, ready: true });
  });
}
