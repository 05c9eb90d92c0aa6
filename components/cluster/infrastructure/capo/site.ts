import { required } from "../../../../lib/errors";
import type { Strings } from "../../../../lib/objects";
import { proxyVariables } from "../../../../lib/proxy";
import type { Reveal } from "../../../../lib/secrets";
import { type Capo, cloudOf, hasExistingNetwork, type NameOrId } from "./settings";

/** How this machine reaches a cluster's project, and what the cluster uses there. This is a stored format. */
export interface Site {
  readonly cluster: string;
  readonly cloudsYaml: string;
  readonly cloud: string;
  readonly proxy: Strings;
  readonly ca?: string;
  readonly network: NameOrId;
  readonly externalNetwork?: NameOrId;
  readonly provider?: string;
  /** The floating IP of a virtual IP. CAPO itself attaches that of a load balancer. */
  readonly floatingIp?: string;
}

/** What CAPO, the cloud controller and Coppice call a cluster's resources. They find them again by name alone. */
export const namesOf = (
  cluster: string,
): Record<"network" | "loadBalancer" | "port" | "servicePrefix" | "serverGroupPrefix", string> & {
  securityGroups: string[];
} => ({
  // Also the name of its subnet and of its router.
  network: `k8s-clusterapi-cluster-${cluster}-${cluster}`,
  loadBalancer: `k8s-clusterapi-cluster-${cluster}-${cluster}-kubeapi`,
  securityGroups: ["controlplane", "worker"].map((role) => `k8s-cluster-${cluster}-${cluster}-secgroup-${role}`),
  port: `${cluster}-api`,
  // No cluster's name has a `_`, so these prefixes reach no other cluster's.
  servicePrefix: `kube_service_${cluster}_`,
  serverGroupPrefix: `coppice_${cluster}_`,
});

export function siteOf(cluster: Capo, reveal: Reveal): Site {
  const { name, own, endpoint } = cluster;
  return {
    cluster: name,
    cloudsYaml: reveal(required(own.cloudsYaml, "capo.cloudsYaml")),
    cloud: cloudOf(cluster),
    proxy: proxyVariables(cluster.proxy, reveal),
    ca: own.ca ?? cluster.site.extraCaCerts,
    network: hasExistingNetwork(cluster)
      ? { name: own.network?.name, id: own.network?.id }
      : { name: namesOf(name).network },
    externalNetwork: own.externalNetwork,
    provider: own.loadBalancerProvider,
    floatingIp: endpoint.type === "virtualIp" ? endpoint.floatingIp : undefined,
  };
}
