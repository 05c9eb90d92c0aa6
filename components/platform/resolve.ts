import { type Data, dig, merge, pick, sortedEntries } from "../../lib/data";
import { proxyFor } from "../../lib/proxy";
import { DEFAULT_KUBERNETES } from "../../lib/releases";
import { mergeSettings } from "../../lib/schema-walk";
import type { Site } from "../../lib/site";
import { distributionNamed } from "../cluster/distribution";
import { MIN_CHECKED_MEMBERS } from "../cluster/health-checks";
import { infrastructureNamed } from "../cluster/infrastructure";
import { OTHER_SPELLINGS } from "../cluster/settings";
import type { Cluster, Pool } from "../model/cluster";
import { type ClusterSettings, CONTROL_PLANE, type PoolSettings } from "../model/settings/cluster";
import { type NodeSettings, nodeShape } from "../model/settings/node";
import type { StackSettings } from "../model/settings/stack";
import type { Stack } from "../model/stack";
import { carriedKeysOf, labelNamesOf, nodeMetadataOf } from "../node-annotations/metadata";

/** Choices between a name and an ID, and a URL with its checksum, make no sense half inherited. */
export const REPLACED_WHOLE = ["image", "serverGroup"];

type BarePool = Omit<Pool, "metadata">;

const nodeSettingsOf = (level: ClusterSettings | PoolSettings): unknown =>
  merge(
    Object.fromEntries(OTHER_SPELLINGS.map(({ key, at }) => [key, dig(level, ...at)])),
    pick<unknown>({ ...level }, (key) => key in nodeShape),
  );

function resolvePool(cluster: ClusterSettings, clusterName: string, name: string, pool: PoolSettings): BarePool {
  const { defaults, machineSettings } = infrastructureNamed(cluster.infrastructure);
  const node = merge(nodeSettingsOf(cluster), nodeSettingsOf(pool)) as NodeSettings;
  const isControlPlane = name === CONTROL_PLANE;
  const replicas = pool.replicas ?? (defaults.disposable ? 1 : 3);
  // A control plane of one cannot give up its only machine first.
  const maxSurge = pool.maxSurge ?? (isControlPlane && replicas < 3 ? 1 : defaults.maxSurge);
  return {
    ...node,
    name,
    objectName: `${clusterName}-${name}`,
    path: isControlPlane ? ["controlPlane"] : ["workers", name],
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
      dig(cluster, cluster.infrastructure) ?? {},
      dig(pool, cluster.infrastructure),
      REPLACED_WHOLE,
    ),
  };
}

/** Fills in what a cluster inherits and what it leaves to the defaults. A workload cluster is named by its key. */
export function resolveCluster(settings: ClusterSettings, stackSite: Site, workloadKey?: string): Cluster {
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
  const controlPlane = resolvePool(settings, name, CONTROL_PLANE, settings.controlPlane);
  const workers = sortedEntries(settings.workers).map(([pool, value]) => resolvePool(settings, name, pool, value));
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
    site,
    proxy: proxyFor(site.proxies, { ...network, subnets: infrastructure.subnets(own), endpoints }),
    controlPlane: withMetadata(controlPlane),
    workers: workers.map(withMetadata),
  };
}

export function resolveStack({ secrets, ...config }: Data, settings: StackSettings): Stack {
  return {
    config,
    settings,
    management: resolveCluster(settings.cluster, settings),
    workloads: sortedEntries(settings.workloadClusters).map(([name, cluster]) =>
      resolveCluster(cluster, settings, name),
    ),
  };
}
