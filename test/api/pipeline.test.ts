// What the pipeline's jobs rely on in the real Pulumi.
import { writeTree } from "../../lib/files";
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
