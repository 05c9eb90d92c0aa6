import path from "node:path";
import { z } from "zod";
import { CoppiceError } from "../../lib/errors";
import { readText } from "../../lib/files";
import { flag, matching, text } from "../../lib/schema";
import { parseYaml } from "../../lib/yaml";

export const PIPELINE_FILE = "ci/pipeline.yaml";

export const SECRET_NAME = /^[A-Za-z_]\w*$/;

/** A stack's part in a job's ID on GitHub, which takes no dot and ignores case. */
export const idOf = (stack: string): string => stack.replaceAll(".", "_").toLowerCase();

const stage = z.strictObject({
  name: matching(/^\w[\w.-]*$/, "a stack's name"),
  production: flag.default(false),
  runner: z.array(text).min(1).optional(),
  secrets: z.array(matching(SECRET_NAME, "the name of an environment variable")).default([]),
});

/** One stack's place in the pipeline. */
export type Stage = z.output<typeof stage>;

/** The GitHub environment whose reviewers approve a stack. It holds no secret, so that only the gate waits for them. */
export const gateOf = (stack: string): string => `${stack}-approval`;

const pipeline = z.strictObject({
  branch: text.default("main"),
  stacks: z
    .array(stage)
    .min(1, "must list a stack")
    .superRefine((stages, context) => {
      const taken = stages.flatMap(({ name, production }) => (production ? [idOf(gateOf(name))] : []));
      for (const [index, { name }] of stages.entries()) {
        const message = `${name} is listed twice, or its jobs or its environment would have the name of another's`;
        if (taken.includes(idOf(name))) context.addIssue({ code: "custom", path: [index, "name"], message });
        taken.push(idOf(name));
      }
    }),
});

export type Pipeline = z.output<typeof pipeline>;

export function readPipeline(root: string): Pipeline {
  const file = path.join(root, PIPELINE_FILE);
  const { data, error } = pipeline.safeParse(parseYaml(readText(file), file));
  if (data) return data;
  const places = error.issues.map((issue) => [PIPELINE_FILE, z.core.toDotPath(issue.path), issue.message]);
  throw new CoppiceError(places.map((parts) => parts.filter(Boolean).join(": ")).join("\n"));
}

export function stageOf(root: string, stack: string): Stage {
  const found = readPipeline(root).stacks.find(({ name }) => name === stack);
  if (found) return found;
  throw new CoppiceError(`${PIPELINE_FILE} does not list the stack ${stack}, so no pipeline deploys it.`);
}

/** Where the job before the gate leaves its plan for the job after it. */
export const approvalFile = (stack: string): string => `plans/${stack}.json`;

/** What a forge's jobs run. */
export const COMMANDS = {
  plan: (stack: string): string => `npx coppice pipeline plan ${stack}`,
  deploy: (stack: string): string => `npx coppice pipeline deploy ${stack}`,
  pending: (stack: string): string => `sh ci/pending.sh ${stack}`,
  verify: (stack: string): string => `STACKS=${stack} sh ci/each-stack.sh verify`,
  drift: (stack: string): string => `STACKS=${stack} sh ci/each-stack.sh drift`,
};
