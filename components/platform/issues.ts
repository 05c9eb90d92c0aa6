import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { dig, isData } from "../../lib/data";
import { NO_PASSWORD, type Problem } from "../../lib/schema";
import { formOf, type Path, schemaAt, traitsOf } from "../../lib/schema-walk";
import { hasPassword, mayHoldCredential, redacted } from "../../lib/url-credentials";

function keysAt(schema: z.ZodType, path: Path): string[] {
  const found = schemaAt(schema, path);
  const names = formOf(found, z.ZodRecord)?.keyType;
  return names instanceof z.ZodEnum ? names.options.map(String) : Object.keys(formOf(found, z.ZodObject)?.shape ?? {});
}

function suggestion(word: string, choices: readonly string[]): string {
  const simple = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");
  if (choices.length === 0) return "";
  const best = choices.find((choice) => simple(choice) === simple(word)) ?? closest(word, choices);
  return distance(simple(word), simple(best)) <= Math.max(2, word.length / 3) ? ` (did you mean ${best}?)` : "";
}

/** A URL with no user, query or other place for a credential. */
const PLAIN_URL = /^([\w+.-]+:\/\/)?[\w.-]*(:\d+)?(\/[\w./-]*)?$/;

/** Whether someone may have put a secret here: where a secret's name belongs, in long text, or in a URL. */
export function isSensitive(value: unknown, path: Path, schema: z.ZodType): boolean {
  const traits = path.map((_, index) => traitsOf(schemaAt(schema, path.slice(0, index + 1))));
  const { orFile, isUrl } = traits.at(-1) ?? {};
  const text = typeof value === "string" ? value : "";
  if (path[0] === "secrets" || mayHoldCredential(text) || text.includes("PRIVATE KEY")) return true;
  if (isUrl) return !PLAIN_URL.test(text);
  return (
    orFile === true ||
    traits.some(({ secretRef }) => secretRef) ||
    /secret|token|password|^patch/i.test(String(path.at(-1)))
  );
}

function found(value: unknown, path: Path, schema: z.ZodType): string {
  if (value === undefined || isSensitive(value, path, schema)) return "";
  if (typeof value === "object" && value !== null)
    return isData(value) ? "" : `, found a list of ${(value as unknown[]).length}`;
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
  if (typeof value === "string" && traitsOf(schemaAt(schema, path)).isUrl && hasPassword(value))
    return [{ path, message: NO_PASSWORD }];
  if (typeof dig(value, "secure") === "string" && path[0] !== "secrets")
    return [
      {
        path,
        message: "is an encrypted value; those belong in coppice:secrets, and a setting names one as {secret: NAME}",
      },
    ];
  return [
    {
      path,
      message: value === undefined ? `is required, and ${issue.message}` : issue.message + found(value, path, schema),
    },
  ];
}

export const pathText = (path: Path): string =>
  path
    .map((key, index) =>
      typeof key === "number"
        ? `[${key}]`
        : `${index === 0 ? "" : "."}${mayHoldCredential(String(key)) ? "<hidden>" : String(key)}`,
    )
    .join("");

export const lineOf = ({ path, message }: Problem): string => `${pathText(path)}: ${redacted(message)}`;
