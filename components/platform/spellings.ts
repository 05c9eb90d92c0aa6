import { z } from "zod";
import { type Data, isData, when } from "../../lib/data";
import { type Problem, problemIf, warningIf } from "../../lib/schema";
import { childOf, formOf, isFreeForm, type Path, type Schema, traitsOf } from "../../lib/schema-walk";
import { bareText, isCiphertext, isOldBoolean, isTime, READERS } from "../../lib/written-yaml";
import { clusterSettings } from "../cluster/settings";
import { DEFAULTS_KEY, EXTENDS_KEY } from "../model/settings/stack";
import { withDefaults } from "./inheritance";
import { isSensitive } from "./issues";
import { stackSettings } from "./settings";

// Pulumi parses the stack file, and the program gets values, not text. What it would change has to be quoted.

/** What Pulumi writes back into the file in place of a bare date. */
const RESPELLED_TIME = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)? \+0000 UTC$/;

const ANY = z.unknown();

/** What Pulumi makes of bare text, if that is not the same text. */
function changeOf(text: string): string | undefined {
  if (isTime(text)) return "a date, which Pulumi respells";
  const value = READERS.pulumi(text) as string | number | boolean | null;
  if (value === null) return "null";
  if (typeof value === "number" && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return "a number, and loses digits";
  return String(value) === text ? undefined : String(value);
}

function needsQuotes(text: string, path: Path): Problem[] {
  const change = changeOf(text);
  if (change === undefined) return [];
  const message = isSensitive(text, path, stackSettings)
    ? "YAML does not read it as text; put it in quotes"
    : `YAML reads ${text} as ${change}; put it in quotes, as "${text}"`;
  return [{ path, message }];
}

/** A scalar in data that has no schema, where only the author knows whether it is text. */
function checkFreeForm(value: unknown, path: Path, reader: string | undefined): Problem[] {
  const text = bareText(value);
  const read = text === undefined ? null : READERS.pulumi(text);
  if (text === undefined || read === null) return [];
  if (reader === "helm" && isOldBoolean(text)) {
    const meaning = String(READERS.helm(text));
    return problemIf(
      true,
      path,
      `Helm reads ${text} as ${meaning}, and Pulumi as text; write ${meaning}, or "${text}" in quotes`,
    );
  }
  const isLost = isTime(text) || (typeof read === "number" && !(Math.abs(read) <= Number.MAX_SAFE_INTEGER));
  if (isLost || reader === "text") return needsQuotes(text, path);
  const isOftenText = /^(0\d+|\d+\.\d*0)$/.test(text) && !/^(0[0-7]{3}|\d+\.0)$/.test(text);
  return when(isOftenText, ...needsQuotes(text, path)).map((problem) => ({ ...problem, warning: true }));
}

function checkScalar(value: unknown, schema: Schema, path: Path): Problem[] {
  const { takesBare } = traitsOf(schema);
  const text = bareText(value);
  if (takesBare === "time") return [];
  if (text === undefined)
    return warningIf(
      typeof value === "string" && RESPELLED_TIME.test(value),
      path,
      "looks like a date that Pulumi has respelled in this file; write it again, in quotes",
    );
  const read = READERS.pulumi(text);
  if (read === null || (takesBare === "boolean" && typeof read === "boolean")) return [];
  if (formOf(schema, z.ZodString)) return needsQuotes(text, path);
  return problemIf(
    typeof read === "number" && /^[-+]?0\d+$/.test(text) && read !== Number(text),
    path,
    `YAML reads ${text} as octal, which is ${JSON.stringify(read)}; leave out the leading zero`,
  );
}

function check(value: unknown, schema: Schema | undefined, path: Path, reader?: string): Problem[] {
  if (!schema) return [];
  if (traitsOf(schema).takesData && typeof value === "object" && value !== null) return check(value, ANY, path);
  if (Array.isArray(value))
    return value.flatMap((item, index) => check(item, childOf(schema, index), [...path, index], reader));
  if (!isData(value)) return isFreeForm(schema) ? checkFreeForm(value, path, reader) : checkScalar(value, schema, path);
  if (isCiphertext(value) && path[0] !== "secrets" && (isFreeForm(schema) || formOf(schema, z.ZodRecord)))
    return problemIf(
      typeof READERS.pulumi(bareText(value.secure) ?? "") === "string",
      path,
      "Pulumi takes a map whose only key is secure for an encrypted value; those belong in coppice:secrets, and any other such map needs a second key",
    );
  return Object.entries(value).flatMap(([written, item]) => {
    const key = bareText(written) ?? written;
    const child = childOf(schema, key);
    return [
      ...(key === written ? [] : needsQuotes(key, [...path, key])),
      ...check(item, child, [...path, key], traitsOf(child).readAs?.(value) ?? reader),
    ];
  });
}

/** Finds the scalars and keys that would not reach the program as their author means them. */
export const checkSpellings = (written: Data, isOneOfMany = EXTENDS_KEY in written): Problem[] => [
  ...check(withDefaults(written), stackSettings, []),
  // With bases, the defaults may be in one file and their clusters in another.
  ...check(isData(written.workloadClusters) ? undefined : written[DEFAULTS_KEY], clusterSettings, [DEFAULTS_KEY]).map(
    (problem) => ({ ...problem, warning: !isOneOfMany || problem.warning }),
  ),
];
