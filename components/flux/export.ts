import { nonEmpty } from "../../lib/data";
import { patchesFrom } from "../../lib/kustomize";
import type { KubeObject, Strings } from "../../lib/objects";
import type { Upstream } from "../../lib/upstream";
import { parseYaml, toYaml, toYamlStream } from "../../lib/yaml";
import { COMPONENTS_FILE, KUSTOMIZATION_FILES, SYNC_FILE } from "./directory";
import { type FluxContext, fluxObjects, syncObjects, unpatchedFlux } from "./objects";

const HEADER = "# Written by `coppice flux export`. Do not edit: add patches to kustomization.yaml.\n";

export interface FluxFiles {
  /** Rewritten by every export. */
  readonly generated: Strings;
  /** Written only where the folder has none: from then on they belong to Git. */
  readonly initial: Strings;
}

/** Secrets stay with Pulumi, and never go to Git. */
const fileOf = (objects: readonly KubeObject[]): string =>
  HEADER + toYamlStream(objects.filter(({ kind }) => kind !== "Secret"));

/** The `flux-system` folder in `flux bootstrap`'s layout. Built, it gives the objects that `up` installs. */
export async function fluxFiles(context: FluxContext, upstream: Upstream): Promise<FluxFiles> {
  const { directory, patches } = context.settings;
  // Fails on a patch that matches nothing, before Git gets it.
  await fluxObjects("in-cluster", context, upstream);

  const own = KUSTOMIZATION_FILES.map((name) => directory?.files[name]).find((content) => content !== undefined);
  const kustomization = (own === undefined ? undefined : parseYaml(own, "kustomization.yaml")) as
    { patches?: unknown[] } | undefined;
  const stackPatches = patchesFrom(patches, "flux.patches").map(({ patch, target, options }) => ({
    patch,
    target,
    options,
  }));
  const merged = toYaml({
    apiVersion: "kustomize.config.k8s.io/v1beta1",
    kind: "Kustomization",
    resources: [COMPONENTS_FILE, SYNC_FILE],
    ...kustomization,
    patches: nonEmpty([...(kustomization?.patches ?? []), ...stackPatches]),
  });
  const files = Object.entries(directory?.files ?? {}).filter(([name]) => !KUSTOMIZATION_FILES.includes(name));
  return {
    generated: {
      [COMPONENTS_FILE]: fileOf(await unpatchedFlux("in-cluster", context, upstream)),
      [SYNC_FILE]: fileOf(syncObjects(context)),
    },
    initial: {
      ...Object.fromEntries(files),
      "kustomization.yaml": own !== undefined && stackPatches.length === 0 ? own : merged,
    },
  };
}
