import { type Violation, violationsOf } from "../../lib/crd-schemas";
import { dig, unique, when } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { type Patch, patchesFrom } from "../../lib/kustomize";
import { groupOf, isCrd, type KubeObject, nameOf } from "../../lib/objects";
import { log } from "../../lib/progress";
import { type Path, walk } from "../../lib/schema-walk";
import { placeholders } from "../../lib/secrets";
import { noUpstream, type Upstream } from "../../lib/upstream";
import { allClusterObjects } from "../cluster/objects";
import { providerReleasesOf } from "../cluster/releases";
import { clusterSettings } from "../cluster/settings";
import { fluxObjects } from "../flux/objects";
import type { Cluster } from "../model/cluster";
import { clustersOf, type Stack } from "../model/stack";
import { isManifest } from "../units/manifests";
import { bootstrapUnits } from "../units/objects";
import { pathText } from "./issues";
import { requireOneOwner } from "./manifest-clashes";
import { fluxContextOf, objectsInside, renderStack } from "./objects";

/** Objects that come from one part of the settings. */
interface Part {
  readonly path: Path;
  readonly objects: readonly KubeObject[];
  readonly cluster?: Cluster;
  /** What patches them, in order, and how to render them with only the first few. */
  readonly patched?: { readonly origins: readonly string[]; render(count: number): Promise<KubeObject[]> };
}

const originsOf = (patches: readonly Omit<Patch, "origin">[], path: string): string[] =>
  patches.map(
    (patch, index) => patchesFrom([patch], path)[0]?.origin.replace(`${path}[0]`, `${path}[${index}]`) ?? path,
  );

function clusterPart(cluster: Cluster, objects: readonly KubeObject[]): Part {
  const { path, settings } = cluster;
  const render = (count: number): Promise<KubeObject[]> =>
    allClusterObjects(
      { ...cluster, settings: { ...settings, patches: settings.patches.slice(0, count) } },
      placeholders,
    );
  const origins = originsOf(settings.patches, `${path.join(".")}.patches`);
  return { path, objects, cluster, patched: { origins, render } };
}

/** The folder's kustomization applies first, and counts as one patch. */
function fluxPart(stack: Stack, objects: readonly KubeObject[]): Part {
  const context = fluxContextOf(stack, placeholders);
  const { patches, directory } = context.settings;
  const render = (count: number): Promise<KubeObject[]> => {
    const first = { directory: count > 0 ? directory : undefined, patches: patches.slice(0, Math.max(count - 1, 0)) };
    return fluxObjects("in-cluster", { ...context, settings: { ...context.settings, ...first } }, noUpstream);
  };
  return {
    path: ["flux"],
    objects,
    patched: { origins: ["flux.directory", ...originsOf(patches, "flux.patches")], render },
  };
}

async function partsOf(stack: Stack): Promise<Part[]> {
  const { management, workloads, flux, services } = await renderStack(stack, noUpstream, placeholders);
  const temporary = await bootstrapUnits(stack, placeholders);
  const parts: Part[] = [
    fluxPart(stack, flux),
    { path: ["cluster"], objects: services, cluster: stack.management },
    ...temporary.map(({ name, objects }) => ({ path: ["bootstrap", "units", name], objects })),
    ...[management, ...workloads].flatMap((rendered) => {
      const { cluster } = rendered;
      return [
        clusterPart(cluster, rendered.objects),
        { path: cluster.path, objects: objectsInside(rendered), cluster },
        ...rendered.units.map(({ name, objects }) => ({ path: [...cluster.path, "units", name], objects })),
      ];
    }),
  ];
  // Manifests may be written for a controller that the user installs, whose CRDs are not the pinned ones.
  return parts.map((part) => ({ ...part, objects: part.objects.filter((item) => !isManifest(item)) }));
}

async function crdsFor(stack: Stack, parts: readonly Part[], upstream: Upstream): Promise<KubeObject[]> {
  const uses = (suffix: string): boolean =>
    parts.some(({ objects }) => objects.some((item) => groupOf(item).endsWith(suffix)));
  const releases = unique([
    "cluster-api",
    ...clustersOf(stack).flatMap(providerReleasesOf),
    ...when(uses("fluxcd.io"), "flux"),
    ...when(uses("kyverno.io"), "kyverno"),
  ]);
  return (await Promise.all(releases.map((name) => upstream(name, (objects) => objects.filter(isCrd))))).flat();
}

/** The same fault in another rendering, where a template has another hash and a list other indexes. */
const keyOf = ({ item, path, message }: Violation): string =>
  [
    item.kind,
    item.metadata.name.replace(/-[\da-f]{10}$/, ""),
    ...path.filter((key) => typeof key === "string"),
    message,
  ].join();

/** The one setting of a cluster that has the offending value, if only one does. */
function settingWith({ item, path }: Violation, { settings }: Cluster): Path {
  const offending = dig(item, ...path);
  const found: Path[] = [];
  walk(clusterSettings, settings, ({ value, path: at }) => {
    if (value === offending && value !== undefined) found.push(at);
    return at[0] !== "units";
  });
  return (found.length === 1 && found[0]) || [];
}

/** A line for each fault, which names the patch that brought it in, or else the setting. */
async function explain(part: Part, violations: readonly Violation[], crds: readonly KubeObject[]): Promise<string[]> {
  const { origins = [] } = part.patched ?? {};
  const before: Set<string>[] = [];
  for (const count of origins.keys())
    before.push(new Set(violationsOf((await part.patched?.render(count)) ?? [], crds).map(keyOf)));
  return violations.map((violation) => {
    const patch = origins[before.findLastIndex((faults) => !faults.has(keyOf(violation)))];
    const origin = patch ?? pathText([...part.path, ...(part.cluster ? settingWith(violation, part.cluster) : [])]);
    const { item, path, message } = violation;
    return `${origin}: the API server would refuse ${nameOf(item)}, because ${pathText(path) || "it"} ${message}`;
  });
}

async function requireFit(parts: readonly Part[], crds: readonly KubeObject[]): Promise<void> {
  const violations = violationsOf(
    parts.flatMap(({ objects }) => objects),
    crds,
  );
  if (violations.length === 0) return;
  const lines: string[] = [];
  for (const part of parts) {
    const own = violations.filter(({ item }) => part.objects.includes(item));
    if (own.length > 0) lines.push(...(await explain(part, own, crds)));
  }
  throw new CoppiceError(unique(lines).join("\n"));
}

/** Refuses a stack whose objects, once patched, do not fit the CRDs of the pinned releases. */
export async function requireCrdFit(stack: Stack, upstream: Upstream): Promise<void> {
  const parts = await partsOf(stack);
  await requireFit(parts, await crdsFor(stack, parts, upstream));
  await requireOneOwner(stack, upstream);
}

/** The same for a command that needs the releases for nothing else, and so works where they cannot be had. */
export async function requireCrdFitIfKnown(stack: Stack, upstream: Upstream): Promise<void> {
  const parts = await partsOf(stack);
  const crds = await crdsFor(stack, parts, upstream).catch((error: unknown) => {
    if (!(error instanceof CoppiceError)) throw error;
    log(`warning: the objects were not checked against the CRDs. ${error.message}`);
    return [];
  });
  await requireFit(parts, crds);
  await requireOneOwner(stack, noUpstream);
}
