import { isDeepStrictEqual } from "node:util";
import { nonEmpty, pick } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { patchesFrom } from "../../lib/kustomize";
import type { KubeObject, Strings } from "../../lib/objects";
import type { Upstream } from "../../lib/upstream";
import { parseYaml, toYaml, toYamlStream } from "../../lib/yaml";
import { COMPONENTS_FILE, KUSTOMIZATION_FILES, rootOf, SYNC_FILE } from "./directory";
import { type FluxContext, fluxObjects, syncObjects, unpatchedFlux } from "./objects";

const HEADER = "# Written by `coppice flux export`. Do not edit: add patches to kustomization.yaml.\n";

export interface FluxFiles {
  /** Rewritten by every export. */
  readonly generated: Strings;
  /** Written only where the folder has none: from then on they belong to Git. */
  readonly initial: Strings;
  /** What the folder reads beside and above itself. An export writes nothing there. */
  readonly outside: string[];
}

const isOutside = (name: string): boolean => name.startsWith("../");

/** Secrets stay with Pulumi, and never go to Git. */
const fileOf = (objects: readonly KubeObject[]): string =>
  HEADER + toYamlStream(objects.filter(({ kind }) => kind !== "Secret"));

/** The `flux-system` folder in `flux bootstrap`'s layout. Built, it gives the objects that `up` installs. */
export async function fluxFiles(context: FluxContext, upstream: Upstream): Promise<FluxFiles> {
  const { directory, patches } = context.settings;
  // Fails on a patch that matches nothing, before Git gets it.
  await fluxObjects("in-cluster", context, upstream);

  const root = directory && rootOf(directory);
  const own = root?.name && directory?.files[root.name];
  const kustomization = root?.kustomization as { patches?: unknown[] } | undefined;
  const isAsWritten = own !== undefined && isDeepStrictEqual(parseYaml(own, "kustomization.yaml"), kustomization);
  const stackPatches = patchesFrom(patches, "flux.patches").map(({ patch, target, options }) => ({
    patch,
    target,
    options,
  }));
  const elsewhere = root?.generated.find((name) => name.includes("/"));
  if (elsewhere !== undefined)
    throw new CoppiceError(
      `flux.directory takes Flux from ${elsewhere}, and an export writes that file only in the folder itself. List it there instead.`,
    );
  const merged = toYaml({
    apiVersion: "kustomize.config.k8s.io/v1beta1",
    kind: "Kustomization",
    resources: [COMPONENTS_FILE, SYNC_FILE],
    ...kustomization,
    patches: nonEmpty([...(kustomization?.patches ?? []), ...stackPatches]),
  });
  const files = pick(directory?.files ?? {}, (name) => !KUSTOMIZATION_FILES.includes(name));
  return {
    generated: {
      [COMPONENTS_FILE]: fileOf(await unpatchedFlux("in-cluster", context, upstream)),
      [SYNC_FILE]: fileOf(syncObjects(context)),
    },
    initial: {
      ...pick(files, (name) => !isOutside(name)),
      "kustomization.yaml": isAsWritten && stackPatches.length === 0 ? own : merged,
    },
    outside: Object.keys(files).filter(isOutside),
  };
}
