// Follows an object's managedFields down to one field.
import { type Data, dig, isData } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";

/** What one manager has set at and below some field. With no children, it has set all of it. */
export interface Claim {
  readonly manager: string;
  readonly fields: Data;
}

export function claimsOn(live: KubeObject): Claim[] {
  const entries = (dig(live.metadata, "managedFields") ?? []) as { manager?: string; fieldsV1?: Data }[];
  return entries.flatMap(({ manager = "", fieldsV1: fields = {} }) =>
    Object.keys(fields).length > 0 ? { manager, fields } : [],
  );
}

const below = (claims: readonly Claim[], isWanted: (key: string) => boolean): Claim[] =>
  claims.flatMap(({ manager, fields }) => {
    const keys = Object.keys(fields);
    if (keys.length === 0) return { manager, fields };
    return keys.filter(isWanted).map((key) => ({ manager, fields: fields[key] as Data }));
  });

const itemKeyIn = (key: string): Data | undefined =>
  key.startsWith("k:") ? (JSON.parse(key.slice(2)) as Data) : undefined;

export const claimsOnField = (claims: readonly Claim[], name: string): Claim[] =>
  below(claims, (key) => key === `f:${name}`);

export const claimsOnItem = (claims: readonly Claim[], item: unknown): Claim[] =>
  below(claims, (key) => {
    const identity = itemKeyIn(key);
    return identity !== undefined && Object.entries(identity).every(([name, value]) => dig(item, name) === value);
  });

/**
 * The fields that identify a list's items, which are none in a set. Undefined for a list that is replaced as a whole.
 * Where managedFields does not say, items with names of their own are taken to go by them.
 */
export function keysOfList(claims: readonly Claim[], items: readonly unknown[]): string[] | undefined {
  if (claims.length === 0) {
    const names = new Set(items.map((item) => (isData(item) ? item.name : undefined)));
    return names.size === items.length && !names.has(undefined) ? ["name"] : undefined;
  }
  const key = claims.flatMap(({ fields }) => Object.keys(fields)).find((other) => /^[kv]:/.test(other));
  return key === undefined ? undefined : Object.keys(itemKeyIn(key) ?? {});
}
