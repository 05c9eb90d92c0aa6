import fs from "node:fs";
import path from "node:path";
import { loadStack, projectRoot, stackFileNamed } from "../../components/platform/project";
import { dig, mapValues } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { readText, writeTree } from "../../lib/files";
import type { Strings } from "../../lib/objects";
import { log } from "../../lib/progress";
import { toYaml } from "../../lib/yaml";
import { githubFiles } from "./github";
import { gitlabFiles } from "./gitlab";
import { type Pipeline, PIPELINE_FILE, readPipeline, type Stage } from "./settings";

const HEADER = `# Written by \`npx coppice pipeline write\` from ${PIPELINE_FILE} and the stacks. Do not edit.\n`;

/** Each forge, by the file that the repository's owner keeps in order to use it. */
const FORGES = { ".gitlab-ci.yml": gitlabFiles, ".github/actions/setup/action.yml": githubFiles };

/** The jobs for those forges whose own file the repository has. */
export const jobFiles = (pipeline: Pipeline, has: (file: string) => boolean): Strings =>
  mapValues(
    Object.fromEntries(Object.entries(FORGES).flatMap(([own, of]) => (has(own) ? Object.entries(of(pipeline)) : []))),
    (content) => HEADER + toYaml(content),
  );

function withOwnSecrets(root: string, stage: Stage): Stage {
  const stackFile = stackFileNamed(stage.name, root);
  if (!fs.existsSync(stackFile.file))
    throw new CoppiceError(`${PIPELINE_FILE} lists the stack ${stage.name}, and ${stackFile.file} does not exist.`);
  const variables = Object.values(loadStack(stackFile).stack.settings.secrets).map((source) => dig(source, "env"));
  return { ...stage, secrets: [...stage.secrets, ...variables.filter((name) => typeof name === "string").sort()] };
}

export function jobFilesIn(root: string): Strings {
  const pipeline = readPipeline(root);
  const stacks = pipeline.stacks.map((stage) => withOwnSecrets(root, stage));
  const listed = stacks.map(({ name }) => stackFileNamed(name, root).file);
  const folder = path.dirname(stackFileNamed("any", root).file);
  for (const name of fs.readdirSync(folder))
    if (/^Pulumi\..+\.yaml$/.test(name) && !listed.includes(path.join(folder, name)))
      log(`warning: ${PIPELINE_FILE} does not list the stack of ${name}, so no pipeline deploys or checks it.`);
  const files = jobFiles({ ...pipeline, stacks }, (file) => fs.existsSync(path.join(root, file)));
  if (Object.keys(files).length > 0) return files;
  throw new CoppiceError(`${root} has neither ${Object.keys(FORGES).join(" nor ")}. \`coppice init\` makes them.`);
}

export function write({ check }: { check?: boolean }): void {
  const root = projectRoot();
  const files = jobFilesIn(root);
  const stale = Object.keys(files).filter(
    (name) => !fs.existsSync(path.join(root, name)) || readText(path.join(root, name)) !== files[name],
  );
  if (stale.length === 0) {
    console.log("The pipeline's jobs are up to date.");
    return;
  }
  if (check)
    throw new CoppiceError(`Out of date: ${stale.join(", ")}. Run \`npx coppice pipeline write\`, and commit that.`);
  writeTree(root, files);
  console.log(`Wrote ${stale.join(", ")}.`);
}
