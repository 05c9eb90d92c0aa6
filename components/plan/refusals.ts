import { when } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";
import { compareVersions, minorOf } from "../../lib/version";
import { clusterIdentity, identityChanges } from "../cluster/identity";
import { wantedBy } from "../cluster/machines";
import { clustersAmong, type ClusterView, successorOf } from "../cluster/view";

function versionRefusals(was: ClusterView, now: ClusterView): string[] {
  return [...now.pools].flatMap(([name, pool]) => {
    const old = was.pools.get(name);
    if (!old) return [];
    const [from, to] = [wantedBy(old).version, wantedBy(pool).version];
    const at = `${now.path}.version: the pool ${name} runs ${from}`;
    return [
      ...when(compareVersions(to, from) < 0, `${at}, and a downgrade is not possible; found ${to}`),
      ...when(
        minorOf(to) > minorOf(from) + 1,
        `${at}, and an upgrade cannot skip a minor version; go to 1.${minorOf(from) + 1} first, found ${to}`,
      ),
    ];
  });
}

/** The changes between two renderings that no running cluster can make. */
export function refusalsOf(before: readonly KubeObject[], after: readonly KubeObject[]): string[] {
  const clusters = clustersAmong(after);
  return clustersAmong(before).flatMap((was) => {
    const now = successorOf(was, clusters);
    if (!now) return [];
    const changes = identityChanges(now.path, clusterIdentity(was.objects), clusterIdentity(now.objects));
    return changes.length > 0 ? changes : versionRefusals(was, now);
  });
}
