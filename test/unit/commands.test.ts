import { optionsFor } from "../../cli/pulumi";
import { explainFailure } from "../../cli/run/failure";
import { addressCommands, pasteable } from "../../lib/commands";
import { scratchFolder, writeTree } from "../../lib/files";
import { run } from "../../lib/process";

const C = "npm run -s coppice --";

beforeEach(() => {
  delete process.env.COPPICE_COMMAND;
  addressCommands({ stack: "prod", argument: "prod", root: undefined, cluster: undefined });
});

test.each([
  ["Run pulumi up.", `Run ${C} pulumi up --stack prod.`],
  ["run: COPPICE_ABANDON=m pulumi destroy", `run: COPPICE_ABANDON=m ${C} pulumi destroy --stack prod`],
  ["with `coppice pulumi refresh`.", `with \`${C} pulumi refresh --stack prod\`.`],
  ["Run: pulumi config set --path a b", `Run: ${C} pulumi config set --stack prod --path a b`],
  ["`pulumi stack output x --stack other`", `\`${C} pulumi stack output x --stack other\``],
  ["see what coppice plan says, then run coppice start prod", `see what ${C} plan prod says, then run ${C} start prod`],
  ["use `coppice backup restore`", `use \`${C} backup restore prod\``],
  ["see kubectl --context edge describe node/a", `see ${C} kubectl prod --context edge describe node/a`],
])("%s is spelled out, once", (message, expected) => {
  expect([pasteable(message), pasteable(expected)]).toEqual([expected, expected]);
});

test.each([
  "If it was on, pulumi up refuses to remove this.",
  "pulumi stack failed: x",
  "on the node, run kubectl get pods",
])("%s stays as it is", (message) => expect(pasteable(message)).toBe(message));

test("a command reaches a project elsewhere, a stack by its file, and the cluster in question", async () => {
  const root = `${scratchFolder()}/it's mine`;
  writeTree(root, { "package.json": JSON.stringify({ scripts: { coppice: "printf '%s|'" } }) });
  addressCommands({ root, argument: "my stacks/Pulumi.prod.yaml", cluster: "edge" });
  const line = pasteable("run coppice backup list").replace("run ", "");
  expect(await run("sh", ["-c", line])).toBe("backup|list|my stacks/Pulumi.prod.yaml|--cluster|edge|");
});

test("whoever runs Pulumi by itself is told to run it so again", () => {
  addressCommands({ stack: undefined, argument: undefined });
  expect(pasteable("Run pulumi up, or run `coppice start`")).toBe(`Run pulumi up, or run \`${C} start STACK\``);
});

test("a step's spelled-out command counts as its next step", () => {
  expect(explainFailure([{ urn: "", text: pasteable("Run pulumi destroy first.") }], "")).not.toContain("Next:");
});

test("a downloaded Pulumi is first on its children's PATH, and one on PATH changes nothing", () => {
  const [installed, { PATH }] = [scratchFolder(), process.env];
  writeTree(installed, { pulumi: "" }, 0o755);
  process.env.PATH = `/first:${installed}`;
  const pathOf = (program) => optionsFor(scratchFolder(), program).env.PATH;
  const paths = [pathOf("/cache/pulumi-v3/pulumi"), pathOf(`${installed}/pulumi`)];
  process.env.PATH = PATH;
  expect(paths).toEqual([`/cache/pulumi-v3:/first:${installed}`, undefined]);
});
