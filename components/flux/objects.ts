import { when } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { applyPatches, asResources, patchesFrom } from "../../lib/kustomize";
import { componentOf, idOf, type KubeObject, ownedBy } from "../../lib/objects";
import { log } from "../../lib/progress";
import type { Proxy } from "../../lib/proxy";
import type { Reveal } from "../../lib/secrets";
import { noUpstream, type Upstream } from "../../lib/upstream";
import type { FluxSettings } from "../model/settings/flux";
import * as parts from "./components";
import { COMPONENTS_FILE, DIRECTORY_COMPONENT, readDirectory, SYNC_FILE, withoutDemands } from "./directory";
import { bootstrapNames, usesBootstrapNames } from "./names";
import { portablePart } from "./portable";
import { withoutEncrypted } from "./sops";
import { kustomizationObjects } from "./source";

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
  const shared = [
    parts.base(domain, settings.allowNamespaces),
    parts.common(settings.components),
    ...when(usesBootstrapNames(settings), bootstrapNames),
  ];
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

/** What Flux's two generated files hold. */
interface Unpatched {
  readonly controllers: readonly KubeObject[];
  readonly sync: readonly KubeObject[];
}

async function build(
  { controllers, sync }: Unpatched,
  { directory, patches }: FluxSettings,
  lenient = false,
): Promise<KubeObject[]> {
  const fileOf = (objects: readonly KubeObject[]): string =>
    asResources(objects.filter(({ kind }) => kind !== "Secret"));
  const folder =
    directory && readDirectory(directory, { [COMPONENTS_FILE]: fileOf(controllers), [SYNC_FILE]: fileOf(sync) });
  const objects = [...controllers, ...sync];
  const all = [...(folder?.patches ?? []), ...patchesFrom(patches, "flux.patches")];
  const built = await applyPatches(objects, all, { lenient, overlay: folder?.overlay });
  return folder ? withoutEncrypted(built, objects) : built;
}

const withoutContent = (item: KubeObject): KubeObject =>
  item.kind === "Secret" ? { apiVersion: item.apiVersion, kind: item.kind, metadata: item.metadata } : item;

/** Without the release, Flux is only compared, and the objects of `flux.directory` then count as the stack's own. */
async function buildOwn(unpatched: Unpatched, settings: FluxSettings): Promise<KubeObject[]> {
  const { directory } = settings;
  if (!directory) return build(unpatched, settings, true);
  const without = (...fields: string[]): Promise<KubeObject[]> =>
    build(unpatched, { ...settings, directory: withoutDemands(directory, ...fields) }, true);
  // A transformer may be a patch or a replacement too.
  const built = await without().catch(() => without("transformers"));
  return built.flatMap((item) => (componentOf(item) ? item : ownedBy(DIRECTORY_COMPONENT, [withoutContent(item)])));
}

/** The patches may name what only the management cluster has, so that is there while they are applied. */
async function buildTemporary(own: KubeObject[], full: Unpatched, settings: FluxSettings): Promise<KubeObject[]> {
  const ids = new Set(own.map(idOf));
  const controllers = [...own, ...full.controllers.filter((item) => !ids.has(idOf(item)))];
  try {
    return portablePart(own, await build({ ...full, controllers }, settings));
  } catch (error) {
    if (!(error instanceof CoppiceError)) throw error;
    log(`warning: the bootstrap cluster's Flux is left unpatched, because there ${error.message}`);
    return own;
  }
}

/** A variant, with the stack's folder and patches. */
export async function fluxObjects(
  variant: FluxVariant,
  context: FluxContext,
  upstream: Upstream,
): Promise<KubeObject[]> {
  const { settings } = context;
  const inCluster = async (): Promise<Unpatched> => ({
    controllers: await unpatchedFlux("in-cluster", context, upstream),
    sync: syncObjects(context),
  });
  if (variant === "in-cluster") return (upstream === noUpstream ? buildOwn : build)(await inCluster(), settings);
  const own = await unpatchedFlux(variant, context, upstream);
  if (!settings.directory && settings.patches.length === 0) return own;
  if (upstream === noUpstream) return portablePart(own, await buildOwn({ controllers: own, sync: [] }, settings));
  return buildTemporary(own, await inCluster(), settings);
}
