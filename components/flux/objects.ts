import { when } from "../../lib/data";
import { applyPatches, type Overlay, type Patch, patchesFrom } from "../../lib/kustomize";
import { componentOf, type KubeObject, ownedBy } from "../../lib/objects";
import type { Proxy } from "../../lib/proxy";
import type { Reveal } from "../../lib/secrets";
import { noUpstream, type Upstream } from "../../lib/upstream";
import type { FluxSettings } from "../model/settings/flux";
import { DIRECTORY_COMPONENT, readDirectory } from "./directory";
import { kustomizationObjects } from "./source";
import * as parts from "./components";

export type FluxVariant = "bootstrap" | "offline" | "in-cluster";

/** The cluster that Flux runs in. */
export interface FluxContext {
  readonly settings: FluxSettings;
  readonly domain: string;
  readonly proxy: Proxy | undefined;
  readonly ca: string | undefined;
  readonly reveal: Reveal;
}

const SYNC = { name: "flux-system", namespace: parts.FLUX_NAMESPACE };

function componentsOf(
  variant: FluxVariant,
  { settings, domain, proxy, ca, reveal }: FluxContext,
): parts.FluxComponent[] {
  const shared = [parts.base(domain, settings.allowNamespaces), parts.common(settings.components)];
  // The bootstrap cluster's units are fetched by its Flux, so it needs the site's authority too.
  switch (variant) {
    case "bootstrap":
      return [...shared, parts.bootstrap, parts.configMapProxy(proxy, reveal), parts.extraCa(ca)];
    case "offline":
      return [...shared, parts.bootstrap, parts.substitutedProxy(proxy, reveal), parts.extraCa(ca)];
    case "in-cluster":
      return [
        ...shared,
        parts.substitutedProxy(proxy, reveal),
        parts.extraCa(ca),
        parts.extraConfig(settings.controllers),
        ...when(settings.lockdown, parts.lockdown),
        parts.persistentSources(settings.persistentSources),
        ...when(settings.managedBy === "git", parts.managedByGit),
      ];
  }
}

/** A variant before any patch. */
export async function unpatchedFlux(
  variant: FluxVariant,
  context: FluxContext,
  upstream: Upstream,
): Promise<KubeObject[]> {
  const components = componentsOf(variant, context);
  return [
    ...(await upstream("flux", (release) => parts.adaptRelease(components, release))),
    ...parts.addedObjects(components),
  ];
}

export function syncObjects({ settings: { sync, lockdown }, reveal }: FluxContext): KubeObject[] {
  if (!sync) return [];
  const spec = { prune: sync.prune, serviceAccountName: lockdown ? "kustomize-controller" : undefined };
  return ownedBy("flux", kustomizationObjects(SYNC, sync, spec, reveal));
}

function patchesOf({ directory, patches }: FluxSettings): { patches: Patch[]; overlay?: Overlay } {
  const folder = directory && readDirectory(directory);
  return { patches: [...(folder?.patches ?? []), ...patchesFrom(patches, "flux.patches")], overlay: folder?.overlay };
}

const withoutContent = (item: KubeObject): KubeObject =>
  item.kind === "Secret" ? { apiVersion: item.apiVersion, kind: item.kind, metadata: item.metadata } : item;

/**
 * A variant, patched. Patches are written for the management cluster, so elsewhere those that do not apply are left out.
 * Without the release it is only compared, and the objects of `flux.directory` then count as the stack's own.
 */
export async function fluxObjects(
  variant: FluxVariant,
  context: FluxContext,
  upstream: Upstream,
): Promise<KubeObject[]> {
  const isInCluster = variant === "in-cluster";
  const objects = [...(await unpatchedFlux(variant, context, upstream)), ...(isInCluster ? syncObjects(context) : [])];
  const { patches, overlay } = patchesOf(context.settings);
  const isWhole = isInCluster && upstream !== noUpstream;
  if (!isInCluster || !overlay) return applyPatches(objects, patches, { lenient: !isWhole });
  if (isWhole) return applyPatches(objects, patches, { overlay });
  // These two may name objects of Flux's release, which is not here.
  const { replacements, vars, ...fields } = overlay.fields;
  const patched = await applyPatches(objects, patches, { lenient: true, overlay: { ...overlay, fields } });
  return patched.flatMap((item) => (componentOf(item) ? item : ownedBy(DIRECTORY_COMPONENT, [withoutContent(item)])));
}
