import { when } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";
import { compareVersions, minorOf } from "../../lib/version";
import { clusterIdentity, identityChanges } from "../cluster/identity";
import { wantedBy } from "../cluster/machines";
import type { ClusterView } from "../cluster/view";
import { clusterChanges, reviewOf } from "./clusters";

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
  return clusterChanges(before, after).flatMap((change) => {
    const { was, now } = change;
    const changes = now ? identityChanges(now.path, clusterIdentity(was.objects), clusterIdentity(now.objects)) : [];
    if (changes.length > 0) return changes;
    return [...(now ? versionRefusals(was, now) : []), ...(reviewOf(change).refusals ?? [])];
  });
}
