import { type Data, dig, merge, pick, sortedEntries, without } from "../../lib/data";
import { proxyFor } from "../../lib/proxy";
import { DEFAULT_KUBERNETES } from "../../lib/releases";
import { mergeSettings, type Path } from "../../lib/schema-walk";
import type { Site } from "../../lib/site";
import { distributionNamed } from "../cluster/distribution";
import { MIN_CHECKED_MEMBERS } from "../cluster/health-checks";
import { infrastructureNamed } from "../cluster/infrastructure";
import { OTHER_SPELLINGS } from "../cluster/settings";
import { type Cluster, type Pool, waveNumberOf } from "../model/cluster";
import { type ClusterSettings, CONTROL_PLANE, type PoolSettings } from "../model/settings/cluster";
import { type NodeSettings, nodeShape } from "../model/settings/node";
import type { StackSettings } from "../model/settings/stack";
import type { Stack } from "../model/stack";
import { carriedKeysOf, labelNamesOf, nodeMetadataOf } from "../node-annotations/metadata";
import { removalsIn, REPLACED_WHOLE, usualSpelling } from "./inheritance";

type BarePool = Omit<Pool, "metadata">;

const nodeSettingsOf = (level: ClusterSettings | PoolSettings): unknown =>
  merge(
    Object.fromEntries(OTHER_SPELLINGS.map(({ key, at }) => [key, dig(level, ...at)])),
    pick<unknown>({ ...level }, (key) => key in nodeShape),
  );

/** The rest of each path that starts with these keys. */
const below = (paths: readonly Path[], ...start: string[]): Path[] =>
  paths.filter((path) => start.every((key, index) => path[index] === key)).map((path) => path.slice(start.length));

/** An argument is known by its name without the dashes. */
const withoutAll = (settings: unknown, paths: readonly Path[]): unknown =>
  paths.reduce(
    (rest, path) =>
      without(
        rest,
        path.map((key) => String(key).replace(/^--/, "")),
      ),
    settings,
  );

function resolvePool(
  cluster: ClusterSettings,
  clusterName: string,
  name: string,
  pool: PoolSettings,
  removals: readonly Path[],
): BarePool {
  const { defaults, machineSettings } = infrastructureNamed(cluster.infrastructure);
  const isControlPlane = name === CONTROL_PLANE;
  const path = isControlPlane ? ["controlPlane"] : ["workers", name];
  const removed = below(removals, ...path);
  const node = merge(
    withoutAll(nodeSettingsOf(cluster), removed.map(usualSpelling)),
    nodeSettingsOf(pool),
  ) as NodeSettings;
  const replicas = pool.replicas ?? (defaults.disposable ? 1 : 3);
  // A control plane of one cannot give up its only machine first.
  const maxSurge = pool.maxSurge ?? (isControlPlane && replicas < 3 ? 1 : defaults.maxSurge);
  return {
    ...node,
    name,
    objectName: `${clusterName}-${name}`,
    path,
    isControlPlane,
    os: node.os ?? "ubuntu",
    version: distributionNamed(cluster.distribution).version(node.version ?? DEFAULT_KUBERNETES),
    nodeLabels: node.nodeLabels ?? {},
    nodeAnnotations: node.nodeAnnotations ?? {},
    replicas,
    maxSurge,
    maxUnavailable: ("maxUnavailable" in pool ? pool.maxUnavailable : undefined) ?? (maxSurge === 0 ? 1 : 0),
    healthCheck: pool.healthCheck && (!isControlPlane || replicas >= MIN_CHECKED_MEMBERS),
    machine: mergeSettings(
      machineSettings,
      withoutAll(dig(cluster, cluster.infrastructure) ?? {}, below(removed, cluster.infrastructure)),
      dig(pool, cluster.infrastructure),
      REPLACED_WHOLE,
    ),
  };
}

/** Fills in what a cluster inherits and what it leaves to the defaults. A workload cluster is named by its key. */
export function resolveCluster(
  settings: ClusterSettings,
  stackSite: Site,
  workloadKey?: string,
  removals: readonly Path[] = [],
): Cluster {
  const infrastructure = infrastructureNamed(settings.infrastructure);
  const distribution = distributionNamed(settings.distribution);
  const name = workloadKey ?? settings.name ?? "management";
  const { endpoint, network } = settings;
  const own = dig(settings, settings.infrastructure) ?? {};
  const site: Site = {
    proxies: settings.proxies ?? stackSite.proxies,
    extraCaCerts: settings.extraCaCerts ?? stackSite.extraCaCerts,
    mirror: settings.mirror ?? stackSite.mirror,
  };
  const endpoints = [endpoint.address, endpoint.floatingIp].filter((address) => address !== undefined);
  const controlPlane = resolvePool(settings, name, CONTROL_PLANE, settings.controlPlane, removals);
  const workers = sortedEntries(settings.workers).map(([pool, value]) =>
    resolvePool(settings, name, pool, value, removals),
  );
  const labelNames = labelNamesOf([controlPlane, ...workers]);
  const withMetadata = (pool: BarePool): Pool => ({
    ...pool,
    metadata: nodeMetadataOf(settings.nodeMetadata, pool, labelNames),
  });
  return {
    name,
    isManagement: workloadKey === undefined,
    path: workloadKey === undefined ? ["cluster"] : ["workloadClusters", workloadKey],
    settings,
    infrastructure,
    distribution,
    own,
    carriedAnnotations: carriedKeysOf(settings.nodeMetadata, [controlPlane, ...workers]),
    protect: settings.protect ?? !infrastructure.defaults.disposable,
    endpoint: { ...endpoint, type: endpoint.type ?? (endpoint.address === undefined ? "loadBalancer" : "virtualIp") },
    cni: network.cni ?? distribution.cni,
    schedulable: settings.controlPlane.schedulable ?? distribution.schedulableControlPlane,
    writingKey: settings.encryptSecrets?.enabled ? settings.encryptSecrets.key.secret : undefined,
    site,
    proxy: proxyFor(site.proxies, { ...network, subnets: infrastructure.subnets(own), endpoints }),
    controlPlane: withMetadata(controlPlane),
    workers: workers.map(withMetadata),
  };
}

export function resolveStack({ secrets, ...config }: Data, settings: StackSettings): Stack {
  const removals = removalsIn(config);
  return {
    config,
    settings,
    management: resolveCluster(settings.cluster, settings, undefined, below(removals, "cluster")),
    workloads: sortedEntries(settings.workloadClusters)
      .map(([name, cluster]) => resolveCluster(cluster, settings, name, below(removals, "workloadClusters", name)))
      .sort((a, b) => waveNumberOf(a) - waveNumberOf(b)),
  };
}
