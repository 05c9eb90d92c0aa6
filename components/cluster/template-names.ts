import { type Data, dig, fingerprint, isData, mapValues, merge, pick } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";

export const isTemplate = (item: KubeObject): boolean => item.kind.endsWith("Template");

/** The kind that a reference points to. Metal3's reference to its data template does not say. */
export const referencedKind = (key: string, reference: Data): unknown =>
  key === "dataTemplate" ? "Metal3DataTemplate" : reference.kind;

/** Holds, by their dotted paths in the spec, the fields that are edited in place. */
const IN_PLACE = "coppice.dev/in-place";
const IN_PLACE_COMMENT = " # for new machines only";

const inPlaceFieldsOf = ({ metadata }: KubeObject): Data =>
  JSON.parse(metadata.annotations?.[IN_PLACE] ?? "{}") as Data;

/** Gives a template fields that replace no machine. They reach its spec when it is named, after the stack's patches. */
export const withInPlaceFields = (template: KubeObject, fields: Data): KubeObject => ({
  ...template,
  metadata: {
    ...template.metadata,
    annotations: { ...template.metadata.annotations, [IN_PLACE]: JSON.stringify(fields) },
  },
});

/** Marks a worker's start-up command as one that running machines can do without. */
export const inPlaceCommand = (command: string): string => command + IN_PLACE_COMMENT;

/** A field that a patch sets is the patch's, and counts towards the name like all that a patch sets. */
function fillInPlaceFields(template: KubeObject): KubeObject {
  if (template.metadata.annotations?.[IN_PLACE] === undefined) return template;
  const fields = pick(inPlaceFieldsOf(template), (path) => dig(template.spec, ...path.split(".")) === undefined);
  const spec = Object.entries(fields).reduce(
    (all, [path, value]) =>
      merge(
        all,
        path.split(".").reduceRight((inner, key) => ({ [key]: inner }), value),
      ),
    template.spec,
  );
  return withInPlaceFields({ ...template, spec }, fields);
}

/** The part of a template's spec that its machines have to follow. */
export function rollingSpecOf(template: KubeObject): unknown {
  const fields = inPlaceFieldsOf(template);
  function strip(value: unknown, prefix: string): unknown {
    if (Array.isArray(value))
      return value.filter((item) => typeof item !== "string" || !item.endsWith(IN_PLACE_COMMENT));
    if (!isData(value)) return value;
    return mapValues(
      pick(value, (key) => !Object.hasOwn(fields, prefix + key)),
      (item, key) => strip(item, `${prefix}${key}.`),
    );
  }
  return strip(template.spec, "");
}

/** A template's name without its hash, which is its pool's. */
export const baseNameOf = (template: KubeObject): string => template.metadata.name.replace(/-[0-9a-f]{10}$/, "");

/**
 * Names each template by a hash of its content, and updates the references to it. Some templates reject an edit, and
 * the others accept one without replacing a machine, so a change must always be a new template.
 */
export function nameTemplatesByContent(unnamed: readonly KubeObject[]): KubeObject[] {
  const objects = unnamed.map(fillInPlaceFields);
  const templates = objects.filter(isTemplate);
  const finalName = (template: KubeObject): string =>
    `${template.metadata.name}-${fingerprint(relink(rollingSpecOf(template)))}`;

  function relink(value: unknown, key = ""): unknown {
    if (Array.isArray(value)) return value.map((item) => relink(item));
    if (!isData(value)) return value;
    const target = templates.find(
      ({ kind, metadata }) => kind === referencedKind(key, value) && metadata.name === value.name,
    );
    // A reference may be a copy of its template's metadata, whose annotations are no part of it.
    return target
      ? { ...pick(value, (field) => field !== "annotations"), name: finalName(target) }
      : mapValues(value, relink);
  }

  return objects.map((item) => ({
    ...item,
    metadata: isTemplate(item) ? { ...item.metadata, name: finalName(item) } : item.metadata,
    ...(item.spec === undefined ? {} : { spec: relink(item.spec) }),
  }));
}
