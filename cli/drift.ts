import { storeOf } from "../components/cluster/backup-store";
import { awaitMachines } from "../components/cluster/check";
import { kindOf } from "../components/cluster/credentials";
import { advanceRollout, inventoryIn } from "../components/cluster/inventory";
import { isPool } from "../components/cluster/machines";
import { awaitCluster } from "../components/cluster/rollout";
import { webhookProbe } from "../components/cluster-api/probes";
import type { Decision } from "../components/drift/decide";
import { changesAny, changesMachines, subjectOf } from "../components/drift/intent";
import { type Observation, observeApplied, resourceOf } from "../components/drift/observe";
import { objectOf, putAllBack, repairCharts, repairObjects, type Stage, stageOf } from "../components/drift/repair";
import { snapshotBeforeRollout } from "../components/etcd-backup/before-rollout";
import { type Drift, type DriftReport, losesMachines } from "../components/model/drift";
import { isControlPlane } from "../components/model/kinds";
import { timeoutOf } from "../components/model/session";
import type { Stack } from "../components/model/stack";
import { driftText } from "../components/plan/drift-text";
import { clustersDroppingKeys } from "../components/plan/encryption";
import { observeLive } from "../components/plan/live";
import type { Plan } from "../components/plan/plan";
import { judgeDrift } from "../components/platform/drift";
import type { Rendered } from "../components/platform/objects";
import { type Baseline, type Reviewed, reviewStack } from "../components/platform/review";
import { upstreamOf } from "../components/platform/session";
import { connect, type Credentials } from "../lib/credentials";
import { count, unique, when } from "../lib/data";
import { CoppiceError, messageOf, required } from "../lib/errors";
import { type Kube, QUICK } from "../lib/kube";
import { idOf } from "../lib/objects";
import { ask, log, phase } from "../lib/progress";
import { rewriteSecretsStep } from "./steps/keys";
import { webhooksStep } from "./steps/webhooks";
import { outsideFor, secretsFor, type State, type Target } from "./target";

/** The state's name for the management cluster, which a stack may since have tried to change. */
export const managementOf = (state: State, stack: Stack): string =>
  state.deployed?.objects.find(({ kind }) => kind === "Cluster")?.metadata.name ?? stack.management.name;

const accessTo = (state: State, cluster: string): Credentials =>
  required(state.credentials[cluster], `The state's credential for the cluster ${cluster}`);

/** Asks the clusters all that a review and the drift need, at once. */
export async function observeStack(
  { stack }: Target,
  state: State,
): Promise<{ baseline: Baseline | undefined; observation: Observation }> {
  const { deployed, steps, applied } = state;
  const management = managementOf(state, stack);
  const own = [...applied.map(({ object }) => object), ...(deployed?.objects ?? [])];
  let hub: Promise<Kube> | undefined;
  const open = async (cluster: string): Promise<Kube> => {
    const credentials = accessTo(state, cluster);
    return cluster === management ? (hub ??= connect(credentials, QUICK)) : connect(credentials, QUICK);
  };
  const [observation, running] = await Promise.all([
    observeApplied(applied, management, open),
    deployed &&
      open(management)
        .then(async (kube) => ({ live: await observeLive(kube, own) }))
        .catch((error: unknown) => ({ unreachable: messageOf(error) })),
  ]);
  const hasCalico = (cluster: string): boolean => steps.includes(`${cluster}/crds/calico`);
  return { observation, baseline: deployed && { ...deployed, ...running, hasCalico } };
}

/** `destroy` deletes the gate first, and the pivot before it moves anything. Only a finished update leaves `deployed`. */
const isSettled = ({ steps, deployed }: State): boolean =>
  steps.includes("pivot") && (steps.includes("gate") || !deployed);

const linesOf = (drift: readonly Drift[]): string[] => drift.map((item) => `  ${item.cluster}: ${driftText(item)}`);

async function confirm(drift: readonly Drift[]): Promise<void> {
  if (!process.stdin.isTTY || !drift.some(losesMachines)) return;
  if (!/^y(es)?$/i.test(await ask("This replaces or deletes machines. Put it back? [y/N] ")))
    throw new CoppiceError("Nothing was changed. To keep an edit, make the same change in the stack.");
}

/** A repair can take a key from a control plane as an update can, and the update's own rewrite would come too late. */
async function rewriteBeforeRepair(
  stack: Stack,
  state: State,
  { clusters }: Observation,
  { objects, live }: Reviewed,
  decisions: readonly Decision[],
): Promise<void> {
  const seen = live ?? clusters.flatMap((cluster) => cluster.objects.flatMap((pair) => pair.live ?? []));
  for (const name of clustersDroppingKeys(seen, objects))
    if (decisions.some(({ finding }) => subjectOf(finding) === name))
      await rewriteSecretsStep({ credentials: accessTo(state, name), timeout: timeoutOf(stack, "ready") });
}

/** The control plane goes first, as in an update. */
async function repairPools(
  stack: Stack,
  state: State,
  rendered: Rendered,
  decisions: readonly Decision[],
): Promise<void> {
  const kube = await connect(accessTo(state, stack.management.name));
  for (const { cluster, objects, backup } of [rendered.management, ...rendered.workloads]) {
    const own = decisions.filter((item) => objectOf(item).metadata.namespace === cluster.name);
    if (own.length === 0) continue;
    const timeout = timeoutOf(stack, "machines", cluster);
    // Today's change may be the very cure for its machines, and then the update waits for them.
    const waits = !changesMachines(objects, state.applied);
    const plane = own.filter((item) => isControlPlane(objectOf(item)));
    for (const { drift, finding } of plane)
      if (storeOf(cluster) && finding.live && drift.machines.replaced > 0)
        await snapshotBeforeRollout(kube, kindOf(cluster), finding.live, backup);
    await putAllBack(kube, plane, timeout);
    const pools = plane.map(objectOf);
    if (waits && plane.length > 0 && plane.length < own.length)
      await awaitCluster(kube, cluster.name, "the control plane", timeout, () =>
        advanceRollout(kube, inventoryIn(objects) ?? [], { part: "control-plane", pools, ready: true }),
      );
    await putAllBack(
      kube,
      own.filter((item) => !plane.includes(item)),
      timeout,
    );
    const expected = { cluster: cluster.name, pools: objects.filter(isPool), hosts: inventoryIn(objects), timeout };
    if (waits) await awaitMachines(kube, expected);
  }
}

async function repair(stack: Stack, state: State, rendered: Rendered, decisions: readonly Decision[]): Promise<void> {
  const timeout = timeoutOf(stack, "ready");
  const credentials = accessTo(state, stack.management.name);
  const kube = await connect(credentials);
  const inStage = (stage: Stage): Decision[] => decisions.filter((item) => stageOf(item) === stage);
  async function inEachCluster(stage: Stage): Promise<void> {
    for (const cluster of unique(inStage(stage).map(({ drift }) => drift.cluster))) {
      const own = inStage(stage).filter(({ drift }) => drift.cluster === cluster);
      await repairObjects(await connect(accessTo(state, cluster)), own, timeout);
    }
  }

  await inEachCluster("controllers");
  // A Deployment is Available before its webhook answers, and Pulumi does not retry.
  const ids = inStage("controllers").flatMap(({ drift }) => when(drift.cluster === credentials.cluster, drift.id));
  const served = await kube.discover();
  const probes = rendered.providers
    .filter(({ objects }) => objects.some((item) => ids.includes(idOf(item))))
    .filter(
      ({ objects }) =>
        !changesAny(
          objects.filter(({ kind }) => kind === "Deployment"),
          state.applied,
        ),
    )
    .flatMap(({ objects }) => webhookProbe(objects))
    .filter((probe) => resourceOf(served, probe));
  await webhooksStep({ credentials, probes, timeout });
  await inEachCluster("resources");
  await repairPools(stack, state, rendered, inStage("pools"));
  await inEachCluster("units");
  await repairCharts(kube, inStage("charts"), timeout);
}

/** `blind` says why the machines could not be listed. */
export type Found = Plan & DriftReport & { readonly blind?: string };

/** Is shown what the repair and the update after it are about to do, and throws to stop both. */
export type Permit = (found: Found) => void;

/**
 * Puts back what was applied and has since been changed or deleted, which `pulumi up` cannot see. It changes nothing if
 * any of that is unsafe, and leaves to `pulumi up` what today's stack changes anyway.
 */
export async function repairDrift(target: Target, state: State, permit?: Permit): Promise<void> {
  if (!isSettled(state)) return;
  const { stack } = target;
  const [{ baseline, observation }, secrets, outside] = await Promise.all([
    observeStack(target, state),
    secretsFor(target, stack.settings),
    outsideFor(target),
  ]);
  for (const { cluster, reason } of observation.unreachable)
    log(`warning: drift in the cluster ${cluster} is neither checked nor repaired. ${reason}`);
  const reviewed = await reviewStack(stack, baseline, upstreamOf(stack, outside), secrets);
  const judge = (seen: Observation): Decision[] => judgeDrift(seen, state, managementOf(state, stack), reviewed);
  const decisions = judge(observation);
  const { unreachable } = observation;
  permit?.({ ...reviewed.plan, drift: decisions.map(({ drift }) => drift), unreachable, blind: baseline?.unreachable });
  if (decisions.length === 0) return;
  const withRepair = (kind: Drift["repair"], all = decisions): Drift[] =>
    all.map(({ drift }) => drift).filter((drift) => drift.repair === kind);

  const { plan, rendered } = reviewed;
  if (!rendered || plan.refusals.length > 0) throw new CoppiceError(plan.refusals.join("\n"));
  if (withRepair("refused").length > 0)
    throw new CoppiceError(
      ["Nothing was changed, because this cannot be put back safely:", ...linesOf(withRepair("refused"))].join("\n"),
    );
  for (const line of linesOf(withRepair("skipped"))) log(`warning: ${line.trim()}`);
  const drift = withRepair("start");
  if (drift.length === 0) return;

  log([`${count(drift.length, "object")} drifted, and will be put back:`, ...linesOf(drift)].join("\n"));
  await confirm(drift);
  const repairs = decisions.filter((item) => item.drift.repair === "start");
  await rewriteBeforeRepair(stack, state, observation, reviewed, repairs);
  await phase("Repairing drift", async () => {
    await repair(stack, state, rendered, repairs);
    // For a chart's objects, Flux has just given its word.
    const { observation: after } = await observeStack(target, state);
    const left = withRepair("start", judge(after)).filter(({ unit }) => unit === undefined);
    if (left.length > 0)
      throw new CoppiceError(
        [
          "This still differs after the repair:",
          ...linesOf(left),
          "Stop what changes it, or make the stack agree with it. `coppice pulumi up` updates without a repair.",
        ].join("\n"),
      );
  });
}
