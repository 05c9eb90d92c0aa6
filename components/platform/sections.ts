import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { type Data, isData } from "../../lib/data";
import { type Problem, problemIf, warningIf } from "../../lib/schema";
import { formOf, type Schema } from "../../lib/schema-walk";
import { readAs } from "../../lib/written-yaml";
import { EXTENDS_KEY } from "../model/settings/stack";
import { writtenSettings } from "./settings";

export const NAMESPACE = "coppice:";

/** The top-level keys that Pulumi reads. It passes over any other without a word. */
const PULUMI_KEYS = ["config", "environment", "encryptionsalt", "encryptedkey", "secretsprovider"];

/** The name of every setting, at any depth. */
function namesIn(schema: Schema | undefined): string[] {
  if (!schema) return [];
  const fields = Object.entries((formOf(schema, z.ZodObject)?.shape ?? {}) as Record<string, Schema>);
  return [
    ...fields.flatMap(([name, field]) => [name, ...namesIn(field)]),
    ...namesIn(formOf(schema, z.ZodRecord)?.valueType),
  ];
}

const isSection = (name: string): boolean => name === EXTENDS_KEY || Object.hasOwn(writtenSettings.shape, name);
const isSetting = (name: string): boolean => namesIn(writtenSettings).includes(name);

/** A key directly under `config` that has no namespace. */
export const misplaced = (key: string): Problem => ({
  path: [key],
  message:
    isSection(key) || !isSetting(key)
      ? `must be written ${NAMESPACE}${key === "coppice" ? "NAME, with no space after the colon" : key}`
      : "is directly under config; indent it under the section that it belongs to",
});

/** Whether a top-level key is there to hold an anchor that the rest of the file uses. */
function holdsAnchor(key: string, text: string): boolean {
  const block = text.split(/^(?=[^\s#-])/m).find((part) => part.startsWith(`${key}:`)) ?? "";
  const rest = text.replace(block, "");
  return [...block.matchAll(/\s&([\w-]+)/g)].some(([, name = ""]) => rest.includes(`*${name}`));
}

function checkOutside(key: string, value: unknown, text: string): Problem[] {
  if (PULUMI_KEYS.includes(key) || /^(x-|[._])/.test(key)) return [];
  const message =
    "is outside config, where Pulumi ignores it; indent it, or start its name with x- if it only holds anchors";
  if (key.startsWith("coppice") || isSection(key)) return problemIf(true, [key], message);
  if (holdsAnchor(key, text)) return [];
  const isMeant = [key, ...Object.keys(isData(value) ? value : {})].some(
    (name) => name.startsWith(NAMESPACE) || isSetting(name),
  );
  return (isMeant ? problemIf : warningIf)(true, [key], message);
}

function checkNamespace(key: string, delivered: Data): Problem[] {
  const [namespace = "", name] = key.split(":");
  // In a project named coppice, Pulumi adds the namespace itself.
  if (name === undefined) return key in delivered || !(key === "coppice" || isSetting(key)) ? [] : [misplaced(key)];
  if (key.startsWith(NAMESPACE) || !isSection(name)) return [];
  const isMistyped = distance(`${namespace.toLowerCase()}:`, NAMESPACE) <= 2;
  return (isMistyped ? problemIf : warningIf)(true, [key], `is not read by Coppice; did you mean ${NAMESPACE}${name}?`);
}

/** Finds the sections of a stack file that would never reach the program. On a live stack, that deletes what they hold. */
export function checkSections(document: unknown, text: string, delivered: Data = {}): Problem[] {
  if (!isData(document)) return [];
  const config = readAs("text", document.config);
  return [
    ...Object.entries(document).flatMap(([key, value]) => checkOutside(key, value, text)),
    ...Object.keys(isData(config) ? config : {}).flatMap((key) => checkNamespace(key, delivered)),
  ];
}
