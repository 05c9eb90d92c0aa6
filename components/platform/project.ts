import fs from "node:fs";
import path from "node:path";
import { type Data, dig, isData, mapValues } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { readText } from "../../lib/files";
import { type Problem, warningIf } from "../../lib/schema";
import { parseAsWritten, readAs, readData } from "../../lib/written-yaml";
import { type Level, levelsOf } from "./bases";
import { type Parsed, parseStack } from "./parse";
import { checkSections, NAMESPACE } from "./sections";
import { checkSpellings } from "./spellings";
import { ownKeys, readStackText } from "./stack-text";

export { NAMESPACE, ownKeys };

/** Pulumi passes all configuration in one environment variable, and Linux allows no more for one. */
const MAX_CONFIG_BYTES = 128 * 1024;

/** The nearest folder, at or above this one, that has a Pulumi.yaml. */
function findProject(folder: string): string | undefined {
  if (fs.existsSync(path.join(folder, "Pulumi.yaml"))) return folder;
  return path.dirname(folder) === folder ? undefined : findProject(path.dirname(folder));
}

export const projectRoot = (): string => findProject(process.cwd()) ?? process.cwd();

/** A path from the command line. `npm run` changes to the package's folder, and says where the user was. */
export const userPath = (file: string): string =>
  path.resolve((process.env.npm_lifecycle_event === "coppice" && process.env.INIT_CWD) || process.cwd(), file);

function projectSettings(root: string): Data {
  const file = path.join(root, "Pulumi.yaml");
  const settings = fs.existsSync(file) ? readData("pulumi", readText(file), file) : undefined;
  return isData(settings) ? settings : {};
}

export const projectName = (root: string): string => String(dig(projectSettings(root), "name"));

export interface StackFile {
  readonly name: string;
  readonly file: string;
  /** The folder of Pulumi.yaml, from which the stack's paths start. */
  readonly root: string;
}

export function stackFileNamed(name: string, root = projectRoot()): StackFile {
  const folder = path.join(root, (projectSettings(root).stackConfigDir as string | undefined) ?? "");
  return { name, root, file: path.join(folder, `Pulumi.${path.basename(name)}.yaml`) };
}

/** Takes a stack's name, or its file's path. */
export function findStackFile(stack: string): StackFile {
  const file = userPath(stack);
  if (/\.ya?ml$/.test(stack) || fs.statSync(file, { throwIfNoEntry: false })?.isFile())
    return {
      file,
      name: path.basename(file).replace(/^Pulumi\.|\.ya?ml$/g, ""),
      root: findProject(path.dirname(file)) ?? projectRoot(),
    };
  const named = stackFileNamed(stack);
  if (fs.existsSync(named.file)) return named;
  const folder = path.dirname(named.file);
  const names = (fs.existsSync(folder) ? fs.readdirSync(folder) : []).flatMap(
    (entry) => /^Pulumi\.(.+)\.yaml$/.exec(entry)?.[1] ?? [],
  );
  throw new CoppiceError(
    `There is no stack ${stack}: ${named.file} does not exist. The stacks here are: ${names.join(", ") || "none"}.`,
  );
}

const textOf = (file: string): string => (fs.existsSync(file) ? readText(file) : "");

/** The stack's keys, and the project's values for those that it lacks, with their scalars as they are written. */
function writtenConfig(document: unknown, root: string): Data {
  const file = path.join(root, "Pulumi.yaml");
  const [project, own] = [parseAsWritten(textOf(file), file), document].map((item) => {
    const config = dig(item, "config");
    return isData(config) ? ownKeys(config) : {};
  });
  return { ...mapValues(project ?? {}, (entry) => dig(entry, "value") ?? dig(entry, "default") ?? entry), ...own };
}

/** The configuration as Pulumi would hand it over, and what is wrong with the way that it is written. */
function readStackFile({ file, root }: StackFile): { config: Data; problems: Problem[] } {
  const { text, document, config } = readStackText(file);
  const size = Buffer.byteLength(JSON.stringify(config));
  if (size > MAX_CONFIG_BYTES)
    throw new CoppiceError(
      `${file} has ${size} bytes of configuration, and Pulumi's limit is ${MAX_CONFIG_BYTES}. Move long values out with {file: PATH}.`,
    );
  const written = writtenConfig(document, root);
  const unseen = warningIf(
    dig(document, "environment"),
    "environment",
    "validate, render and plan do not see the settings of a Pulumi ESC environment, although up applies them; keep every coppice: key in this file",
  );
  return {
    config: readAs("pulumi", written) as Data,
    problems: [...checkSections(document, text), ...checkSpellings(written), ...unseen],
  };
}

export const readConfig = (stackFile: StackFile): Data => readStackFile(stackFile).config;

/** Parses what Pulumi has handed to the program. Only the stack's file shows what Pulumi rewrote or dropped on the way. */
export function parseDelivered(config: Data, stack: string, root: string): Parsed {
  const { file } = stackFileNamed(stack, root);
  const text = textOf(file);
  const document = parseAsWritten(text, file);
  const problems = [...checkSections(document, text, config), ...checkSpellings(writtenConfig(document, root))];
  return parseStack(config, (file) => path.resolve(root, file), problems);
}

/** Resolves the paths in a stack. A file that lies in no project may also name files beside itself. */
function locatorOf({ root, file: own }: StackFile): (file: string) => string {
  const folders = [root, ...(findProject(path.dirname(own)) ? [] : [path.dirname(own)])];
  return (file) => folders.map((folder) => path.resolve(folder, file)).find(fs.existsSync) ?? path.resolve(root, file);
}

/** The files that make up a stack, farthest first. */
export const readLevels = (stackFile: StackFile): Level[] => levelsOf(readStackFile(stackFile), locatorOf(stackFile));

export function loadStack(stackFile: StackFile): Parsed {
  const { config, problems } = readStackFile(stackFile);
  return parseStack(config, locatorOf(stackFile), problems);
}
