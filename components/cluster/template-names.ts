import { type Data, fingerprint, isData, mapValues } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";

export const isTemplate = (item: KubeObject): boolean => item.kind.endsWith("Template");

/** The kind that a reference points to. Metal3's reference to its data template does not say. */
export const referencedKind = (key: string, reference: Data): unknown =>
  key === "dataTemplate" ? "Metal3DataTemplate" : reference.kind;

/** The part of a template's spec that its machines have to follow. */
export const rollingSpecOf = (template: KubeObject): unknown => template.spec;

/**
 * Names each template by a hash of its content, and updates the references to it. Some templates reject an edit, and
 * the others accept one without replacing a machine, so a change must always be a new template.
 */
export function nameTemplatesByContent(objects: readonly KubeObject[]): KubeObject[] {
  const templates = objects.filter(isTemplate);
  const finalName = (template: KubeObject): string =>
    `${template.metadata.name}-${fingerprint(relink(rollingSpecOf(template)))}`;

  function relink(value: unknown, key = ""): unknown {
    if (Array.isArray(value)) return value.map((item) => relink(item));
    if (!isData(value)) return value;
    const target = templates.find(
      ({ kind, metadata }) => kind === referencedKind(key, value) && metadata.name === value.name,
    );
    return target ? { ...value, name: finalName(target) } : mapValues(value, relink);
  }

  return objects.map((item) => ({
    ...item,
    metadata: isTemplate(item) ? { ...item.metadata, name: finalName(item) } : item.metadata,
    ...(item.spec === undefined ? {} : { spec: relink(item.spec) }),
  }));
}
