// Each fixture is a stack file and `pulumi stack export` after an `up` on the lab by the commit in its name. The keys in
// it belong to a cluster that no longer exists.
import fs from "node:fs";
import { gunzipSync } from "node:zlib";
import { privateFile, scratchFolder, writeTree } from "../../lib/files";
import { run } from "../../lib/process";
import { copyOfInstall } from "../support/installs";
import { fixture } from "../support/stacks";

const COMMITS = fs.readdirSync(fixture("states")).flatMap((name) => /^(\w+)\.json\.gz$/.exec(name)?.[1] ?? []);
const SECRETS = { S3_ACCESS: "access-key", S3_SECRET: "secret-never-shown", GIT_TOKEN: "token" };

describe.each(COMMITS)("a stack that commit %s deployed", (commit) => {
  const state = gunzipSync(fs.readFileSync(fixture(`states/${commit}.json.gz`)));
  const stack = /urn:pulumi:(.*?)::/.exec(state)[1];
  const text = fs.readFileSync(fixture(`states/${commit}.yaml`), "utf8");
  const env = { PULUMI_BACKEND_URL: `file://${scratchFolder()}`, PULUMI_CONFIG_PASSPHRASE: "test", ...SECRETS };
  let cwd;

  const configure = (content) => writeTree(cwd, { [`stacks/Pulumi.${stack}.yaml`]: content });
  const pulumi = (...args) => run("pulumi", [...args, "--stack", stack], { cwd, env });
  const plan = async () => JSON.parse(await run("npx", ["coppice", "plan", stack, "--format=json"], { cwd, env }));
  async function previewed() {
    const { steps } = JSON.parse(await pulumi("preview", "--json", "--show-sames"));
    return (op) => steps.filter((step) => op.test(step.op)).map(({ urn }) => urn.replace(/.*::/, ""));
  }

  beforeAll(async () => {
    cwd = await copyOfInstall("tarball");
    configure(text);
    await pulumi("stack", "init");
    await pulumi("stack", "import", "--file", privateFile("state.json", state));
  });

  test("previews with no replacement and no deletion, and runs no step again that must run once", async () => {
    const namesOf = await previewed();
    expect(namesOf(/replace|delete/)).toEqual([]);
    expect(namesOf(/same/)).toEqual(expect.arrayContaining(["bootstrap", "provision", "pivot"]));
    expect(await plan()).toMatchObject({ refusals: [], replacements: [], deletions: [] });
  });

  test("still shows a renamed pool as a deletion", async () => {
    configure(text.replace("default:", "renamed:"));
    expect((await previewed())(/delete/)).toContain("management/management/management-default");
    expect((await plan()).deletions).toMatchObject([{ pool: "default", machines: 1 }]);
  });
});
