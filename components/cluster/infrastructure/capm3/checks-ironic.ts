import { fingerprint, unique, when } from "../../../../lib/data";
import { contains, isBetween, isHostIn, toNumber } from "../../../../lib/network";
import { type Problem, problemIf, under, warningIf } from "../../../../lib/schema";
import type { Cluster } from "../../../model/cluster";
import type { Host } from "../../../model/lifecycle";
import { bootsByPxe } from "./bmc";
import { checkFloating, noSuchLink } from "./checks-network";
import { ironicDevicesOf, ironicPoolsOf } from "./ironic";
import { attachmentFor, networkOf } from "./links";
import { type Capm3, hostsOf, type Ironic } from "./settings";

const checkOutsideRanges = (cluster: Capm3, address: string): Problem[] =>
  networkOf(cluster, address) ? checkFloating(cluster, address) : [];

/** Ironic in a management cluster that is itself on bare metal. */
function checkPlacement(cluster: Capm3, ironic: Ironic): Problem[] {
  const pools = ironicPoolsOf(cluster).filter(({ replicas }) => replicas > 0);
  const nodes = pools.reduce((sum, { replicas }) => sum + replicas, 0);
  const found = ironicDevicesOf(cluster, ironic);
  const devices = unique(found.flatMap(({ device }) => device ?? []));
  const strays = found.filter(
    ({ pool, device }) => !device || attachmentFor(cluster, pool, ironic.address)?.device !== device,
  );
  const stranding = pools.find((pool) => !pool.isControlPlane && pool.maxUnavailable >= nodes);
  return [
    ...under("address", checkFloating(cluster, ironic.address)),
    ...(devices.length === 0
      ? noSuchLink(
          found.map(({ pool }) => pool),
          ironic.interface,
        )
      : []),
    ...warningIf(
      devices.length > 1,
      "interface",
      `is ${devices.join(" in one pool and ")} in another; pick one pool with nodeSelector`,
    ),
    ...when(devices.length > 0 && pools.length > 0, ...strays).flatMap(({ pool }) =>
      warningIf(
        true,
        "interface",
        `Ironic may run in the pool ${pool.name}, where ${ironic.interface} is not on the network of ${ironic.address}; pick its nodes with nodeSelector`,
      ),
    ),
    ...warningIf(
      pools.length === 0 && ironic.nodeSelector,
      "nodeSelector",
      "matches the nodeLabels of no pool without a taint, and Ironic tolerates none",
    ),
    ...warningIf(
      stranding,
      [],
      `a rollout of the pool ${stranding?.name ?? ""} would evict Ironic from every node that can run it, and so will be refused. Add such a node, set controlPlane.schedulable, or give the pool a spare host and maxSurge 1`,
    ),
  ];
}

function checkDhcp(
  clusters: readonly Capm3[],
  { dhcp, address, bootstrapAddress }: Ironic,
  servesBootstrap: boolean,
): Problem[] {
  if (!dhcp) return [];
  const { subnet, start, end, gateway } = dhcp;
  const single = (what: string, ...addresses: (string | undefined)[]): [string, string, string][] =>
    addresses.flatMap((item) => (item === undefined ? [] : [[`${what} ${item}`, item, item]]));
  const taken = [
    ...single("Ironic's address", address, bootstrapAddress),
    ...single("the gateway", gateway),
    ...single("the DNS server", dhcp.dnsServer),
    ...clusters.flatMap(({ endpoint, own }) => [
      ...single("the API's address", endpoint.address),
      ...single("the DNS server", ...(own.dnsServers ?? [])),
      ...Object.values(own.networks ?? {}).flatMap((network): [string, string, string][] => [
        ...single("the gateway", network.gateway, ...(network.routes ?? []).map(({ via }) => via)),
        [`the machines' ${network.start} to ${network.end}`, network.start, network.end],
      ]),
    ]),
  ];
  const covered = taken.filter(([, first, last]) => isBetween(first, start, end) || isBetween(start, first, last));
  return [
    ...problemIf(
      !contains(subnet, address) || !isHostIn(subnet, start) || !isHostIn(subnet, end),
      [],
      "its subnet must hold its start, its end and Ironic's address",
    ),
    ...problemIf(
      servesBootstrap && bootstrapAddress && !contains(subnet, bootstrapAddress),
      "subnet",
      `must hold bootstrapAddress, from which the bootstrap cluster serves it; found ${subnet}`,
    ),
    ...problemIf(toNumber(start) > toNumber(end), "end", `must not come before ${start}, found ${end}`),
    ...problemIf(
      gateway && !isHostIn(subnet, gateway),
      "gateway",
      `must be in the subnet ${subnet}, found ${gateway ?? ""}`,
    ),
    ...problemIf(
      covered.length > 0,
      [],
      `${start} to ${end} overlaps ${unique(covered.map(([what]) => what)).join(", ")}; pick a range that nothing else uses`,
    ),
  ];
}

export function checkIronic(clusters: readonly Capm3[], management: Cluster, bootstrap: Host): Problem[] {
  const owner = clusters.find(({ own }) => own.ironic) ?? clusters[0];
  if (!owner) return [];
  const { ironic } = owner.own;
  const path = [...owner.path, "capm3", "ironic"];
  if (!ironic) return problemIf(true, path, "is required");
  const isSelfHosted = owner === management;
  const pxeHosts = clusters.flatMap((cluster) =>
    hostsOf(cluster)
      .filter(({ bmc }) => bmc?.address && bootsByPxe(bmc.address))
      .map(({ name }) => ({ cluster, path: [...cluster.path, "capm3", "hosts", name, "bmc", "address"] })),
  );
  return [
    ...under(path, [
      ...problemIf(
        clusters.some(({ own }) => own.ironic && fingerprint(own.ironic) !== fingerprint(ironic)),
        [],
        "must be the same in every cluster, since one Ironic serves them all",
      ),
      ...problemIf(!isSelfHosted && management.settings.infrastructure === "capm3", [], "belongs under cluster.capm3"),
      ...problemIf(
        !management.schedulable && management.workers.every(({ replicas }) => replicas === 0),
        [],
        "Ironic tolerates no taint, so it needs a worker or controlPlane.schedulable",
      ),
      ...problemIf(isSelfHosted && !ironic.bootstrapAddress, "bootstrapAddress", "is required"),
      ...problemIf(
        ironic.address === owner.endpoint.address,
        "address",
        "must not be the API's address, which may be on another node",
      ),
      ...(isSelfHosted ? checkPlacement(owner, ironic) : under("address", checkOutsideRanges(owner, ironic.address))),
      ...under("dhcp", checkDhcp(clusters, ironic, isSelfHosted && bootstrap === "existing")),
    ]),
    ...pxeHosts.flatMap(({ cluster, path: at }) => [
      ...problemIf(!ironic.dhcp, at, "boots by PXE, which needs capm3.ironic.dhcp; or use a virtual media driver"),
      ...problemIf(
        cluster === management && bootstrap === "kind",
        at,
        "boots by PXE, which cannot reach kind; use a virtual media driver, or bootstrap.kubeconfig",
      ),
    ]),
  ];
}
