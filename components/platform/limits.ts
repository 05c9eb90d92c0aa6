import { type Data, dig, isData, pick } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { readData } from "../../lib/written-yaml";
import { INFRASTRUCTURES } from "../cluster/infrastructure";
import { nodeShape } from "../model/settings/node";
import { DEFAULTS_KEY } from "../model/settings/stack";

const MIB = 1024 * 1024;

/** The most that a stack may hold. `npm run bench -- validate` measures a stack at each. */
export const LIMITS = {
  /** Of all the files that it names. */
  fileBytes: 4 * MIB,
  bases: 32,
  workloadClusters: 250,
  poolsInCluster: 200,
  pools: 1000,
  hosts: 5000,
  /** These two count a value once for each cluster and pool that inherits it. */
  labels: 50_000,
  bytes: 16 * MIB,
};

const entriesOf = (value: unknown): Data => (isData(value) ? value : {});
const sizeOf = (value: unknown): number => JSON.stringify(value ?? null).length;
const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);

const labelsIn = (level: unknown): number =>
  sum(["nodeLabels", "nodeAnnotations", "kubeletArgs"].map((key) => Object.keys(entriesOf(dig(level, key))).length));

function countHosts(hosts: unknown): number {
  try {
    return Object.keys(entriesOf(typeof hosts === "string" ? readData("text", hosts, "it") : hosts)).length;
  } catch {
    // The schema reports a file that is not YAML.
    return 0;
  }
}

const hostsIn = (level: unknown): number =>
  sum(Object.entries(INFRASTRUCTURES).map(([name, owner]) => countHosts(owner.writtenHosts?.(dig(level, name)))));

/** What one level of a cluster's settings adds, in itself and for each pool that inherits from it. */
function measure(level: unknown): {
  pools: string[];
  labels: number;
  poolLabels: number;
  bytes: number;
  nodeBytes: number;
  hosts: number;
} {
  const workers = entriesOf(dig(level, "workers"));
  return {
    pools: Object.keys(workers),
    labels: labelsIn(level),
    poolLabels: sum([dig(level, "controlPlane"), ...Object.values(workers)].map(labelsIn)),
    bytes: sizeOf(level),
    nodeBytes: sizeOf(pick(entriesOf(level), (key) => key in nodeShape)),
    hosts: hostsIn(level),
  };
}

function requireAtMost(limit: keyof typeof LIMITS, found: number, what: string): void {
  if (found > LIMITS[limit])
    throw new CoppiceError(`The stack has ${found} ${what}, and the limit is ${LIMITS[limit]}.`);
}

/** Refuses a stack that is too large, before any work that grows with it. */
export function requireWithinLimits(config: Data): void {
  const workloads = Object.values(entriesOf(config.workloadClusters));
  requireAtMost("workloadClusters", workloads.length, "workload clusters");
  const defaults = measure(config[DEFAULTS_KEY]);
  const clusters = [[measure(config.cluster)], ...workloads.map((cluster) => [defaults, measure(cluster)])].map(
    (levels) => {
      const pools = new Set(levels.flatMap((level) => level.pools)).size;
      return {
        pools,
        hosts: sum(levels.map((level) => level.hosts)),
        labels: sum(levels.map((level) => level.labels * (pools + 1) + level.poolLabels)),
        bytes: sum(levels.map((level) => level.bytes + level.nodeBytes * pools)),
      };
    },
  );
  const total = (key: "pools" | "hosts" | "labels" | "bytes"): number => sum(clusters.map((cluster) => cluster[key]));
  requireAtMost("poolsInCluster", Math.max(...clusters.map(({ pools }) => pools)), "worker pools in one cluster");
  requireAtMost("pools", total("pools"), "worker pools");
  requireAtMost("hosts", total("hosts"), "hosts");
  requireAtMost("labels", total("labels"), "labels, annotations and kubelet arguments, counting each pool's");
  requireAtMost("bytes", total("bytes"), "bytes of settings and files, counting what each cluster and pool inherits");
}
