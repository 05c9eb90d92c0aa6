// The load balancers of a cluster's Services. CAPO knows nothing of them, and cannot delete a network that has one.
import { dig } from "../../../../lib/data";
import type { Kube } from "../../../../lib/kube/types";
import type { KubeObject } from "../../../../lib/objects";
import { log, waitFor } from "../../../../lib/progress";
import { Cloud, type Resources } from "./api";
import { namesOf, type Site } from "./site";

type LoadBalancer = Resources["loadBalancer"];

const CONTROLLER_SECONDS = 180;
const KEEP = "loadbalancer.openstack.org/keep-floatingip";

/** The cloud controller's own test for an address that it allocated. */
const isAllocated = ({ description }: Resources["floatingIp"]): boolean =>
  description.startsWith("Floating IP for Kubernetes external service");

/** Makes the addresses that Services ask to keep the tenant's own, so that no later sweep releases them. */
async function keepFloatingIps(site: Site, services: readonly KubeObject[]): Promise<void> {
  const kept = services.filter(({ metadata }) => metadata.annotations?.[KEEP] === "true");
  if (kept.length === 0) return;
  const cloud = await Cloud.open(site);
  const addresses = (await cloud.list("floatingIp")).filter(isAllocated);
  for (const { metadata } of kept) {
    const service = `${metadata.namespace ?? ""}/${metadata.name} from cluster ${site.cluster}`;
    for (const { id } of addresses.filter(({ description }) => description.endsWith(` ${service}`)))
      await cloud.call("Neutron", `floatingips/${id}`, "PUT", { floatingip: { description: `Kept for ${service}` } });
  }
}

/** Has the cloud controller remove them, with the security groups and shares that only it knows of. */
export async function deleteServices(site: Site, kube: Kube): Promise<void> {
  const left = async (): Promise<KubeObject[]> =>
    (await kube.list("services", { namespace: "*" })).filter(({ metadata }) =>
      metadata.finalizers?.includes("service.kubernetes.io/load-balancer-cleanup"),
    );
  await keepFloatingIps(site, await left());
  await waitFor(
    "the cloud controller to remove the Services' load balancers",
    { seconds: CONTROLLER_SECONDS },
    async () => {
      const services = await left();
      await kube.delete(services.filter(({ metadata }) => !metadata.deletionTimestamp));
      return services.map(({ metadata }) => `the Service ${metadata.namespace ?? ""}/${metadata.name} still has one`);
    },
  );
}

/** A name alone is no proof: any cloud controller in the project may have been given the same cluster name. */
async function serves(
  cloud: Cloud,
  balancer: LoadBalancer,
  networks: readonly Resources["network"][],
): Promise<boolean> {
  if (networks.some(({ id }) => id === balancer.vip_network_id)) return true;
  const pools = await Promise.all(
    balancer.pools.map(({ id }) => cloud.call<{ members: unknown[] }>("Octavia", `lbaas/pools/${id}/members`)),
  );
  const used = pools.flatMap(({ members }) => members.map((member) => dig(member, "subnet_id")));
  return networks.some(({ subnets }) => subnets.some((subnet) => used.includes(subnet)));
}

async function remove(cloud: Cloud, balancer: LoadBalancer): Promise<void> {
  log(`Deleting the load balancer ${balancer.name}.`);
  for (const { id } of (await cloud.list("floatingIp", { port_id: balancer.vip_port_id })).filter(isAllocated))
    await cloud.delete("floatingIp", id);
  await cloud.delete("loadBalancer", balancer.id, "?cascade=true");
}

/** Deletes those that the cloud controller left, once no machine runs it. Says which are not gone yet. */
export async function sweepLoadBalancers(site: Site): Promise<string[]> {
  const cloud = await Cloud.open(site);
  const { servicePrefix } = namesOf(site.cluster);
  const isShared = ({ tags = [] }: LoadBalancer): boolean =>
    tags.some((tag) => tag.startsWith("kube_service_") && !tag.startsWith(servicePrefix));
  const networks = await cloud.list("network", site.network);
  const left: string[] = [];
  for (const balancer of await cloud.loadBalancers()) {
    const { name, provisioning_status: status } = balancer;
    if (!name.startsWith(servicePrefix) || isShared(balancer) || !(await serves(cloud, balancer, networks))) continue;
    if (!status.startsWith("PENDING_")) await remove(cloud, balancer);
    left.push(`the load balancer ${name} is ${status}`);
  }
  return left;
}
