import { z } from "zod";
import { type Data, isData, mapValues, pick } from "./data";
import { ADD, addTo, isAddition, isMarker } from "./markers";

// Users name their pools, units, hosts and labels, so a key's name says nothing. Only its place in the schema does.

export type Schema = z.core.$ZodType;
export type Path = readonly PropertyKey[];

/** What the code that walks the settings must know of one, beyond its type. */
export interface Traits {
  /** These three are in zod's own metadata, so that they reach the JSON Schema. */
  readonly orFile?: boolean;
  readonly isFolder?: boolean;
  readonly secretRef?: boolean;
  /** A nearer level's value replaces this one, and is never merged with it. */
  readonly isWhole?: boolean;
  /** Why a marker below this setting sees only what is written at the same place in a base or in the defaults. */
  readonly hidesFromMarkers?: string;
  /** A map of command-line arguments, whose names mean the same with dashes and without. */
  readonly isArguments?: boolean;
  /** "" is a value here. For any other setting it means "not set". */
  readonly mayBeEmpty?: boolean;
  /** In this map, a name with nothing after it is an entry with every default. */
  readonly namedEntries?: boolean;
  /** Takes what YAML makes of a bare time, or of a bare boolean in any case. */
  readonly takesBare?: "time" | "boolean";
  /** Text that may also be written as the map or list that it holds. */
  readonly takesData?: boolean;
  /** How the data below is read, given the map that holds it. */
  readonly readAs?: (parent: Data) => "helm" | "text";
  /** A URL, even where it has no scheme. */
  readonly isUrl?: boolean;
  /** The setting, beside this URL or the URL itself, that takes a token out of it, and that secret's value. */
  readonly tokenGoesTo?: {
    readonly key?: string;
    readonly reachesNodes?: boolean;
    readonly value: (token: string, url: string) => string;
  };
}

const registry = z.registry<Traits>();

export function withTraits<T extends z.ZodType>(schema: T, traits: Traits): T {
  const copy = schema.clone();
  registry.add(copy as z.ZodType, traits);
  return copy;
}

function inner(schema: Schema): Schema | undefined {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault)
    return schema.unwrap();
  if (schema instanceof z.ZodPipe) return schema.in instanceof z.ZodTransform ? schema.out : schema.in;
  return undefined;
}

/** A schema without its wrappers: the forms that it takes, and its traits. */
interface Shape {
  readonly forms: readonly Schema[];
  readonly traits: Traits;
}

const shapes = new WeakMap<Schema, Shape>();

function shapeOf(schema: Schema | undefined): Shape {
  if (!schema) return { forms: [], traits: {} };
  const known = shapes.get(schema);
  if (known) return known;
  const wrapped = inner(schema);
  const parts = (schema instanceof z.ZodUnion ? schema.options : wrapped ? [wrapped] : []).map(shapeOf);
  const shape = {
    forms: parts.length > 0 ? parts.flatMap(({ forms }) => forms) : [schema],
    traits: [...parts.map(({ traits }) => traits), z.globalRegistry.get(schema), registry.get(schema)].reduce<Traits>(
      (all, traits) => ({ ...all, ...(traits as Traits | undefined) }),
      {},
    ),
  };
  shapes.set(schema, shape);
  return shape;
}

export const traitsOf = (schema: Schema | undefined): Traits => shapeOf(schema).traits;

/** The schema's form of one kind, such as `z.ZodObject`, if it has one. */
export const formOf = <T extends Schema>(schema: Schema | undefined, kind: z.core.$constructor<T>): T | undefined =>
  shapeOf(schema).forms.find((form): form is T => form instanceof kind);

/** Whether anything may stand here, as in a chart's values. */
export const isFreeForm = (schema: Schema | undefined): boolean => formOf(schema, z.ZodUnknown) !== undefined;

export function childOf(schema: Schema | undefined, key: PropertyKey): Schema | undefined {
  if (isFreeForm(schema) || (key === ADD && formOf(schema, z.ZodArray))) return schema;
  if (typeof key === "number") return formOf(schema, z.ZodArray)?.element;
  const fields: Record<PropertyKey, Schema> | undefined = formOf(schema, z.ZodObject)?.shape;
  return fields && Object.hasOwn(fields, key) ? fields[key] : formOf(schema, z.ZodRecord)?.valueType;
}

export const schemaAt = (schema: Schema, path: Path): Schema | undefined =>
  path.reduce<Schema | undefined>(childOf, schema);

/** Whether this is a map that holds free-form data only. */
export const holdsFreeForm = (schema: Schema | undefined): boolean =>
  isFreeForm(schema) || isFreeForm(formOf(schema, z.ZodRecord)?.valueType);

export interface Place {
  readonly value: unknown;
  readonly schema: Schema;
  readonly path: Path;
}

/** Calls `visit` for each value that the schema knows, parents first. Returning false skips what is below. */
export function walk(
  schema: Schema | undefined,
  value: unknown,
  visit: (place: Place) => boolean,
  path: Path = [],
): void {
  if (!schema || !visit({ value, schema, path }) || typeof value !== "object" || value === null) return;
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value))
    walk(childOf(schema, key), item, visit, [...path, key]);
}

/** A copy in which `change` has had each value, parents first. Free-form data stays as it is. */
export function rewrite(
  schema: Schema | undefined,
  value: unknown,
  change: (place: Place) => unknown,
  path: Path = [],
): unknown {
  if (!schema) return value;
  const changed = change({ value, schema, path });
  if (holdsFreeForm(schema)) return changed;
  const below = (item: unknown, key: PropertyKey): unknown =>
    rewrite(childOf(schema, key), item, change, [...path, key]);
  if (Array.isArray(changed)) return changed.map(below);
  return isData(changed) ? mapValues(changed, below) : changed;
}

export function namesFile(schema: Schema | undefined, value: Data): boolean {
  return traitsOf(schema).orFile === true && typeof value.file === "string" && Object.keys(value).length === 1;
}

/**
 * Maps merge and the nearer value wins. The settings in `whole` are replaced; a user's key of that name is not. A marker
 * stays for as long as a farther level could matter to it.
 */
export function mergeSettings(
  schema: Schema | undefined,
  far: unknown,
  near: unknown,
  whole: readonly string[],
): unknown {
  if (near === undefined) return far;
  if (isAddition(near)) return addTo(far, near);
  const { secretRef, isWhole } = traitsOf(schema);
  const isMergeable = (value: unknown): value is Data => isData(value) && !isMarker(value) && !namesFile(schema, value);
  if (secretRef === true || isWhole === true || !isMergeable(far) || !isMergeable(near)) return near;
  const holdsSettings = formOf(schema, z.ZodObject) !== undefined;
  const shared = pick(near, (key) => Object.hasOwn(far, key));
  const merged = mapValues(shared, (value, key) =>
    holdsSettings && whole.includes(key)
      ? (value ?? far[key])
      : mergeSettings(childOf(schema, key), far[key], value, whole),
  );
  return { ...far, ...near, ...merged };
}
