import { isHostIn, isIpv4 } from "../../../../lib/network";
import { type Problem, problemIf } from "../../../../lib/schema";
import type { Resources } from "./api";
import { checkSubnetSize } from "./checks";
import { hasExistingNetwork, hasServiceLoadBalancers, refText } from "./settings";
import { namesOf } from "./site";
import { notOne, type Tenant, unlessHidden } from "./tenant";

const fault = (path: string, message: string | undefined): Problem[] => problemIf(message, path, message ?? "");

/** The ports that may hold the cluster's own addresses. */
async function endpointPorts({ cloud, cluster }: Tenant): Promise<string[]> {
  const { port, loadBalancer } = namesOf(cluster.name);
  const [ports, balancers] = await Promise.all([cloud.list("port", { name: port }), cloud.loadBalancers()]);
  return [
    ...ports.map(({ id }) => id),
    ...balancers.filter(({ name }) => name === loadBalancer).map((balancer) => balancer.vip_port_id),
  ];
}

async function addressFault(
  tenant: Tenant,
  network: string,
  subnets: readonly Resources["subnet"][],
): Promise<string | undefined> {
  const { address } = tenant.cluster.endpoint;
  if (address === undefined) return undefined;
  const subnet = subnets.find(({ cidr }) => isHostIn(cidr, address));
  if (!subnet) return `must be in the subnet ${subnets.map(({ cidr }) => cidr).join(" or ")}, found ${address}`;
  if (subnet.gateway_ip === address) return `must not be the gateway, found ${address}`;
  const [holder] = await tenant.cloud.list("port", { network_id: network, fixed_ips: `ip_address=${address}` });
  return holder && !(await endpointPorts(tenant)).includes(holder.id)
    ? `${address} is in use by the port ${holder.name || holder.id}`
    : undefined;
}

async function checkExistingNetwork(tenant: Tenant): Promise<Problem[]> {
  const { cloud, cluster } = tenant;
  if (!hasExistingNetwork(cluster)) return [];
  const { name, id, subnet: cidr } = cluster.own.network ?? {};
  const networks = await cloud.list("network", { name, id });
  const [network] = networks;
  if (!network || networks.length > 1) {
    const choices = (await cloud.list("network")).map((item) => item.name);
    return fault("capo.network", notOne("network", refText({ name, id }), networks.length, choices));
  }
  const all = (await cloud.list("subnet", { network_id: network.id })).filter((item) =>
    isIpv4(item.cidr.replace(/\/.*/, "")),
  );
  const subnets = all.filter((item) => item.cidr === (cidr ?? item.cidr));
  if (subnets.length !== 1)
    return fault(
      "capo.network.subnet",
      `must be one of the IPv4 subnets of ${network.name} (${all.map((item) => item.cidr).join(", ") || "it has none"}), found ${cidr ?? "none"}`,
    );
  return [
    ...(cidr === undefined ? checkSubnetSize(cluster, subnets[0]?.cidr) : []),
    ...fault("endpoint.address", await addressFault(tenant, network.id, subnets)),
  ];
}

async function floatingIpFault(tenant: Tenant, network: Resources["network"]): Promise<string | undefined> {
  const { cloud, cluster } = tenant;
  const { floatingIp: address } = cluster.endpoint;
  if (address === undefined) return undefined;
  const all = await cloud.list("floatingIp");
  const found = all.find((item) => item.floating_ip_address === address);
  if (!found) {
    const free = all.filter((item) => !item.port_id && item.floating_network_id === network.id);
    const offer = free.length > 0 ? `use ${free.map((item) => item.floating_ip_address).join(" or ")}, or ` : "";
    // By Neutron's default policy, only these may choose an address.
    return cloud.hasRole("admin", "manager")
      ? undefined
      : `${address} is not allocated to the project ${cloud.project.name}, and a tenant may not choose an address; ${offer}run: openstack floating ip create ${network.name}`;
  }
  if (found.floating_network_id !== network.id) return `${address} is not on the external network ${network.name}`;
  return found.port_id && !(await endpointPorts(tenant)).includes(found.port_id)
    ? `${address} is in use by the port ${found.port_id}`
    : undefined;
}

async function checkExternalNetwork(tenant: Tenant): Promise<Problem[]> {
  const { cloud, cluster } = tenant;
  const { externalNetwork: ref } = cluster.own;
  const { address } = cluster.endpoint;
  if (!ref && hasExistingNetwork(cluster) && address !== undefined) return [];
  const all = await cloud.list("network", { "router:external": "true" });
  const names = all.map(({ name }) => name);
  if (!ref)
    return problemIf(
      all.length > 1 || (all.length === 0 && address === undefined),
      "capo.externalNetwork",
      all.length > 1
        ? `is required, since the cloud has several: ${names.join(", ")}`
        : "the cloud has none for a floating IP, so endpoint.address is required",
    );
  const [network, ...others] = all.filter(({ id, name }) => id === ref.id || name === ref.name);
  return network && others.length === 0
    ? fault("endpoint.floatingIp", await floatingIpFault(tenant, network))
    : fault("capo.externalNetwork", notOne("external network", refText(ref), network ? 1 + others.length : 0, names));
}

async function checkOctavia({ cloud, cluster }: Tenant): Promise<Problem[]> {
  const { endpoint, own } = cluster;
  const isForApi = endpoint.type === "loadBalancer";
  if (!cloud.has("Octavia"))
    return [
      ...problemIf(isForApi, "endpoint.type", "a loadBalancer needs Octavia, which the cloud lacks; use a virtualIp"),
      ...problemIf(
        !isForApi && hasServiceLoadBalancers(cluster),
        "capo.serviceLoadBalancers",
        "needs Octavia, which the cloud lacks",
      ),
    ];
  const wanted = own.loadBalancerProvider;
  if (wanted === undefined) return [];
  const names = (await cloud.list("provider")).map(({ name }) => name);
  return fault("capo.loadBalancerProvider", notOne("Octavia provider", wanted, Number(names.includes(wanted)), names));
}

export async function checkNetwork(tenant: Tenant): Promise<Problem[]> {
  const found = await Promise.all([
    unlessHidden("capo.network", () => checkExistingNetwork(tenant)),
    unlessHidden("capo.externalNetwork", () => checkExternalNetwork(tenant)),
    unlessHidden("capo.loadBalancerProvider", () => checkOctavia(tenant)),
  ]);
  // Once the cluster exists, CAPO lets none of its networks or addresses change, so no edit could end a refusal.
  const isFixed = ({ path }: Problem): boolean => tenant.exists && !path.includes("serviceLoadBalancers");
  return found.flat().map((problem) => (isFixed(problem) ? { ...problem, warning: true } : problem));
}
