import type { KubeObject } from "../../lib/objects";
import { editWorkload, setEnv } from "../../lib/pods";
import type { Reveal } from "../../lib/secrets";
import type { Upstream } from "../../lib/upstream";
import type { Cluster } from "../model/cluster";

/** The pod network, where the distribution does not bring its own. */
export async function cniObjects(cluster: Cluster, upstream: Upstream): Promise<KubeObject[]> {
  if (cluster.cni === "none" || cluster.distribution.installsCni) return [];
  const settings = setEnv(
    { name: "CALICO_IPV4POOL_CIDR", value: cluster.settings.network.pods[0] },
    // The default takes the first address found, which may be the virtual IP or a provisioning network's.
    { name: "IP_AUTODETECTION_METHOD", value: "kubernetes-internal-ip" },
  );
  return upstream("calico", (objects) => editWorkload(objects, "DaemonSet", "calico-node", settings));
}

export async function cloudControllerObjects(
  cluster: Cluster,
  upstream: Upstream,
  reveal: Reveal,
): Promise<KubeObject[]> {
  return (await cluster.infrastructure.cloudController?.(cluster, upstream, reveal)) ?? [];
}
