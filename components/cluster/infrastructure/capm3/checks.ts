import { count, unique } from "../../../../lib/data";
import { isBetween, isHostIn, overlap, toNumber } from "../../../../lib/network";
import { type Problem, problemIf, under, warningIf } from "../../../../lib/schema";
import { type Pool, poolsOf } from "../../model";
import { type Capm3, hostsOf, type Machine, selects } from "./settings";

/** The bond modes for which Linux turns link monitoring on by itself. */
const SELF_MONITORING = ["802.3ad", "balance-tlb", "balance-alb"];

const atMost = (pool: Pool): number => (pool.replicas === 0 ? 0 : pool.replicas + pool.maxSurge);

function checkHosts(cluster: Capm3): Problem[] {
  const hosts = hostsOf(cluster);
  const pools = poolsOf(cluster);
  return under("capm3.hosts", [
    ...hosts.flatMap((host) => {
      const matches = pools.filter((pool) => selects(pool, host)).map(({ name }) => name);
      return under(
        [host.name],
        [
          ...problemIf(!host.bmc?.address, "bmc.address", "is required"),
          ...problemIf(!host.bmc?.credentials, "bmc.credentials", "is required"),
          ...problemIf(!host.bootMac, "bootMac", "is required"),
          ...problemIf(
            matches.length !== 1,
            "labels",
            `must match the hostSelector of exactly one pool, found ${matches.join(" and ") || "none"}`,
          ),
        ],
      );
    }),
    ...pools.flatMap((pool) => {
      const found = hosts.filter((host) => selects(pool, host)).length;
      const need = `${count(atMost(pool), "host")} (replicas ${pool.replicas}, maxSurge ${pool.maxSurge})`;
      return problemIf(found < atMost(pool), [], `the pool ${pool.name} needs ${need}, found ${found}`);
    }),
  ]);
}

function checkNetworks(cluster: Capm3): Problem[] {
  const networks = Object.entries(cluster.own.networks ?? {});
  return under("capm3.networks", [
    ...problemIf(networks.length === 0, [], "is required"),
    ...problemIf(networks.filter(([, { gateway }]) => gateway).length > 1, [], "only one network may have a gateway"),
    ...networks.flatMap(([name, network], index) => {
      const { subnet, start, end, gateway } = network;
      const size = toNumber(end) - toNumber(start) + 1;
      const need = poolsOf(cluster).reduce(
        (sum, pool) => sum + (pool.machine.interfaces?.[name] ? atMost(pool) : 0),
        0,
      );
      return under(
        [name],
        [
          ...(["start", "end", "gateway"] as const).flatMap((key) =>
            problemIf(
              !isHostIn(subnet, network[key] ?? start),
              key,
              `must be in the subnet ${subnet}, found ${network[key] ?? start}`,
            ),
          ),
          ...problemIf(
            gateway && isBetween(gateway, start, end),
            "gateway",
            `must be outside ${start} to ${end}, found ${gateway ?? ""}`,
          ),
          ...problemIf(
            size < Math.max(need, 1),
            "end",
            `${start} to ${end} must hold ${need} addresses, counting surge, found ${Math.max(size, 0)}`,
          ),
          ...networks
            .slice(0, index)
            .flatMap(([other, at]) =>
              problemIf(overlap(subnet, at.subnet), "subnet", `${subnet} overlaps the network ${other}`),
            ),
        ],
      );
    }),
  ]);
}

/** An address that a control plane node announces: on a network that it joins, and given to nothing else. */
export function checkFloating({ own, controlPlane }: Capm3, address: string): Problem[] {
  const found = Object.entries(own.networks ?? {}).find(([, { subnet }]) => isHostIn(subnet, address));
  if (!found) {
    const subnets = Object.values(own.networks ?? {}).map(({ subnet }) => subnet);
    return problemIf(subnets.length > 0, [], `must be in the subnet ${subnets.join(" or ")}, found ${address}`);
  }
  const [name, { start, end, gateway }] = found;
  return [
    ...problemIf(address === gateway, [], `must not be the gateway, found ${address}`),
    ...problemIf(isBetween(address, start, end), [], `must be outside the pool ${start} to ${end}, found ${address}`),
    ...problemIf(
      !controlPlane.machine.interfaces?.[name],
      [],
      `is on the network ${name}, which the control plane does not join`,
    ),
  ];
}

function checkPool({ own }: Capm3, { name, machine }: Pool<Machine>): Problem[] {
  const interfaces = Object.entries(machine.interfaces ?? {});
  const bonded = Object.values(machine.bonds ?? {}).flatMap((bond) => bond.interfaces);
  return under("capm3", [
    ...problemIf(!machine.image, "image", `is required, and the pool ${name} has none`),
    ...problemIf(interfaces.length === 0, "interfaces", `is required, and the pool ${name} has none`),
    ...problemIf(unique(bonded).length < bonded.length, "bonds", "puts an interface in a bond twice"),
    ...Object.entries(machine.bonds ?? {}).flatMap(([bond, { mode }]) =>
      warningIf(
        !SELF_MONITORING.includes(mode),
        ["bonds", bond, "mode"],
        `${mode} will not notice a failed link, because CAPM3 cannot set miimon; set it in preCommands`,
      ),
    ),
    ...interfaces.flatMap(([network, { device, vlan }]) =>
      under(
        ["interfaces", network],
        [
          ...problemIf(!own.networks?.[network], [], "must be one of capm3.networks"),
          ...problemIf(bonded.includes(device), "device", `${device} is part of a bond; name the bond`),
          ...problemIf(
            vlan && `${device}.${vlan}`.length > 15,
            "vlan",
            `${device}.${vlan ?? ""} is longer than the 15 characters that Linux allows`,
          ),
        ],
      ),
    ),
  ]);
}

export function check(cluster: Capm3): Problem[] {
  const { endpoint } = cluster;
  return [
    ...problemIf(endpoint.type === "loadBalancer" && !endpoint.address, "endpoint.address", "is required on capm3"),
    ...problemIf(endpoint.floatingIp, "endpoint.floatingIp", "is only for capo"),
    ...under(
      "endpoint.address",
      endpoint.type === "virtualIp" && endpoint.address ? checkFloating(cluster, endpoint.address) : [],
    ),
    ...checkNetworks(cluster),
    ...checkHosts(cluster),
    ...poolsOf(cluster).flatMap((pool) => checkPool(cluster, pool)),
  ];
}
