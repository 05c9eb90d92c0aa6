import { firstOf, isHostIn, toNumber } from "../../../../lib/network";
import { type Problem, problemIf, under, warningIf } from "../../../../lib/schema";
import { apiAddressOf, poolsOf } from "../../model";
import { type Capo, hasExistingNetwork } from "./settings";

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
        endpoint.type === "virtualIp" && own.loadBalancerProvider,
        "loadBalancerProvider",
        "is only for a loadBalancer",
      ),
    ]),
    ...problemIf(
      endpoint.type === "virtualIp" && network && !existing,
      "endpoint.type",
      "a virtualIp needs an existing network, on which its port is reserved first; use loadBalancer with a created one",
    ),
    ...checkAddress(cluster),
    ...warningIf(
      cluster.isManagement && apiAddressOf(cluster) === undefined,
      "endpoint",
      "with no address or floatingIp, a run that has lost its state cannot see that the cluster already exists",
    ),
  ];
}
