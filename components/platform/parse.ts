import { type Data, dig, isData, plain, sortKeys, unique, when } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { mayHaveMarkers } from "../../lib/markers";
import type { Problem } from "../../lib/schema";
import { clusterSettings } from "../cluster/settings";
import { DEFAULTS_KEY, type StackSettings } from "../model/settings/stack";
import type { Stack } from "../model/stack";
import { type Level, levelsOf, mergeLevels } from "./bases";
import { checkLevel } from "./check-level";
import { checkStack } from "./checks";
import { flattened, settled } from "./inheritance";
import { checkInheritedValues, inlineFiles } from "./inline-files";
import { lineOf, problemsOf, wording } from "./issues";
import { requireWithinLimits } from "./limits";
import { checkWaves } from "./order";
import { Origins } from "./origins";
import { resolveStack } from "./resolve";
import { stackSettings } from "./settings";
import { checkFreeText, checkUrls, liftTokens } from "./urls";

const MAX_ROUNDS = 6;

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

interface FiledProblem extends Problem {
  /** The bases that it is in, where that is known without tracing its value. */
  readonly files?: string[];
}

/** What is wrong with each file by itself. */
const checkLevels = (levels: readonly Level[], merged: Data): FiledProblem[] =>
  levels.flatMap(({ file, config, problems }, index) => {
    const farther = mergeLevels(levels.slice(0, index).map((level) => level.config));
    return [...problems, ...checkLevel({ own: config, farther, merged })].map((problem) => ({
      ...problem,
      files: file === undefined ? [] : [file],
    }));
  });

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
  const levels = levelsOf({ config: written, problems: ofFile }, locate);
  const given = sortKeys(mergeLevels(levels.map((level) => level.config)));
  const asWritten = checkLevels(levels, given);
  const { config, problems: unreadable } = inlineFiles(given, locate);
  requireWithinLimits(config);
  const lifted = liftTokens(flattened(config));
  const { settings, problems: malformed } = parseLeniently(lifted.config);
  const stack = settings && resolveStack(config, settings);
  const early = [...asWritten.filter(({ warning }) => !warning), ...unreadable];
  const ownDefaults = settled({ [DEFAULTS_KEY]: config[DEFAULTS_KEY] });
  const defaults = checkDefaults(ownDefaults[DEFAULTS_KEY]);
  const basic = [
    ...early,
    ...[...defaults, ...malformed].filter(notBelow(early)),
    ...checkUrls({ ...settings, ...ownDefaults }),
  ];
  const errors = basic.filter(({ warning }) => !warning);
  const hasBadSecrets = errors.some(({ path }) => path[0] === "secrets");
  const further = (stack ? [...checkStack(stack), ...checkWaves(stack)] : [])
    .filter(unrelatedTo(errors))
    .filter(({ message }) => !(hasBadSecrets && message.includes("coppice:secrets")));

  const all = [
    ...asWritten,
    ...basic,
    ...lifted.warnings,
    ...checkFreeText(config),
    ...checkInheritedValues(config),
    ...further,
  ];
  const origins = all.length > 0 && (levels.length > 1 || mayHaveMarkers(given)) ? new Origins(levels) : undefined;
  function lineFor(found: FiledProblem): string {
    const { problem, files } = (found.files ? undefined : origins?.trace(found)) ?? {
      problem: found,
      files: found.files ?? [],
    };
    return [...when(files.length > 0, files.join(", ")), lineOf(located(problem, config))].join(": ");
  }
  const text = (warning: boolean): string[] =>
    unique(all.filter((problem) => (problem.warning ?? false) === warning).map(lineFor));
  if (!stack || text(false).length > 0) throw new CoppiceError(text(false).join("\n"));
  return { stack, warnings: text(true) };
}

/** Reads configuration that a step was given. It passed the checks of the release that stored it, so today's do not apply. */
export const restoreStack = (config: Data): Stack =>
  resolveStack(config, stackSettings.parse(liftTokens(flattened(config)).config));
