import path from "node:path";
import { type Data, isData, pick } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { type Overlay, type Patch, patchesFrom } from "../../lib/kustomize";
import { parseYaml } from "../../lib/yaml";
import type { FluxSettings } from "../model/settings/flux";

export const DIRECTORY_COMPONENT = "flux-directory";
export const COMPONENTS_FILE = "gotk-components.yaml";
export const SYNC_FILE = "gotk-sync.yaml";
export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

type Directory = NonNullable<FluxSettings["directory"]>;
type Entry = Pick<Patch, "patch" | "target" | "options"> & { path?: string };

/** Reads a `flux-system` folder's kustomization: its patches in kustomize's order, and the rest of it. */
export function readDirectory({ path: folder, files }: Directory): { patches: Patch[]; overlay: Overlay } {
  const name = KUSTOMIZATION_FILES.find((file) => file in files);
  const kustomization = name && parseYaml(files[name] ?? "", `${folder}/${name}`);
  if (!isData(kustomization)) throw new CoppiceError(`${folder} has no kustomization.yaml`);
  const { patchesStrategicMerge, patches, patchesJson6902, resources, ...fields } = kustomization;
  const list = <T>(value: unknown): T[] => (Array.isArray(value) ? (value as T[]) : []);

  const entries = [
    ...list<string>(patchesStrategicMerge).map((item): Entry =>
      item.includes("\n") ? { patch: item } : { path: item },
    ),
    ...list<Entry>(patches),
    ...list<Entry>(patchesJson6902),
  ].map(({ path: file, patch, target, options }) => {
    const content = file === undefined ? patch : files[path.normalize(file)];
    if (content === undefined)
      throw new CoppiceError(`${folder}/${name} names ${file ?? "a patch"}, which is not in the folder`);
    return { file: path.join(folder, file ?? name ?? ""), patch: content, target, options };
  });
  const others = list<string>(resources).filter((file) => ![COMPONENTS_FILE, SYNC_FILE].includes(path.normalize(file)));
  return {
    patches: patchesFrom(entries, "flux.directory"),
    overlay: { fields: { ...fields, resources: others } satisfies Data, files: pick(files, (file) => file !== name) },
  };
}
