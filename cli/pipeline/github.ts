import path from "node:path";
import { type Data, unique } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import type { Strings } from "../../lib/objects";
import { approvalFile, COMMANDS, gateOf, idOf, type Pipeline, SECRET_NAME, type Stage } from "./settings";

const BACKEND_SECRETS = [
  "PULUMI_BACKEND_URL",
  "PULUMI_CONFIG_PASSPHRASE",
  "AWS_ACCESS_KEY_ID",
  "AWS_SECRET_ACCESS_KEY",
];

/** Hourly, so that a maintenance window of an hour or two is not missed. */
const CRONS = { pending: "15 * * * *", checks: "45 */6 * * *" };

const expression = (text: string): string => `\${{ ${text} }}`;

/** A job gets only the secrets that its workflow names. */
function secretsOf({ name, secrets }: Stage): Strings {
  const unfit = secrets.find((secret) => !SECRET_NAME.test(secret) || /^GITHUB_/i.test(secret));
  if (unfit !== undefined)
    throw new CoppiceError(
      `The stack ${name} reads the variable ${unfit}, and no secret on GitHub can have that name. Use letters, digits and _, and do not start with GITHUB_.`,
    );
  return Object.fromEntries(unique([...BACKEND_SECRETS, ...secrets]).map((key) => [key, expression(`secrets.${key}`)]));
}

const runnerOf = ({ runner }: Stage): string[] => runner ?? ["self-hosted"];

const run = (stage: Stage, verb: keyof typeof COMMANDS, env: Strings = {}): Data => ({
  run: COMMANDS[verb](stage.name),
  env: { ...env, ...secretsOf(stage) },
});

const job = (stage: Stage, options: Data, ...steps: Data[]): Data => ({
  ...options,
  "runs-on": runnerOf(stage),
  environment: stage.name,
  "timeout-minutes": 720,
  steps: [{ uses: "actions/checkout@v4", with: { "fetch-depth": 0 } }, { uses: "./.github/actions/setup" }, ...steps],
});

/** Without `queue`, a job that starts to wait cancels the one that was waiting. */
const oneAtATime = ({ name }: Stage): Data => ({ concurrency: { group: `coppice-${name}`, queue: "max" } });

function deployJobs(stage: Stage, previous: Stage | undefined, branch: string): Data {
  const { name, production } = stage;
  const id = idOf(name);
  // A run that a person starts may be on any branch.
  const start = previous
    ? { needs: `deploy-${idOf(previous.name)}` }
    : { if: `github.ref == 'refs/heads/${branch.replaceAll("'", "''")}'` };
  if (!production) return { [`deploy-${id}`]: job(stage, { ...start, ...oneAtATime(stage) }, run(stage, "deploy")) };
  const artifact = { name: `plan-${id}`, path: approvalFile(name) };
  return {
    [`plan-${id}`]: job(stage, start, run(stage, "plan"), {
      uses: "actions/upload-artifact@v4",
      with: { ...artifact, overwrite: true, "if-no-files-found": "error" },
    }),
    [`approve-${id}`]: {
      needs: `plan-${id}`,
      "runs-on": runnerOf(stage),
      environment: gateOf(name),
      steps: [{ run: "true" }],
    },
    [`deploy-${id}`]: job(
      stage,
      { needs: `approve-${id}`, ...oneAtATime(stage), permissions: { contents: "read", actions: "read" } },
      { uses: "actions/download-artifact@v4", with: { ...artifact, path: path.posix.dirname(artifact.path) } },
      run(stage, "deploy", { GITHUB_TOKEN: expression("github.token") }),
    ),
  };
}

function scheduledJobs(stage: Stage): Data {
  const on = (cron: string): Data => ({ if: `github.event.schedule == '${cron}'` });
  const id = idOf(stage.name);
  return {
    [`pending-${id}`]: job(stage, { ...on(CRONS.pending), ...oneAtATime(stage) }, run(stage, "pending")),
    [`verify-${id}`]: job(stage, on(CRONS.checks), run(stage, "verify")),
    [`drift-${id}`]: job(stage, on(CRONS.checks), run(stage, "drift")),
  };
}

const together = (parts: readonly Data[]): Data => Object.fromEntries(parts.flatMap((part) => Object.entries(part)));

export const githubFiles = ({ stacks, branch }: Pipeline): Record<string, Data> => ({
  ".github/workflows/coppice-deploy.yml": {
    name: "coppice deploy",
    on: {
      push: { branches: [branch] },
      workflow_dispatch: {
        inputs: { "ignore-window": { description: "Replace machines outside maintenance windows", type: "boolean" } },
      },
    },
    permissions: { contents: "read" },
    env: { COPPICE_IGNORE_WINDOW: expression("inputs.ignore-window && '1' || ''") },
    jobs: together(stacks.map((stage, index) => deployJobs(stage, stacks[index - 1], branch))),
  },
  ".github/workflows/coppice-schedule.yml": {
    name: "coppice schedule",
    on: { schedule: Object.values(CRONS).map((cron) => ({ cron })) },
    permissions: { contents: "read" },
    jobs: together(stacks.map(scheduledJobs)),
  },
});
