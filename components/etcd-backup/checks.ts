import { type Problem, problemIf, under } from "../../lib/schema";
import { checkLocation, locationOf, storeOf } from "../cluster/backup-store";
import type { Cluster } from "../model/cluster";

export function checkBackup(cluster: Cluster): Problem[] {
  const { backup, distribution } = cluster.settings;
  return [
    ...under("backup.s3", checkLocation(cluster, backup?.s3 ?? {})),
    ...problemIf(backup && !cluster.distribution.backups, "backup", `is not supported under ${distribution}`),
  ];
}

/** A distribution prunes whatever in its folder looks like one of its snapshots. Paths start at the stack. */
export function checkSharedFolders(clusters: readonly Cluster[]): Problem[] {
  const firstUse = new Map<string, string>();
  return clusters.flatMap((cluster) => {
    const store = cluster.distribution.backups?.by === "distribution" && storeOf(cluster);
    if (!store) return [];
    const place = `${store.host}/${locationOf(store)}`;
    const earlier = firstUse.get(place);
    firstUse.set(place, earlier ?? cluster.name);
    return problemIf(
      earlier,
      [...cluster.path, "backup", "s3", "folder"],
      `${place} is also used by ${earlier ?? ""}, and each would prune the other's snapshots`,
    );
  });
}
