import { dig, merge, pick, sortedEntries } from "../../lib/data";
import { proxyFor } from "../../lib/proxy";
import { DEFAULT_KUBERNETES } from "../../lib/releases";
import { mergeSettings } from "../../lib/schema-walk";
import type { Site } from "../../lib/site";
import { DISTRIBUTIONS } from "./distribution";
import { INFRASTRUCTURES } from "./infrastructure";
import type { Cluster, Pool } from "./model";
import { type NodeSettings, nodeShape } from "./node-settings";
import { type ClusterSettings, CONTROL_PLANE, type PoolSettings } from "./settings";

/** Choices between a name and an ID, and a URL with its checksum, make no sense half inherited. */
export const REPLACED_WHOLE = ["image", "serverGroup"];

function nodeSettingsOf(level: ClusterSettings | PoolSettings): unknown {
  const spelledOtherwise = { nodeLabels: level.rke2?.nodeLabels, nodeAnnotations: level.rke2?.node_annotations };
  return merge(
    spelledOtherwise,
    pick<unknown>(level, (key) => key in nodeShape),
  );
}

function resolvePool(cluster: ClusterSettings, clusterName: string, name: string, pool: PoolSettings): Pool {
  const { defaults, machineSettings } = INFRASTRUCTURES[cluster.infrastructure];
  const node = merge(nodeSettingsOf(cluster), nodeSettingsOf(pool)) as NodeSettings;
  const isControlPlane = name === CONTROL_PLANE;
  const worker = "healthCheck" in pool ? pool : undefined;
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
    version: DISTRIBUTIONS[cluster.distribution].version(node.version ?? DEFAULT_KUBERNETES),
    nodeLabels: node.nodeLabels ?? {},
    nodeAnnotations: node.nodeAnnotations ?? {},
    replicas,
    maxSurge,
    maxUnavailable: worker?.maxUnavailable ?? (maxSurge === 0 ? 1 : 0),
    healthCheck: worker?.healthCheck ?? false,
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
  const infrastructure = INFRASTRUCTURES[settings.infrastructure];
  const name = workloadKey ?? settings.name ?? "management";
  const { endpoint, network } = settings;
  const own = dig(settings, settings.infrastructure) ?? {};
  const site: Site = {
    proxies: settings.proxies ?? stackSite.proxies,
    extraCaCerts: settings.extraCaCerts ?? stackSite.extraCaCerts,
    mirror: settings.mirror ?? stackSite.mirror,
  };
  const endpoints = [endpoint.address, endpoint.floatingIp].filter((address) => address !== undefined);
  return {
    name,
    isManagement: workloadKey === undefined,
    path: workloadKey === undefined ? ["cluster"] : ["workloadClusters", workloadKey],
    settings,
    own,
    protect: settings.protect ?? !infrastructure.defaults.disposable,
    endpoint: { ...endpoint, type: endpoint.type ?? (endpoint.address === undefined ? "loadBalancer" : "virtualIp") },
    cni: network.cni ?? DISTRIBUTIONS[settings.distribution].cni,
    schedulable: settings.controlPlane.schedulable ?? DISTRIBUTIONS[settings.distribution].schedulableControlPlane,
    site,
    proxy: proxyFor(site.proxies, { ...network, subnets: infrastructure.subnets(own), endpoints }),
    controlPlane: resolvePool(settings, name, CONTROL_PLANE, settings.controlPlane),
    workers: sortedEntries(settings.workers).map(([pool, value]) => resolvePool(settings, name, pool, value)),
  };
}
