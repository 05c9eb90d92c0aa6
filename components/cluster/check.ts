// The last step of an update: every cluster's Machines are as the stack says, whatever earlier steps ran or were skipped.
import { when } from "../../lib/data";
import type { Kube } from "../../lib/kube/types";
import { idOf, type KubeObject, nameOf } from "../../lib/objects";
import { PermanentError, type Timeout } from "../../lib/progress";
import { advanceRollout } from "./inventory";
import { asPool, wantedBy } from "./machines";
import { awaitCluster } from "./rollout";

export interface Expected {
  readonly cluster: string;
  readonly pools: readonly KubeObject[];
  /** What `inventoryIn` gives. */
  readonly hosts?: readonly KubeObject[];
  readonly timeout: Timeout;
}

/** How a pool differs from what was applied. Pulumi compares with its state, and so does not apply it again. */
function editsOf(pool: KubeObject, live: KubeObject | undefined): string[] {
  if (!live) return [`${nameOf(pool)} does not exist`];
  const summaryOf = (item: KubeObject): Record<string, string> => {
    const { replicas, version, templates } = wantedBy(item);
    // A patch may leave the count to an autoscaler.
    const count = asPool(pool)?.spec?.replicas === undefined ? "" : String(replicas);
    return { replicas: count, version, templates: templates.map(({ name }) => name).join(" and ") };
  };
  const found = summaryOf(live);
  return Object.entries(summaryOf(pool)).flatMap(([field, value]) =>
    when(found[field] !== value, `${nameOf(pool)} has ${field} ${found[field] ?? ""}, and the stack says ${value}`),
  );
}

export function awaitMachines(kube: Kube, { cluster, pools, hosts = [], timeout }: Expected): Promise<void> {
  return awaitCluster(kube, cluster, `the machines of ${cluster}`, timeout, async () => {
    const live = new Map((await kube.live(pools)).map((item) => [idOf(item), item]));
    const edits = pools.flatMap((pool) => editsOf(pool, live.get(idOf(pool))));
    if (edits.length > 0)
      throw new PermanentError(
        `The cluster ${cluster} was changed outside Coppice: ${edits.join("; ")}.\n` +
          "Edit the stack to agree, or run `coppice start`, which puts it back.",
      );
    return advanceRollout(kube, hosts, { part: "workers", pools, ready: true });
  });
}
