import fs from "node:fs";
import path from "node:path";
import { writeTree } from "../../lib/files";
import { failure, pipelineRepository } from "../support/pipeline-repository";

const DEPLOY = ".github/workflows/coppice-deploy.yml";
const SCHEDULE = ".github/workflows/coppice-schedule.yml";
const GITLAB = "ci/stacks.gitlab-ci.yml";

let repo;
beforeEach(async () => (repo = await pipelineRepository()));

test("on GitHub, production follows staging and a gate, and only the gate has the reviewers' environment", () => {
  const rows = (file) => Object.entries(repo.yaml(file).jobs).map(([id, job]) => [id, job.environment, job.needs]);
  expect(rows(DEPLOY)).toEqual([
    ["deploy-staging", "staging", undefined],
    ["plan-production", "production", "deploy-staging"],
    ["approve-production", "production-approval", "plan-production"],
    ["deploy-production", "production", "approve-production"],
  ]);
  const [deploy, schedule] = [repo.yaml(DEPLOY).jobs, repo.yaml(SCHEDULE).jobs];
  expect(deploy["deploy-staging"].if).toBe("github.ref == 'refs/heads/main'");
  expect(schedule["pending-production"].concurrency).toEqual({ group: "coppice-production", queue: "max" });
  expect(deploy["deploy-production"].concurrency).toEqual(schedule["pending-production"].concurrency);
});

test("on GitLab, production follows staging and its plan, and waits for a person", () => {
  const jobs = repo.yaml(GITLAB);
  const afterMerge = Object.entries(jobs).filter(([, { rules }]) => rules[0].if.includes('"push"'));
  expect(afterMerge.map(([id, job]) => [id, job.environment, job.needs, job.rules[0].when])).toEqual([
    ["deploy:staging", { name: "staging", action: "start" }, [], undefined],
    ["plan:production", { name: "production", action: "verify" }, ["deploy:staging"], undefined],
    ["deploy:production", { name: "production", action: "start" }, ["plan:production"], "manual"],
  ]);
  expect(jobs["pending:production"].resource_group).toBe(jobs["deploy:production"].resource_group);
});

test("a stack's {env} secrets, a base's too, reach its own jobs once they are written", async () => {
  writeTree(repo.cwd, {
    "stacks/base.yaml": `${repo.read("stacks/base.yaml")}  coppice:secrets: {git: {env: GIT_TOKEN}}\n`,
    "stacks/Pulumi.production.yaml": `${repo.read("stacks/Pulumi.production.yaml")}  coppice:secrets: {s3: {env: S3_KEYS}}\n`,
    "ci/pipeline.yaml": "stacks: [{name: staging, secrets: [EXTRA], runner: [site-a]}, {name: production}]",
  });
  expect(await repo.coppice("pipeline write --check")).toMatchObject(failure(`Out of date: ${GITLAB}, ${DEPLOY}`));
  for (const flag of ["", "--check"]) expect((await repo.coppice(`pipeline write ${flag}`)).code).toBe(0);
  const jobs = { ...repo.yaml(DEPLOY).jobs, ...repo.yaml(SCHEDULE).jobs };
  const own = (id) => Object.values(jobs[id].steps.at(-1).env).filter((value) => !/PULUMI|AWS/.test(value));
  for (const verb of ["deploy", "pending", "verify", "drift"]) {
    expect(own(`${verb}-staging`)).toEqual(["${{ secrets.EXTRA }}", "${{ secrets.GIT_TOKEN }}"]);
    expect(own(`${verb}-production`)).toEqual(["${{ secrets.GIT_TOKEN }}", "${{ secrets.S3_KEYS }}"]);
  }
  expect([jobs["deploy-staging"]["runs-on"], repo.yaml(GITLAB)["deploy:staging"].tags]).toEqual([
    ["site-a"],
    ["site-a"],
  ]);
});

test("a forge that was deleted stays deleted, and a stack that is not listed gets a warning", async () => {
  fs.rmSync(path.join(repo.cwd, ".github"), { recursive: true });
  writeTree(repo.cwd, { "ci/pipeline.yaml": "stacks: [{name: staging}]" });
  expect(await repo.coppice("pipeline write")).toMatchObject(failure("Pulumi.production.yaml, so no pipeline", 0));
  expect(fs.existsSync(path.join(repo.cwd, ".github"))).toBe(false);
  expect(await repo.coppice("pipeline deploy production")).toMatchObject(failure("does not list the stack"));
});

test.each([
  ["stacks: []", "stacks: must list a stack"],
  ["stacks: [{name: staging, prod: true}]", 'stacks[0]: Unrecognized key: "prod"'],
  ["stacks: [{name: two words}]", "stacks[0].name: must be a stack's name"],
  ["stacks: [{name: staging}, {name: staging}]", "stacks[1].name: staging is listed twice"],
  ["stacks: [{name: a-approval}, {name: a, production: true}]", "stacks[0].name: a-approval"],
  ["stacks: [{name: gone}]", "Pulumi.gone.yaml does not exist"],
  ["stacks: [{name: staging, secrets: [GITHUB_TOKEN]}]", "no secret on GitHub can have that name"],
])("%s is refused, and nothing is written", async (text, message) => {
  writeTree(repo.cwd, { "ci/pipeline.yaml": text });
  expect(await repo.coppice("pipeline write")).toMatchObject(failure(message));
  expect(await repo.git("status", "--porcelain")).toBe("M ci/pipeline.yaml");
});
