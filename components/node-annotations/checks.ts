import { dig } from "../../lib/data";
import { type Problem, problemIf } from "../../lib/schema";
import { OTHER_SPELLINGS } from "../cluster/settings";
import { type Cluster, type Pool, poolsOf, sourceOf } from "../model/cluster";
import { DONE_LABEL, isIn, MARKER_LABEL, MAX_VALUE_BYTES } from "./encoding";

/** The labels travel in user data, which OpenStack limits to 64 kB. */
const MAX_POOL_BYTES = 8192;

const isReserved = (key: string): boolean =>
  key === DONE_LABEL ||
  isIn(key, "coppice.dev") ||
  (isIn(key, "cluster.x-k8s.io") && !isIn(key, "node.cluster.x-k8s.io"));

const checkSpellings = ({ settings }: Cluster, path: readonly string[]): Problem[] =>
  OTHER_SPELLINGS.flatMap(({ key, at }) =>
    Object.entries(dig(settings, ...path, ...at) ?? {}).flatMap(([name, value]) =>
      problemIf((dig(settings, ...path, key, name) ?? value) !== value, [...path, ...at, name], `contradicts ${key}`),
    ),
  );

function checkPool(cluster: Cluster, pool: Pool): Problem[] {
  const at = (setting: string, key: string): string[] => sourceOf(cluster, pool, setting, key);
  const annotations = Object.entries(pool.nodeAnnotations).map(([key, value]) => ({
    key,
    value,
    bytes: Buffer.byteLength(value),
  }));
  const total = annotations.reduce((sum, { key, bytes }) => sum + key.length + bytes, 0);
  return [
    ...(["nodeLabels", "nodeAnnotations"] as const).flatMap((setting) =>
      Object.keys(pool[setting])
        .filter(isReserved)
        .flatMap((key) => problemIf(true, at(setting, key), "is reserved for Cluster API or Coppice")),
    ),
    ...problemIf(
      (pool.nodeLabels[MARKER_LABEL] ?? "true") !== "true",
      at("nodeLabels", MARKER_LABEL),
      'must be "true" or be left out',
    ),
    ...annotations.flatMap(({ key, value, bytes }) => [
      ...problemIf(
        bytes > MAX_VALUE_BYTES,
        at("nodeAnnotations", key),
        `must have at most ${MAX_VALUE_BYTES} bytes, found ${bytes}`,
      ),
      ...problemIf(Buffer.from(value).toString() !== value, at("nodeAnnotations", key), "must be valid Unicode"),
    ]),
    ...problemIf(
      total > MAX_POOL_BYTES,
      [...pool.path, "nodeAnnotations"],
      `must have at most ${MAX_POOL_BYTES} bytes in all, found ${total}`,
    ),
  ];
}

export const checkNodeMetadata = (cluster: Cluster): Problem[] => [
  ...checkSpellings(cluster, []),
  ...poolsOf(cluster).flatMap((pool) => [...checkSpellings(cluster, pool.path), ...checkPool(cluster, pool)]),
];
