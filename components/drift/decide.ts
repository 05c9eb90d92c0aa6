// What becomes of each drifted object. Nothing here reads or writes a cluster.
import { pick } from "../../lib/data";
import { idOf, type KubeObject } from "../../lib/objects";
import { SECRET_CHECKSUM } from "../../lib/pods";
import { isPool, replicasFor } from "../cluster/machines";
import type { Drift, DriftedField } from "../model/drift";
import { isControlPlane } from "../model/kinds";
import { replacementReasons } from "../plan/rolling";
import { defines, type Finding } from "./detect";
import { type Difference, withValues } from "./differences";
import { driftModeOf } from "./helm";
import { type Context, dangerOf, pauseOf, refusalOf, sicknessUnder, staleHostsUnder } from "./hazards";
import { isSameIntent, subjectOf } from "./intent";

export interface Decision {
  readonly drift: Drift;
  readonly finding: Finding;
  /** Takes the place of the applied object, where that is gone and today's stack changes it. */
  readonly successor?: KubeObject;
}

type Verdict = Pick<Drift, "repair" | "advice"> & Pick<Decision, "successor">;

const NO_MACHINES = { replaced: 0, deleted: 0, created: 0 };
const LEFT_TO_UP: Verdict = { repair: "up", advice: "Today's stack changes or removes it anyway" };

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
