import { z } from "zod";
import { type Data, dig, isData, mapValues, plain, sortKeys, unique } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import type { Problem } from "../../lib/schema";
import { childOf, formOf, holdsFreeForm, mergeSettings, type Place, rewrite, traitsOf } from "../../lib/schema-walk";
import { clusterSettings } from "../cluster/settings";
import { DEFAULTS_KEY, type StackSettings } from "../model/settings/stack";
import type { Stack } from "../model/stack";
import { checkStack } from "./checks";
import { checkInheritedValues, inlineFiles } from "./inline-files";
import { lineOf, problemsOf, wording } from "./issues";
import { requireWithinLimits } from "./limits";
import { REPLACED_WHOLE, resolveStack } from "./resolve";
import { stackSettings, writtenSettings } from "./settings";
import { checkFreeText, checkUrls, liftTokens } from "./urls";

const MAX_ROUNDS = 6;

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

export function withDefaults({ [DEFAULTS_KEY]: defaults, ...config }: Data): Data {
  if (!isData(config.workloadClusters) || !isData(defaults)) return config;
  return {
    ...config,
    workloadClusters: mapValues(config.workloadClusters, (cluster) =>
      mergeSettings(clusterSettings, defaults, cluster ?? {}, REPLACED_WHOLE),
    ),
  };
}

const keyOf = (path: readonly PropertyKey[]): string => JSON.stringify(path);
const prefixesOf = ({ path }: Problem): string[] =>
  [...path.keys(), path.length].map((end) => keyOf(path.slice(0, end)));

/** A filter for the problems that are not at or below one of these. With `isStrict`, those at the same path stay. */
function notBelow(others: readonly Problem[], isStrict = false): (problem: Problem) => boolean {
  const paths = new Set(others.map(({ path }) => keyOf(path)));
  return (problem) =>
    !prefixesOf(problem)
      .slice(0, isStrict ? -1 : undefined)
      .some((prefix) => paths.has(prefix));
}

/** The same, and not above one either. */
function unrelatedTo(others: readonly Problem[]): (problem: Problem) => boolean {
  const [above, isNotBelow] = [new Set(others.flatMap(prefixesOf)), notBelow(others)];
  return (problem) => !above.has(keyOf(problem.path)) && isNotBelow(problem);
}

/** Removes the value at a path, or failing that its nearest parent. An item takes its whole list with it. */
function remove(input: Data, path: readonly PropertyKey[]): void {
  const key = path.at(-1);
  if (key === undefined) return;
  const parent = dig(input, ...path.slice(0, -1));
  if (isData(parent) && key in parent) Reflect.deleteProperty(parent, key);
  else remove(input, path.slice(0, -1));
}

/** Parses what it can. Each round sets aside what was wrong, so that the checks across settings still get to run. */
function parseLeniently(merged: Data): { settings?: StackSettings; problems: Problem[] } {
  // Clusters share what they inherit, and each must lose a wrong value on its own.
  const input = plain(merged);
  const problems: Problem[] = [];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const { data, error } = stackSettings.safeParse(input, { error: wording });
    if (data) return { settings: data, problems };
    const found = error.issues.flatMap((issue) => problemsOf(issue, stackSettings, input));
    if (round === 0) problems.push(...found);
    for (const { path } of found.filter(notBelow(found, true))) remove(input, path);
  }
  return { problems };
}

/** The defaults are checked even when no cluster uses them. What they leave out is each cluster's to give. */
function checkDefaults(defaults: unknown): Problem[] {
  if (defaults === undefined) return [];
  return (clusterSettings.safeParse(defaults, { error: wording }).error?.issues ?? [])
    .filter(
      (issue) =>
        dig(defaults, ...issue.path) !== undefined &&
        !(issue.code === "custom" && isData(dig(defaults, ...issue.path))),
    )
    .flatMap((issue) => problemsOf(issue, clusterSettings, defaults))
    .map((problem) => ({ ...problem, path: [DEFAULTS_KEY, ...problem.path] }));
}

/** Points at the defaults where a workload cluster only inherited the value. */
function located(problem: Problem, config: Data): Problem {
  const [section, , ...rest] = problem.path;
  const isInherited =
    section === "workloadClusters" &&
    rest.length > 0 &&
    dig(config, ...problem.path) === undefined &&
    dig(config, DEFAULTS_KEY, ...rest) !== undefined;
  return isInherited ? { ...problem, path: [DEFAULTS_KEY, ...rest] } : problem;
}

export interface Parsed {
  readonly stack: Stack;
  readonly warnings: string[];
}

/**
 * Checks a stack's configuration, and throws with every problem at once. `locate` resolves the paths in it, and
 * `ofFile` has what is wrong with the way that the stack's file spells it.
 */
export function parseStack(
  written: Data,
  locate: (file: string) => string = (file) => file,
  ofFile: readonly Problem[] = [],
): Parsed {
  // Pulumi does not keep the order of keys, so nothing may depend on it.
  const given = rewrite(writtenSettings, sortKeys(written), settleBlanks) as Data;
  const { config, problems: unreadable } = inlineFiles(given, locate);
  requireWithinLimits(config);
  const lifted = liftTokens(withDefaults(config));
  const { settings, problems: malformed } = parseLeniently(lifted.config);
  const stack = settings && resolveStack(config, settings);
  const early = [...ofFile.filter(({ warning }) => !warning), ...unreadable];
  const defaults = checkDefaults(config[DEFAULTS_KEY]);
  const basic = [
    ...early,
    ...[...defaults, ...malformed].filter(notBelow(early)),
    ...checkUrls({ ...settings, [DEFAULTS_KEY]: config[DEFAULTS_KEY] }),
  ];
  const errors = basic.filter(({ warning }) => !warning);
  const hasBadSecrets = errors.some(({ path }) => path[0] === "secrets");
  const further = (stack ? checkStack(stack) : [])
    .filter(unrelatedTo(errors))
    .filter(({ message }) => !(hasBadSecrets && message.includes("coppice:secrets")));

  const all = [
    ...ofFile,
    ...basic,
    ...lifted.warnings,
    ...checkFreeText(config),
    ...checkInheritedValues(config),
    ...further,
  ];
  const text = (warning: boolean): string[] =>
    unique(
      all
        .filter((problem) => (problem.warning ?? false) === warning)
        .map((problem) => lineOf(located(problem, config))),
    );
  if (!stack || text(false).length > 0) throw new CoppiceError(text(false).join("\n"));
  return { stack, warnings: text(true) };
}

/** Reads configuration that a step was given. It passed the checks of the release that stored it, so today's do not apply. */
export const restoreStack = (config: Data): Stack =>
  resolveStack(config, stackSettings.parse(liftTokens(withDefaults(config)).config));
