import fs from "node:fs";
import path from "node:path";
import { type Data, dig, isData } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { readText } from "../../lib/files";
import { parseYaml } from "../../lib/yaml";
import { type Parsed, parseStack } from "./parse";

export const NAMESPACE = "coppice:";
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
  const settings = fs.existsSync(file) ? parseYaml(readText(file), file) : undefined;
  return isData(settings) ? settings : {};
}

export const hasOwnBackend = (root: string): boolean => dig(projectSettings(root), "backend", "url") !== undefined;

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

/** The `coppice:` keys of a configuration, without that prefix. */
export const ownKeys = <T>(config: Readonly<Record<string, T>>): Record<string, T> =>
  Object.fromEntries(
    Object.entries(config).flatMap(([key, value]) =>
      key.startsWith(NAMESPACE) ? [[key.slice(NAMESPACE.length), value]] : [],
    ),
  );

/** The configuration as Pulumi would hand it over: the stack's keys, and the project's values for those that it lacks. */
export function readConfig({ file, root }: StackFile): Data {
  const config = dig(parseYaml(readText(file), file), "config");
  if (!isData(config)) throw new CoppiceError(`${file} must have a map under config, with at least coppice:cluster.`);
  const bare = Object.keys(config).filter((key) => !key.includes(":"));
  if (bare.length > 0)
    throw new CoppiceError(bare.map((key) => `${key}: must be written ${NAMESPACE}${key}`).join("\n"));
  const size = Buffer.byteLength(JSON.stringify(config));
  if (size > MAX_CONFIG_BYTES)
    throw new CoppiceError(
      `${file} has ${size} bytes of configuration, and Pulumi's limit is ${MAX_CONFIG_BYTES}. Move long values out with {file: PATH}.`,
    );
  const shared = Object.entries(ownKeys((projectSettings(root).config ?? {}) as Data)).map(([key, entry]) => [
    key,
    dig(entry, "value") ?? dig(entry, "default") ?? entry,
  ]);
  return { ...(Object.fromEntries(shared) as Data), ...ownKeys(config) };
}

export function loadStack(stackFile: StackFile): Parsed {
  // A file that lies in no project may also name files beside itself.
  const folders = [
    stackFile.root,
    ...(findProject(path.dirname(stackFile.file)) ? [] : [path.dirname(stackFile.file)]),
  ];
  const locate = (file: string): string =>
    folders.map((folder) => path.resolve(folder, file)).find(fs.existsSync) ?? path.resolve(stackFile.root, file);
  return parseStack(readConfig(stackFile), locate);
}
