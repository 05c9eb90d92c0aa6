import { type Data, dig, isData, mapValues } from "../../lib/data";
import { FIELD_MANAGER, type KubeObject } from "../../lib/objects";

/** Whether a key of managedFields, such as `k:{"name":"a"}`, stands for this item of a list. */
function names(key: string, item: unknown): boolean {
  if (!/^[kv]:/.test(key)) return false;
  const id: unknown = JSON.parse(key.slice(2));
  return isData(id) ? Object.entries(id).every(([field, value]) => dig(item, field) === value) : id === item;
}

function within(value: unknown, fields: unknown): unknown {
  if (!isData(fields)) return undefined;
  const keys = Object.keys(fields);
  if (keys.length === 0) return value;
  if (Array.isArray(value)) return value.filter((item) => keys.some((key) => names(key, item)));
  return isData(value) ? mapValues(value, (item, key) => within(item, fields[`f:${key}`])) : value;
}

/** A live object with only the part of its spec that Coppice applied. It is whole if managedFields does not say. */
export function appliedPartOf(live: KubeObject): KubeObject {
  const entries = (dig(live.metadata, "managedFields") ?? []) as { manager?: string; fieldsV1?: Data }[];
  const fields = entries.find(({ manager, fieldsV1 }) => manager === FIELD_MANAGER && fieldsV1?.["f:spec"])?.fieldsV1;
  return fields ? { ...live, spec: within(live.spec, fields["f:spec"]) } : live;
}
