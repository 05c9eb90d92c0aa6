// Finds the files that a kustomization reads, so that it can be built later and elsewhere.
import fs from "node:fs";
import path from "node:path";
import { dig } from "./data";
import { CoppiceError } from "./errors";
import type { Strings } from "./objects";
import { parseDocuments } from "./yaml";

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

export interface Tree {
  /** By their paths from the folder, which may lead out of it. */
  readonly files: Strings;
  /** The end of the folder's own path, as far up as a reference climbs. One may come back down by these names. */
  readonly location?: string;
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value]);
const textsAt = (value: unknown, ...keys: string[]): string[] =>
  keys.flatMap((key) => listOf(dig(value, key))).filter((item) => typeof item === "string");
const itemsAt = (value: unknown, ...keys: string[]): unknown[] => keys.flatMap((key) => listOf(dig(value, key)));

export const resourcesOf = (kustomization: unknown): string[] => textsAt(kustomization, "resources", "bases");

/** The paths in a kustomization, or in the configuration of one of kustomize's own plugins. */
const pathsIn = (config: unknown): string[] => [
  ...resourcesOf(config),
  ...textsAt(config, "components", "crds", "configurations", "patchesStrategicMerge", "paths"),
  ...[config, ...itemsAt(config, "patches", "patchesJson6902", "replacements", "openapi")].flatMap((item) =>
    textsAt(item, "path"),
  ),
  ...[config, ...itemsAt(config, "configMapGenerator", "secretGenerator")].flatMap((item) => [
    ...textsAt(item, "envs", "env"),
    ...textsAt(item, "files").map((source) => source.replace(/^[^=]*=/, "")),
  ]),
];

/** Where a path may stand, so may the content itself. */
export const isInline = (text: string): boolean => /\n|^\s*[{[]/.test(text);

const statOf = (file: string): fs.Stats | undefined => fs.statSync(file, { throwIfNoEntry: false });

/**
 * A folder's files, and those outside it that its kustomization leads to. A path to nothing is left for kustomize,
 * which may know it as a URL. The files that `isSupplied` names are not read.
 */
export function readTree(folder: string, read: (file: string) => string, isSupplied: (name: string) => boolean): Tree {
  if (!statOf(folder)?.isDirectory()) throw new CoppiceError(`there is no folder ${folder}`);
  const files = new Map<string, string>();
  let height = 0;

  function follow(from: string, reference: string): string | undefined {
    if (isInline(reference)) return reference;
    if (path.isAbsolute(reference))
      throw new CoppiceError(`the kustomization in ${path.join(folder, from)} names ${reference}; use a relative path`);
    const written = path.join(from, reference);
    height = Math.max(height, written.split("/").filter((part) => part === "..").length);
    const name = path.relative(folder, path.resolve(folder, written));
    const stat = isSupplied(name) ? undefined : statOf(path.join(folder, name));
    if (stat?.isDirectory()) visit(name);
    else if (stat) files.set(name, read(path.join(folder, name)));
    return files.get(name);
  }

  function visit(directory: string): void {
    const own = KUSTOMIZATION_FILES.find((file) => statOf(path.join(folder, directory, file)));
    if (own === undefined || files.has(path.join(directory, own))) return;
    const [kustomization] = parseDocuments(follow(directory, own) ?? "", path.join(folder, directory, own));
    const plugins = textsAt(kustomization, "generators", "transformers", "validators").flatMap((reference) =>
      parseDocuments(follow(directory, reference) ?? "", `a plugin of ${path.join(folder, directory, own)}`),
    );
    for (const reference of [kustomization, ...plugins].flatMap(pathsIn)) follow(directory, reference);
  }

  const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => !/(^|\/)\./.test(name));
  const starts = names
    .filter((name) => KUSTOMIZATION_FILES.includes(path.basename(name)))
    .map((name) => path.dirname(name));
  for (const directory of starts.includes(".") ? [""] : starts) visit(directory);
  for (const name of names.filter((other) => !files.has(other) && !isSupplied(other)))
    try {
      if (statOf(path.join(folder, name))?.isFile()) files.set(name, read(path.join(folder, name)));
    } catch (error) {
      // Nothing names this file, so it may be a picture. Without a kustomization, every manifest counts.
      if (!starts.includes(".") && /\.ya?ml$/.test(name)) throw error;
    }
  const location = height > 0 ? path.resolve(folder).split("/").filter(Boolean).slice(-height).join("/") : undefined;
  return { files: Object.fromEntries([...files].sort(([a], [b]) => (a < b ? -1 : 1))), ...(location && { location }) };
}
