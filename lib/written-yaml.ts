import { createRequire } from "node:module";
import { isData } from "./data";
import { CoppiceError, messageOf } from "./errors";
import { pasteHint } from "./yaml";

// YAML readers disagree about scalars that have no quotes, so a file of settings is parsed with those marked, and
// each reader's rules are applied afterwards. js-yaml does this seven times as fast as the yaml package.

interface JsYaml {
  loadAll(text: string, iterator: null, options: object): unknown[];
  Type: new (tag: string, options: object) => object;
  FAILSAFE_SCHEMA: { extend(types: object): object };
  types: Record<string, object>;
}
const jsYaml = createRequire(__filename)("js-yaml") as JsYaml;

const MAX_DEPTH = 64;
const MAX_EXPANDED = 4 * 1024 * 1024;
const MARK = "\0bare:";

const NULL = /^(~|null|Null|NULL)$/;
const BOOLEAN = /^(true|True|TRUE|false|False|FALSE)$/;
const OLD_TRUE = /^(y|Y|yes|Yes|YES|on|On|ON)$/;
const OLD_FALSE = /^(n|N|no|No|NO|off|Off|OFF)$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const TIME =
  /^\d{4}-(0?[1-9]|1[0-2])-(0?[1-9]|[12]\d|3[01])([Tt]\d\d?:\d\d?:\d\d?(\.\d+)?(Z|[-+]\d\d:\d\d)| +\d\d?:\d\d?:\d\d?(\.\d+)?)?$/;

/** A number as go-yaml reads it: `_` is ignored, and a leading zero means octal. */
function numberOf(text: string): number | undefined {
  if (!/^[-+.\d]/.test(text)) return undefined;
  if (NOT_FINITE.test(text)) return NaN;
  const digits = text.replaceAll("_", "");
  const [, sign, integer] = INTEGER.exec(digits) ?? [];
  if (integer !== undefined) return (sign === "-" ? -1 : 1) * Number(integer.replace(/^0(?=\d)/, "0o"));
  const float = FLOAT.test(digits) ? Number(digits) : NaN;
  return Number.isFinite(float) ? float : undefined;
}

export const isTime = (text: string): boolean => TIME.test(text);
export const isOldBoolean = (text: string): boolean => OLD_TRUE.test(text) || OLD_FALSE.test(text);

const asText = (text: string): unknown => (NULL.test(text) ? null : text);
const asPulumi = (text: string): unknown => (BOOLEAN.test(text) ? /^t/i.test(text) : (numberOf(text) ?? asText(text)));

/** What a scalar without quotes means to each reader. A time stays text here, although Pulumi respells it. */
export const READERS = {
  text: asText,
  pulumi: asPulumi,
  helm: (text: string): unknown => (isOldBoolean(text) ? OLD_TRUE.test(text) : asPulumi(text)),
};
export type Reader = keyof typeof READERS;

const schema = jsYaml.FAILSAFE_SCHEMA.extend({
  implicit: [
    jsYaml.types.merge,
    // These are common, and mean the same to every reader.
    new jsYaml.Type("!whole", {
      kind: "scalar",
      resolve: (text: string | null) => text !== null && /^(0|-?[1-9]\d{0,14})$/.test(text),
      construct: Number,
    }),
    new jsYaml.Type("!bare", {
      kind: "scalar",
      resolve: (text: string | null) => text !== null && (READERS.helm(text) !== text || isTime(text)),
      construct: (text: string) => MARK + text,
    }),
  ],
  explicit: ["int", "float", "bool", "null"].map((name) => jsYaml.types[name]),
});

/** The text of a scalar or key that had no quotes, and that some reader does not take as text. */
export const bareText = (value: unknown): string | undefined =>
  typeof value === "string" && value.startsWith(MARK) ? value.slice(MARK.length) : undefined;

function checkExpansion(document: unknown): void {
  let size = 0;
  const visit = (value: unknown, depth: number): void => {
    size += 1 + (typeof value === "string" ? (bareText(value) ?? value).length : 0);
    if (size > MAX_EXPANDED) throw new Error(`its aliases expand to more than ${MAX_EXPANDED} characters`);
    if (depth > MAX_DEPTH) throw new Error(`it is nested more than ${MAX_DEPTH} levels deep`);
    if (typeof value === "object" && value !== null) for (const item of Object.values(value)) visit(item, depth + 1);
  };
  visit(document, 0);
}

/** One document, with its bare scalars marked. An error gives the line and never the text, which may be a secret. */
export function parseAsWritten(text: string, source: string): unknown {
  let documents;
  try {
    const options = { schema, maxDepth: 4 * MAX_DEPTH, maxTotalMergeKeys: MAX_EXPANDED };
    documents = jsYaml.loadAll(text, null, options).filter((document) => document !== null);
    checkExpansion(documents[0]);
  } catch (error) {
    const { reason = messageOf(error), mark } = error as { reason?: string; mark?: { line: number } };
    const why = reason
      .replace(/(alias|tag|handle) ["!].*/s, "$1; put text that starts with * or ! in quotes")
      .replace(/^nesting exceeded.*/, `it is nested more than ${MAX_DEPTH} levels deep`);
    throw new CoppiceError(
      `${source} is not valid YAML: ${mark ? `line ${mark.line + 1}: ` : ""}${why}${pasteHint(text)}`,
    );
  }
  if (documents.length > 1) throw new CoppiceError(`${source} must hold one YAML document, found ${documents.length}`);
  return documents[0];
}

/** The data that one reader gets from what `parseAsWritten` gave. Keys stay text. */
export function readAs(reader: Reader, written: unknown): unknown {
  if (Array.isArray(written)) return written.map((item) => readAs(reader, item));
  if (isData(written))
    return Object.fromEntries(
      Object.entries(written).map(([key, item]) => [bareText(key) ?? key, readAs(reader, item)]),
    );
  if (typeof written === "number" && reader === "text") return String(written);
  const text = bareText(written);
  return text === undefined ? written : READERS[reader](text);
}

/** Whether Pulumi takes this for an encrypted value. */
export const isCiphertext = (value: unknown): boolean =>
  isData(value) && Object.keys(value).length === 1 && typeof value.secure === "string";

const MAX_REMEMBERED = 64;
const remembered = new Map<string, unknown>();

/** Reads a file of data. The result is shared, since every cluster that inherits a file asks for it. */
export function readData(reader: Reader, text: string, source: string): unknown {
  const key = `${reader} ${text}`;
  if (remembered.has(key)) return remembered.get(key);
  const data = readAs(reader, parseAsWritten(text, source));
  if (remembered.size === MAX_REMEMBERED) remembered.clear();
  remembered.set(key, data);
  return data;
}
