import { type Data, dig, isData, mapValues, merge, pick } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";

export const isTemplate = (item: KubeObject): boolean => item.kind.endsWith("Template");

/** Holds, by their dotted paths in the spec, the fields that are edited in place. */
const IN_PLACE = "coppice.dev/in-place";
const IN_PLACE_COMMENT = " # for new machines only";

export const inPlaceFieldsOf = ({ metadata }: KubeObject): Data =>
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
export function fillInPlaceFields(template: KubeObject): KubeObject {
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
