import { when } from "../../lib/data";
import { CoppiceError, messageOf } from "../../lib/errors";
import type { KubeObject, Strings } from "../../lib/objects";
import { placeholders, revealFrom } from "../../lib/secrets";
import type { Upstream } from "../../lib/upstream";
import { clustersAmong } from "../cluster/view";
import { clustersOf, type Stack } from "../model/stack";
import { newChecks } from "../plan/new-checks";
import { type Plan, planBetween } from "../plan/plan";
import { type ClusterRecord, recordOf } from "../plan/record";
import { type Running, runningAmong } from "../plan/running";
import { changedSecretValues } from "../units/changed-secrets";
import { requireCrdFit } from "./crd-check";
import { type Deployed, hashSecrets } from "./deployed";
import { ownObjects, type Rendered, renderedWithoutChecks, renderStack, withoutChecks } from "./objects";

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
  /** As `render --own` prints them, less a health check that is withheld. */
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

/**
 * Says what a stack would change, and what is refused. `plan`, the preview and `up` all ask this function and nothing
 * else, so they cannot disagree. Without `secrets`, their values are left unchecked.
 */
export async function reviewStack(
  stack: Stack,
  baseline: Baseline | undefined,
  upstream: Upstream,
  secrets?: Strings,
): Promise<Reviewed> {
  const before = baseline?.objects ?? [];
  const { running, blind } = observedIn(baseline);
  const isRendering = !running && blind === undefined && baseline?.secrets === undefined;
  const wanted = await ownObjects(stack);
  const checks = newChecks(before, wanted, isRendering ? "offline" : running);
  const objects = withoutChecks(wanted, checks.withheld);
  const hashes = hashSecrets(secrets ?? {});
  const rotated = Object.keys(hashes).filter((name) => (baseline?.secrets?.[name] ?? hashes[name]) !== hashes[name]);
  const known = (name: string): ClusterRecord => ({
    protect: baseline?.protected?.includes(name),
    cni: baseline?.hasCalico && (baseline.hasCalico(name) ? "calico" : "none"),
  });
  const between = planBetween(before, objects, rotated, known, running);
  // Only an earlier Coppice left `protect` out of its record.
  const isUpgrade = baseline && recordOf(baseline.objects).cluster(stack.management.name).protect === undefined;
  const trimmed = when(isUpgrade, ...clustersOf(stack)).flatMap(({ name, settings }) =>
    changedSecretValues(name, settings.units, secrets ?? {}),
  );
  const fallback = when(
    blind !== undefined,
    `The machines that run could not be seen, so this compares with the last successful update, and misses what a failed one has changed. ${blind ?? ""}`,
  );
  const plan = { ...between, warnings: [...fallback, ...between.warnings, ...checks.warnings, ...trimmed] };
  try {
    await requireCrdFit(stack, upstream);
    const rendered = await renderStack(stack, upstream, secrets ? revealFrom(secrets) : placeholders);
    return { plan, objects, live: baseline?.live, rendered: renderedWithoutChecks(rendered, checks.withheld) };
  } catch (error) {
    if (!(error instanceof CoppiceError)) throw error;
    return { plan: { ...plan, refusals: [...plan.refusals, ...messageOf(error).split("\n")] }, objects };
  }
}
