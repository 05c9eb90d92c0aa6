import { type Data, dig, sortKeys } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";

/** What a cluster keeps for life, by the name of the setting. */
export type Identity = Record<string, unknown>;

/** Reads it from one cluster's objects, so that a patch cannot slip a change past the check. */
export function clusterIdentity(objects: readonly KubeObject[]): Identity {
  const cluster = objects.find(({ kind }) => kind === "Cluster");
  const spec = cluster?.spec as Data | undefined;
  const infrastructure = objects.find(({ kind }) => kind === dig(spec, "infrastructureRef", "kind"))?.spec as
    Data | undefined;
  const {
    controlPlaneEndpoint,
    apiServerFixedIP,
    apiServerFloatingIP,
    apiServerLoadBalancer,
    network,
    subnets,
    managedSubnets,
  } = infrastructure ?? {};
  return sortKeys({
    name: cluster?.metadata.name,
    infrastructure: dig(spec, "infrastructureRef", "kind"),
    distribution: dig(spec, "controlPlaneRef", "kind"),
    endpoint: {
      host: dig(controlPlaneEndpoint, "host"),
      apiServerFixedIP,
      apiServerFloatingIP,
      loadBalancer: dig(apiServerLoadBalancer, "enabled"),
    },
    "network.pods": dig(spec, "clusterNetwork", "pods", "cidrBlocks"),
    "network.services": dig(spec, "clusterNetwork", "services", "cidrBlocks"),
    "network.domain": dig(spec, "clusterNetwork", "serviceDomain"),
    "capo.network": { network, subnets, created: dig(managedSubnets, 0, "cidr") },
  });
}

/** One refusal for each part of an identity that differs. `path` is where the cluster's settings are. */
export function identityChanges(path: string, was: Identity, now: Identity): string[] {
  const keys = was.infrastructure === now.infrastructure ? Object.keys(was) : ["infrastructure"];
  return keys
    .filter((key) => JSON.stringify(was[key]) !== JSON.stringify(now[key]))
    .map(
      (key) =>
        `${path}.${key}: cannot change once the cluster exists; it is ${JSON.stringify(was[key])}, found ${JSON.stringify(now[key])}`,
    );
}
