// Each fixture is a stack file and `pulumi stack export` after an `up` on the lab by the commit in its name. The keys in
// it belong to a cluster that no longer exists.
import fs from "node:fs";
import { gunzipSync } from "node:zlib";
import { stackFileNamed } from "../../components/platform/project";
import { PACKAGE_ROOT, privateFile, scratchFolder } from "../../lib/files";
import { run } from "../../lib/process";
import { fixture } from "../support/stacks";

const COMMITS = fs.readdirSync(fixture("states")).flatMap((name) => /^(\w+)\.json\.gz$/.exec(name)?.[1] ?? []);

describe.each(COMMITS)("a stack that commit %s deployed", (commit) => {
  const state = gunzipSync(fs.readFileSync(fixture(`states/${commit}.json.gz`)));
  const stack = /urn:pulumi:(.*?)::/.exec(state)[1];
  const { file } = stackFileNamed(stack, PACKAGE_ROOT);
  const text = fs.readFileSync(fixture(`states/${commit}.yaml`), "utf8");
  const env = { PULUMI_BACKEND_URL: `file://${scratchFolder()}`, PULUMI_CONFIG_PASSPHRASE: "test" };
  const options = { cwd: PACKAGE_ROOT, env };

  async function previewed() {
    const { steps } = JSON.parse(await run("pulumi", ["preview", "--json", "--show-sames", "--stack", stack], options));
    return (op) => steps.filter((step) => op.test(step.op)).map(({ urn }) => urn.replace(/.*::/, ""));
  }
  const plan = async () => JSON.parse(await run("node", ["bin/coppice.js", "plan", stack, "--format=json"], options));

  beforeAll(async () => {
    fs.writeFileSync(file, text);
    await run("pulumi", ["stack", "init", stack], options);
    await run("pulumi", ["stack", "import", "--stack", stack, "--file", privateFile("state.json", state)], options);
  });
  afterAll(() => fs.rmSync(file));

  test("previews with no replacement and no deletion, and runs no step again that must run once", async () => {
    const namesOf = await previewed();
    expect(namesOf(/replace|delete/)).toEqual([]);
    expect(namesOf(/same/)).toEqual(expect.arrayContaining(["bootstrap", "provision", "pivot"]));
    expect(await plan()).toMatchObject({ refusals: [], replacements: [], deletions: [] });
  });

  test("still shows a renamed pool as a deletion", async () => {
    fs.writeFileSync(file, text.replace("default:", "renamed:"));
    expect((await previewed())(/delete/)).toContain("management/management/management-default");
    expect((await plan()).deletions).toMatchObject([{ pool: "default", machines: 1 }]);
  });
});
