// The manual gate: the plan that a person sees before it, and the forge's word that a person opened it.
import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { CoppiceError } from "../../lib/errors";
import { readText, writeAtomically } from "../../lib/files";
import { parseYaml } from "../../lib/yaml";
import { githubApi, githubRepository, need } from "../forge";
import type { Target } from "../target";
import type { Losses } from "./losses";
import { approvalFile, gateOf } from "./settings";

const approval = z.object({ stack: z.string(), commit: z.string(), losses: z.record(z.string(), z.number()) });

export function saveForApproval({ root, name }: Target, commit: string, losses: Losses): void {
  writeAtomically(path.join(root, approvalFile(name)), `${JSON.stringify({ stack: name, commit, losses }, null, 2)}\n`);
}

interface Review {
  readonly state: string;
  readonly environments: readonly { readonly name: string }[];
}

/** GitHub makes an environment that a workflow names, with no reviewers, and then lets every job through it. */
async function requireReview(stack: string): Promise<void> {
  const url = `${githubRepository()}/actions/runs/${need("GITHUB_RUN_ID")}/approvals`;
  const gate = gateOf(stack);
  const approves = ({ state, environments }: Review): boolean =>
    state === "approved" && environments.some(({ name }) => name.toLowerCase() === gate.toLowerCase());
  if (!(await githubApi()<Review[]>("GET", url)).some(approves))
    throw new CoppiceError(
      `Nobody has approved this run for ${stack}. Give the environment ${gate} required reviewers, and run all jobs again.`,
    );
}

/** The losses that a person has approved for this commit. */
export async function requireApproval({ root, name }: Target, commit: string): Promise<Losses> {
  const file = path.join(root, approvalFile(name));
  const { data } = approval.safeParse(fs.existsSync(file) ? parseYaml(readText(file), file) : undefined);
  if (data?.stack !== name || data.commit !== commit)
    throw new CoppiceError(
      `${name} is a production stack, and ${approvalFile(name)} does not hold its plan for the commit ${commit}. Run a new pipeline.`,
    );
  if (process.env.GITLAB_CI && process.env.CI_JOB_MANUAL !== "true")
    throw new CoppiceError(
      `${name} is a production stack, and this job is not manual. Run \`npx coppice pipeline write\`.`,
    );
  if (process.env.GITHUB_ACTIONS) await requireReview(name);
  return data.losses;
}
