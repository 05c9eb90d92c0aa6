// As a DaemonSet, kube-vip renews its lease through the Service `kubernetes`, which any API server answers. It would
// therefore keep the address on a node whose own API server is dead.
//
// The remedy is made in the cluster, and not in the manifest on the nodes: a change there replaces the control plane, and
// ck8s never applies it again. RKE2 does, with a three-way merge, which keeps these variables.
import { asKind, isObserved, type KubeObject, type Strings } from "../../lib/objects";
import type { Kube } from "../../lib/kube/types";
import { editWorkload, podOf, setEnv } from "../../lib/pods";
import { API_PORT } from "../model/cluster";
import { KUBE_VIP } from "./kube-vip";

/** kube-vip's own `kubernetes_addr` has no effect with a service account. */
const OWN_SERVER: Strings = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: String(API_PORT) };

/** Whether this is the kube-vip of the API's address, with no API server named. */
export function renewsThroughService(item: KubeObject): boolean {
  const { name, namespace } = item.metadata;
  if (item.kind !== "DaemonSet" || name !== KUBE_VIP.name || namespace !== KUBE_VIP.namespace) return false;
  const env = podOf(item)?.spec.containers[0]?.env ?? [];
  return (
    env.some((entry) => entry.name === "cp_enable" && entry.value === "true") &&
    !env.some((entry) => entry.name in OWN_SERVER)
  );
}

/** The same remedy for a person, who picks the moment at which a running cluster's address moves. */
export const ownServerCommand = (cluster: string): string =>
  [
    `kubectl --context ${cluster} -n ${KUBE_VIP.namespace} set env daemonset/${KUBE_VIP.name}`,
    ...Object.entries(OWN_SERVER).map(([name, value]) => `${name}=${value}`),
  ].join(" ");

/** Points kube-vip at its own node's API server. For use in a wait: the address is away while its pod restarts. */
export async function pointAtOwnServer(kube: Kube): Promise<string[]> {
  const live = await kube.get("DaemonSet.apps", KUBE_VIP.name, KUBE_VIP.namespace);
  if (!live) return [];
  const waiting = ["kube-vip is restarting"];
  if (renewsThroughService(live)) {
    const variables = Object.entries(OWN_SERVER).map(([name, value]) => ({ name, value }));
    for (const edited of editWorkload([live], "DaemonSet", KUBE_VIP.name, setEnv(...variables)))
      await kube.patch(live, { spec: { template: podOf(edited) } });
    return waiting;
  }
  const { desiredNumberScheduled = 0, updatedNumberScheduled = 0 } = asKind(live, "DaemonSet")?.status ?? {};
  return isObserved(live) && updatedNumberScheduled >= desiredNumberScheduled ? [] : waiting;
}
