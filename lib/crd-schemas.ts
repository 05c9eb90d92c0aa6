import { isIPv4, isIPv6 } from "node:net";
import Ajv, { type ErrorObject } from "ajv";
import { type Data, dig, isData, mapValues, pick, unique } from "./data";
import { groupOf, isCrd, type KubeObject } from "./objects";

/** A field that the API server would refuse. */
export interface Violation {
  readonly item: KubeObject;
  readonly path: readonly (string | number)[];
  readonly message: string;
}

export interface OpenApi extends Data {
  type?: "array" | "boolean" | "integer" | "number" | "object" | "string";
  enum?: (string | number)[];
  format?: string;
  pattern?: string;
  default?: unknown;
  required?: string[];
  items?: OpenApi;
  properties?: Record<string, OpenApi>;
  additionalProperties?: OpenApi | boolean;
}

const FORMATS = {
  "date-time": (text: string) => /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$/i.test(text),
  uuid: /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i,
  uri: (text: string) => text.startsWith("/") || URL.canParse(text),
  ipv4: isIPv4,
  ipv6: isIPv6,
  int32: { type: "number", validate: (number: number) => number === (number | 0) },
} as const;

/** What means the same in OpenAPI and in JSON Schema. */
const KEYWORDS = /^(type|enum|minimum|maximum|multipleOf|(min|max)(Length|Items|Properties)|allOf|anyOf|oneOf|not)$/;

/** Go's patterns may have flags and classes that JavaScript's do not. */
const isPortable = (pattern: string): boolean => !/\(\?[a-zP]|\[:\w+:\]|\\[pPzA]/.test(pattern);

/**
 * A CRD's schema as JSON Schema, for the fields that these values have. Compiling all of a CRD would take longer than
 * rendering the stack. An unknown field is a fault, as it is to server-side apply.
 */
function toJsonSchema(schema: OpenApi, values: readonly unknown[]): Data {
  const { properties, additionalProperties: others, items, format = "", pattern, required = [] } = schema;
  const maps = values.filter(isData);
  const used = new Set(maps.flatMap((map) => Object.keys(map)));
  const isOpen = schema["x-kubernetes-preserve-unknown-fields"] === true || schema["x-kubernetes-embedded-resource"];
  const listType = schema["x-kubernetes-list-type"];
  return {
    ...pick(schema, (key) => KEYWORDS.test(key)),
    // The API server drops a null.
    ...(schema.type && { nullable: true }),
    ...(format in FORMATS && { format }),
    ...(pattern !== undefined && isPortable(pattern) && { pattern }),
    ...(items && { items: toJsonSchema(items, values.filter(Array.isArray).flat()) }),
    ...(listType === "set" && { uniqueItems: true }),
    ...(listType === "map" && { uniqueBy: schema["x-kubernetes-list-map-keys"] }),
    ...(properties && {
      required: required.filter((key) => properties[key]?.default === undefined),
      properties: mapValues(
        pick(properties, (key) => used.has(key)),
        (property, key) =>
          toJsonSchema(
            property,
            maps.map((map) => map[key]),
          ),
      ),
      additionalProperties: Boolean(isOpen),
    }),
    ...(isData(others) && {
      additionalProperties: toJsonSchema(
        others,
        maps.flatMap((map) => Object.values(map)),
      ),
    }),
  };
}

function newAjv(): Ajv {
  const options = { allErrors: true, strict: false, meta: false, validateSchema: false, unicodeRegExp: false };
  const ajv = new Ajv({ ...options, formats: FORMATS, code: { optimize: false } });
  ajv.addKeyword({
    keyword: "uniqueBy",
    type: "array",
    validate: (keys: string[], list: unknown[]) =>
      new Set(list.map((entry) => JSON.stringify(keys.map((key) => dig(entry, key))))).size === list.length,
  });
  return ajv;
}

function violationOf(item: KubeObject, { instancePath, keyword, params, message = "" }: ErrorObject): Violation {
  const path = instancePath
    .split("/")
    .slice(1)
    .map((key) => (/^\d+$/.test(key) ? Number(key) : key.replaceAll("~1", "/").replaceAll("~0", "~")));
  if (keyword === "additionalProperties")
    return { item, path: [...path, String(params.additionalProperty)], message: "is not a field" };
  const wording: Record<string, string> = {
    enum: `must be one of ${String(params.allowedValues).replaceAll(",", ", ")}`,
    uniqueBy: "has the same entry twice",
  };
  return { item, path, message: wording[keyword] ?? message.replace("NOT", "not") };
}

/** A kind's schemas, by the versions that are served. Undefined if it has no CRD among these objects. */
export function servedSchemas(
  objects: readonly KubeObject[],
  type: Pick<KubeObject, "apiVersion" | "kind">,
): Map<string, OpenApi> | undefined {
  const crd = objects.filter(isCrd).find(({ spec }) => spec?.group === groupOf(type) && spec.names?.kind === type.kind);
  const served = crd?.spec?.versions?.filter((version) => version.served);
  return served && new Map(served.map(({ name = "", schema }) => [name, schema?.openAPIV3Schema as OpenApi]));
}

/** Checks objects against the CRDs of their groups, and passes over the rest. Only an API server runs CEL rules and webhooks. */
export function violationsOf(objects: readonly KubeObject[], crds: readonly KubeObject[]): Violation[] {
  const ajv = newAjv();
  const typeOf = ({ apiVersion, kind }: KubeObject): string => `${apiVersion} ${kind}`;
  return unique(objects.map(typeOf)).flatMap((type) => {
    const items = objects.filter((item) => typeOf(item) === type);
    const [first] = items as [KubeObject];
    const served = servedSchemas(crds, first);
    if (!served) return [];
    const schema = served.get(first.apiVersion.slice(groupOf(first).length + 1));
    const message = `must be a served version: ${[...served.keys()].join(", ")}`;
    if (!schema) return items.map((item) => ({ item, path: ["apiVersion"], message }));
    const properties = { ...schema.properties, apiVersion: {}, kind: {}, metadata: {} };
    const validate = ajv.compile(toJsonSchema({ ...schema, properties }, items));
    return items.flatMap((item) =>
      validate(item) ? [] : (validate.errors ?? []).map((error) => violationOf(item, error)),
    );
  });
}
