// The files that a stack extends.
import fs from "node:fs";
import { z } from "zod";
import { type Data, dig, isData } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { type Problem, problemIf, warningIf } from "../../lib/schema";
import { childOf, formOf, holdsFreeForm, mergeSettings, type Place, rewrite, traitsOf } from "../../lib/schema-walk";
import { EXTENDS_KEY, extendsSetting } from "../model/settings/stack";
import { REPLACED_WHOLE } from "./inheritance";
import { LIMITS } from "./limits";
import { checkSections, NAMESPACE } from "./sections";
import { writtenSettings } from "./settings";
import { checkSpellings } from "./spellings";
import { ownKeys, readStackText } from "./stack-text";

/** One file's settings. */
export interface Level {
  /** As `extends` names it. Undefined for the stack itself. */
  readonly file?: string;
  readonly config: Data;
  /** What is wrong with the way that it is written. */
  readonly problems: readonly Problem[];
}

/** A key with nothing after it is null in YAML, and an older Pulumi hands it over as "". Both mean the same. */
function settleBlanks({ value, schema }: Place): unknown {
  if (holdsFreeForm(schema)) return value;
  if (Array.isArray(value)) return value.map((item: unknown) => item ?? "");
  if (!isData(value)) return value;
  const isMap = formOf(schema, z.ZodRecord) !== undefined;
  const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
    if (item !== null && item !== "") return [[key, item]];
    if (traitsOf(schema).namedEntries) return [[key, {}]];
    const child = childOf(schema, key);
    const isValue = isMap && child ? z.safeParse(child, "").success : traitsOf(child).mayBeEmpty;
    return isValue ? [[key, ""]] : [];
  });
  return Object.fromEntries(entries);
}

/** So that the nearer file wins, however each writes an argument's name. */
const withoutDashes = ({ value, schema }: Place): unknown =>
  traitsOf(schema).isArguments && isData(value)
    ? Object.fromEntries(Object.entries(value).map(([name, item]) => [name.replace(/^--/, ""), item]))
    : value;

function readBase(file: string, located: string): Level {
  const { text, document, config } = readStackText(located, `${file}: `);
  const own = ownKeys(config);
  const secrets = isData(own.secrets) ? Object.entries(own.secrets) : [];
  return {
    file,
    config: own,
    problems: [
      ...checkSections(document, text),
      ...checkSpellings(ownKeys(dig(document, "config") as Data), true),
      ...secrets.flatMap(([name, source]) =>
        problemIf(
          dig(source, "secure"),
          ["secrets", name],
          "is encrypted, and Pulumi decrypts only a stack's own file; set it in each stack",
        ),
      ),
      ...Object.keys(config).flatMap((key) =>
        warningIf(!key.startsWith(NAMESPACE), [key], "has no effect, since Pulumi does not read this file"),
      ),
    ],
  };
}

/** The stack's bases and then the stack, farthest first. A file that several extend comes once, where it is first needed. */
export function levelsOf(stack: Level, locate: (file: string) => string): Level[] {
  const levels: Level[] = [];
  const seen = new Set<string>();
  function add(level: Level, chain: readonly { file: string; real: string }[]): void {
    const { [EXTENDS_KEY]: names, ...config } = level.config;
    const refusal = (message: string): CoppiceError =>
      new CoppiceError(`${level.file === undefined ? "" : `${level.file}: `}${EXTENDS_KEY}: ${message}`);
    const files = extendsSetting.safeParse(names === null || names === "" ? undefined : names);
    if (!files.success) throw refusal("must be a list of paths, such as [stacks/base.yaml]");
    for (const file of files.data ?? []) {
      const located = locate(file);
      if (!fs.existsSync(located))
        throw refusal(`there is no file ${located}; a path starts at the folder of Pulumi.yaml`);
      const real = fs.realpathSync(located);
      const start = chain.findIndex((item) => item.real === real);
      if (start >= 0)
        throw refusal(
          `the files extend each other: ${[...chain.slice(start).map((item) => item.file), file].join(" -> ")}`,
        );
      if (seen.has(real)) continue;
      if (seen.add(real).size > LIMITS.bases) throw refusal(`a stack can have at most ${LIMITS.bases} bases`);
      add(readBase(file, located), [...chain, { file, real }]);
    }
    levels.push({ ...level, config: rewrite(writtenSettings, config, settleBlanks) as Data });
  }
  add(stack, []);
  if (levels.length === 1) return levels;
  return levels.map((level) => ({ ...level, config: rewrite(writtenSettings, level.config, withoutDashes) as Data }));
}

export const mergeLevels = (configs: readonly Data[]): Data =>
  configs.reduce((far, near) => mergeSettings(writtenSettings, far, near, REPLACED_WHOLE) as Data, {});
