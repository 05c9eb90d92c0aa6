import { COMMENT_LIMIT, planMarkdown } from "../components/plan/markdown";
import { type Plan, planBetween } from "../components/plan/plan";
import { hashSecrets } from "../components/platform/deployed";
import { ownObjects } from "../components/platform/objects";
import { userPath } from "../components/platform/project";
import { CoppiceError } from "../lib/errors";
import { readText } from "../lib/files";
import { componentOf, isObject, type KubeObject } from "../lib/objects";
import { parseDocuments } from "../lib/yaml";
import { openTarget, readState, secretsFor, type Target } from "./target";

interface Options {
  readonly against?: string;
  readonly format: "markdown" | "json";
  readonly failOn?: string;
  readonly limit: string;
}

const MAX_RENDERING_BYTES = 64 * 1024 * 1024;
const GATES = { replace: "replacements", delete: "deletions" } as const;

function gatesOf(list = ""): (keyof typeof GATES)[] {
  const names = list
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  if (names.every((name): name is keyof typeof GATES => Object.hasOwn(GATES, name))) return names;
  throw new CoppiceError(`--fail-on: must be replace, delete or both, found ${list}`);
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

async function planAgainstDeployed(target: Target, objects: readonly KubeObject[]): Promise<Plan> {
  const { deployed, steps } = await readState(target);
  if (!deployed && steps.includes("provision"))
    throw new CoppiceError(
      "This stack's first update has not finished, so there is nothing to compare with. Run pulumi up.",
    );
  if (!deployed) return planBetween([], objects);
  const now = hashSecrets(await secretsFor(target, target.stack.settings));
  return planBetween(
    deployed.objects,
    objects,
    Object.keys(now).filter((name) => (deployed.secrets[name] ?? now[name]) !== now[name]),
  );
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
  const objects = await ownObjects(target.stack);
  const result =
    options.against === undefined
      ? await planAgainstDeployed(target, objects)
      : planBetween(readRendering(options.against), objects);
  console.log(options.format === "json" ? asJson(result) : planMarkdown(target.name, result, limit));
  if (result.refusals.length > 0) throw new CoppiceError(result.refusals.join("\n"));
  if (gates.some((gate) => result[GATES[gate]].length > 0)) process.exitCode = 2;
}
