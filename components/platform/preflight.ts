import fs from "node:fs";
import path from "node:path";
import { dig } from "../../lib/data";
import { CoppiceError, messageOf } from "../../lib/errors";
import { readText } from "../../lib/files";
import { log } from "../../lib/progress";
import type { Problem } from "../../lib/schema";
import { tool } from "../../lib/tools";
import { checkKind } from "../bootstrap-cluster/kind";
import { INFRASTRUCTURES } from "../cluster/infrastructure";
import type { Survey } from "../model/lifecycle";
import { bootstrapHostOf, clustersOf, type Stack } from "../model/stack";
import { planBetween } from "../plan/plan";
import { pathText } from "./issues";
import { ownObjects } from "./objects";
import { toolsFor } from "./session";

/** Each check resolves to what it found, or rejects with what to do. */
export type Checks = Record<string, () => Promise<string>>;

function requireScript(root: string): Promise<string> {
  const file = path.join(root, "package.json");
  return fs.existsSync(file) && dig(JSON.parse(readText(file)), "scripts", "coppice") !== undefined
    ? Promise.resolve(file)
    : Promise.reject(
        new CoppiceError(
          `${file} needs the script "coppice": "exec coppice", through which Pulumi runs Coppice's steps.`,
        ),
      );
}

/** What this machine needs. Once the cluster manages itself, an update needs neither Docker nor kind. */
export function machineChecks(stack: Stack, root: string, isDeployed: boolean): Checks {
  const { management } = stack;
  const { lifecycle } = management.infrastructure;
  const tools = isDeployed ? (["kubectl"] as const) : toolsFor(stack);
  const engine = async (): Promise<string> => {
    await lifecycle.preflight?.(management);
    if (bootstrapHostOf(stack) === "kind") await checkKind(stack);
    return "answers";
  };
  return {
    ...(!isDeployed && (bootstrapHostOf(stack) === "kind" || lifecycle.machines) && { docker: engine }),
    ...Object.fromEntries(tools.map((name) => [name, () => tool(name)])),
    "npm script": () => requireScript(root),
  };
}

/** What the stack's clouds and servers say of it. `replaced` is worked out from `deployed` unless a plan gives it. */
export function siteChecks(stack: Stack, survey: Omit<Survey, "replaced" | "wanted"> & Partial<Survey>): Checks {
  const wanted = (): ReturnType<Survey["wanted"]> => ownObjects(stack);
  return Object.fromEntries(
    Object.entries(INFRASTRUCTURES).flatMap(([name, { lifecycle }]) => {
      const clusters = clustersOf(stack).filter(({ settings }) => settings.infrastructure === name);
      const check = async (): Promise<string> => {
        const before = survey.deployed.flatMap(({ objects }) => objects);
        const replaced =
          survey.replaced ?? (before.length > 0 ? planBetween(before, await ownObjects(stack)).replacements : []);
        const problems = (await lifecycle.survey?.(clusters, { ...survey, replaced, wanted })) ?? [];
        const text = ({ path, message }: Problem): string => `${pathText(path)}: ${message}`;
        for (const problem of problems.filter(({ warning }) => warning)) log(`warning: ${text(problem)}`);
        const errors = problems.filter(({ warning }) => !warning);
        if (errors.length > 0) throw new CoppiceError(errors.map(text).join("\n"));
        return "the site has what the stack needs";
      };
      return lifecycle.survey && clusters.length > 0 ? [[name, check]] : [];
    }),
  );
}

export interface Finding {
  readonly name: string;
  readonly ok: boolean;
  readonly detail: string;
}

export const runChecks = (checks: Checks): Promise<Finding[]> =>
  Promise.all(
    Object.entries(checks).map(([name, check]) =>
      check().then(
        (detail) => ({ name, ok: true, detail }),
        (error: unknown) => ({ name, ok: false, detail: messageOf(error) }),
      ),
    ),
  );

/** Fails with every check that does. */
export async function requireChecks(checks: Checks): Promise<void> {
  const failed = (await runChecks(checks)).filter(({ ok }) => !ok);
  if (failed.length > 0) throw new CoppiceError(failed.map(({ detail }) => detail).join("\n"));
}
