import { dueLater } from "../components/model/pending";
import { clustersOf } from "../components/model/stack";
import { COMMENT_LIMIT, planMarkdown } from "../components/plan/markdown";
import { recordOf, releasesHold } from "../components/plan/record";
import { judgeDrift } from "../components/platform/drift";
import { userPath } from "../components/platform/project";
import { type Baseline, type Reviewed, reviewStack } from "../components/platform/review";
import { upstreamOf } from "../components/platform/session";
import { nonEmpty, when } from "../lib/data";
import { CoppiceError, messageOf } from "../lib/errors";
import { readText } from "../lib/files";
import { componentOf, isObject, type KubeObject, type Strings } from "../lib/objects";
import { noUpstream, type Upstream } from "../lib/upstream";
import { parseDocuments } from "../lib/yaml";
import { type Found, managementOf, observeStack } from "./drift";
import { openTarget, outsideFor, readState, secretsFor, type State, type Target } from "./target";

interface Options {
  readonly against?: string;
  readonly format: "markdown" | "json";
  readonly failOn?: string;
  readonly limit: string;
}

const MAX_RENDERING_BYTES = 64 * 1024 * 1024;

/** An empty `drift` means that there is none only with `driftChecked`. */
export type Report = Found & { readonly driftChecked: boolean };

const repairLoses = ({ drift }: Report, key: "replaced" | "deleted"): boolean =>
  drift.some(({ repair, machines }) => repair === "start" && machines[key] > 0);

const losesLater = ({ pending, released = [] }: Report, action: "replace" | "delete"): boolean =>
  released.length + dueLater(pending, action).length > 0;

const GATES = {
  replace: (report) =>
    report.replacements.length > 0 || losesLater(report, "replace") || repairLoses(report, "replaced"),
  delete: (report) => report.deletions.length > 0 || losesLater(report, "delete") || repairLoses(report, "deleted"),
  uninstall: ({ uninstalls }) => uninstalls.length > 0,
  drift: ({ drift }) => drift.length > 0,
} satisfies Record<string, (report: Report) => boolean>;

function gatesOf(list = ""): (keyof typeof GATES)[] {
  const names = list
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  if (names.every((name): name is keyof typeof GATES => Object.hasOwn(GATES, name))) return names;
  throw new CoppiceError(`--fail-on: must be any of replace, delete, uninstall and drift, found ${list}`);
}

/** An empty or foreign file would read as "nothing is deployed", and so hide every replacement. */
function readRendering(file: string): KubeObject[] {
  const documents = parseDocuments(readText(userPath(file), MAX_RENDERING_BYTES), file);
  const objects = documents.filter(isObject).filter(componentOf);
  if (documents.every(isObject) && objects.some(({ kind }) => kind === "Cluster")) return objects;
  throw new CoppiceError(
    `--against: ${file} must be the output of \`coppice render --own\`, and it holds no Cluster of Coppice's.`,
  );
}

/** There is no plan while a stack's first update has not finished. */
export class Unfinished extends CoppiceError {}

async function readRunning(target: Target): Promise<{ state: State } & Awaited<ReturnType<typeof observeStack>>> {
  const state = await readState(target);
  if (!state.deployed && state.steps.includes("provision"))
    throw new Unfinished(
      "This stack's first update has not finished, so there is nothing to compare with. Run pulumi up.",
    );
  return { state, ...(await observeStack(target, state)) };
}

/** A merge request's runner may not reach the releases. Its plan is still worth having, and says what it left out. */
async function review(target: Target, baseline: Baseline | undefined, secrets: Strings | undefined): Promise<Reviewed> {
  const { stack } = target;
  const source = upstreamOf(stack, await outsideFor(target));
  let missing: string | undefined;
  const upstream: Upstream = async (name, adapt) =>
    adapt(
      await source(name, (objects) => objects).catch((error: unknown) => {
        missing ??= messageOf(error);
        throw error;
      }),
    );
  const reviewed = await reviewStack(stack, baseline, upstream, secrets);
  if (missing === undefined) return reviewed;
  const { plan: partial, objects } = await reviewStack(stack, baseline, noUpstream, secrets);
  const warning = `Neither flux.patches nor the CRDs were checked, so pulumi up may still refuse this. ${missing}`;
  return { plan: { ...partial, warnings: [...partial.warnings, warning] }, objects };
}

async function planAgainst(target: Target, file: string): Promise<Report> {
  const objects = readRendering(file);
  const { plan: result } = await review(target, { objects }, undefined);
  const released = clustersOf(target.stack)
    .filter(({ name, settings }) => releasesHold(recordOf(objects).cluster(name), settings))
    .map(({ name }) => name);
  return { ...result, released: nonEmpty(released), drift: [], unreachable: [], driftChecked: false };
}

export async function planLive(target: Target): Promise<Report> {
  const [{ state, baseline, observation }, read] = await Promise.all([
    readRunning(target),
    secretsFor(target, target.stack.settings).then(
      (secrets) => ({ secrets, error: undefined }),
      (error: unknown) => ({ secrets: undefined, error }),
    ),
  ]);
  // A new stack is planned before its secrets are set. One that runs cannot be, or a rotation would go unseen.
  if (!read.secrets && (baseline || !(read.error instanceof CoppiceError))) throw read.error;
  const unread = when(!read.secrets, `pulumi up needs secrets that cannot be read here. ${messageOf(read.error)}`);
  const reviewed = await review(target, baseline, read.secrets);
  const { unreachable } = observation;
  return {
    ...reviewed.plan,
    warnings: [...reviewed.plan.warnings, ...unread],
    drift: judgeDrift(observation, state, managementOf(state, target.stack), reviewed).map(({ drift }) => drift),
    unreachable,
    blind: baseline?.unreachable,
    driftChecked: unreachable.length === 0,
  };
}

const asJson = ({ changes, blind, ...rest }: Report): string =>
  JSON.stringify(
    {
      ...rest,
      changes: changes.map(({ component, id, before, after }) => ({
        component,
        id,
        action: before ? (after ? "update" : "delete") : "create",
      })),
    },
    null,
    2,
  );

export async function plan(argument: string, options: Options): Promise<void> {
  const gates = gatesOf(options.failOn);
  const limit = Number(options.limit);
  if (!(limit >= 4000))
    throw new CoppiceError(`--limit: must be a number from 4000, such as ${COMMENT_LIMIT}, found ${options.limit}`);
  const { against } = options;
  if (gates.includes("drift") && against !== undefined)
    throw new CoppiceError(
      "--fail-on: drift needs the running clusters, and --against asks none. Leave one of them out.",
    );
  const target = openTarget(argument);
  const result = await (against === undefined ? planLive(target) : planAgainst(target, against));
  console.log(options.format === "json" ? asJson(result) : planMarkdown(target.name, result, limit));
  if (result.refusals.length > 0) throw new CoppiceError(result.refusals.join("\n"));
  if (gates.some((gate) => GATES[gate](result))) process.exitCode = 2;
  else if (gates.includes("drift") && !result.driftChecked)
    throw new CoppiceError(
      result.unreachable
        .map(({ cluster, reason }) => `The cluster ${cluster} was not checked for drift. ${reason}`)
        .join("\n"),
    );
}
