import fs from "node:fs";
import { messageFor } from "../../cli/pipeline/history";
import { privateFile, scratchFolder, writeTree } from "../../lib/files";
import { fakeForge } from "../support/fake-forge";
import { failure, pipelineRepository } from "../support/pipeline-repository";

jest.setTimeout(240_000);

const OK = { code: 0 };
const pool = (machines, name = "default") => ({ cluster: "edge", pool: name, machines, reasons: ["version changed"] });
const live = (plan) => ({ LIVE: JSON.stringify(plan) });
const replacing = (machines) => live({ replacements: [pool(machines)] });
const CLOSED = live({ pending: [{ ...pool(3), action: "replace", until: "window" }] });

let repo;
beforeEach(async () => (repo = await pipelineRepository()));

describe("a merge request", () => {
  const edited = (file, from, to) => ({ [file]: repo.read(file).replace(from, to) });

  test("that is behind on GitLab shows its own change of a base, for each stack, and nobody else's", async () => {
    const [forge, fork] = [await fakeForge(), await repo.git("rev-parse", "HEAD")];
    const tip = await repo.commit("another's", edited("stacks/base.yaml", "replicas: 1", "replicas: 5"));
    await repo.git("checkout", "-b", "change", fork);
    await repo.commit("change", edited("stacks/base.yaml", "max-pods: 200", "max-pods: 250"));
    const env = { ...forge.GitLab, CI_MERGE_REQUEST_DIFF_BASE_SHA: fork, CI_MERGE_REQUEST_TARGET_BRANCH_SHA: "" };
    const headlines = () => forge.comments[0].body.match(/^(## |\*\*This).*/gm);
    expect(await repo.job("plan", env)).toMatchObject(OK);
    expect(headlines()).toEqual([
      "## Coppice plan for `production`",
      "**This change replaces 5 machines.**",
      "## Coppice plan for `staging`",
      "**This change replaces 2 machines.**",
    ]);

    await repo.git("merge", "--no-edit", tip);
    const merged = { ...env, CI_MERGE_REQUEST_TARGET_BRANCH_SHA: tip, FAIL_ON: "replace" };
    expect((await repo.job("plan", merged)).code).toBe(2);
    expect(headlines().at(-1)).toBe("**This change replaces 6 machines.**");
  });

  test("passes FAIL_ON only with the label of each kind, and fails while the jobs are out of date", async () => {
    await repo.git("rm", "stacks/Pulumi.production.yaml");
    writeTree(repo.cwd, { "ci/pipeline.yaml": "stacks: [{name: staging}]" });
    await repo.coppice("pipeline write");
    writeTree(repo.cwd, edited("stacks/base.yaml", "max-pods: 200", "max-pods: 250"));
    const plan = (LABELS) => repo.sh("sh ci/plan.sh HEAD", { FAIL_ON: "uninstall, replace", LABELS });
    expect((await plan("uninstall,replace later")).code).toBe(2);
    expect(await plan("bug,replace")).toMatchObject(OK);
    writeTree(repo.cwd, { "ci/pipeline.yaml": "stacks: [{name: staging, production: true}]" });
    expect(await plan("replace")).toMatchObject(failure("Out of date"));
  });

  test("that mends a stack which does not render says so, and passes only with a label", async () => {
    const whole = repo.read("stacks/Pulumi.staging.yaml");
    await repo.commit("broken", { "stacks/Pulumi.staging.yaml": `${whole}  coppice:typo: 1\n` });
    writeTree(repo.cwd, { "stacks/Pulumi.staging.yaml": whole });
    expect((await repo.sh("sh ci/plan.sh HEAD")).code).toBe(2);
    expect(repo.read("plan.md")).toMatch(/plan for `production`[^]*Pulumi.staging.yaml has no plan[^]*`unplanned`/);
    expect(await repo.sh("sh ci/plan.sh HEAD", { LABELS: "bug,unplanned" })).toMatchObject(OK);
  });

  test("fails if the commit to compare with is missing", async () => {
    expect((await repo.sh("sh ci/plan.sh nowhere")).code).toBe(128);
  });
});

describe("ci/each-stack.sh", () => {
  const each = (verb, env) => repo.sh(`sh ci/each-stack.sh ${verb}`, env);

  test("updates in the order of STACKS, and stops at the first failure", async () => {
    expect(await each("up", { STACKS: "staging production" })).toMatchObject(OK);
    expect(repo.calls()).toEqual(["start staging first", "start production first"]);
    expect((await each("up", { FAILING: "production" })).code).toBe(1);
    expect(repo.calls()).toEqual(["start production first"]);
  });

  test.each([
    ["verify", "verify"],
    ["drift", "plan drift"],
  ])("%s goes on after a failure, and a stack's own job checks that stack alone", async (verb, call) => {
    expect((await each(verb, { FAILING: "production" })).code).toBe(1);
    expect(repo.calls()).toEqual([`${call} production first`, `${call} staging first`]);
    expect(await repo.job(`${verb}:staging`, { STACKS: "production" })).toMatchObject(OK);
    expect(repo.calls()).toEqual([`${call} staging first`]);
  });

  test("does nothing without a backend, or with an unknown verb", async () => {
    expect((await each("up", { PULUMI_BACKEND_URL: "" })).stderr).toContain("PULUMI_BACKEND_URL");
    expect(await each("down")).toMatchObject(failure("usage:"));
    expect(repo.calls()).toEqual([]);
  });
});

describe("a deployment", () => {
  const deploy = (stack, env) => repo.coppice(`pipeline deploy ${stack}`, env);

  test("of an older commit is refused once a newer one has begun, and the same commit may run again", async () => {
    await repo.commit("second");
    expect((await repo.job("deploy:staging", { FAILING: "staging" })).code).toBe(1);
    await repo.git("checkout", "HEAD^");
    expect(await deploy("staging")).toMatchObject(failure("already has the newer commit"));
    await repo.git("checkout", "main");
    expect(await deploy("staging", { LIVE: "unfinished" })).toMatchObject(OK);
    expect(repo.calls()).toEqual(["start staging second", "start staging second"]);
  });

  test("goes on after history was rewritten, but not from a clone that is too shallow to tell", async () => {
    await deploy("staging");
    await repo.git("commit", "--amend", "--message", "rewritten");
    const clone = scratchFolder();
    await repo.git("clone", "--depth=1", `file://${repo.cwd}`, clone);
    expect(await repo.sh(`cd ${clone}; ${repo.cwd}/node_modules/.bin/coppice pipeline deploy staging`)).toMatchObject(
      failure("shallow clone"),
    );
    expect(await deploy("staging")).toMatchObject(failure("not in this branch's history", 0));
    expect(repo.calls()).toEqual(["start staging first", "start staging rewritten"]);
  });

  test("needs a backend, and a plan with no refusal", async () => {
    expect(await deploy("staging", { PULUMI_BACKEND_URL: "" })).toMatchObject(failure("must outlive this runner"));
    expect(await deploy("staging", live({ refusals: ["cannot go down"] }))).toMatchObject(failure("cannot go down"));
    expect(repo.calls()).toEqual([]);
  });

  test("to production shows the live plan, and stops if that costs more than the approved one", async () => {
    const manual = { GITLAB_CI: "true", CI_JOB_MANUAL: "true" };
    expect((await repo.job("plan:production", replacing(2))).stdout).toContain("replaces 2 machines");
    expect(await deploy("production", { ...manual, ...replacing(3) })).toMatchObject({
      ...failure("replace edge/default: 3, approved 2"),
      stdout: expect.stringContaining("replaces 3 machines"),
    });
    expect(await deploy("production", { GITLAB_CI: "true" })).toMatchObject(failure("this job is not manual"));
    expect(repo.calls()).toEqual([]);
    expect(await repo.job("deploy:production", { ...manual, ...replacing(2) })).toMatchObject(OK);
    expect(repo.calls()).toEqual(["start production first"]);
  });

  test("to production needs the plan of its own commit", async () => {
    expect(await deploy("production")).toMatchObject(failure("does not hold its plan"));
    await repo.coppice("pipeline plan production");
    await repo.commit("second");
    expect(await deploy("production")).toMatchObject(failure("does not hold its plan"));
    expect(repo.calls()).toEqual([]);
  });

  test("to production on GitHub needs a reviewer's approval, which an environment with no reviewers lacks", async () => {
    const [forge, summary] = [await fakeForge(), privateFile("summary", "")];
    await repo.coppice("pipeline plan production", { ...forge.GitHub, GITHUB_STEP_SUMMARY: summary, ...replacing(2) });
    expect(fs.readFileSync(summary, "utf8")).toContain("replaces 2 machines");
    const review = (state, name) => forge.approvals.push({ state, environments: [{ name }] });
    review("approved", "other-approval");
    review("rejected", "production-approval");
    expect(await deploy("production", forge.GitHub)).toMatchObject(failure("production-approval required reviewers"));
    review("approved", "production-approval");
    expect(await deploy("production", forge.GitHub)).toMatchObject(OK);
    expect(repo.calls()).toEqual(["start production first"]);
  });
});

describe("the schedule", () => {
  const schedule = async (env) => {
    await repo.git("checkout", "main");
    return repo.job("pending:production", env);
  };
  async function approveAndDeploy(env) {
    for (const verb of ["plan", "deploy"]) await repo.coppice(`pipeline ${verb} production`, env);
    expect(repo.calls()).toEqual(["start production first"]);
  }

  test("replaces what is pending once the window opens, from the approved commit and not the branch's tip", async () => {
    await approveAndDeploy(CLOSED);
    await repo.commit("not approved");
    expect(await repo.coppice("pipeline pending production", replacing(3))).toMatchObject(failure("ci/pending.sh"));
    expect(await schedule(CLOSED)).toMatchObject(failure("No replacement is due", 0));
    expect(repo.calls()).toEqual([]);
    expect(await schedule(replacing(4))).toMatchObject(OK);
    expect(repo.calls()).toEqual(["start production first"]);
  });

  test("stops if the live plan has more than that, and does not repeat a rollout that failed", async () => {
    await approveAndDeploy(CLOSED);
    const more = live({ replacements: [pool(3), pool(1, "gpu")] });
    expect(await schedule(more)).toMatchObject(failure("replace edge/gpu: 1, approved 0"));
    expect(repo.calls()).toEqual([]);
    expect((await schedule({ ...replacing(3), FAILING: "production" })).code).toBe(1);
    expect(await schedule(replacing(3))).toMatchObject(failure("does not repeat it"));
    expect(repo.calls()).toEqual(["start production first"]);
  });

  test("deletes a pool whose deletion was left pending with its successor", async () => {
    const pending = [
      ["replace", pool(3)],
      ["delete", pool(2, "old")],
    ].map(([action, item]) => ({ ...item, action, until: "window" }));
    await approveAndDeploy(live({ pending }));
    expect(await schedule(live({ replacements: [pool(3)], deletions: [pool(2, "old")] }))).toMatchObject(OK);
    expect(repo.calls()).toEqual(["start production first"]);
  });

  test("does not go back to the last commit after a later one's update was killed", async () => {
    await approveAndDeploy(CLOSED);
    const message = messageFor({ commit: await repo.commit("killed"), approved: ["replace edge/default"] });
    await repo.sh(`echo "$ENTRY" >>"$SITE/production"`, {
      ENTRY: JSON.stringify({ kind: "refresh", result: "succeeded", message }),
    });
    expect([await schedule(replacing(3)), repo.calls()]).toMatchObject([failure("does not repeat it"), []]);
  });

  test("runs an update again that its window has stopped, so that the next window goes on with it", async () => {
    await approveAndDeploy(CLOSED);
    expect(await schedule({ ...replacing(3), FAILING: "production", AFTER_FAILURE: CLOSED.LIVE })).toMatchObject(OK);
    expect(await schedule(replacing(3))).toMatchObject(OK);
    expect(repo.calls()).toHaveLength(3);
  });

  test("applies nothing before a deployment, for a held cluster, or after an update from elsewhere", async () => {
    expect(await schedule(replacing(3))).toMatchObject(OK);
    await approveAndDeploy(live({ pending: [{ ...pool(3), action: "replace", until: "released" }] }));
    expect(await schedule(replacing(3))).toMatchObject(OK);
    await approveAndDeploy(CLOSED);
    await repo.coppice("start production");
    expect(await schedule(replacing(3))).toMatchObject(failure("no pipeline ran the last update", 0));
    expect(repo.calls()).toEqual(["start production first"]);
  });
});

test("an empty passphrase is refused for a new stack, unless a key service encrypts that", async () => {
  const [empty, file] = [{ PULUMI_CONFIG_PASSPHRASE: "" }, "stacks/Pulumi.staging.yaml"];
  expect(await repo.coppice("pipeline deploy staging", empty)).toMatchObject(failure("passphrase is empty"));
  expect(repo.calls()).toEqual([]);
  writeTree(repo.cwd, { [file]: `secretsprovider: hashivault://key\n${repo.read(file)}` });
  expect(await repo.coppice("pipeline deploy staging", empty)).toMatchObject({ code: 0 });
});

test("--ignore-window sets the variable for start and plan", async () => {
  for (const command of ["start", "plan --fail-on drift"]) await repo.coppice(`${command} staging --ignore-window`);
  expect(repo.calls()).toEqual(["start staging first ignoring windows", "plan drift staging first ignoring windows"]);
});
