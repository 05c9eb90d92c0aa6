import { type Data, nonEmpty, sortedEntries, unique } from "../../../../lib/data";
import { prefixOf } from "../../../../lib/network";
import { type KubeObject, object } from "../../../../lib/objects";
import type { Capm3, Machine } from "./settings";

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

/** The links and addresses that CAPM3 renders for each host. MAC addresses come from the host's inspection. */
export function networkData(cluster: Capm3, { interfaces = {}, bonds = {}, mtu = 1500 }: Machine): Data {
  const attachments = sortedEntries(interfaces).map(([network, { device, vlan }]) => ({
    network,
    device,
    vlan,
    link: vlan === undefined ? device : `${device}.${vlan}`,
  }));
  const physical = unique([
    ...sortedEntries(bonds).flatMap(([, bond]) => bond.interfaces),
    ...attachments.map(({ device }) => device).filter((device) => !bonds[device]),
  ]);
  const link = (id: string, device = id): Data => ({
    id,
    mtu,
    macAddress: { fromHostInterface: bonds[device]?.interfaces[0] ?? device },
  });
  return {
    links: {
      ethernets: physical.map((id) => ({ ...link(id), type: "phy" })),
      bonds: nonEmpty(
        sortedEntries(bonds).map(([id, bond]) => ({
          ...link(id),
          bondMode: bond.mode,
          bondLinks: bond.interfaces,
          // The CRD demands one parameter, and takes no number or text as its value. cloud-init skips an unknown one.
          parameters: [{ name: "unused" }],
        })),
      ),
      vlans: nonEmpty(
        attachments.flatMap(({ link: id, device, vlan }) =>
          vlan === undefined ? [] : [{ ...link(id, device), vlanID: vlan, vlanLink: device }],
        ),
      ),
    },
    networks: {
      ipv4: attachments.map(({ network, link: id }) => {
        const gateway = cluster.own.networks?.[network]?.gateway;
        return {
          id: network,
          link: id,
          ipAddressFromIPPool: poolName(cluster, network),
          routes: gateway === undefined ? undefined : [{ network: "0.0.0.0", prefix: 0, gateway: { string: gateway } }],
        };
      }),
    },
    services: nonEmpty({ dns: nonEmpty(cluster.own.dnsServers ?? []) }),
  };
}
