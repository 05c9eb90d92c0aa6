import { type Data, when } from "../../lib/data";
import { approvalFile, COMMANDS, type Pipeline, type Stage } from "./settings";

const ON_BRANCH = "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH";
const AFTER_MERGE = `${ON_BRANCH} && ($CI_PIPELINE_SOURCE == "push" || $CI_PIPELINE_SOURCE == "web")`;

/** A schedule runs both kinds of job, unless its variable COPPICE_SCHEDULE names one. */
const scheduleUnless = (other: "pending" | "checks"): Data[] => [
  { if: `${ON_BRANCH} && $CI_PIPELINE_SOURCE == "schedule" && $COPPICE_SCHEDULE != "${other}"` },
];

function jobsOf({ name, production, runner }: Stage, previous: Stage | undefined): [string, Data][] {
  // Only `start` counts as a deployment, and waits for the approvals of a protected environment.
  const job = (verb: keyof typeof COMMANDS, action: "start" | "verify" | "access", rest: Data): [string, Data] => [
    `${verb}:${name}`,
    { extends: ".stack", tags: runner, environment: { name, action }, ...rest, script: [COMMANDS[verb](name)] },
  ];
  const earlier = previous ? [`deploy:${previous.name}`] : [];
  const oneAtATime = { resource_group: `coppice-${name}` };
  return [
    ...when(
      production,
      job("plan", "verify", {
        rules: [{ if: AFTER_MERGE }],
        needs: earlier,
        artifacts: { paths: [approvalFile(name)], expire_in: "30 days" },
      }),
    ),
    job("deploy", "start", {
      rules: [{ if: AFTER_MERGE, ...(production && { when: "manual", allow_failure: false }) }],
      needs: production ? [`plan:${name}`] : earlier,
      ...oneAtATime,
    }),
    job("pending", "access", { rules: scheduleUnless("checks"), ...oneAtATime }),
    job("verify", "verify", { rules: scheduleUnless("pending") }),
    job("drift", "verify", { rules: scheduleUnless("pending") }),
  ];
}

export const gitlabFiles = ({ stacks }: Pipeline): Record<string, Data> => ({
  "ci/stacks.gitlab-ci.yml": Object.fromEntries(stacks.flatMap((stage, index) => jobsOf(stage, stacks[index - 1]))),
});
