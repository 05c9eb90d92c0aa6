import path from "node:path";
import { z } from "zod";
import { type Data, sha256, when } from "./data";
import { CoppiceError, messageOf } from "./errors";
import { cached, scratchFolder, writeTree } from "./files";
import type { Tree } from "./kustomization-files";
import { idOf, type KubeObject } from "./objects";
import { run } from "./process";
import { log } from "./progress";
import { text } from "./schema";
import { withTraits } from "./schema-walk";
import { tool } from "./tools";
import { redacted } from "./url-credentials";
import { parseDocuments, toYaml } from "./yaml";

const selector = text.optional();

export const patchSettings = z
  .strictObject({
    file: text.optional().describe("A file with strategic-merge patches, or one JSON 6902 patch."),
    patch: withTraits(
      z.preprocess((value) => (typeof value === "object" ? toYaml(value) : value), z.string()),
      { takesData: true },
    )
      .optional()
      .describe("The patch itself, in place of `file`."),
    target: z
      .strictObject({
        group: selector,
        version: selector,
        kind: selector,
        name: selector,
        namespace: selector,
        labelSelector: selector,
        annotationSelector: selector,
      })
      .optional()
      .describe("kustomize's selector. A JSON 6902 patch needs one."),
    options: z.record(z.string(), z.boolean()).optional().describe("kustomize's patch options."),
  })
  .superRefine(({ file, patch, target }, context) => {
    try {
      const documents = parseDocuments(patch ?? "", file ?? "the patch");
      if (patch === undefined) context.addIssue("needs file or patch");
      else if (documents.some(Array.isArray) && !target) context.addIssue("is a JSON 6902 patch, so it needs a target");
      else if (documents.length === 0 || documents.some((item) => typeof item !== "object"))
        context.addIssue(`${file ?? "it"} does not hold a patch`);
    } catch (error) {
      context.addIssue(messageOf(error));
    }
  });

export interface Patch extends z.output<typeof patchSettings> {
  /** Where the user wrote it, for errors. */
  readonly origin: string;
  /** A target that selects nothing is then only warned of. */
  readonly mayMatchNothing?: boolean;
}

/** The rest of a user's own kustomization: its other fields, and the files that they name, which hold the objects. */
export interface Overlay extends Tree {
  readonly origin: string;
  readonly fields: Data;
}

/**
 * Names each patch, and gives each document of a file its own entry. With `verbatim`, a lone document keeps its text,
 * in which kustomize reads `no` as false. A list in flow style does not, since kustomize would take it for JSON.
 */
export const patchesFrom = (
  settings: readonly z.output<typeof patchSettings>[],
  at: string,
  verbatim = false,
): Patch[] =>
  settings.flatMap((entry, index) =>
    parseDocuments(entry.patch ?? "", at).map((document, _, all) => ({
      ...entry,
      patch: verbatim && all.length === 1 && !/^\s*\[/.test(entry.patch ?? "") ? entry.patch : toYaml(document),
      origin: `${at}[${index}]${entry.file === undefined ? "" : ` (${entry.file})`}`,
    })),
  );

type Entry = Omit<Patch, "origin">;

const markOf = (index: number): string => `coppice.dev/matched-${index}-`;

/** kustomize passes over a target that selects nothing, so a probe with the same target marks what it selects. */
const probe = (target: Patch["target"], index: number): Entry => ({
  target,
  patch: toYaml({ apiVersion: "v1", kind: "Any", metadata: { name: "any", annotations: { [markOf(index)]: "yes" } } }),
});

export const asResources = (objects: readonly KubeObject[]): string =>
  objects.map((item) => JSON.stringify(item)).join("\n---\n");

async function build(objects: readonly KubeObject[], patches: readonly Entry[], overlay?: Overlay): Promise<string> {
  const root = scratchFolder();
  const folder = path.join(root, overlay?.location ?? "");
  writeTree(folder, {
    ...(overlay?.files ?? { "objects.yaml": asResources(objects) }),
    "kustomization.yaml": JSON.stringify({
      ...(overlay?.fields ?? { resources: ["objects.yaml"] }),
      sortOptions: { order: "fifo" },
      patches: patches.map(({ patch, target, options }) => ({ patch, target, options })),
    }),
  });
  // As under Flux, a kustomization may read the files beside and above it.
  const reach = when(overlay, "--load-restrictor=LoadRestrictionsNone");
  return run(await tool("kubectl"), ["kustomize", folder, ...reach]).catch((error: unknown) => {
    // kustomize quotes a patch that it cannot read, twice, and a refusal ends up in a merge request.
    const message = messageOf(error).replace(/ with config: `[^]*`| from \[patch: [^]*\]/g, "");
    throw new CoppiceError(redacted(message.replaceAll(`${root}/`, "").replace(/\s+/g, " ")));
  });
}

const reasonOf = (error: unknown): string => messageOf(error).replace(/^.*?failed: (error: )?/, "");

const noTarget = ({ target }: Patch): string => `matches nothing: no object has ${JSON.stringify(target)}`;

const selects = async (
  { target }: Patch,
  objects: readonly KubeObject[],
  before: readonly Patch[],
  overlay?: Overlay,
): Promise<boolean> => !target || (await build(objects, [...before, probe(target, 0)], overlay)).includes(markOf(0));

/** Why a patch does not apply after the ones before it, if it does not. */
async function faultOf(
  patch: Patch,
  objects: readonly KubeObject[],
  before: readonly Patch[],
  overlay?: Overlay,
): Promise<string | undefined> {
  try {
    if (!patch.mayMatchNothing && !(await selects(patch, objects, before, overlay))) return noTarget(patch);
    await build(objects, [...before, patch], overlay);
    return undefined;
  } catch (error) {
    const reason = reasonOf(error);
    return /no resource matches|no matches for/.test(reason)
      ? `matches nothing: ${reason}`
      : `cannot be applied: ${reason}`;
  }
}

/** One build that shows, in the usual case, that every patch applies. */
async function allApply(
  objects: readonly KubeObject[],
  patches: readonly Patch[],
  overlay?: Overlay,
): Promise<boolean> {
  const probed = patches.flatMap((patch, index) => [...when(patch.target, probe(patch.target, index)), patch]);
  const output = await build(objects, probed, overlay).catch(() => undefined);
  return output !== undefined && patches.every(({ target }, index) => !target || output.includes(markOf(index)));
}

export interface PatchOptions {
  /** Leaves out a patch that does not apply, for a subset of the objects that the patches were written for. */
  readonly lenient?: boolean;
  readonly overlay?: Overlay;
}

interface Built {
  readonly objects: KubeObject[];
  readonly warnings: string[];
}

async function buildChecked(
  objects: readonly KubeObject[],
  patches: readonly Patch[],
  { lenient = false, overlay }: PatchOptions,
): Promise<Built> {
  await tool("kubectl");
  const builds = (some: readonly Patch[]): Promise<string | undefined> =>
    build(objects, some, overlay).then(() => undefined, reasonOf);
  const applied = (await allApply(objects, patches, overlay)) ? [...patches] : [];
  const isSound = overlay !== undefined && (applied.length > 0 || (await builds(patches)) === undefined);
  const reason = overlay && !isSound ? await builds([]) : undefined;
  if (overlay && reason !== undefined) throw new CoppiceError(`${overlay.origin} cannot be built: ${reason}`);

  const warnings: string[] = [];
  for (const patch of patches.slice(applied.length)) {
    const isExcused = isSound && (lenient || patch.mayMatchNothing === true);
    if (isExcused && !lenient && !(await selects(patch, objects, applied, overlay).catch(() => true)))
      warnings.push(`${patch.origin} ${noTarget(patch)}`);
    const fault = isExcused ? undefined : await faultOf(patch, objects, applied, overlay);
    if (fault === undefined) applied.push(patch);
    else if (!lenient) throw new CoppiceError(`${patch.origin} ${fault}`);
  }
  const output = parseDocuments(await build(objects, applied, overlay), "kustomize's output");
  return { objects: output as KubeObject[], warnings };
}

const warned = new Set<string>();

/** Applies patches with kustomize itself. Secrets are kept from it, and so from the disk. */
export async function applyPatches(
  objects: readonly KubeObject[],
  patches: readonly Patch[],
  options: PatchOptions = {},
): Promise<KubeObject[]> {
  const open = objects.filter((item) => item.kind !== "Secret");
  if (!options.overlay && (patches.length === 0 || open.length === 0)) return [...objects];

  const json = await cached("built", sha256(JSON.stringify([open, patches, options])), async () =>
    JSON.stringify(await buildChecked(open, patches, options)),
  );
  const built = JSON.parse(json) as Built;
  // One command renders a stack several times.
  for (const warning of built.warnings.filter((item) => !warned.has(item))) {
    warned.add(warning);
    log(`warning: ${warning}`);
  }
  const order = new Map(objects.map((item, index) => [idOf(item), index]));
  const position = (item: KubeObject): number => order.get(idOf(item)) ?? objects.length;
  const secrets = objects.filter((item) => item.kind === "Secret");
  return [...built.objects, ...secrets].sort((a, b) => position(a) - position(b));
}
