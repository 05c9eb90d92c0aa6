import { fillIn, mapValues } from "../../lib/data";
import type { KubeObject, Strings } from "../../lib/objects";
import { editWorkload, setEnv } from "../../lib/pods";
import type { Reveal } from "../../lib/secrets";
import type { Upstream } from "../../lib/upstream";
import type { Cluster } from "../model/cluster";
import { tenancyOf, tenantOf } from "./tenancy";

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

/** Gives Secrets the values of their placeholders, which only the cloud knows. */
export async function withLookUps(
  objects: readonly KubeObject[],
  cluster: Cluster,
  reveal: Reveal,
): Promise<KubeObject[]> {
  const tenant = tenantOf(cluster, reveal);
  const values = tenant ? await tenancyOf(tenant).lookUp(tenant.site) : {};
  return objects.map((item) =>
    item.stringData
      ? { ...item, stringData: mapValues(item.stringData as Strings, (text) => fillIn(text, values)) }
      : item,
  );
}
