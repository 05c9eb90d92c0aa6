import { z } from "zod";
import { DEFAULTS_KEY, EXTENDS_KEY, extendsSetting } from "../components/model/settings/stack";
import { stackSettings } from "../components/platform/settings";
import { type Data, isData, lines, mapValues, pick, unique } from "../lib/data";
import { ADD, REMOVE } from "../lib/markers";
import { BOOLEANS, QUOTED_INTEGER } from "../lib/schema";

interface Schema extends Data {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
}

const settings = z.toJSONSchema(stackSettings.extend({ [EXTENDS_KEY]: extendsSetting }), {
  io: "input",
  unrepresentable: "any",
  // zod leaves out the default of a value that is preprocessed.
  override({ zodSchema, jsonSchema }) {
    if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue;
  },
}) as Schema;

function typeOf(schema: Schema): string {
  if (schema.secretRef) return "secret";
  if (schema.isFolder) return "folder";
  const inner =
    isData(schema.additionalProperties) && !schema.additionalProperties.properties
      ? ` of ${typeOf(schema.additionalProperties)}`
      : "";
  const names: Record<string, string> = {
    string: "text",
    integer: "number",
    object: `map${inner}`,
    array: `list${schema.items?.type === "string" ? ` of ${typeOf(schema.items)}` : ""}`,
  };
  const base =
    schema.enum?.map((value) => `\`${String(value)}\``).join(", ") ??
    (schema.anyOf && unique(schema.anyOf.map(typeOf)).join(" or ")) ??
    names[schema.type ?? ""] ??
    schema.type ??
    "anything";
  return schema.orFile ? `${base}, or file` : base;
}

/** A row for each key at or below a path. `skip` leaves out keys that another table has. */
function rows(schema: Schema, path: string, skip: (path: string) => boolean, need = "required"): string[] {
  if (schema.secretRef || schema.isFolder) return [];
  if (schema.anyOf) return schema.anyOf.flatMap((form) => rows(form, path, skip, "required in this form"));
  if (schema.items) return rows(schema.items, `${path}[]`, skip);
  if (isData(schema.additionalProperties)) return rows(schema.additionalProperties, `${path}.NAME`, skip);
  return Object.entries(schema.properties ?? {}).flatMap(([key, child]) => {
    const at = path ? `${path}.${key}` : key;
    const shown = JSON.stringify(child.default ?? {});
    const fallback = schema.required?.includes(key)
      ? need
      : ["{}", "[]"].includes(shown)
        ? ""
        : `\`${shown.replaceAll('"', "")}\``;
    return skip(at)
      ? []
      : [`| \`${at}\` | ${typeOf(child)} | ${fallback} | ${child.description ?? ""} |`, ...rows(child, at, skip)];
  });
}

function reference(): string {
  const cluster = settings.properties?.cluster ?? {};
  const pool = cluster.properties?.controlPlane?.properties ?? {};
  const infrastructures = (cluster.properties?.infrastructure?.enum ?? []) as string[];
  const isNodeKey = (key: string): boolean =>
    key in pool && key in (cluster.properties ?? {}) && key !== "rke2" && !infrastructures.includes(key);
  const part = (keep: (key: string) => boolean): Schema => ({
    ...cluster,
    properties: pick(cluster.properties ?? {}, keep),
  });
  const table = (
    title: string,
    intro: string,
    schema: Schema,
    skip: (path: string) => boolean = () => false,
  ): string[] => [
    ...["", `## ${title}`, "", intro, "", "| Key | Type | Default | Meaning |", "| --- | --- | --- | --- |"],
    ...rows(schema, "", skip),
  ];
  const isInherited = (path: string): boolean => {
    const key = /^(?:controlPlane|workers\.NAME)\.(\w+)$/.exec(path)?.[1];
    return key !== undefined && key in (cluster.properties ?? {});
  };
  return lines(
    "# Settings reference",
    "",
    "`npm run docs` writes this page from the schema. [The stack file](stack-file.md) explains secrets, files and inheritance.",
    ...table(
      "The stack",
      `Each top-level key is written with the prefix \`coppice:\`. \`${DEFAULTS_KEY}\` takes any part of a cluster's settings.`,
      settings,
      (path) => /^(cluster|workloadClusters\.NAME|bootstrap\.units\.NAME)\./.test(path),
    ),
    ...table(
      "A cluster",
      "Under `cluster`, or a workload cluster's name. `proxies`, `extraCaCerts` and `mirror` here replace the stack's.",
      part((key) => !isNodeKey(key) && !infrastructures.includes(key) && !(key in (settings.properties ?? {}))),
      isInherited,
    ),
    ...table("Nodes", "On a cluster, its control plane or a pool.", part(isNodeKey)),
    ...infrastructures.flatMap((name) =>
      table(
        name,
        `The control plane or a pool may override ${Object.keys(pool[name]?.properties ?? {})
          .map((key) => `\`${key}\``)
          .join(", ")}.`,
        part((key) => key === name),
      ),
    ),
  );
}

const spellings = (word: string): string[] => [
  word,
  word.toUpperCase(),
  word.replace(/./, (first) => first.toUpperCase()),
];

/** Widens the schema to what the parser also takes: files, quoted numbers and booleans, and bare scalars. */
function asWritten(value: unknown, key = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => asWritten(item));
  if (!isData(value)) return value;
  if (key === "properties")
    return mapValues(value, (item, name) => asWritten(item, name === "noProxy" || name === "patch" ? name : ""));
  const { orFile, isFolder, secretRef, required, ...rest } = value as Schema;
  // Any required key may come from a base, or from the defaults.
  const schema = mapValues(rest, (item, name) => (name === "default" ? item : asWritten(item, name)));
  const or = (other: Schema): Schema => ({ description: rest.description, anyOf: [schema, other] });
  if (isFolder) return { description: rest.description, type: "string" };
  if (orFile)
    return or({
      type: "object",
      properties: { file: { type: "string" } },
      required: ["file"],
      additionalProperties: false,
    });
  if (key === "patch") return { description: rest.description };
  if (key === "noProxy") return or({ type: "string" });
  if (rest.type === "integer") return or({ type: "string", pattern: QUOTED_INTEGER.source });
  if (rest.type === "boolean") return or({ enum: Object.keys(BOOLEANS).flatMap(spellings) });
  return key === "additionalProperties" && rest.type === "string"
    ? { ...schema, type: ["string", "integer", "boolean", "null"] }
    : schema;
}

const only = (key: string, value: Schema): Schema => ({
  type: "object",
  properties: { [key]: value },
  required: [key],
  additionalProperties: false,
});

/** Lets any entry of a map be removed, and any list be added to. Nothing inside a list inherits. */
function withMarkers(schema: Schema): Schema {
  const { properties, additionalProperties: entries, anyOf } = schema;
  const removable = (child: Schema): Schema => ({
    description: child.description,
    anyOf: [withMarkers(child), { $ref: "#/$defs/removal" }],
  });
  if (schema.type === "array") return { anyOf: [schema, only(ADD, schema)] };
  return {
    ...schema,
    anyOf: anyOf?.map(withMarkers),
    properties: properties && mapValues(properties, removable),
    additionalProperties: isData(entries) ? removable(entries) : entries,
  };
}

function stackSchema(): Data {
  const { cluster, workloadClusters, [EXTENDS_KEY]: bases, ...others } = settings.properties ?? {};
  const reference = { $ref: "#/$defs/cluster" };
  const keys = {
    [EXTENDS_KEY]: bases,
    cluster: { ...reference, description: cluster?.description },
    [DEFAULTS_KEY]: reference,
    workloadClusters: withMarkers({ ...workloadClusters, additionalProperties: reference }),
    ...mapValues(others, (schema) => withMarkers(asWritten(schema) as Schema)),
  };
  const properties = Object.fromEntries(Object.entries(keys).map(([key, schema]) => [`coppice:${key}`, schema]));
  return {
    $schema: settings.$schema,
    title: "A Coppice stack file",
    type: "object",
    properties: {
      config: {
        type: "object",
        properties,
        propertyNames: { anyOf: [{ enum: Object.keys(properties) }, { not: { pattern: "^coppice:" } }] },
      },
    },
    $defs: { cluster: withMarkers(asWritten(cluster) as Schema), removal: only(REMOVE, { const: true }) },
  };
}

/** The files that are made from the settings' schema, by path. */
export const generatedFiles = (): Record<string, string> => ({
  "docs/settings.md": reference(),
  "stack.schema.json": `${JSON.stringify(stackSchema())}\n`,
});
