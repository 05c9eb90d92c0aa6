import path from "node:path";
import { type Data, dig, isData, mapValues, pick, unique } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { isInline, KUSTOMIZATION_FILES, resourcesOf } from "../../lib/kustomization-files";
import { type Overlay, type Patch, patchesFrom } from "../../lib/kustomize";
import type { Strings } from "../../lib/objects";
import { parseDocuments, parseYaml, toYaml } from "../../lib/yaml";
import type { FluxSettings } from "../model/settings/flux";

export const DIRECTORY_COMPONENT = "flux-directory";
export const COMPONENTS_FILE = "gotk-components.yaml";
export const SYNC_FILE = "gotk-sync.yaml";
export { KUSTOMIZATION_FILES };

type Directory = NonNullable<FluxSettings["directory"]>;
type Entry = Pick<Patch, "patch" | "target" | "options"> & { path?: string };

/** Coppice supplies these two, wherever a kustomization looks for them. */
export const isGenerated = (file: string): boolean => [COMPONENTS_FILE, SYNC_FILE].includes(path.basename(file));
const isKustomization = (file: string): boolean => KUSTOMIZATION_FILES.includes(path.basename(file));

const list = <T>(value: unknown): T[] => (Array.isArray(value) ? (value as T[]) : []);

/** The one name of what the kustomization in `from` calls `reference`. */
function resolve({ location = "" }: Directory, from: string, reference: string): string {
  const root = path.join("/", location);
  return location === "" ? path.join(from, reference) : path.relative(root, path.join(root, from, reference));
}

/** As Flux does for a folder that has none: every manifest, and each subfolder that has a kustomization as a whole. */
function impliedKustomization({ path: folder, files }: Directory): Data {
  const names = Object.keys(files).filter((name) => !name.startsWith("."));
  const bases = names.filter(isKustomization).map((name) => path.dirname(name));
  const resources = [...bases, ...names.filter((name) => /\.ya?ml$/.test(name))].filter(
    (name) => !bases.some((base) => name.startsWith(`${base}/`)),
  );
  if (resources.length === 0) throw new CoppiceError(`${folder} has no kustomization.yaml`);
  return { resources: resources.sort() };
}

/** What the kustomization in a file includes. */
const includedBy = (directory: Directory, file: string, kustomization: Data): string[] =>
  [...resourcesOf(kustomization), ...list<string>(kustomization.components)].map((reference) =>
    resolve(directory, path.dirname(file), reference),
  );

/** The kustomizations that the folder's own includes at any depth, by their files. */
function reachedFrom(directory: Directory, root: Data): Map<string, Data> {
  const found = new Map([["", root]]);
  // A Map's iterator also visits what is added on the way.
  for (const [from, kustomization] of found)
    for (const name of includedBy(directory, from, kustomization)) {
      const file = KUSTOMIZATION_FILES.map((own) => path.join(name, own)).find((own) => own in directory.files);
      const next = file && !found.has(file) && parseYaml(directory.files[file] ?? "", path.join(directory.path, file));
      if (file && isData(next)) found.set(file, next);
    }
  found.delete("");
  return found;
}

interface Root {
  /** The file's name, if the folder has one. */
  readonly name: string | undefined;
  /** It has Flux and its sync, whether or not the file lists them. */
  readonly kustomization: Data;
  /** Where the generated files go. */
  readonly generated: string[];
}

export function rootOf(directory: Directory): Root {
  const { path: folder, files } = directory;
  const name = KUSTOMIZATION_FILES.find((file) => file in files);
  const written = name ? parseYaml(files[name] ?? "", `${folder}/${name}`) : impliedKustomization(directory);
  if (!isData(written)) throw new CoppiceError(`${folder}/${name ?? ""} does not hold a kustomization`);
  const listed = [...reachedFrom(directory, written).set("", written)]
    .flatMap(([file, kustomization]) => includedBy(directory, file, kustomization))
    .filter(isGenerated);
  const missing = [COMPONENTS_FILE, SYNC_FILE].filter((file) => !listed.some((item) => path.basename(item) === file));
  return {
    name,
    kustomization: missing.length > 0 ? { ...written, resources: [...missing, ...list(written.resources)] } : written,
    generated: unique([...listed, ...missing]),
  };
}

/** The patches that kustomize applies before all else, in its order, each with its text. */
function patchesIn(directory: Directory, file: string, { patchesStrategicMerge, patches }: Data): Patch[] {
  const entries = [
    ...list<string>(patchesStrategicMerge).map((item): Entry => (isInline(item) ? { patch: item } : { path: item })),
    ...list<Entry>(patches),
  ].map(({ path: reference, patch, target, options }) => {
    const name = reference === undefined ? file : resolve(directory, path.dirname(file), reference);
    const content = reference === undefined ? patch : directory.files[name];
    if (content === undefined)
      throw new CoppiceError(`${directory.path}/${file} names ${reference ?? "a patch"}, which is not there`);
    return { file: path.join(directory.path, name), patch: content, target, options };
  });
  // Flux passes over a patch whose target selects nothing.
  return patchesFrom(entries, "flux.directory", true).map((patch) => ({ ...patch, mayMatchNothing: true }));
}

/** The folder's own kustomization and those that it includes, by their files. */
function kustomizationsOf(directory: Directory): Map<string, Data> {
  const { name, kustomization } = rootOf(directory);
  return reachedFrom(directory, kustomization).set(name ?? "kustomization.yaml", kustomization);
}

export const everyPatchOf = (directory: Directory): Entry[] =>
  [...kustomizationsOf(directory).values()].flatMap(({ patches, patchesJson6902 }) =>
    [patches, patchesJson6902].flatMap(list<Entry>),
  );

/** Reads a `flux-system` folder: its kustomization's patches, and the rest of it. `supplied` has the generated files. */
export function readDirectory(directory: Directory, supplied: Strings = {}): { patches: Patch[]; overlay: Overlay } {
  const { name, kustomization, generated } = rootOf(directory);
  const { patchesStrategicMerge, patches, ...fields } = kustomization;
  const files = {
    ...pick(directory.files, (file) => file !== name),
    ...Object.fromEntries(generated.map((file) => [file, supplied[path.basename(file)] ?? ""])),
  };
  return {
    patches: patchesIn(directory, name ?? "", kustomization),
    overlay: { origin: "flux.directory", location: directory.location, fields, files },
  };
}

/** A patch that names its object fails if that is missing, and one with a target does not. */
function targeted({ patch = "", target, options }: Patch): Entry {
  const [document] = parseDocuments(patch, "a patch");
  const [kind, name] = [dig(document, "kind"), dig(document, "metadata", "name")] as (string | undefined)[];
  const namespace = dig(document, "metadata", "namespace") as string | undefined;
  return { patch, options, target: target ?? { kind, name, namespace } };
}

/** The folder as it can be built without Flux's release: whatever would insist on an object of that is made not to. */
export function withoutDemands(directory: Directory, ...dropped: string[]): Directory {
  const demanding = ["replacements", "vars", "patchesStrategicMerge", ...dropped];
  const relaxed = mapValues(Object.fromEntries(kustomizationsOf(directory)), (kustomization, file) =>
    toYaml({
      ...pick(kustomization, (key) => !demanding.includes(key)),
      patches: patchesIn(directory, file, kustomization).map(targeted),
    }),
  );
  return { ...directory, files: { ...directory.files, ...relaxed } };
}
