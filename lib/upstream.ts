import fs from "node:fs";
import { dig, sha256 } from "./data";
import { type Artifact, obtain, type Outside } from "./download";
import { CoppiceError, required } from "./errors";
import { cachePath, writeAtomically } from "./files";
import { isObject, type KubeObject } from "./objects";
import type { Release, ReleaseName, Releases } from "./releases";
import { parseDocuments } from "./yaml";

/** Loads a release's objects, and gives them to `adapt`. */
export type Upstream = (name: ReleaseName, adapt: (objects: KubeObject[]) => KubeObject[]) => Promise<KubeObject[]>;

/** Stands in for the upstream files where only Coppice's own objects are wanted. */
export const noUpstream: Upstream = () => Promise.resolve([]);

/**
 * Fills in clusterctl's `${NAME:=default}` variables. This works on the text, because some defaults rely on their
 * quotes to stay strings. Only providers get it: Flux's CRDs describe the same syntax.
 */
const withDefaults = (manifest: string): string => manifest.replace(/\$\{[A-Z0-9_]+:=([^}]*)\}/g, "$1");

function parse({ provider }: Release, content: Buffer): KubeObject[] {
  const isProvider = provider !== undefined;
  const file = cachePath("parsed", `${sha256(content)}-${isProvider ? "provider" : "plain"}.json`);
  if (fs.existsSync(file)) return JSON.parse(fs.readFileSync(file, "utf8")) as KubeObject[];

  const documents = parseDocuments(isProvider ? withDefaults(content.toString()) : content.toString(), "the file");
  const objects = documents.flatMap((item) => (dig(item, "kind") === "List" ? dig(item, "items") : [item]));
  if (objects.length === 0 || !objects.every(isObject)) throw new CoppiceError("it does not hold Kubernetes objects");
  // Charts and generators leave nulls and a status behind, and neither is anything to apply.
  const json = JSON.stringify(
    objects.map((item) => ({ ...item, status: undefined })),
    (_, value: unknown) => value ?? undefined,
  );
  writeAtomically(file, json);
  return JSON.parse(json) as KubeObject[];
}

export function artifactsOf(name: ReleaseName, releases: Releases): Artifact[] {
  const release = required(releases[name], `The release ${name}`);
  const { version, url, assets } = release;
  return assets.map((asset) => ({
    path: `${name}/${version}/${asset}`,
    url: `${url}/${asset}`,
    check: (content) => void parse(release, content),
  }));
}

/** Each release is read once, however many clusters use it. */
export function upstreamFrom(outside: Outside, releases: Releases): Upstream {
  const loaded = new Map<ReleaseName, Promise<KubeObject[]>>();
  const read = async (name: ReleaseName, artifact: Artifact): Promise<KubeObject[]> => {
    const release = required(releases[name], `The release ${name}`);
    let checked: KubeObject[] | undefined;
    const content = await obtain({ ...artifact, check: (fresh) => void (checked = parse(release, fresh)) }, outside);
    return checked ?? parse(release, content);
  };
  return async (name, adapt) => {
    const objects =
      loaded.get(name) ??
      Promise.all(artifactsOf(name, releases).map((artifact) => read(name, artifact))).then((all) => all.flat());
    loaded.set(name, objects);
    return adapt(await objects);
  };
}
