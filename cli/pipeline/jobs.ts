// What the jobs of one stack do, on any forge.
import { planMarkdown } from "../../components/plan/markdown";
import { CoppiceError, messageOf } from "../../lib/errors";
import { interruption } from "../../lib/interrupt";
import { log, warnOnlyOnce } from "../../lib/progress";
import { backendOf, isLocalBackend } from "../backend";
import { addToSummary } from "../forge";
import { refuseEmptyPassphrase } from "../passphrase";
import { planLive, type Report, Unfinished } from "../plan";
import { start } from "../start";
import { openTarget, type Target } from "../target";
import { requireApproval, saveForApproval } from "./approval";
import { type Deployment, headOf, messageFor, requireNewest, updatesOf } from "./history";
import { approvedBy, excessOver, leftToSchedule, type Losses, lossesOf, type Planned, replacementsOf } from "./losses";
import { stageOf } from "./settings";

/** Far more than a comment takes, so that a reviewer sees all that is approved. A job's summary takes 1 MiB. */
const PLAN_LIMIT = 500_000;

type Seen = Planned & Pick<Report, "blind">;

/** In place of the plan of a first update that has not finished. */
const NO_PLAN: Seen = { replacements: [], deletions: [], pending: [], uninstalls: [], drift: [] };

async function open(argument: string): Promise<Target> {
  warnOnlyOnce();
  const target = openTarget(argument);
  if (isLocalBackend(backendOf(target.root)))
    throw new CoppiceError(
      `PULUMI_BACKEND_URL is not set in the environment ${target.name}. The state must outlive this runner.`,
    );
  await refuseEmptyPassphrase(target);
  return target;
}

function publish(markdown: string): void {
  console.log(markdown);
  addToSummary(markdown);
}

function show({ name }: Target, report: Report): Report {
  publish(planMarkdown(name, report, PLAN_LIMIT));
  if (report.refusals.length > 0) throw new CoppiceError(report.refusals.join("\n"));
  return report;
}

async function showLivePlan(target: Target): Promise<Seen> {
  try {
    return show(target, await planLive(target));
  } catch (error) {
    if (!(error instanceof Unfinished)) throw error;
    publish(`The first update of \`${target.name}\` has not finished, so there is no plan. This carries on with it.`);
    return NO_PLAN;
  }
}

function requireWithin(approved: Losses, live: Losses): void {
  const excess = excessOver(approved, live);
  if (excess.length === 0) return;
  const advice = "Run a new pipeline on the default branch, and read its plan.";
  throw new CoppiceError(
    ["Nothing was changed, because this does more than was approved:", ...excess, advice].join("\n"),
  );
}

/** `start` looks at the clusters anew, and may find what no plan saw: one that was silent then may answer now. */
const permitOf =
  ({ stack }: Target, approved: Losses) =>
  (found: Seen): void => {
    // Pulumi would wait for it, and then act on machines that nobody has seen.
    if (found.blind !== undefined)
      throw new CoppiceError(
        `Nothing was changed, because ${stack.management.name} does not answer, and so this may do more than was approved. Run the job again once it does. ${found.blind}`,
      );
    requireWithin(approved, lossesOf(found));
  };

/** An update that its window has stopped runs once more. That leaves the rest pending, for the schedule to go on with. */
async function apply(target: Target, record: Deployment, planned: Seen, approved: Losses | undefined): Promise<void> {
  const permit = approved && planned !== NO_PLAN ? permitOf(target, approved) : undefined;
  // Once `start` has begun, Pulumi's history has the commit.
  permit?.(planned);
  // Pulumi reads each of its flags from such a variable too.
  process.env.PULUMI_OPTION_MESSAGE = messageFor(record);
  await start(target.file, { permit }).catch(async (error: unknown) => {
    const next = planned.replacements.length > 0 && !interruption() && (await planLive(target).catch(() => undefined));
    const wasDue = (name: string): boolean => planned.replacements.some(({ cluster }) => cluster === name);
    if (!next || !next.pending.some(({ cluster, until }) => until === "window" && wasDue(cluster))) throw error;
    log(messageOf(error));
    requireWithin(lossesOf(planned), lossesOf(show(target, next)));
    await start(target.file, { permit });
  });
}

/** Shows the live plan, and keeps what it costs for `deploy`. */
export async function plan(argument: string): Promise<void> {
  const target = await open(argument);
  const commit = await headOf(target.root);
  await requireNewest(target, commit);
  saveForApproval(target, commit, approvedBy(await showLivePlan(target)));
}

export async function deploy(argument: string): Promise<void> {
  const target = await open(argument);
  const { production } = stageOf(target.root, target.name);
  const commit = await headOf(target.root);
  await requireNewest(target, commit);
  const approved = production ? await requireApproval(target, commit) : undefined;
  const live = await showLivePlan(target);
  await apply(target, { commit, approved: leftToSchedule(live) }, live, approved);
}

/** The deployment that the schedule may carry on with. */
async function resumable(target: Target): Promise<Deployment | undefined> {
  const [last] = await updatesOf(target);
  if (last?.deployment?.approved.length && !last.hasSucceeded)
    throw new CoppiceError(
      `The last update of ${target.name} failed or still runs, and the schedule does not repeat it. Run a new pipeline on the default branch.`,
    );
  if (last?.deployment?.approved.length) return last.deployment;
  log(
    last && !last.deployment
      ? `warning: no pipeline ran the last update of ${target.name}, so the schedule applies nothing until one has.`
      : `No pipeline has left anything pending in ${target.name}.`,
  );
  return undefined;
}

/** Prints the commit that `pending` must run from, or nothing if it has nothing to do. */
export async function pendingCommit(argument: string): Promise<void> {
  const last = await resumable(await open(argument));
  if (last) console.log(last.commit);
}

/** Carries out the replacements that the last deployment left for a maintenance window, if that is open. */
export async function pending(argument: string): Promise<void> {
  const target = await open(argument);
  const last = await resumable(target);
  if (!last) return;
  const commit = await headOf(target.root);
  if (commit !== last.commit)
    throw new CoppiceError(
      `The stack ${target.name} has the commit ${last.commit}, and this is ${commit}. Run \`sh ci/pending.sh ${target.name}\`, which checks that one out.`,
    );
  const report = await planLive(target);
  const now = { ...report, pending: [] };
  if (!last.approved.some((what) => what in replacementsOf(now))) {
    log(`No replacement is due in ${target.name}.`);
    return;
  }
  show(target, report);
  // An autoscaler may have resized a pool since, so the approval is of the pool's replacement, whatever its size.
  const approved = Object.fromEntries(last.approved.map((what) => [what, Infinity]));
  await apply(target, last, report, approved);
}
