import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { dig, isData } from "../../lib/data";
import { hasPassword, type Problem } from "../../lib/schema";

/** The schema of the value at a path. */
function schemaAt(schema: z.core.$ZodType | undefined, path: readonly PropertyKey[]): z.core.$ZodType | undefined {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault)
    return schemaAt(schema.unwrap(), path);
  if (schema instanceof z.ZodPipe) return schemaAt(schema.in instanceof z.ZodTransform ? schema.out : schema.in, path);
  const [key, ...rest] = path;
  if (key === undefined) return schema;
  if (schema instanceof z.ZodObject) return schemaAt((schema.shape as Record<PropertyKey, z.ZodType>)[key], rest);
  if (schema instanceof z.ZodRecord) return schemaAt(schema.valueType, rest);
  return schema instanceof z.ZodArray ? schemaAt(schema.element, rest) : undefined;
}

function keysAt(schema: z.ZodType, path: readonly PropertyKey[]): string[] {
  const found = schemaAt(schema, path);
  if (found instanceof z.ZodRecord && found.keyType instanceof z.ZodEnum) return found.keyType.options.map(String);
  return found instanceof z.ZodObject ? Object.keys(found.shape) : [];
}

function suggestion(word: string, choices: readonly string[]): string {
  const simple = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");
  if (choices.length === 0) return "";
  const best = choices.find((choice) => simple(choice) === simple(word)) ?? closest(word, choices);
  return distance(simple(word), simple(best)) <= Math.max(2, word.length / 3) ? ` (did you mean ${best}?)` : "";
}

/** Settings that take a secret's name, or free text, where someone may have pasted a secret itself. */
const SENSITIVE =
  /secret|key$|token|password|credentials|identity$|kubeconfig|cloudsYaml|sops|contentFrom|^ca$|CaCerts|^values$|^hosts$|^patch/i;

function found(value: unknown, path: readonly PropertyKey[]): string {
  if (value === undefined || path[0] === "secrets" || path.includes("secretValues")) return "";
  if (typeof value === "object" && value !== null)
    return isData(value) ? "" : `, found a list of ${(value as unknown[]).length}`;
  if (SENSITIVE.test(String(path.at(-1))) || (typeof value === "string" && hasPassword(value))) return "";
  const text = JSON.stringify(value);
  return `, found ${text.length > 80 ? `${text.slice(0, 77)}...` : text}`;
}

const TYPES: Record<string, string> = {
  string: "text",
  int: "a whole number",
  number: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  record: "a map",
};

/** Wording for the issues that a schema does not word itself. */
export function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type")
    return `must be ${TYPES[issue.expected] ?? issue.expected}${issue.expected === "string" && typeof issue.input === "number" ? "; put a number in quotes" : ""}`;
  if (issue.code !== "invalid_value") return undefined;
  const choices = issue.values.map(String);
  return `must be one of ${choices.join(", ")}${typeof issue.input === "string" ? suggestion(issue.input, choices) : ""}`;
}

/** One problem for each thing that is wrong: where it is, what is allowed, and what was found. */
export function problemsOf(issue: z.core.$ZodIssue, schema: z.ZodType, input: unknown): Problem[] {
  const { path } = issue;
  if (issue.code === "unrecognized_keys") {
    const allowed = keysAt(schema, path);
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: `is not a setting${suggestion(key, allowed)}; allowed here: ${allowed.join(", ")}`,
    }));
  }
  if (issue.code === "invalid_key")
    return [{ path, message: `this name ${issue.issues[0]?.message ?? "is not allowed"}` }];
  const value = dig(input, ...path);
  if (dig(value, "secure") !== undefined && path[0] !== "secrets")
    return [
      {
        path,
        message: "is an encrypted value; those belong in coppice:secrets, and a setting names one as {secret: NAME}",
      },
    ];
  return [
    { path, message: value === undefined ? `is required, and ${issue.message}` : issue.message + found(value, path) },
  ];
}

export const pathText = (path: readonly PropertyKey[]): string =>
  path.map((key, index) => (typeof key === "number" ? `[${key}]` : `${index === 0 ? "" : "."}${String(key)}`)).join("");
