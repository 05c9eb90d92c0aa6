// The levels within a stack: a workload cluster inherits from the defaults, and a pool from its cluster.
import { z } from "zod";
import { type Data, dig, isData, mapValues, pick } from "../../lib/data";
import { addTo, isAddition, isMarker, isRemoval, itemsOf, mayHaveMarkers } from "../../lib/markers";
import { formOf, mergeSettings, type Path, schemaAt } from "../../lib/schema-walk";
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
export function clusterPathsOf(path: Path): Path[] {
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

export const fromCluster = (config: Data, path: Path): unknown =>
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
export function markersIn(value: unknown, path: Path = []): [Path, Data][] {
  if (typeof value !== "object" || value === null) return [];
  if (isData(value) && isMarker(value)) return [[path, value]];
  const entries: [PropertyKey, unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([key, item]) => markersIn(item, [...path, key]));
}

export const isMapEntry = (path: Path): boolean =>
  formOf(schemaAt(writtenSettings, path.slice(0, -1)), z.ZodRecord) !== undefined;

/** Where a pool leaves out an entry of one of its cluster's maps. */
export const removalsIn = (config: Data): Path[] =>
  (mayHaveMarkers(config) ? markersIn(withDefaults(config)) : [])
    .filter(([path, marker]) => isRemoval(marker) && clusterPathsOf(path).length > 0 && isMapEntry(path))
    .map(([path]) => path);
