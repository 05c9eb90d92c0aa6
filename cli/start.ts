import { haltOf } from "../components/cluster/halt";
import { kubeconfigOf } from "../lib/credentials";
import { count, when } from "../lib/data";
import { CoppiceError } from "../lib/errors";
import { writeAtomically } from "../lib/files";
import { interruption } from "../lib/interrupt";
import { log, warnOnlyOnce } from "../lib/progress";
import { inBothCases, proxyVariables } from "../lib/proxy";
import { revealFrom } from "../lib/secrets";
import { localPath } from "./backend";
import type { Permit } from "./drift";
import { ensurePassphrase } from "./passphrase";
import { installPlugins } from "./plugins";
import { ensureBackend, pulumi } from "./pulumi";
import { previewSummary, requireConsent, showPlan } from "./run/confirm";
import { clearingFlags, isSafeToRepeat, type Pending, readPending } from "./run/pending";
import { follow, requireUnlocked, type UpdateOptions } from "./run/update";
import { credentialsOf, openTarget, outsideFor, readState, secretsFor, type State, type Target } from "./target";

/** Writes into the stack what its infrastructure finds out about this machine, while that can still replace nothing. */
async function recordDetected(target: Target): Promise<void> {
  const { management } = target.stack;
  const detected = Object.entries((await management.infrastructure.lifecycle.detectSettings?.(management)) ?? {});
  if (detected.length === 0 || (await readState(target)).steps.includes("provision")) return;
  for (const [key, value] of detected)
    await pulumi(target.root, "config", "set", "--path", `coppice:cluster.${key}`, value, "--stack", target.name);
}

/** An update of a cluster that has stopped would change nothing, or wait for it until a timeout. */
async function refuseHalted({ stack: { management } }: Target, { credentials }: State): Promise<void> {
  const known = credentials[management.name];
  const reason = known && (await haltOf(management, known));
  if (reason !== undefined)
    throw new CoppiceError(
      `${management.name} does not answer: ${reason}.\nTo build the stack anew, run \`pulumi destroy\` and then run this again.`,
    );
}

/** Shows what would change, and asks. Returns whether Pulumi's preview has passed. */
async function review(target: Target, { deployed }: State, options: UpdateOptions): Promise<boolean> {
  if (!deployed) log("The first update has not finished. This run carries on with it.");
  const hasDrift = deployed && (await showPlan(target));
  const preview = await follow(target, ["preview"], options).catch((error: unknown) => {
    // A webhook that has been deleted fails the preview, and only the repair brings it back.
    if (!hasDrift || interruption()) throw error;
    log("Pulumi's preview fails as things stand, so it runs again after the repair.");
  });
  if (preview) log(previewSummary(preview.planned));
  await requireConsent();
  return preview !== undefined;
}

/** Fails while another run holds the stack, and otherwise clears what a killed one left in the state. */
async function takeOver(target: Target, pending: readonly Pending[]): Promise<void> {
  // While that run lives, its operations are not left over, and the objects that it has changed are no drift.
  await requireUnlocked(target);
  const safe = pending.filter(isSafeToRepeat);
  if (clearingFlags(safe).length > 0) await requireUnlocked(target, ...clearingFlags(safe));
  if (safe.length > 0)
    log(`Cleared ${count(safe.length, "operation")} of an interrupted run, which can safely be repeated.`);
  for (const { type, resource } of pending.filter((item) => !safe.includes(item)))
    log(
      `warning: a run was interrupted while ${type} ${resource.urn}, which is not Coppice's. See what became of it` +
        (type === "creating" ? ", and then settle it with `coppice pulumi refresh`." : "."),
    );
}

/** Makes sure that Pulumi has the stack, and all that it needs in order to run it. */
export async function prepareStack(target: Target): Promise<void> {
  const { root, name, file } = target;
  await ensurePassphrase(target);
  ensureBackend(root, file);
  await pulumi(root, "stack", "select", "--create", name);
  await installPlugins(root, await outsideFor(target));
}

export interface Run {
  readonly verbose?: boolean;
  /** The user has agreed to this update already. */
  readonly isAgreed?: boolean;
  /** For an update of a cluster whose objects have all been written anew. */
  readonly refresh?: boolean;
  /** For the program and its steps. */
  readonly adoption?: NodeJS.ProcessEnv;
  readonly permit?: Permit;
}

/** Repairs drift and runs `pulumi up`. The kubeconfig is left in .coppice/, and nothing outside the project is changed. */
export async function update(target: Target, { verbose, isAgreed, refresh, adoption, permit }: Run): Promise<void> {
  const { root, name, stack } = target;
  const secrets = await secretsFor(target, stack.management.proxy);
  const env = { ...inBothCases(proxyVariables(stack.management.proxy, revealFrom(secrets))), ...adoption };

  // Only a first run skips the preview: a later one may replace machines, and on a terminal it asks.
  const [state, pending] = await Promise.all([readState(target), readPending(root, name)]);
  await refuseHalted(target, state);
  const isNew = state.steps.length === 0;
  const asks = !isNew && !isAgreed && process.stdin.isTTY;
  const isKnown = (warning: string): boolean =>
    asks && state.deployed !== undefined && warning.includes(": this uninstalls ");
  const options = { env, verbose, isKnown };
  const isPreviewed = asks && (await review(target, state, options));
  if (!isNew || pending.length > 0) await takeOver(target, pending);
  // Another run may have ended since the state was read.
  if (!isNew && !adoption) await (await import("./drift.js")).repairDrift(target, await readState(target), permit);
  // Within one command, Pulumi forgets a signal that comes as its preview ends, and goes on to the update.
  if (!isNew && !isPreviewed && !isAgreed) await follow(target, ["preview"], options);
  await follow(target, ["up", "--yes", "--skip-preview", ...when(refresh, "--refresh")], options);
  writeAtomically(
    localPath(root, "kubeconfig"),
    await kubeconfigOf(credentialsOf(await readState(target), stack.management)),
    0o600,
  );
}

/** From nothing to a running stack. */
export async function start(
  argument: string,
  { verbose, permit }: Pick<Run, "verbose" | "permit"> = {},
): Promise<void> {
  const started = Date.now();
  warnOnlyOnce();
  const target = openTarget(argument);
  await prepareStack(target);
  await recordDetected(target);
  await update(target, { verbose, permit });
  log(`The stack ${target.name} is up to date, after ${Math.round((Date.now() - started) / 1000)} s.`);
}
