import { unique, when } from "../../lib/data";
import { CoppiceError, messageOf } from "../../lib/errors";
import { componentOf, type KubeObject, type Strings } from "../../lib/objects";
import { placeholders, revealFrom } from "../../lib/secrets";
import type { Upstream } from "../../lib/upstream";
import { wantedBy } from "../cluster/machines";
import { clustersAmong } from "../cluster/view";
import type { Cluster } from "../model/cluster";
import { isControlPlane } from "../model/kinds";
import { ignoresWindows } from "../model/pending";
import type { RenderedCluster } from "../model/rendered";
import { clustersOf, type Stack } from "../model/stack";
import { clusterChanges } from "../plan/clusters";
import { inPlaceWarnings, type Lookup, valuesIn, withKept } from "../plan/kept";
import { departures, releaseMoveRefusals } from "../plan/moves";
import { newChecks } from "../plan/new-checks";
import { type Plan, planBetween } from "../plan/plan";
import { type ClusterRecord, recordOf } from "../plan/record";
import { type Running, runningAmong } from "../plan/running";
import { breachesOfHold, type Moment, type Waiting, waitingIn } from "../plan/waiting";
import { changedSecretValues } from "../units/changed-secrets";
import { requireCrdFit } from "./crd-check";
import { type Deployed, hashSecrets } from "./deployed";
import { keysInUse, reviewKeys, withSafeKeys } from "./keys";
import { managementObjects, objectsInside, ownObjects, type Rendered, renderStack, withoutChecks } from "./objects";

/** What a stack is compared with: what is deployed, or a rendering, which has the objects alone. */
export interface Baseline extends Pick<Deployed, "objects">, Partial<Pick<Deployed, "protected" | "secrets">> {
  /** Whether the state has Calico's release in a cluster. */
  readonly hasCalico?: (cluster: string) => boolean;
  /** What runs, from `observeLive`. It outranks `objects`, which is only the last success. */
  readonly live?: KubeObject[];
  /** Why the cluster could not be asked. */
  readonly unreachable?: string;
}

export interface Reviewed {
  readonly plan: Plan;
  /** As `render --own` prints them, less what is withheld or pending. */
  readonly objects: KubeObject[];
  /** What `up` applies. Undefined only if the plan has a refusal. */
  readonly rendered?: Rendered;
  /** The baseline's. */
  readonly live?: KubeObject[];
}

/** What runs, or why the review has to do without. */
function observedIn(baseline: Baseline | undefined): { running?: Running; blind?: string } {
  if (!baseline?.live) return { blind: baseline?.unreachable };
  const running = runningAmong(baseline.live);
  const name = clustersAmong(baseline.objects)[0]?.name;
  // As after an interrupted destroy, which has moved it to the bootstrap cluster.
  return name === undefined || running.has(name)
    ? { running }
    : { blind: `The Cluster ${name} is not in its own API.` };
}

/** The part of a review that needs no upstream release. */
export interface Outcome extends Pick<Reviewed, "plan" | "objects"> {
  /** With the keys that this update may write with, and the versions of the control planes that stay. */
  readonly stack: Stack;
  /** Takes from a rendering of that stack what this update leaves for later. */
  readonly withheld: (rendered: Rendered, valueOf?: Lookup) => Rendered;
}

function allWithKept(objects: readonly KubeObject[], kept: Waiting["kept"]): KubeObject[] {
  const views = new Map(clustersAmong(objects).map((view) => [view.name, view.objects]));
  return objects.flatMap((item) => {
    const name = componentOf(item) === "cluster" ? (item.metadata.namespace ?? "") : "";
    const [own = [], waiting] = [views.get(name), kept.get(name)];
    return waiting ? (item === own[0] ? withKept(own, waiting) : []) : [item];
  });
}

/** The cloud controller and the backup job follow the control plane's version. */
function withKeptVersions(stack: Stack, kept: Waiting["kept"]): Stack {
  const behind = (cluster: Cluster): Cluster => {
    const plane = kept.get(cluster.name)?.pools.find(isControlPlane);
    return plane
      ? { ...cluster, controlPlane: { ...cluster.controlPlane, version: wantedBy(plane).version } }
      : cluster;
  };
  return { ...stack, management: behind(stack.management), workloads: stack.workloads.map(behind) };
}

export const presentMoment = (): Moment => ({ now: new Date(), windows: ignoresWindows() ? "open" : undefined });

export async function outcomeOf(
  asked: Stack,
  baseline: Baseline | undefined,
  secrets: Strings = {},
  moment = presentMoment(),
): Promise<Outcome> {
  const before = baseline?.objects ?? [];
  const { running, blind } = observedIn(baseline);
  const isRendering = !running && blind === undefined && baseline?.secrets === undefined;
  const inUse = keysInUse(before, running);
  const stack = withSafeKeys(asked, inUse);
  const wanted = await ownObjects(stack);
  const checks = newChecks(before, wanted, isRendering ? "offline" : running);
  const after = withoutChecks(wanted, checks.withheld);
  const hashes = hashSecrets(secrets);
  const rotated = Object.keys(hashes).filter((name) => (baseline?.secrets?.[name] ?? hashes[name]) !== hashes[name]);
  const known = (name: string): ClusterRecord => ({
    protect: baseline?.protected?.includes(name),
    cni: baseline?.hasCalico && (baseline.hasCalico(name) ? "calico" : "none"),
  });

  const whole = planBetween(before, after, rotated, known, running);
  const { kept, pending } = waitingIn(clustersOf(stack), whole, { before, after, running }, moment);
  const behind = withKeptVersions(stack, kept);
  const objects = kept.size > 0 ? allWithKept(withoutChecks(await ownObjects(behind), checks.withheld), kept) : after;
  const frozen = kept.size > 0 ? inPlaceWarnings(after, objects) : [];
  const between = kept.size > 0 ? planBetween(before, objects, rotated, known, running) : whole;
  const hold = breachesOfHold(clustersOf(stack), between, objects, running);
  const keys = reviewKeys(stack, after, { inUse, running, secrets, rotated });
  // A held cluster may fall several versions behind its settings, and must not stop the others' updates for that.
  const later = whole.refusals
    .filter((text) => !between.refusals.includes(text))
    .map((text) => `What is pending will be refused: ${text}`);

  // Only an earlier Coppice left `protect` out of its record.
  const isUpgrade = baseline && recordOf(baseline.objects).cluster(stack.management.name).protect === undefined;
  const trimmed = when(isUpgrade, ...clustersOf(stack)).flatMap(({ name, settings }) =>
    changedSecretValues(name, settings.units, secrets),
  );
  const fallback = when(
    blind !== undefined,
    `The machines that run could not be seen, so this compares with the last successful update, and misses what a failed one has changed. ${blind ?? ""}`,
  );
  const plan = {
    ...between,
    refusals: [...between.refusals, ...hold.refusals, ...keys.refusals],
    pending: [...pending, ...keys.pending],
    warnings: [
      fallback,
      between.warnings,
      later,
      frozen,
      hold.warnings,
      keys.warnings,
      checks.warnings,
      trimmed,
    ].flat(),
  };
  function withheld(rendered: Rendered, valueOf?: Lookup): Rendered {
    const lessened = (item: RenderedCluster): RenderedCluster => {
      const [own, waiting] = [withoutChecks(item.objects, checks.withheld), kept.get(item.cluster.name)];
      return {
        ...item,
        objects: waiting ? withKept(own, waiting, valueOf) : own,
        isPlanePending: waiting?.pools.some(isControlPlane),
      };
    };
    return { ...rendered, management: lessened(rendered.management), workloads: rendered.workloads.map(lessened) };
  }
  return { stack: behind, plan, objects, withheld };
}

/** The moves to and from units of manifests that only the upstream releases show. */
async function requireSafeMoves(
  { plan, objects }: Outcome,
  baseline: Baseline | undefined,
  rendered: Rendered,
  upstream: Upstream,
): Promise<void> {
  const { running } = observedIn(baseline);
  const refusals: string[] = [];
  for (const change of clusterChanges(baseline?.objects ?? [], objects)) {
    const wanted = change.was.isManagement
      ? managementObjects(rendered)
      : rendered.workloads.filter(({ cluster }) => cluster.name === change.was.name).flatMap(objectsInside);
    refusals.push(
      ...departures(change, wanted, running),
      ...(await releaseMoveRefusals(change, plan.uninstalls, upstream)),
    );
  }
  const unsaid = unique(refusals).filter((text) => !plan.refusals.includes(text));
  if (unsaid.length > 0) throw new CoppiceError(unsaid.join("\n"));
}

/**
 * Says what a stack would change, and what is refused. `plan`, the preview and `up` all ask this function and nothing
 * else, so they cannot disagree. Without `secrets`, their values are left unchecked.
 */
export async function reviewStack(
  asked: Stack,
  baseline: Baseline | undefined,
  upstream: Upstream,
  secrets?: Strings,
  moment = presentMoment(),
): Promise<Reviewed> {
  const outcome = await outcomeOf(asked, baseline, secrets, moment);
  const { stack, plan, objects, withheld } = outcome;
  const live = baseline?.live;
  try {
    await requireCrdFit(stack, upstream);
    const rendered = await renderStack(stack, upstream, secrets ? revealFrom(secrets) : placeholders);
    await requireSafeMoves(outcome, baseline, rendered, upstream);
    return { plan, objects, live, rendered: withheld(rendered, secrets && valuesIn(live)) };
  } catch (error) {
    if (!(error instanceof CoppiceError)) throw error;
    return { plan: { ...plan, refusals: [...plan.refusals, ...messageOf(error).split("\n")] }, objects };
  }
}
