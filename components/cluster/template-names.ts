import { fingerprint, isData, mapValues } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";
import { referencedKind } from "./infrastructure";
import { fillInPlaceFields, isTemplate, rollingSpecOf } from "./templates";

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
    return target ? { ...value, name: finalName(target) } : mapValues(value, relink);
  }

  return objects.map((item) => ({
    ...item,
    metadata: isTemplate(item) ? { ...item.metadata, name: finalName(item) } : item.metadata,
    ...(item.spec === undefined ? {} : { spec: relink(item.spec) }),
  }));
}
