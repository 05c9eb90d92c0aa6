// Which of a plan's consequences must wait, for a hold, a maintenance window or a lower wave.
import { when } from "../../lib/data";
import { idOf, type KubeObject } from "../../lib/objects";
import { compareVersions } from "../../lib/version";
import { isOpen, nextOpening } from "../../lib/window";
import { poolEdits, wantedBy } from "../cluster/machines";
import { isTemplate } from "../cluster/templates";
import { clustersAmong } from "../cluster/view";
import { type Cluster, type ClusterView, waveNumberOf } from "../model/cluster";
import type { Pending } from "../model/pending";
import { CONTROL_PLANE } from "../model/settings/cluster";
import { asRendered, type Kept, lastApplied, withInPlaceChanges } from "./kept";
import type { Consequence, Plan } from "./plan";
import { replacementReasons } from "./rolling";
import type { Running, RunningCluster } from "./running";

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

function keep(
  was: ClusterView,
  now: ClusterView,
  live: RunningCluster | undefined,
  plan: Plan,
  wait: Wait,
): Kept & Pick<Waiting, "pending"> {
  const known = new Set(was.objects.map(idOf));
  const later = (live?.objects ?? []).filter((item) => isTemplate(item) || item.kind === "Secret").map(asRendered);
  const sources = [...was.objects, ...later.filter((item) => item.kind === "Secret" || !known.has(idOf(item)))];
  const result: Kept & Pick<Waiting, "pending"> = { pools: [], sources, unmade: [], pending: [] };
  let plane = now.pools.get(CONTROL_PLANE);

  for (const name of new Set([CONTROL_PLANE, ...was.pools.keys(), ...now.pools.keys()])) {
    const [deployed, wanted] = [was.pools.get(name), now.pools.get(name)];
    const among = (list: readonly Consequence[], action: Pending["action"]): Pending[] =>
      list
        .filter(({ cluster, pool }) => cluster === now.name && pool === name)
        .map(({ cluster, pool, machines, reasons }) => ({ cluster, pool, action, machines, reasons, ...wait }));
    const [replaced, created] = [among(plan.replacements, "replace"), among(plan.creations, "create")];
    const deleted = wait.until === "released" ? among(plan.deletions, "delete") : [];
    // Its machines could not join the control plane that stays.
    const isAhead = wanted && plane && compareVersions(wantedBy(wanted).version, wantedBy(plane).version) > 0;
    if (!deployed) {
      if (!wanted || !isAhead) continue;
      result.unmade.push(wanted.metadata.name);
      result.pending.push(...created);
      continue;
    }
    if (replaced.length + deleted.length === 0 && !isAhead) continue;
    const old = lastApplied({ pool: deployed, objects: was.objects }, live?.pools.get(name));
    const shrinks = deleted.length > 0 && (!wanted || wantedBy(wanted).replicas < wantedBy(old).replicas);
    const differs =
      wanted && replacementReasons({ pool: old, objects: sources }, { pool: wanted, objects: now.objects }).length > 0;
    if (!shrinks && !differs) continue;
    const kept = wanted && !shrinks ? withInPlaceChanges(old, wanted) : old;
    const check = was.objects.filter(
      ({ kind, metadata }) => shrinks && kind === "MachineHealthCheck" && metadata.name === old.metadata.name,
    );
    // A check that the stack turns off for a pool that stays is the user's way to protect a machine.
    const isTurnedOff = wanted && name !== CONTROL_PLANE;
    result.pools.push(kept, ...(isTurnedOff ? [] : check));
    result.pending.push(...when(shrinks, ...deleted), ...when(differs, ...replaced));
    if (name === CONTROL_PLANE) plane = kept;
  }
  return result;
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
    const result = was && wait && keep(was, now, running?.get(now.name), plan, wait);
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
  const [replaced = [], deleted = []] = [plan.replacements, plan.deletions].map((list) =>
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
