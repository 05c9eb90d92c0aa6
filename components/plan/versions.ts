import { unique, when } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";
import { compareVersions, minorOf } from "../../lib/version";
import { distributionOf } from "../cluster/distribution";
import { wantedBy } from "../cluster/machines";
import type { ClusterView } from "../model/cluster";
import { CONTROL_PLANE } from "../model/settings/cluster";
import { poolThatMade, versionOf } from "./outdated";
import { nodesOf } from "./running";
import { type Sides, turnoverOf } from "./turnover";

type Staying = Sides & { readonly now: ClusterView };

const planeMinorOf = ({ pools }: ClusterView): number | undefined => {
  const plane = pools.get(CONTROL_PLANE);
  return plane && minorOf(wantedBy(plane).version);
};

/** Whether Cluster API holds back a pool's new machines, because they join only a control plane of its own minor. */
export function isLeftBehind(cluster: ClusterView, pool: KubeObject): boolean {
  const { version } = wantedBy(pool);
  return (
    minorOf(version) !== (planeMinorOf(cluster) ?? minorOf(version)) &&
    distributionOf(cluster.objects)?.comparison.holdsBack?.(pool) === true
  );
}

/** The versions that a pool's nodes run, the oldest first. Where none is seen, the deployed version stands in. */
function versionsOf({ name, was, running }: Sides, pool: string): string[] {
  const seen = unique(nodesOf(running?.get(name)?.pools.get(pool)).map(versionOf)).sort(compareVersions);
  const deployed = was?.pools.get(pool);
  return seen.length === 0 && deployed ? [wantedBy(deployed).version] : seen;
}

function poolRefusals(sides: Staying, name: string, pool: KubeObject): string[] {
  const { was, now } = sides;
  const { version: to, replicas } = wantedBy(pool);
  const versions = versionsOf(sides, name);
  const [oldest = to, newest = to] = [versions[0], versions.at(-1)];
  const deployed = was?.pools.get(name);
  const isUnfinished = versions.length > 1 || !deployed || wantedBy(deployed).version !== newest;
  const at = `${now.path}.version: the pool ${name} runs ${versions.join(" and ")}`;
  const way = isUnfinished ? `. Finish the upgrade that has begun: set version to ${newest} and run pulumi up.` : "";
  if (compareVersions(to, newest) < 0) return [`${at}, and a downgrade is not possible; found ${to}${way}`];

  // No such worker can be made at the version in between, so one that is far behind goes straight to the end.
  const plane = versionsOf(sides, CONTROL_PLANE).at(-1);
  const catchesUp =
    plane && distributionOf(now.objects)?.comparison.needsSameMinor?.(pool) && minorOf(plane) !== minorOf(oldest);
  // An upgrade that has reached some nodes has no other way to go.
  if (minorOf(to) > minorOf(oldest) + 1 && minorOf(to) > minorOf(newest) && !catchesUp) {
    const next = minorOf(newest) > minorOf(oldest) ? minorOf(newest) : minorOf(oldest) + 1;
    const advice = minorOf(newest) > minorOf(oldest) ? way : "";
    return [`${at}, and an upgrade cannot skip a minor version; go to 1.${next} first, found ${to}${advice}`];
  }
  if (replicas === 0 || !isLeftBehind(now, pool)) return [];
  const { created, replaced } = turnoverOf(sides, name);
  return when(
    created ?? replaced,
    `${now.path}.workers.${name}.version: this change makes new machines, and kubeadm joins them only to a control plane of their own minor version; set a 1.${planeMinorOf(now) ?? ""} version, found ${to}`,
  );
}

export const versionRefusals = (sides: Staying): string[] =>
  [...sides.now.pools].flatMap(([name, pool]) => poolRefusals(sides, name, pool));

/** What keeps the control plane's new machines from joining those that run. */
export function memberRefusals({ name, now, running }: Staying): string[] {
  const [live, plane] = [running?.get(name)?.pools.get(CONTROL_PLANE), now.pools.get(CONTROL_PLANE)];
  const comparison = distributionOf(now.objects)?.comparison;
  if (!live || !plane) return [];
  return nodesOf(live)
    .flatMap((machine) => comparison?.memberRejections?.(poolThatMade(machine, live), plane) ?? [])
    .map((reason) => `${now.path}.${reason}`);
}
