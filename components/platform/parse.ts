import { type Data, dig, isData, mapValues, merge, sortKeys, unique } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import type { Problem } from "../../lib/schema";
import { REPLACED_WHOLE } from "../cluster/resolve";
import { clusterSettings } from "../cluster/settings";
import { checkStack } from "./checks";
import { inlineFiles } from "./inline-files";
import { pathText, problemsOf, wording } from "./issues";
import { DEFAULTS_KEY, type StackSettings, stackSettings } from "./settings";
import { resolveStack, type Stack } from "./stack";

const MAX_ROUNDS = 6;

/** Below these, null and "" are values. */
const KEEPS_EMPTY = [
  "values",
  "patch",
  "nodeLabels",
  "nodeAnnotations",
  "node_annotations",
  "labels",
  "hostSelector",
  "kubeletArgs",
  "apiServerArgs",
  "files",
];
/** In these, a name with nothing after it is an entry with every default. */
const NAMED_ENTRIES = ["workers", "workloadClusters"];

/** A key with nothing after it is null in YAML, and "" by the time that Pulumi hands it over. Both mean "not set". */
function dropBlanks(value: unknown, key = ""): unknown {
  if (!isData(value)) return value;
  if (KEEPS_EMPTY.includes(key))
    return key === "values" || key === "patch" ? value : mapValues(value, (item) => item ?? "");
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, item]) => {
      const isBlank = item === null || (item === "" && name !== "folder");
      return isBlank ? (NAMED_ENTRIES.includes(key) ? [[name, {}]] : []) : [[name, dropBlanks(item, name)]];
    }),
  );
}

function withDefaults({ [DEFAULTS_KEY]: defaults, ...config }: Data): Data {
  if (!isData(config.workloadClusters) || !isData(defaults)) return config;
  return {
    ...config,
    workloadClusters: mapValues(config.workloadClusters, (cluster) => merge(defaults, cluster, REPLACED_WHOLE)),
  };
}

const startsWith = (path: readonly PropertyKey[], prefix: readonly PropertyKey[]): boolean =>
  prefix.every((key, index) => path[index] === key);

const isRelated = (a: Problem, b: Problem): boolean => startsWith(a.path, b.path) || startsWith(b.path, a.path);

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
  const input = structuredClone(merged);
  const problems: Problem[] = [];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const { data, error } = stackSettings.safeParse(input, { error: wording });
    if (data) return { settings: data, problems };
    const found = error.issues.flatMap((issue) => problemsOf(issue, stackSettings, input));
    if (round === 0) problems.push(...found);
    for (const { path } of found.filter(
      (problem) =>
        !found.some((other) => other.path.length < problem.path.length && startsWith(problem.path, other.path)),
    ))
      remove(input, path);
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

/** Checks a stack's configuration, and throws with every problem at once. `locate` resolves the paths in it. */
export function parseStack(written: Data, locate: (file: string) => string = (file) => file): Parsed {
  // Pulumi does not keep the order of keys, so nothing may depend on it.
  const { config, problems: unreadable } = inlineFiles(dropBlanks(sortKeys(written)) as Data, locate);
  const { settings, problems: malformed } = parseLeniently(withDefaults(config));
  const stack = settings && resolveStack(config, settings);
  const basic = [
    ...unreadable,
    ...[...checkDefaults(config[DEFAULTS_KEY]), ...malformed].filter(
      (problem) => !unreadable.some((other) => startsWith(problem.path, other.path)),
    ),
  ];
  const hasBadSecrets = basic.some(({ path }) => path[0] === "secrets");
  const further = (stack ? checkStack(stack) : []).filter(
    (problem) =>
      !basic.some((other) => isRelated(problem, other)) &&
      !(hasBadSecrets && problem.message.includes("coppice:secrets")),
  );

  const text = (warning: boolean): string[] =>
    unique(
      [...basic, ...further]
        .filter((problem) => (problem.warning ?? false) === warning)
        .map((problem) => `${pathText(located(problem, config).path)}: ${problem.message}`),
    );
  if (!stack || text(false).length > 0) throw new CoppiceError(text(false).join("\n"));
  return { stack, warnings: text(true) };
}

/** Reads configuration that a step was given. It passed the checks of the release that stored it, so today's do not apply. */
export const restoreStack = (config: Data): Stack => resolveStack(config, stackSettings.parse(withDefaults(config)));
