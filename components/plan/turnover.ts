// How many machines a change replaces, deletes and creates: from what runs where that is known, else from what is deployed.
import { fingerprint, unique, when } from "../../lib/data";
import { isAppliedByPulumi, type KubeObject } from "../../lib/objects";
import { asPool, hasNode, replicasFor, wantedBy } from "../cluster/machines";
import type { ClusterView } from "../model/cluster";
import { CONTROL_PLANE } from "../model/settings/cluster";
import { outdatedMachines } from "./outdated";
import { replacementReasons, stateOf } from "./rolling";
import type { Running, RunningCluster } from "./running";

/** One cluster's part in a change. */
export interface Sides {
  readonly name: string;
  readonly was?: ClusterView;
  readonly now?: ClusterView;
  /** Undefined if the clusters were not observed. */
  readonly running?: Running;
}

export interface Tally {
  readonly machines: number;
  readonly reasons: string[];
}

export interface Turnover {
  readonly replaced?: Tally;
  readonly deleted?: Tally;
  readonly created?: Tally;
  /** Outdated machines that get no successor, because the pool has enough of the wanted ones. */
  readonly surplus?: Tally & { readonly nodes: number };
}

const replicasOf = (pool: KubeObject | undefined): number => (pool ? wantedBy(pool).replicas : 0);

const tally = (machines: number, reasons: string[]): Tally | undefined =>
  machines > 0 && reasons.length > 0 ? { machines, reasons } : undefined;

/** The pools that only a failed update has applied. The next one deletes those that the stack lacks. */
const appliedPools = (cluster: RunningCluster | undefined): string[] =>
  [...(cluster?.pools ?? [])].flatMap(([name, { pool }]) => when(isAppliedByPulumi(pool), name));

/** The control plane comes first. */
export function poolNamesOf({ name, was, now, running }: Sides): string[] {
  const names = [...(was?.pools.keys() ?? []), ...(now?.pools.keys() ?? []), ...appliedPools(running?.get(name))];
  return unique([CONTROL_PLANE, ...names.sort()]);
}

export function turnoverOf({ name: cluster, was, now, running }: Sides, name: string): Turnover {
  const [deployed, wanted] = [stateOf(was, name), stateOf(now, name)];
  const live = running?.get(cluster)?.pools.get(name);
  const old = running ? live?.pool : deployed?.pool;
  const from = replicasOf(old);
  // An edit of a pool applies all of it again, and so overrules an autoscaler if the pool has a count.
  const isOverruled =
    wanted &&
    asPool(wanted.pool)?.spec?.replicas !== undefined &&
    fingerprint(deployed?.pool) !== fingerprint(wanted.pool);
  const to = wanted && !isOverruled ? replicasFor(wanted.pool, live?.pool) : replicasOf(wanted?.pool);
  const isEdit = !live || from === replicasOf(deployed?.pool);
  const resized = (verb: string): string =>
    isEdit ? `replicas is ${verb}` : `replicas is ${verb} from the live ${from} to ${to}`;
  const exists = running ? running.has(cluster) : was !== undefined;
  const sizes = {
    deleted: tally(from - to, [wanted ? resized("lowered") : `the ${now ? "pool" : "cluster"} is removed or renamed`]),
    created: tally(to - from, [old ? resized("raised") : `the ${exists ? "pool" : "cluster"} is new`]),
  };
  const staying = Math.min(from, to);
  if (!wanted || staying === 0) return sizes;
  if (!live) return { ...sizes, replaced: deployed && tally(staying, replacementReasons(deployed, wanted)) };

  const outdated = outdatedMachines(live, deployed, wanted);
  const reasons = unique(outdated.flatMap((item) => item.reasons));
  const current = live.machines.filter(({ metadata }) => !metadata.deletionTimestamp).length - outdated.length;
  if (current < to) return { ...sizes, replaced: tally(Math.min(outdated.length, staying), reasons) };
  const surplus = tally(outdated.length - (sizes.deleted?.machines ?? 0), reasons);
  const nodes = outdated.filter(({ machine }) => hasNode(machine)).length;
  return { ...sizes, surplus: surplus && { ...surplus, nodes: Math.min(nodes, surplus.machines) } };
}
