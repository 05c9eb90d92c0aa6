import { dig, unique } from "../../lib/data";
import { contains, overlap, prefixOf } from "../../lib/network";
import { KUBERNETES_MINORS } from "../../lib/releases";
import { type Problem, problemIf, under } from "../../lib/schema";
import { placeholders } from "../../lib/secrets";
import { compareVersions, minorOf, SUPPORTED_MINORS, withoutBuild } from "../../lib/version";
import { type Cluster, type Pool, poolsOf, sourceOf } from "../model/cluster";
import { checkCapacity } from "./capacity";
import { DISTRIBUTIONS } from "./distribution";
import { checkFlags } from "./flags";
import { INFRASTRUCTURES } from "./infrastructure";
import { taintText } from "./node-files";
import { poolSetup, taintId } from "./pool-setup";
import { checkSecurity } from "./security";
import { checkTuning } from "./tuning";
import { checkUserData } from "./user-data";

const MAX_POOL_OBJECT_NAME = 50;
const MAX_SKEW = 3;
const MAX_INT32 = 2 ** 31 - 1;
// A cluster's name is also a namespace, which is deleted with it.
const RESERVED_NAME = /^(default|cert-manager|kyverno|kube-.*|.*-system)$/;

function checkNetworks(cluster: Cluster): Problem[] {
  const { pods, services } = cluster.settings.network;
  const ranges = [
    ...pods.map((cidr) => ({ key: "pods", cidr })),
    ...services.map((cidr) => ({ key: "services", cidr })),
  ];
  const subnets = cluster.infrastructure.subnets(cluster.own);
  const { address } = cluster.endpoint;
  return ranges.flatMap(({ key, cidr }, index) => {
    const others = [
      ...ranges.slice(0, index).map((other) => ({ cidr: other.cidr, name: `network.${other.key}` })),
      ...subnets.map((subnet) => ({ cidr: subnet, name: "the machines' subnet" })),
    ];
    return under(
      ["network", key],
      [
        ...others.flatMap((other) =>
          problemIf(overlap(cidr, other.cidr), [], `${cidr} overlaps ${other.name} ${other.cidr}`),
        ),
        ...problemIf(
          address !== undefined && contains(cidr, address),
          [],
          `${cidr} overlaps endpoint.address ${address ?? ""}`,
        ),
        ...problemIf(prefixOf(cidr) > 24, [], `must be a /24 or larger, found ${cidr}`),
        ...problemIf(key === "pods" && prefixOf(cidr) < 8, [], `must be a /8 or smaller, found ${cidr}`),
      ],
    );
  });
}

function checkVersion(cluster: Cluster, pool: Pool): Problem[] {
  const { version } = pool;
  const newest = cluster.controlPlane.version;
  const { distribution } = cluster.settings;
  return under(sourceOf(cluster, pool, "version"), [
    ...problemIf(
      !(minorOf(version) in KUBERNETES_MINORS),
      [],
      `must be one of ${SUPPORTED_MINORS.join(", ")}, found ${version}`,
    ),
    ...problemIf(
      version.includes("+") && !cluster.distribution.version(withoutBuild(version)).includes("+"),
      [],
      `${version} is an RKE2 version, and the distribution is ${distribution}`,
    ),
    ...problemIf(
      compareVersions(version, newest) > 0,
      [],
      `workers may not be newer than the control plane (${newest}), found ${version}`,
    ),
    ...problemIf(
      minorOf(newest) - minorOf(version) > MAX_SKEW,
      [],
      `may be at most ${MAX_SKEW} minors behind the control plane, found ${version}`,
    ),
  ]);
}

function checkPool(cluster: Cluster, pool: Pool): Problem[] {
  const { isControlPlane, maxSurge, replicas, maxUnavailable, objectName } = pool;
  const paths = (pool.files ?? []).map(({ path }) => path);
  const taints = unique((pool.taints ?? []).map(taintText));
  return [
    ...checkVersion(cluster, pool),
    ...checkTuning(cluster, pool),
    ...problemIf(
      "node-labels" in (pool.kubeletArgs ?? {}),
      sourceOf(cluster, pool, "kubeletArgs", "node-labels"),
      "is set through nodeLabels",
    ),
    ...problemIf(unique(paths).length < paths.length, sourceOf(cluster, pool, "files"), "names a path twice"),
    ...problemIf(
      unique((pool.taints ?? []).map(taintId)).length < taints.length,
      sourceOf(cluster, pool, "taints"),
      "gives one key and effect two values, and Kubernetes refuses such a Node",
    ),
    ...problemIf(
      (pool.drainTimeout ?? 0) > MAX_INT32,
      sourceOf(cluster, pool, "drainTimeout"),
      `must be at most ${MAX_INT32}s; 0s means no limit`,
    ),
    ...under(pool.path, [
      ...problemIf(
        isControlPlane && maxSurge === 0 && replicas < 3,
        "maxSurge",
        `0 needs 3 or more replicas, found ${replicas}`,
      ),
      ...problemIf(
        !isControlPlane && maxSurge + maxUnavailable === 0,
        "maxSurge",
        "0 needs maxUnavailable of 1 or more, found 0",
      ),
      ...problemIf(
        objectName.length > MAX_POOL_OBJECT_NAME,
        [],
        `with the cluster's name it must have at most ${MAX_POOL_OBJECT_NAME} characters, found ${objectName}`,
      ),
    ]),
  ];
}

/** What shows only in all that a pool's nodes are given. */
function checkSetup(cluster: Cluster, pool: Pool): Problem[] {
  const setup = poolSetup(cluster, pool, placeholders);
  return [...checkUserData(cluster, pool, setup), ...(cluster.distribution.checkSetup?.(cluster, pool, setup) ?? [])];
}

/** A block for another infrastructure or distribution would be ignored, so it is refused. */
function checkForeignBlocks(cluster: Cluster): Problem[] {
  const { settings } = cluster;
  const { infrastructure, distribution } = settings;
  const blocks = [
    ...[[], ...poolsOf(cluster).map(({ path }) => path)].flatMap((path) =>
      Object.keys(INFRASTRUCTURES).map((owner) => ({ owner, path: [...path, owner] })),
    ),
    ...Object.entries(DISTRIBUTIONS).flatMap(([owner, { exclusiveSettings }]) =>
      (exclusiveSettings?.map((key) => [owner, key]) ?? [[owner]]).map((path) => ({ owner, path })),
    ),
  ];
  return blocks.flatMap(({ owner, path }) =>
    problemIf(
      owner !== infrastructure && owner !== distribution && dig(settings, ...path) !== undefined,
      path,
      `is for ${owner}, and this cluster is ${infrastructure} with ${distribution}`,
    ),
  );
}

/**
 * What the schema cannot see: how a cluster's settings fit together. `ofAddOns` is what is wrong with what runs in it.
 * Paths start at the cluster.
 */
export function checkCluster(cluster: Cluster, ofAddOns: readonly Problem[]): Problem[] {
  const { settings, name, endpoint, infrastructure, distribution } = cluster;
  const unset = (["os", "version"] as const).filter(
    (key) =>
      !infrastructure.defaults.disposable &&
      poolsOf(cluster).some(({ path }) => (settings[key] ?? dig(settings, ...path, key)) === undefined),
  );
  const problems = [
    ...problemIf(RESERVED_NAME.test(name), "name", `must not be the name of a system namespace, found ${name}`),
    ...problemIf(
      (settings.name ?? name) !== name,
      "name",
      `must be the cluster's key (${name}) or be left out, found ${settings.name ?? ""}`,
    ),
    ...unset.flatMap((key) =>
      problemIf(
        true,
        key,
        `is required on ${settings.infrastructure}, so that a new default can never replace machines`,
      ),
    ),
    ...problemIf(
      endpoint.type === "virtualIp" && endpoint.address === undefined,
      "endpoint.address",
      "is required for a virtualIp",
    ),
    ...problemIf(endpoint.type !== "virtualIp" && endpoint.interface, "endpoint.interface", "is only for a virtualIp"),
    ...problemIf(
      cluster.cni !== "none" && cluster.cni !== distribution.cni,
      "network.cni",
      `must be ${distribution.cni} or none under ${settings.distribution}, found ${cluster.cni}`,
    ),
    ...checkNetworks(cluster),
    ...checkCapacity(cluster),
    ...checkFlags(cluster),
    ...checkSecurity(cluster),
    ...checkForeignBlocks(cluster),
    ...poolsOf(cluster).flatMap((pool) => checkPool(cluster, pool)),
    ...infrastructure.check(cluster),
    ...Object.values(DISTRIBUTIONS).flatMap((other) =>
      other === distribution ? other.check(cluster) : (other.checkUnused?.(cluster) ?? []),
    ),
    ...ofAddOns,
  ];
  // A setup can be made only from settings that are sound.
  if (problems.some(({ warning }) => !warning)) return problems;
  return [...problems, ...poolsOf(cluster).flatMap((pool) => checkSetup(cluster, pool))];
}
