import fs from "node:fs";
import path from "node:path";
import { stackFileNamed } from "../../components/platform/project";
import { lines } from "../../lib/data";
import { PACKAGE_ROOT, privateFile, scratchFolder, writeTree } from "../../lib/files";
import { attempt, run } from "../../lib/process";
import { copyOfInstall } from "../support/installs";
import { fixture, SHIPPED } from "../support/stacks";

const TSC_FLAGS = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2023"];
const backend = () => ({ PULUMI_BACKEND_URL: `file://${scratchFolder()}`, PULUMI_CONFIG_PASSPHRASE: "test" });

describe.each(["tarball", "git"])("installed from a %s", (origin) => {
  test("pulumi preview works, with no compiler and none of the lab", async () => {
    const options = { cwd: await copyOfInstall(origin), env: backend() };
    await run("pulumi", ["stack", "init", "capd"], options);
    expect(await run("pulumi", ["preview"], options)).toMatch(/cluster\.x-k8s\.io\/v1beta2:Cluster +management/);
    expect(await run("npm", ["run", "-s", "coppice", "--", "validate", "capd"], options)).toContain("is valid");
    for (const absent of ["typescript", "coppice/dist/lab"])
      expect(fs.existsSync(path.join(options.cwd, "node_modules", absent))).toBe(false);
  });
});

test("another program can use the components, with their types", async () => {
  const cwd = await copyOfInstall("tarball");
  const compile = (body) => {
    writeTree(cwd, { "index.ts": lines('import { loadPlatform, Platform } from "coppice";', body) });
    return attempt(process.execPath, [require.resolve("typescript/bin/tsc"), ...TSC_FLAGS, "index.ts"], { cwd });
  };
  expect((await compile('new Platform("site", {});')).stdout).toContain("PlatformArgs");
  expect(await compile('export = async () => new Platform("site", await loadPlatform()).outputs;')).toMatchObject({
    code: 0,
  });
  const options = { cwd, env: backend() };
  await run("pulumi", ["stack", "init", "capd"], options);
  expect(await run("pulumi", ["preview"], options)).toMatch(/coppice:index:Platform +site/);
});

test("the manual's program previews two platforms that share no resource, and shows no secret", async () => {
  const cwd = await copyOfInstall("tarball");
  const manual = fs.readFileSync(path.join(PACKAGE_ROOT, "docs", "pipelines.md"), "utf8");
  const example = /```ts\n(.*?)```/s.exec(manual)[1];
  const options = { cwd, env: { ...backend(), GIT_TOKEN: "never-shown" } };
  const compile = (text) => {
    writeTree(cwd, { "index.ts": text });
    return run(process.execPath, [require.resolve("typescript/bin/tsc"), ...TSC_FLAGS, "index.ts"], { cwd });
  };
  await run("pulumi", ["stack", "init", "sites"], options);
  await compile(example);
  const json = await run("pulumi", ["preview", "--json"], options);
  const created = JSON.parse(json).steps.map(({ newState }) => newState);
  const pools = created.filter(({ inputs }) => inputs?.kind === "MachineDeployment");
  expect(pools.map(({ inputs }) => `${inputs.metadata.name} ${inputs.spec.replicas}`).sort()).toEqual([
    "east-default 2",
    "west-default 1",
  ]);
  expect(created.filter(({ urn }) => urn.endsWith("::provision"))).toHaveLength(2);
  for (const form of ["never-shown", btoa("never-shown")]) expect(json).not.toContain(form);

  await compile(example.replace("name: id,", ""));
  expect((await attempt("pulumi", ["preview"], options)).stdout).toContain("already has a cluster named management");
});

test("ci/plan.sh plans a merge request against its target branch with no backend, and FAIL_ON blocks it", async () => {
  const cwd = await copyOfInstall("tarball");
  const git = (...args) => run("git", ["-c", "user.name=test", "-c", "user.email=test@example.net", ...args], { cwd });
  await git("init");
  await git("add", "--all");
  await git("commit", "--message", "base");
  fs.appendFileSync(path.join(cwd, "stacks/Pulumi.capd.yaml"), "    kubeletArgs: {max-pods: 200}\n");
  const env = { FAIL_ON: "replace", npm_config_offline: "true" };
  expect(await attempt("sh", ["ci/plan.sh", "HEAD"], { cwd, env })).toMatchObject({ code: 2 });
  expect(fs.readFileSync(path.join(cwd, "plan.md"), "utf8")).toContain(
    "replaces 1 control plane machine, one at a time, because `kubeletArgs.max-pods` changed",
  );
});

describe("the pipelines of a base with two environments", () => {
  const cwd = scratchFolder();
  beforeAll(() =>
    run(process.execPath, [
      path.join(PACKAGE_ROOT, "bin/coppice.js"),
      "init",
      cwd,
      "--from=environments",
      "--source=none",
    ]),
  );
  // GitHub has had `queue` since May 2026, and actionlint 1.7.12 is older.
  const actionlint = ["actionlint", "-ignore", 'unexpected key "queue" for "concurrency"'];
  const schema = (name) => ["check-jsonschema", "--builtin-schema", `vendor.${name}`];

  test.each([
    [".github/workflows/coppice.yml", actionlint, "runs-on"],
    [".github/workflows/coppice-deploy.yml", actionlint, "runs-on"],
    [".github/workflows/coppice-schedule.yml", actionlint, "runs-on"],
    [".github/actions/setup/action.yml", schema("github-actions"), "description"],
    [".gitlab-ci.yml", schema("gitlab-ci"), "before_script"],
    ["ci/stacks.gitlab-ci.yml", schema("gitlab-ci"), "resource_group"],
  ])("%s is accepted by %j, and would not be with a mistyped key", async (name, [checker, ...args], key) => {
    const text = fs.readFileSync(path.join(cwd, name), "utf8");
    const check = (content) => attempt(checker, [...args, privateFile("pipeline.yml", content)]);
    expect(await check(text)).toMatchObject({ code: 0 });
    expect(await check(text.replace(key, "typo"))).toMatchObject({ code: 1, stdout: expect.stringContaining("typo") });
  });
});

describe("the JSON Schema", () => {
  const check = (...files) =>
    attempt("check-jsonschema", ["--schemafile", path.join(PACKAGE_ROOT, "stack.schema.json"), ...files]);

  test("accepts every shipped stack, and one with every kind of setting", async () => {
    const files = [...SHIPPED, "staging", "production"].map((name) => stackFileNamed(name, PACKAGE_ROOT).file);
    expect(await check(...files, fixture("Pulumi.everything.yaml"))).toMatchObject({ code: 0 });
  });

  test.each([
    ["{infrastructure: capx}", "capx"],
    ["{infrastructure: capd, workers: {a: {replica: 1}}}", "replica"],
    ["{infrastructure: capd, workers: {a: {replicas: two}}}", "two"],
    ["{infrastructure: capd, protect: maybe}", "maybe"],
  ])("refuses %s", async (cluster, word) => {
    const file = privateFile("Pulumi.bad.yaml", `config:\n  coppice:cluster: ${cluster}\n`);
    expect(await check(file)).toMatchObject({ code: 1, stdout: expect.stringContaining(word) });
  });
});
