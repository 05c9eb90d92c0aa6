import { count, unique } from "../../../../lib/data";
import { firstOf, isHostIn, prefixOf, toNumber } from "../../../../lib/network";
import { type Problem, problemIf, under, warningIf } from "../../../../lib/schema";
import { type Pool, poolsOf } from "../../../model/cluster";
import { type Capo, hasExistingNetwork, type Machine } from "./settings";

function checkAddress({ endpoint: { address }, own: { network } }: Capo): Problem[] {
  if (address === undefined || network?.subnet === undefined) return [];
  const isGateway = network.gateway
    ? address === network.gateway
    : toNumber(address) === toNumber(firstOf(network.subnet)) + 1;
  return under("endpoint.address", [
    ...problemIf(!isHostIn(network.subnet, address), [], `must be in the subnet ${network.subnet}, found ${address}`),
    ...problemIf(isGateway, [], `must not be the gateway, found ${address}`),
  ]);
}

/** Beside its network and broadcast addresses, a subnet gives one each to its gateway, DHCP and the API. */
const RESERVED_ADDRESSES = 5;
const MAX_ZONE_LENGTH = 256;

export function checkSubnetSize(cluster: Capo, subnet: string | undefined): Problem[] {
  if (subnet === undefined) return [];
  const room = Math.max(0, 2 ** (32 - prefixOf(subnet)) - RESERVED_ADDRESSES);
  const machines = poolsOf(cluster).reduce((sum, { replicas }) => sum + replicas, 0);
  const surge = Math.max(
    cluster.controlPlane.maxSurge,
    cluster.workers.reduce((sum, { replicas, maxSurge }) => sum + Math.min(replicas, maxSurge), 0),
  );
  const has = `${subnet} has addresses for ${count(room, "machine")}`;
  return under(
    "capo.network.subnet",
    machines > room
      ? problemIf(true, [], `${has}, and the cluster has ${machines}`)
      : warningIf(machines + surge > room, [], `${has}, and a rollout needs ${machines + surge}`),
  );
}

function checkMachine({ name, machine: { volumes = [], failureDomain = "" } }: Pool<Machine>): Problem[] {
  const names = volumes.map((volume) => volume.name);
  return under("capo", [
    ...problemIf(names.includes("root"), "volumes", `CAPO reserves the name root, which the pool ${name} uses`),
    ...problemIf(unique(names).length < names.length, "volumes", `the pool ${name} has two volumes of one name`),
    ...problemIf(
      failureDomain.length > MAX_ZONE_LENGTH,
      "failureDomain",
      `must have at most ${MAX_ZONE_LENGTH} characters`,
    ),
  ]);
}

function checkSharedSecret({ own, site, settings: { units } }: Capo): Problem[] {
  const reader = Object.entries(units).find(
    ([, unit]) => unit.enabled && JSON.stringify(unit.values ?? {}).includes('"cloud-config"'),
  );
  return warningIf(
    reader && site.extraCaCerts && !own.ca,
    "capo.ca",
    `the unit ${reader?.[0] ?? ""} reads the Secret cloud-config, which has no extraCaCerts; set this if OpenStack's certificate is from a private authority`,
  );
}

export function check(cluster: Capo): Problem[] {
  const { own, endpoint } = cluster;
  const { network } = own;
  const existing = hasExistingNetwork(cluster);
  const missing = (["image", "flavor"] as const).flatMap((key) =>
    poolsOf(cluster)
      .filter(({ machine }) => machine[key] === undefined)
      .flatMap(({ name }) => problemIf(true, key, `is required, and the pool ${name} has none`)),
  );
  return [
    ...under("capo", [
      ...missing,
      ...problemIf(!own.cloudsYaml, "cloudsYaml", "is required"),
      ...problemIf(
        !existing && !network?.subnet,
        "network",
        "needs the name or id of a network, or a subnet to create one with",
      ),
      ...problemIf(network?.name && network.id, "network", "needs only one of name, id"),
      ...problemIf(existing && network?.dnsServers, "network.dnsServers", "is only for a network that Coppice creates"),
      ...problemIf(
        endpoint.floatingIp && !own.externalNetwork,
        "externalNetwork",
        "is required for endpoint.floatingIp",
      ),
      ...problemIf(
        endpoint.type === "virtualIp" && own.loadBalancerProvider && own.serviceLoadBalancers === false,
        "loadBalancerProvider",
        "has no use with a virtualIp while serviceLoadBalancers is off",
      ),
    ]),
    ...problemIf(
      endpoint.type === "virtualIp" && network && !existing,
      "endpoint.type",
      "a virtualIp needs an existing network, on which its port is reserved first; use loadBalancer with a created one",
    ),
    ...checkAddress(cluster),
    ...checkSubnetSize(cluster, network?.subnet),
    ...poolsOf(cluster).flatMap(checkMachine),
    ...checkSharedSecret(cluster),
    ...warningIf(
      cluster.isManagement && cluster.settings.name === undefined,
      "name",
      `must be unique in the OpenStack project, and is the default, ${cluster.name}; set it, to that same name if the cluster exists`,
    ),
  ];
}
