// The levels within a stack: a workload cluster inherits from the defaults, and a pool from its cluster.
import { z } from "zod";
import { type Data, dig, isData, mapValues, pick } from "../../lib/data";
import { ADD, addTo, isAddition, isMarker, isRemoval, itemsOf, mayHaveMarkers, REMOVE } from "../../lib/markers";
import { type Problem, problemIf, warningIf } from "../../lib/schema";
import { formOf, isFreeForm, mergeSettings, type Path, type Schema, schemaAt } from "../../lib/schema-walk";
import { clusterSettings, OTHER_SPELLINGS } from "../cluster/settings";
import { DEFAULTS_KEY } from "../model/settings/stack";
import { writtenSettings } from "./settings";

/** Choices between a name and an ID, and a URL with its checksum, make no sense half inherited. */
export const REPLACED_WHOLE = ["image", "serverGroup"];

/** Its markers stay. */
export function withDefaults({ [DEFAULTS_KEY]: defaults, ...config }: Data): Data {
  if (!isData(config.workloadClusters) || !isData(defaults)) return config;
  return {
    ...config,
    workloadClusters: mapValues(config.workloadClusters, (cluster) =>
      mergeSettings(clusterSettings, defaults, cluster ?? {}, REPLACED_WHOLE),
    ),
  };
}

/** How many keys lead from a cluster to a pool. */
const POOL_DEPTHS = new Map<unknown, number>([
  ["controlPlane", 1],
  ["workers", 2],
]);

/** For a path within a pool, where the same setting may be on its cluster, under any of its spellings. */
function clusterPathsOf(path: Path): Path[] {
  const cluster = path.slice(0, path[0] === "workloadClusters" ? 2 : 1);
  const depth = POOL_DEPTHS.get(path[cluster.length]);
  const setting = depth === undefined ? [] : path.slice(cluster.length + depth);
  if (setting.length === 0) return [];
  const usual = usualSpelling(setting);
  const others = OTHER_SPELLINGS.filter(({ key }) => key === usual[0]).map(({ at }) => [...at, ...usual.slice(1)]);
  return [usual, ...others].map((rest) => [...cluster, ...rest]);
}

/** A node setting's path, if it starts with another distribution's name for that setting. */
export function usualSpelling(path: Path): Path {
  const other = OTHER_SPELLINGS.find(({ at }) => at.every((key, index) => path[index] === key));
  return other ? [other.key, ...path.slice(other.at.length)] : path;
}

const fromCluster = (config: Data, path: Path): unknown =>
  clusterPathsOf(path)
    .map((other) => dig(config, ...other))
    .find((value) => value !== undefined);

function defaultListAt(path: Path): unknown {
  const schema = schemaAt(writtenSettings, path);
  const value = schema && z.safeParse(schema, undefined).data;
  return Array.isArray(value) ? value : undefined;
}

/** Resolves the markers of settings that have been merged, but for a pool's removals, which `removalsIn` gives. */
export function settled(config: Data): Data {
  function settle(value: unknown, path: Path): unknown {
    if (Array.isArray(value)) return value.map((item, index) => settle(item, [...path, index]));
    if (!isData(value)) return value;
    if (!isAddition(value))
      return mapValues(
        pick(value, (key) => !isRemoval(value[key])),
        (item, key) => settle(item, [...path, key]),
      );
    const list = addTo(fromCluster(config, path) ?? defaultListAt(path), value);
    return settle(isAddition(list) ? itemsOf(list) : list, path);
  }
  return mayHaveMarkers(config) ? (settle(config, []) as Data) : config;
}

/** The stack as its schema takes it. */
export const flattened = (config: Data): Data =>
  mayHaveMarkers(config) ? settled(withDefaults(config)) : withDefaults(config);

/** Each marker, by its path. */
function markersIn(value: unknown, path: Path = []): [Path, Data][] {
  if (typeof value !== "object" || value === null) return [];
  if (isData(value) && isMarker(value)) return [[path, value]];
  const entries: [PropertyKey, unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([key, item]) => markersIn(item, [...path, key]));
}

const isMapEntry = (path: Path): boolean =>
  formOf(schemaAt(writtenSettings, path.slice(0, -1)), z.ZodRecord) !== undefined;

/** Where a pool leaves out an entry of one of its cluster's maps. */
export const removalsIn = (config: Data): Path[] =>
  (mayHaveMarkers(config) ? markersIn(withDefaults(config)) : [])
    .filter(([path, marker]) => isRemoval(marker) && clusterPathsOf(path).length > 0 && isMapEntry(path))
    .map(([path]) => path);

const takesList = (schema: Schema | undefined): boolean =>
  !schema || isFreeForm(schema) || formOf(schema, z.ZodArray) !== undefined;

/** What is wrong with the markers of one level. `farther` are the files that come before it. */
export function checkMarkers(level: Data, farther: readonly Data[], merged: Data): Problem[] {
  if (!mayHaveMarkers(level)) return [];
  const whole = flattened(merged);
  const has = (config: Data, path: Path): boolean => dig(config, ...path) !== undefined;
  return markersIn(level).flatMap(([path, marker]) => {
    const key = isAddition(marker) ? ADD : REMOVE;
    if (Object.keys(marker).length > 1) return problemIf(true, path, `must have no other key beside ${key}`);
    if (path.some((step) => typeof step === "number"))
      return problemIf(true, path, `${key} cannot be inside a list, whose items inherit nothing`);
    if (key === ADD)
      return [
        ...problemIf(!Array.isArray(marker[ADD]), [...path, ADD], "must be a list"),
        ...problemIf(
          !takesList(schemaAt(writtenSettings, path)),
          path,
          `is no list, so it takes no ${ADD}; a map is merged with what it inherits`,
        ),
      ];
    const isOfCluster = fromCluster(path[0] === DEFAULTS_KEY ? merged : whole, path) !== undefined;
    const isOfDefaults =
      path[0] === "workloadClusters" && path.length > 2 && has(merged, [DEFAULTS_KEY, ...path.slice(2)]);
    // A pool of the defaults may be meant for a setting that each cluster gives.
    const isInherited =
      isOfCluster ||
      isOfDefaults ||
      farther.some((other) => has(other, path)) ||
      (path[0] === DEFAULTS_KEY && clusterPathsOf(path).length > 0);
    return [
      ...problemIf(marker[REMOVE] !== true, [...path, REMOVE], "must be true"),
      ...problemIf(
        isOfCluster && !isMapEntry(path),
        path,
        "a pool can remove only an entry of one of its cluster's maps; for a list, write []",
      ),
      ...warningIf(!isInherited, path, "removes nothing, since nothing of that name is inherited"),
    ];
  });
}
