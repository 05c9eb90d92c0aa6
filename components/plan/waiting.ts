// Which of a plan's consequences must wait, for a hold, a maintenance window or a lower wave.
import { plain, unique, when } from "../../lib/data";
import { idOf, type KubeObject } from "../../lib/objects";
import { compareVersions } from "../../lib/version";
import { isOpen, nextOpening } from "../../lib/window";
import { hasNode, poolEdits, wantedBy } from "../cluster/machines";
import { isTemplate } from "../cluster/templates";
import { clustersAmong } from "../cluster/view";
import { type Cluster, type ClusterView, waveNumberOf } from "../model/cluster";
import type { Pending } from "../model/pending";
import { CONTROL_PLANE } from "../model/settings/cluster";
import { asRendered, type Kept, lastApplied, withInPlaceChanges } from "./kept";
import { outdatedMachines } from "./outdated";
import { appliedPartOf } from "./ownership";
import type { Consequence, Plan } from "./plan";
import { type PoolState, replacementReasons, stateOf } from "./rolling";
import type { Running, RunningCluster, RunningPool } from "./running";

/** When the update runs. With `windows`, all are taken to be open, or closed. */
export interface Moment {
  readonly now: Date;
  readonly windows?: "open" | "closed";
}

type Wait = Pick<Pending, "until" | "opens">;

export interface Waiting {
  readonly kept: ReadonlyMap<string, Kept>;
  readonly pending: Pending[];
}

/** A hold takes one cluster out of a rollout. A closed window only delays it, and so the waves after it too. */
function waitsOf(clusters: readonly Cluster[], { replacements }: Plan, { now, windows }: Moment): Map<string, Wait> {
  const waits = new Map<string, Wait>();
  let lowest = Infinity;
  for (const cluster of clusters) {
    const { name, isManagement } = cluster;
    const { hold, maintenanceWindow: window } = cluster.settings;
    const rolls = replacements.some((item) => item.cluster === name);
    if (hold) waits.set(name, { until: "released" });
    else if (rolls && waveNumberOf(cluster) > lowest) waits.set(name, { until: "wave" });
    else if (rolls && window && (windows ? windows === "closed" : !isOpen(window, now))) {
      waits.set(name, { until: "window", opens: nextOpening(window, now).toISOString().replace(":00.000", "") });
      if (!isManagement) lowest = Math.min(lowest, waveNumberOf(cluster));
    }
  }
  return waits;
}

/** Whether all that a change replaces in a pool is machines that never became nodes. */
function isRepair(live: RunningPool | undefined, was: PoolState | undefined, now: PoolState | undefined): boolean {
  return Boolean(live && now && outdatedMachines(live, was, now).every(({ machine }) => !hasNode(machine)));
}

interface Subject {
  readonly was: ClusterView;
  readonly now: ClusterView;
  readonly live: RunningCluster | undefined;
  readonly sources: readonly KubeObject[];
  readonly plan: Plan;
  readonly wait: Wait;
}

function pendingIn(
  { now, wait }: Subject,
  name: string,
  list: readonly Consequence[],
  action: Pending["action"],
): Pending[] {
  return list
    .filter(({ cluster, pool }) => cluster === now.name && pool === name)
    .map(({ cluster, pool, machines, reasons }) => ({ cluster, pool, action, machines, reasons, ...wait }));
}

/** The pool as it was last applied, which only a failed update may have done. Undefined for one that is new. */
function appliedPool({ was, now, live }: Subject, name: string): KubeObject | undefined {
  const [deployed, running] = [stateOf(was, name), live?.pools.get(name)];
  if (deployed) return lastApplied(deployed, running);
  const wanted = now.pools.get(name);
  return wanted && running && plain({ ...wanted, spec: appliedPartOf(running.pool).spec });
}

/** What takes one pool's place, with its health check. `isAhead` says that its machines could not join the control plane. */
function keepPool(
  subject: Subject,
  name: string,
  { mayShrink, isAhead = false }: { mayShrink: boolean; isAhead?: boolean },
): Pick<Kept, "pools"> & Pick<Waiting, "pending"> {
  const { was, now, live, sources, plan } = subject;
  const [old, wanted] = [appliedPool(subject, name), stateOf(now, name)];
  const replaced = pendingIn(subject, name, plan.replacements, "replace");
  const deleted = mayShrink ? [] : pendingIn(subject, name, plan.deletions, "delete");
  const rolls = isAhead || (replaced.length > 0 && !isRepair(live?.pools.get(name), stateOf(was, name), wanted));
  const shrinks = old && deleted.length > 0 && (!wanted || wantedBy(wanted.pool).replicas < wantedBy(old).replicas);
  const differs = old && wanted && replacementReasons({ pool: old, objects: sources }, wanted).length > 0;
  if (!old || !(shrinks || (rolls && differs))) return { pools: [], pending: [] };
  // A worker pool that stays has the check that the stack gives it, which may be none.
  const check = was.objects.filter(
    ({ kind, metadata }) => kind === "MachineHealthCheck" && metadata.name === old.metadata.name,
  );
  return {
    pools:
      wanted && !shrinks
        ? [withInPlaceChanges(old, wanted.pool)]
        : [old, ...when(!wanted || name === CONTROL_PLANE, ...check)],
    pending: [...when(shrinks, ...deleted), ...when(differs, ...replaced)],
  };
}

function keep(subject: Subject): Kept & Pick<Waiting, "pending"> {
  const { was, now, sources, plan, wait } = subject;
  const isHeld = wait.until === "released";
  const plane = keepPool(subject, CONTROL_PLANE, { mayShrink: !isHeld });
  const [staying = now.pools.get(CONTROL_PLANE)] = plane.pools;
  const isAhead = (name: string): boolean => {
    const wanted = now.pools.get(name);
    return Boolean(wanted && staying && compareVersions(wantedBy(wanted).version, wantedBy(staying).version) > 0);
  };
  const names = unique([...was.pools.keys(), ...now.pools.keys()]).filter((name) => name !== CONTROL_PLANE);
  const unmade = names.filter((name) => isAhead(name) && !appliedPool(subject, name));
  // A pool that is not made yet may be the successor of one that goes.
  const mayShrink = !isHeld && unmade.length === 0;
  const all = [plane, ...names.map((name) => keepPool(subject, name, { mayShrink, isAhead: isAhead(name) }))];
  return {
    sources,
    pools: all.flatMap(({ pools }) => pools),
    unmade: unmade.flatMap((name) => now.pools.get(name)?.metadata.name ?? []),
    pending: [
      ...all.flatMap(({ pending }) => pending),
      ...unmade.flatMap((name) => pendingIn(subject, name, plan.creations, "create")),
    ],
  };
}

/** What is deployed, and then what only a later update has applied. */
function sourcesOf({ objects }: ClusterView, live: RunningCluster | undefined): KubeObject[] {
  const known = new Set(objects.map(idOf));
  const later = (live?.objects ?? []).filter(
    (item) => item.kind === "Secret" || (isTemplate(item) && !known.has(idOf(item))),
  );
  return [...objects, ...later.map(asRendered)];
}

/** `plan` is that from `before` to `after`, with nothing left to wait. */
export function waitingIn(
  clusters: readonly Cluster[],
  plan: Plan,
  { before, after, running }: { before: readonly KubeObject[]; after: readonly KubeObject[]; running?: Running },
  moment: Moment,
): Waiting {
  const waits = waitsOf(clusters, plan, moment);
  const [old, wanted] = waits.size > 0 ? [clustersAmong(before), clustersAmong(after)] : [[], []];
  const all = wanted.flatMap((now) => {
    const [was, wait] = [old.find(({ name }) => name === now.name), waits.get(now.name)];
    const live = running?.get(now.name);
    const result = was && wait && keep({ was, now, live, sources: sourcesOf(was, live), plan, wait });
    return result && result.pools.length + result.unmade.length > 0 ? [[now.name, result] as const] : [];
  });
  return { kept: new Map(all), pending: all.flatMap(([, { pending }]) => pending) };
}

/** What a plan still does to the machines of held clusters, once all that can wait does. */
export function breachesOfHold(
  clusters: readonly Cluster[],
  plan: Plan,
  objects: readonly KubeObject[],
  running: Running | undefined,
): Pick<Plan, "refusals" | "warnings"> {
  const held = new Map(clusters.filter(({ settings }) => settings.hold).map((cluster) => [cluster.name, cluster]));
  const views = held.size > 0 ? clustersAmong(objects) : [];
  const isUnderWay = ({ cluster, pool }: Consequence): boolean => {
    const wanted = views.find(({ name }) => name === cluster)?.pools.get(pool);
    const live = running?.get(cluster)?.pools.get(pool)?.pool;
    return Boolean(wanted && live && poolEdits(wanted, live).length === 0);
  };
  const losesNodes = ({ cluster, pool }: Consequence): boolean =>
    !isRepair(
      running?.get(cluster)?.pools.get(pool),
      undefined,
      stateOf(
        views.find(({ name }) => name === cluster),
        pool,
      ),
    );
  const [replaced = [], deleted = []] = [plan.replacements.filter(losesNodes), plan.deletions].map((list) =>
    list.filter(({ cluster }) => held.has(cluster)),
  );
  return {
    refusals: [...replaced.filter((item) => !isUnderWay(item)), ...deleted].map(
      ({ cluster, pool, reasons }) =>
        `${held.get(cluster)?.path.join(".") ?? ""}.hold: cannot keep the machines of the pool ${pool}, because ${reasons.join(", ")}. Make the stack agree with what runs, or release the hold.`,
    ),
    warnings: replaced
      .filter(isUnderWay)
      .map(({ cluster, pool }) => `${cluster}/${pool}: its rollout has begun, and a hold does not stop that.`),
  };
}
