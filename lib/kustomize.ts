import { z } from "zod";
import { type Data, sha256, when } from "./data";
import { CoppiceError, messageOf } from "./errors";
import { cached, scratchFolder, writeTree } from "./files";
import { idOf, type KubeObject, type Strings } from "./objects";
import { run } from "./process";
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
}

/** The rest of a user's own kustomization: its other fields, and the files that they name. */
export interface Overlay {
  readonly fields: Data;
  readonly files: Strings;
}

/** Names each patch, and gives each document of a file its own entry. */
export const patchesFrom = (settings: readonly z.output<typeof patchSettings>[], path: string): Patch[] =>
  settings.flatMap((entry, index) =>
    parseDocuments(entry.patch ?? "", path).map((document) => ({
      ...entry,
      patch: toYaml(document),
      origin: `${path}[${index}]${entry.file === undefined ? "" : ` (${entry.file})`}`,
    })),
  );

type Entry = Omit<Patch, "origin">;

const markOf = (index: number): string => `coppice.dev/matched-${index}-`;

/** kustomize passes over a target that selects nothing, so a probe with the same target marks what it selects. */
const probe = (target: Patch["target"], index: number): Entry => ({
  target,
  patch: toYaml({ apiVersion: "v1", kind: "Any", metadata: { name: "any", annotations: { [markOf(index)]: "yes" } } }),
});

async function build(objects: readonly KubeObject[], patches: readonly Entry[], overlay?: Overlay): Promise<string> {
  const resources = ["coppice-objects.yaml", ...((overlay?.fields.resources ?? []) as string[])];
  const folder = scratchFolder();
  writeTree(folder, {
    ...overlay?.files,
    "coppice-objects.yaml": objects.map((item) => JSON.stringify(item)).join("\n---\n"),
    "kustomization.yaml": JSON.stringify({
      ...overlay?.fields,
      resources,
      sortOptions: { order: "fifo" },
      patches: patches.map(({ patch, target, options }) => ({ patch, target, options })),
    }),
  });
  return run(await tool("kubectl"), ["kustomize", folder]).catch((error: unknown) => {
    // kustomize quotes a patch that it cannot read, twice, and a refusal ends up in a merge request.
    const message = messageOf(error).replace(/ with config: `[^]*`| from \[patch: [^]*\]/g, "");
    throw new CoppiceError(redacted(message.replace(/\s+/g, " ")));
  });
}

/** Why a patch does not apply after the ones before it, if it does not. */
async function faultOf(
  patch: Patch,
  objects: readonly KubeObject[],
  before: readonly Patch[],
  overlay?: Overlay,
): Promise<string | undefined> {
  try {
    if (patch.target) {
      const probed = await build(objects, [...before, probe(patch.target, 0)], overlay);
      if (!probed.includes(markOf(0))) return `matches nothing: no object has ${JSON.stringify(patch.target)}`;
    }
    await build(objects, [...before, patch], overlay);
    return undefined;
  } catch (error) {
    const reason = messageOf(error).replace(/^.*?failed: (error: )?/, "");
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

/** Applies patches with kustomize itself. Secrets are kept from it, and so from the disk. */
export async function applyPatches(
  objects: readonly KubeObject[],
  patches: readonly Patch[],
  { lenient = false, overlay }: PatchOptions = {},
): Promise<KubeObject[]> {
  const open = objects.filter((item) => item.kind !== "Secret");
  if (!overlay && (patches.length === 0 || open.length === 0)) return [...objects];

  const json = await cached("patched", sha256(JSON.stringify([open, patches, lenient, overlay])), async () => {
    await tool("kubectl");
    const applied = (await allApply(open, patches, overlay)) ? [...patches] : [];
    for (const patch of patches.slice(applied.length)) {
      const fault = await faultOf(patch, open, applied, overlay);
      if (fault === undefined) applied.push(patch);
      else if (!lenient) throw new CoppiceError(`${patch.origin} ${fault}`);
    }
    return JSON.stringify(parseDocuments(await build(open, applied, overlay), "kustomize's output"));
  });
  const order = new Map(objects.map((item, index) => [idOf(item), index]));
  const position = (item: KubeObject): number => order.get(idOf(item)) ?? objects.length;
  const secrets = objects.filter((item) => item.kind === "Secret");
  return [...(JSON.parse(json) as KubeObject[]), ...secrets].sort((a, b) => position(a) - position(b));
}
