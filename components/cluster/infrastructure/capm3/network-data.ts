import { nonEmpty, sortedEntries } from "../../../../lib/data";
import type { Field } from "../../../../lib/kinds";
import { firstOf, prefixOf } from "../../../../lib/network";
import { type KubeObject, object } from "../../../../lib/objects";
import type { Pool } from "../../../model/cluster";
import { ANYWHERE, attachmentsOf, ethernetsOf, namesInterfaces } from "./links";
import type { Capm3, Machine, Network } from "./settings";

type NetworkData<Path extends string> = Field<"Metal3DataTemplate", `spec.networkData.${Path}`>;
type Route = NetworkData<"networks.ipv4[].routes[]">;

const poolName = (cluster: Capm3, network: string): string => `${cluster.name}-${network}`;

export const ipPools = (cluster: Capm3): KubeObject[] =>
  sortedEntries(cluster.own.networks ?? {}).map(([network, { subnet, start, end, gateway }]) => {
    const name = poolName(cluster, network);
    return object(
      "ipam.metal3.io/v1alpha1",
      "IPPool",
      { name, namespace: cluster.name },
      {
        spec: {
          clusterName: cluster.name,
          namePrefix: name,
          prefix: prefixOf(subnet),
          gateway,
          pools: [{ start, end }],
        },
      },
    );
  });

const routesOf = ({ gateway, routes = [] }: Partial<Network>): Route[] =>
  [...(gateway === undefined ? [] : [{ to: ANYWHERE, via: gateway }]), ...routes].map(({ to, via }): Route => ({
    network: firstOf(to),
    prefix: prefixOf(to),
    gateway: { string: via },
  }));

/** The links and addresses that CAPM3 renders for each host. MAC addresses come from the host's inspection. */
export function networkData(cluster: Capm3, pool: Pool<Machine>): Field<"Metal3DataTemplate", "spec.networkData"> {
  const { bonds = {}, mtu = 1500 } = pool.machine;
  const attachments = attachmentsOf(pool.machine);
  const link = (id: string, device = id): Pick<NetworkData<"links.ethernets[]">, "id" | "mtu" | "macAddress"> => ({
    id,
    mtu,
    macAddress: { fromHostInterface: bonds[device]?.interfaces[0] ?? device },
  });
  // CAPM3 renders a missing policy as an empty one, which cloud-init before 24.2 passes on, and SUSE's wicked rejects.
  const defaultPolicy = pool.os === "suse" ? "layer2" : "unset";
  return {
    links: {
      ethernets: ethernetsOf(pool.machine).map((id): NetworkData<"links.ethernets[]"> => ({
        ...link(id),
        type: "phy",
        name: namesInterfaces(cluster, pool) ? id : undefined,
      })),
      bonds: nonEmpty(
        sortedEntries(bonds).map(
          ([id, { mode, interfaces, transmitHashPolicy = defaultPolicy }]): NetworkData<"links.bonds[]"> => ({
            ...link(id),
            bondMode: mode,
            bondXmitHashPolicy: transmitHashPolicy === "unset" ? undefined : transmitHashPolicy,
            bondLinks: interfaces,
            // The CRD demands one parameter, and takes no number or text as its value. cloud-init skips an unknown one.
            parameters: [{ name: "unused" }],
          }),
        ),
      ),
      vlans: nonEmpty(
        [...new Map(attachments.map((item) => [item.id, item])).values()].flatMap(({ id, parent, vlan }) =>
          vlan === undefined ? [] : [{ ...link(id, parent), vlanID: vlan, vlanLink: parent }],
        ),
      ),
    },
    networks: {
      ipv4: attachments.map(({ network, id }): NetworkData<"networks.ipv4[]"> => ({
        id: network,
        link: id,
        ipAddressFromIPPool: poolName(cluster, network),
        routes: nonEmpty(routesOf(cluster.own.networks?.[network] ?? {})),
      })),
    },
    services: nonEmpty({ dns: nonEmpty(cluster.own.dnsServers ?? []) }),
  };
}
