import { COMMENT_LIMIT, planMarkdown } from "../components/plan/markdown";
import type { Plan } from "../components/plan/plan";
import { userPath } from "../components/platform/project";
import { type Baseline, reviewStack } from "../components/platform/review";
import { upstreamOf } from "../components/platform/session";
import { CoppiceError, messageOf } from "../lib/errors";
import { readText } from "../lib/files";
import { componentOf, isObject, type KubeObject } from "../lib/objects";
import { noUpstream, type Upstream } from "../lib/upstream";
import { parseDocuments } from "../lib/yaml";
import { openTarget, outsideFor, readState, secretsFor, type Target } from "./target";

interface Options {
  readonly against?: string;
  readonly format: "markdown" | "json";
  readonly failOn?: string;
  readonly limit: string;
}

const MAX_RENDERING_BYTES = 64 * 1024 * 1024;
const GATES = { replace: "replacements", delete: "deletions", uninstall: "uninstalls" } as const;

function gatesOf(list = ""): (keyof typeof GATES)[] {
  const names = list
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  if (names.every((name): name is keyof typeof GATES => Object.hasOwn(GATES, name))) return names;
  throw new CoppiceError(`--fail-on: must be any of replace, delete and uninstall, found ${list}`);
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

async function readDeployed(target: Target): Promise<Baseline | undefined> {
  const { deployed, steps } = await readState(target);
  if (!deployed && steps.includes("provision"))
    throw new CoppiceError(
      "This stack's first update has not finished, so there is nothing to compare with. Run pulumi up.",
    );
  return deployed && { ...deployed, hasCalico: (cluster) => steps.includes(`${cluster}/crds/calico`) };
}

/** A merge request's runner may not reach the releases. Its plan is still worth having, and says what it left out. */
async function planOf(target: Target, against: string | undefined): Promise<Plan> {
  const { stack } = target;
  const baseline = against === undefined ? await readDeployed(target) : { objects: readRendering(against) };
  const unchecked: string[] = [];
  const secrets =
    against === undefined
      ? await secretsFor(target, stack.settings).catch((error: unknown) => {
          // A new stack is planned before its secrets are set. One that runs cannot be, or a rotation would go unseen.
          if (baseline || !(error instanceof CoppiceError)) throw error;
          unchecked.push(`pulumi up needs secrets that cannot be read here. ${error.message}`);
          return undefined;
        })
      : undefined;
  const source = upstreamOf(stack, await outsideFor(target));
  let missing: string | undefined;
  const upstream: Upstream = async (name, adapt) =>
    adapt(
      await source(name, (objects) => objects).catch((error: unknown) => {
        missing ??= messageOf(error);
        throw error;
      }),
    );
  let { plan: result } = await reviewStack(stack, baseline, upstream, secrets);
  if (missing !== undefined) {
    unchecked.push(`Neither flux.patches nor the CRDs were checked, so pulumi up may still refuse this. ${missing}`);
    result = (await reviewStack(stack, baseline, noUpstream, secrets)).plan;
  }
  return { ...result, warnings: [...result.warnings, ...unchecked] };
}

const asJson = ({ changes, ...rest }: Plan): string =>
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
  const target = openTarget(argument);
  const result = await planOf(target, options.against);
  console.log(options.format === "json" ? asJson(result) : planMarkdown(target.name, result, limit));
  if (result.refusals.length > 0) throw new CoppiceError(result.refusals.join("\n"));
  if (gates.some((gate) => result[GATES[gate]].length > 0)) process.exitCode = 2;
}
