// What becomes of each drifted object. Nothing here reads or writes a cluster.
import { dig, pick } from "../../lib/data";
import { componentOf, forApply, idOf, isCrd, isKind, type KubeObject, nameOf, unmet } from "../../lib/objects";
import { SECRET_CHECKSUM } from "../../lib/pods";
import { CLUSTERCTL_LABEL } from "../cluster-api/objects";
import { coveredBy } from "../cluster/health-checks";
import { infrastructureOf, traitsOfKind } from "../cluster/infrastructure";
import { inventoryIn } from "../cluster/inventory";
import { isPool, replicasFor } from "../cluster/machines";
import type { Drift, DriftedField } from "../model/drift";
import { isControlPlane, isPaused } from "../model/kinds";
import { refusalsOf } from "../plan/refusals";
import { replacementReasons } from "../plan/rolling";
import type { Applied } from "./applied";
import { defines, type Finding } from "./detect";
import { type Difference, differencesOf, isUnder, withValues } from "./differences";
import { driftModeOf } from "./helm";
import type { Seen } from "./observe";

export interface Context {
  readonly management: Seen | undefined;
  /** What `pulumi up` would apply today, by cluster and ID. Undefined if the stack cannot be rendered. */
  readonly today: ((cluster: string, id: string) => readonly KubeObject[]) | undefined;
  /** Today's stack, as `render --own` prints it. */
  readonly own: readonly KubeObject[];
  /** What `observeLive` found, if the management cluster answered it. */
  readonly live: readonly KubeObject[] | undefined;
}

export interface Decision {
  readonly drift: Drift;
  readonly finding: Finding;
  /** Takes the place of the applied object, where that is gone and today's stack changes it. */
  readonly successor?: KubeObject;
}

type Verdict = Pick<Drift, "repair" | "advice"> & Pick<Decision, "successor">;

const NO_MACHINES = { replaced: 0, deleted: 0, created: 0 };
const LEFT_TO_UP: Verdict = { repair: "up", advice: "Today's stack changes or removes it anyway" };
const RESTORE = "restore the management cluster's backup (docs/backups.md)";

/** Somebody may have typed a password into any other text. */
function shown(value: unknown, { steps }: Difference): string | undefined {
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  const isHarmless = /^(image|version|name)$/.test(steps.at(-1) ?? "") && !steps.includes("values");
  return typeof value === "string" && isHarmless ? value : undefined;
}

function fieldOf(item: KubeObject, difference: Difference): DriftedField {
  const { path, by, applied, found, steps } = difference;
  if (item.kind === "Secret" || steps[0] === "data" || steps.includes(SECRET_CHECKSUM)) return { path, by };
  return { path, applied: shown(applied, difference), found: shown(found, difference), by };
}

/** The cluster whose machines an object in the management cluster stands for. */
const subjectOf = ({ object }: Pick<Finding, "object">): string | undefined =>
  componentOf(object) === "cluster" ? (object.metadata.namespace ?? object.metadata.name) : undefined;

function machinesOf(finding: Finding, { management }: Context): Drift["machines"] {
  const { object: pool, state, differences, release } = finding;
  if (release || !isPool(pool)) return NO_MACHINES;
  const wanted = replicasFor(pool, finding.live);
  if (state !== "changed") return isControlPlane(pool) ? NO_MACHINES : { ...NO_MACHINES, created: wanted };
  const found = withValues(pool, differences);
  const running = replicasFor(found, finding.live);
  const objects = (management?.objects ?? [])
    .filter((item) => subjectOf(item) === subjectOf(finding))
    .map(({ object }) => object);
  const rolls = replacementReasons({ pool: found, objects }, { pool, objects }).length > 0;
  return {
    replaced: rolls ? Math.min(running, wanted) : 0,
    deleted: Math.max(running - wanted, 0),
    created: Math.max(wanted - running, 0),
  };
}

/** Whether two objects ask for the same, apart from what a controller takes over. */
const isSameIntent = (one: KubeObject, other: KubeObject, controllerFields: readonly string[] = []): boolean =>
  one.apiVersion === other.apiVersion &&
  [...differencesOf(one, other), ...differencesOf(other, one)].every((difference) =>
    controllerFields.some((path) => isUnder(difference, path.split("."))),
  );

/** Whether an update would create or change any of these objects. */
export const changesAny = (objects: readonly KubeObject[], applied: readonly Applied[]): boolean =>
  objects.some(
    (item) =>
      !applied.some(
        ({ object, controllerFields }) =>
          idOf(object) === idOf(item) && isSameIntent(object, forApply(item), controllerFields),
      ),
  );

/** Whether an update would create, change or delete any of one cluster's Cluster API objects. */
export function changesMachines(objects: readonly KubeObject[], applied: readonly Applied[]): boolean {
  const [subject] = objects.map((object) => subjectOf({ object }));
  const before = applied.filter((item) => subjectOf(item) === subject);
  return before.length !== objects.length || changesAny(objects, before);
}

/** Why an object that is gone must not simply be made again. */
function dangerOf(finding: Finding, { management }: Context): string | undefined {
  const { object } = finding;
  // A move carries the kinds that have this label, so their objects are the record of machines and addresses.
  if (isCrd(object) && dig(object.metadata.labels, CLUSTERCTL_LABEL) !== undefined)
    return dig(object.metadata.labels, `${CLUSTERCTL_LABEL}/core`) === undefined
      ? `Its objects went with it. If there were any, ${RESTORE}; if not, apply the CRD from the output of coppice render`
      : undefined;
  const subject = subjectOf(finding);
  if (subject === undefined) return undefined;
  if (traitsOfKind(object.kind).deletesSlowly)
    return `A new one would wipe the host's disks. To keep them, ${RESTORE}; otherwise take the host out of the stack, run coppice start, and add it again`;
  if (!/^(Cluster|Namespace)$/.test(object.kind) && !isControlPlane(object) && !infrastructureOf([object]))
    return undefined;
  const otherwise = ", or take the cluster out of the stack once its machines are gone";
  return `A new one would build a second cluster. To get it back, ${RESTORE}${subject === management?.cluster ? "" : otherwise}`;
}

/** Putting an edit back is a change like any other, from the edited object to the stack's. */
function refusalOf(finding: Finding, { own, management }: Context): string | undefined {
  const { object, differences } = finding;
  if (!componentOf(object) || object.kind === "Secret" || finding.cluster !== management?.cluster) return undefined;
  const namespaces = [management.cluster, object.metadata.namespace];
  const after = own.filter((item) => componentOf(item) !== "cluster" || namespaces.includes(item.metadata.namespace));
  const before = after.map((item) => (idOf(item) === idOf(object) ? withValues(item, differences) : item));
  const refusals = refusalsOf(before, after, () => ({}));
  return refusals.length > 0 ? `Make the stack agree with the cluster, because ${refusals.join("; ")}` : undefined;
}

/** A move and a restore pause the Cluster, and nothing may change under them. */
function pauseOf({ cluster, object, release }: Finding, { management }: Context): string | undefined {
  const concerned = [management?.cluster, cluster, (release ?? object).metadata.namespace];
  const paused = management?.objects.find(
    ({ live }) => isKind(live, "Cluster") && isPaused(live) && concerned.includes(live.metadata.name),
  );
  return paused && `It is left as it is while ${nameOf(paused.object)} is paused, as in a restore or a move`;
}

/** A check replaces a machine that has long been sick at once, and may have been removed for that very reason. */
function sicknessUnder({ object, release }: Finding, { live }: Context): string | undefined {
  if (release || object.kind !== "MachineHealthCheck") return undefined;
  const sick = coveredBy(object, live ?? []).filter((machine) => unmet(machine, "Ready").length > 0);
  if (live && sick.length === 0) return undefined;
  return `It is put back once its machines are Ready, since it could replace ${sick.map(nameOf).join(", ") || "one"} at once`;
}

/** A pool takes and leaves hosts by the disk settings that are live, and only the update applies today's. */
function staleHostsUnder(finding: Finding, { own, management }: Context): string | undefined {
  if (finding.release || !isPool(finding.object)) return undefined;
  const inventory = inventoryIn(own.filter((object) => subjectOf({ object }) === subjectOf(finding))) ?? [];
  const hosts = inventory.filter((item) => !isPool(item));
  return changesAny(hosts, management?.objects ?? [])
    ? "Today's stack changes its hosts or their disks, which must come first. Run coppice start again once this update has applied that and stopped"
    : undefined;
}

function verdictOn(finding: Finding, all: readonly Finding[], context: Context): Verdict {
  const { cluster, object, release, state, isServed, controllerFields } = finding;
  const pause = pauseOf(finding, context);
  if (pause) return { repair: "skipped", advice: pause };
  if (!context.today) return { repair: "skipped", advice: "Nothing is put back while the stack cannot be rendered" };
  const declared = release ?? object;
  const wanted = context.today(release ? (context.management?.cluster ?? "") : cluster, idOf(declared));
  const [next] = wanted;
  if (!next) return LEFT_TO_UP;
  const stays = wanted.some((item) => isSameIntent(declared, item, controllerFields));
  if (release && stays && driftModeOf(release) === "warn")
    return { repair: "skipped", advice: "The unit's driftDetection only warns" };
  if (release) return stays ? { repair: "start" } : LEFT_TO_UP;
  if (state === "changed" && !stays) return LEFT_TO_UP;

  const advice = state === "changed" ? refusalOf(finding, context) : dangerOf(finding, context);
  if (advice) return { repair: "refused", advice };
  const later = sicknessUnder(finding, context) ?? staleHostsUnder(finding, context);
  if (later) return { repair: "skipped", advice: later };
  if (!isServed && !all.some((other) => other.cluster === cluster && defines(other.object, object)))
    return {
      repair: "skipped",
      advice: `The cluster does not serve ${object.kind} in ${object.apiVersion}. Apply its CRD, which coppice render prints if it is Coppice's, and run coppice start again`,
    };
  if (stays || next.apiVersion !== object.apiVersion) return { repair: "start" };
  // Pulumi cannot update an object that is gone, and the old values would only be changed again.
  const forPulumi = pick(object.metadata.annotations ?? {}, (key) => key.startsWith("pulumi.com/"));
  const metadata = { ...next.metadata, annotations: { ...next.metadata.annotations, ...forPulumi } };
  return { repair: "start", successor: { ...next, metadata } };
}

export const decideRepairs = (findings: readonly Finding[], context: Context): Decision[] =>
  findings.map((finding) => {
    const { cluster, object, state, differences, release } = finding;
    const { successor, ...verdict } = verdictOn(finding, findings, context);
    const drift = {
      cluster,
      id: idOf(object),
      unit: release?.metadata.name,
      state,
      fields: differences.map((difference) => fieldOf(object, difference)),
      machines:
        verdict.repair === "up" ? NO_MACHINES : machinesOf({ ...finding, object: successor ?? object }, context),
      ...verdict,
    };
    return { drift, finding, successor };
  });
