import type { KubeObject } from "../../lib/objects";
import { infrastructureOf } from "../cluster/infrastructure";
import { clustersAmong, successorOf } from "../cluster/view";
import type { ClusterChange, Review } from "../model/infrastructure";

/** What becomes of each cluster that exists. */
export function clusterChanges(before: readonly KubeObject[], after: readonly KubeObject[]): ClusterChange[] {
  const clusters = clustersAmong(after);
  return clustersAmong(before).map((was) => ({ was, now: successorOf(was, clusters), before, after }));
}

/** The infrastructure's judgement. It is not asked about another cluster in this one's place, which is refused anyway. */
export function reviewOf(change: ClusterChange): Review {
  const { was, now } = change;
  const infrastructure = infrastructureOf(was.objects);
  const isAnother = now && (now.name !== was.name || infrastructureOf(now.objects) !== infrastructure);
  return (isAnother ? undefined : infrastructure?.review?.(change)) ?? {};
}
