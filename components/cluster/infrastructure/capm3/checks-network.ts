import { unique } from "../../../../lib/data";
import { isBetween, isHostIn, overlap, toNumber } from "../../../../lib/network";
import { type Problem, problemIf, under, warningIf } from "../../../../lib/schema";
import { type Pool, poolsOf } from "../../../model/cluster";
import {
  ANYWHERE,
  attachmentFor,
  attachmentsOf,
  deviceFor,
  ethernetsOf,
  linksOf,
  namesInterfaces,
  networkOf,
} from "./links";
import { atMost, type Capm3, type Machine, pathOf } from "./settings";

/** The bond modes for which Linux turns link monitoring on by itself. */
const SELF_MONITORING = ["802.3ad", "balance-tlb", "balance-alb"];
const MAX_ETHERNETS = 32;

export function checkNetworks(cluster: Capm3): Problem[] {
  const networks = Object.entries(cluster.own.networks ?? {});
  return under("capm3.networks", [
    ...problemIf(networks.length === 0, [], "is required"),
    ...networks.flatMap(([name, network], index) => {
      const { subnet, start, end, gateway, routes = [] } = network;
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
          ...routes.flatMap(({ to, via }, at) =>
            under(
              ["routes", at],
              [
                ...problemIf(!isHostIn(subnet, via), "via", `must be in the subnet ${subnet}, found ${via}`),
                ...problemIf(isBetween(via, start, end), "via", `must be outside ${start} to ${end}, found ${via}`),
                ...problemIf(to === ANYWHERE, "to", "is the default route; give its router as the network's gateway"),
                ...problemIf(routes.findIndex((other) => other.to === to) < at, "to", `${to} already has a route`),
              ],
            ),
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

/** An address that nodes announce: on one of the cluster's networks, and given to nothing else. */
export function checkFloating(cluster: Capm3, address: string): Problem[] {
  const networks = cluster.own.networks ?? {};
  const network = networks[networkOf(cluster, address) ?? ""];
  if (!network) {
    const subnets = Object.values(networks).map(({ subnet }) => subnet);
    return problemIf(subnets.length > 0, [], `must be in the subnet ${subnets.join(" or ")}, found ${address}`);
  }
  const { start, end, gateway } = network;
  return [
    ...problemIf(address === gateway, [], `must not be the gateway, found ${address}`),
    ...problemIf(isBetween(address, start, end), [], `must be outside the pool ${start} to ${end}, found ${address}`),
  ];
}

export function checkVirtualIp(cluster: Capm3, address: string): Problem[] {
  const { controlPlane, endpoint } = cluster;
  const network = networkOf(cluster, address);
  const holder = attachmentFor(cluster, controlPlane, address);
  const device = endpoint.interface && deviceFor(cluster, controlPlane, endpoint.interface, address);
  return under("endpoint", [
    ...under("address", checkFloating(cluster, address)),
    ...problemIf(
      network && !holder,
      "address",
      `is on the network ${network ?? ""}, which the control plane does not join`,
    ),
    ...(holder && endpoint.interface && !device ? noSuchLink([controlPlane], endpoint.interface) : []),
    ...warningIf(
      holder && device && device !== holder.device,
      "interface",
      `${address} is on the network of ${holder?.id ?? ""}, and is announced on ${endpoint.interface ?? ""}; leave this out`,
    ),
  ]);
}

/** An image without predictable names calls its interfaces eth0 and so on, so such a name may be right. */
export function noSuchLink(pools: readonly Pool<Machine>[], name: string): Problem[] {
  const links = unique(pools.flatMap(({ machine }) => linksOf(machine).map(({ id }) => id)));
  const mayExist = /^eth\d+(\.\d+)?$/.test(name) && !pools.some(({ machine }) => machine.nameInterfaces);
  return (mayExist ? warningIf : problemIf)(
    true,
    "interface",
    `must be an interface of ${pools.map((pool) => `the pool ${pool.name}`).join(" or ")} (${links.join(", ")}), found ${name}. ` +
      "If the image calls one of those otherwise, name it as here and set capm3.nameInterfaces",
  );
}

function checkBonds(cluster: Capm3, pool: Pool<Machine>): Problem[] {
  const bonds = pool.machine.bonds ?? {};
  const bonded = Object.values(bonds).flatMap((bond) => bond.interfaces);
  return under(pathOf(cluster, pool, "bonds"), [
    ...problemIf(unique(bonded).length < bonded.length, [], "puts an interface in a bond twice"),
    ...Object.entries(bonds).flatMap(([bond, { mode }]) => [
      ...problemIf(bonded.includes(bond), [bond], "is a bond, and so cannot be one of a bond's interfaces"),
      ...warningIf(
        !SELF_MONITORING.includes(mode),
        [bond, "mode"],
        `${mode} will not notice a failed link, because CAPM3 cannot set miimon; set it in preCommands`,
      ),
    ]),
  ]);
}

/** A pool's links, and its default route. */
export function checkLinks(cluster: Capm3, pool: Pool<Machine>): Problem[] {
  const { name, machine } = pool;
  const { networks = {} } = cluster.own;
  const { mtu = 1500 } = machine;
  const attachments = attachmentsOf(machine);
  const ethernets = ethernetsOf(machine);
  const bonded = Object.values(machine.bonds ?? {}).flatMap((bond) => bond.interfaces);
  const routed = attachments.map(({ network }) => network).filter((network) => networks[network]?.gateway);
  const unnameable = namesInterfaces(cluster, pool) && ethernets.find((id) => !/^[a-z]/i.test(id));
  return [
    ...checkBonds(cluster, pool),
    ...problemIf(mtu < 1280 || mtu > 9000, pathOf(cluster, pool, "mtu"), `CAPM3 takes 1280 to 9000, found ${mtu}`),
    ...under(pathOf(cluster, pool, "interfaces"), [
      ...problemIf(attachments.length === 0, [], `is required, and the pool ${name} has none`),
      ...problemIf(
        ethernets.length > MAX_ETHERNETS,
        [],
        `CAPM3 takes at most ${MAX_ETHERNETS} interfaces, found ${ethernets.length}`,
      ),
      ...problemIf(
        unnameable,
        [],
        `CAPM3 gives an interface only a name that starts with a letter, found ${String(unnameable)}`,
      ),
      ...problemIf(
        routed.length > 1,
        [],
        `only one network of a pool may have a gateway, and the pool ${name} joins ${routed.join(" and ")}; give the other one routes`,
      ),
      ...warningIf(
        attachments.length > 0 && routed.length === 0,
        [],
        `the pool ${name} has no default route, because none of its networks has a gateway`,
      ),
      ...attachments.flatMap(({ network, parent, device }) =>
        under(
          [network],
          [
            ...problemIf(!networks[network], [], "must be one of capm3.networks"),
            ...problemIf(bonded.includes(parent), "device", `${parent} is part of a bond; name the bond`),
            ...problemIf(device.length > 15, "vlan", `${device} is longer than the 15 characters that Linux allows`),
          ],
        ),
      ),
    ]),
  ];
}
