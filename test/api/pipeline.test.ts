// What the pipeline's jobs rely on in the real Pulumi.
import { scratchFolder, writeTree } from "../../lib/files";
import { NO_FORGE } from "../support/fake-forge";
import { COPPICE, tinyProject } from "../support/tiny-project";

const OUTSIDE = Object.fromEntries(Object.entries(NO_FORGE).filter(([name]) => /^GIT(HUB|LAB)_/.test(name)));

test("Pulumi's history keeps the commit that a pipeline deployed, so an older one is refused", async () => {
  const { root, run } = await tinyProject();
  const git = (...args) => run("git", ["-c", "user.name=test", "-c", "user.email=test@example.net", ...args]);
  const deploy = () => run(process.execPath, [COPPICE, "pipeline", "deploy", "dev"], OUTSIDE);
  writeTree(root, { "ci/pipeline.yaml": "stacks: [{name: dev}]" });
  await git("init");
  for (const subject of ["first", "second"]) await git("commit", "--allow-empty", "--message", subject);
  expect(await deploy()).toMatchObject({ code: 0, stdout: expect.stringContaining("Coppice plan for `dev`") });
  await git("checkout", "HEAD^");
  expect(await deploy()).toMatchObject({ code: 1, stderr: expect.stringContaining("already has the newer commit") });
});

test("an empty passphrase is refused for a new stack, and the advice to one that has it works", async () => {
  const { root, run, start } = await tinyProject();
  writeTree(root, { "stacks/Pulumi.dev.yaml": "config:\n  coppice:cluster: {infrastructure: capd}\n" });
  const empty = { PULUMI_BACKEND_URL: `file://${scratchFolder()}`, PULUMI_CONFIG_PASSPHRASE: "" };
  expect(await start(empty)).toMatchObject({ code: 1, stderr: expect.stringContaining("is empty") });
  await run("pulumi", ["stack", "init", "dev"], empty);
  await run("pulumi", ["up", "--yes", "--skip-preview"], empty);
  const { code, stderr } = await start(empty);
  expect(code).toBe(0);
  const advice = /`npx coppice (pulumi .*?)`/.exec(stderr)[1].split(" ");
  expect(await run(process.execPath, [COPPICE, ...advice], empty, "new\n")).toMatchObject({ code: 0 });
  const kept = (env) => run("pulumi", ["stack", "output", "kept", "--show-secrets"], { ...empty, ...env });
  expect([(await kept({})).stdout, (await kept({ PULUMI_CONFIG_PASSPHRASE: "new" })).stdout]).toEqual(["", "kept\n"]);
});
