import { when } from "../../lib/data";
import { CoppiceError, messageOf } from "../../lib/errors";
import type { KubeObject, Strings } from "../../lib/objects";
import { placeholders, revealFrom } from "../../lib/secrets";
import type { Upstream } from "../../lib/upstream";
import { clustersOf, type Stack } from "../model/stack";
import { type Plan, planBetween } from "../plan/plan";
import { recordOf } from "../plan/record";
import { changedSecretValues } from "../units/changed-secrets";
import { requireCrdFit } from "./crd-check";
import { type Deployed, hashSecrets } from "./deployed";
import { ownObjects, type Rendered, renderStack } from "./objects";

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
  /** As `render --own` prints them. */
  readonly objects: KubeObject[];
  /** What `up` applies. Undefined only if the plan has a refusal. */
  readonly rendered?: Rendered;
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
  const objects = await ownObjects(stack);
  const hashes = hashSecrets(secrets ?? {});
  const rotated = Object.keys(hashes).filter((name) => (baseline?.secrets?.[name] ?? hashes[name]) !== hashes[name]);
  const between = planBetween(baseline?.objects ?? [], objects, rotated, (name) => ({
    protect: baseline?.protected?.includes(name),
    cni: baseline?.hasCalico && (baseline.hasCalico(name) ? "calico" : "none"),
  }));
  // Only an earlier Coppice left `protect` out of its record.
  const isUpgrade = baseline && recordOf(baseline.objects).cluster(stack.management.name).protect === undefined;
  const trimmed = when(isUpgrade, ...clustersOf(stack)).flatMap(({ name, settings }) =>
    changedSecretValues(name, settings.units, secrets ?? {}),
  );
  const plan = { ...between, warnings: [...between.warnings, ...trimmed] };
  try {
    await requireCrdFit(stack, upstream);
    return {
      plan,
      objects,
      rendered: await renderStack(stack, upstream, secrets ? revealFrom(secrets) : placeholders),
    };
  } catch (error) {
    if (!(error instanceof CoppiceError)) throw error;
    return { plan: { ...plan, refusals: [...plan.refusals, ...messageOf(error).split("\n")] }, objects };
  }
}
