// A pool's links: what the stack calls each, and what its device is called on a node.
import { sortedEntries, unique } from "../../../../lib/data";
import { isHostIn } from "../../../../lib/network";
import type { Pool } from "../../../model/cluster";
import type { Capm3, Machine } from "./settings";

export const ANYWHERE = "0.0.0.0/0";

interface Link {
  readonly id: string;
  readonly device: string;
}

/** The link by which a pool joins a network. */
interface Attachment extends Link {
  readonly network: string;
  /** The interface or bond, without the VLAN. */
  readonly parent: string;
  readonly vlan: number | undefined;
}

/** cloud-init ignores a link's ID, and numbers bonds in their order. Only from 26.1 on would it take a name for one. */
const bondsOf = ({ bonds = {} }: Machine): Link[] =>
  sortedEntries(bonds).map(([id], index) => ({ id, device: `bond${index}` }));

export const attachmentsOf = (machine: Machine): Attachment[] =>
  sortedEntries(machine.interfaces ?? {}).map(([network, { device: parent, vlan }]) => {
    const suffix = vlan === undefined ? "" : `.${vlan}`;
    const device = bondsOf(machine).find(({ id }) => id === parent)?.device ?? parent;
    return { network, parent, vlan, id: parent + suffix, device: device + suffix };
  });

export const ethernetsOf = ({ bonds = {}, interfaces = {} }: Machine): string[] =>
  unique([
    ...sortedEntries(bonds).flatMap(([, bond]) => bond.interfaces),
    ...sortedEntries(interfaces).flatMap(([, { device }]) => (bonds[device] ? [] : [device])),
  ]);

/** The links that can hold an address, which a bond's interfaces cannot. */
export const linksOf = (machine: Machine): Link[] => [
  ...attachmentsOf(machine),
  ...bondsOf(machine),
  ...attachmentsOf(machine).flatMap(({ parent }) => (machine.bonds?.[parent] ? [] : [{ id: parent, device: parent }])),
];

export const networkOf = ({ own }: Capm3, address: string): string | undefined =>
  Object.entries(own.networks ?? {}).find(([, { subnet }]) => isHostIn(subnet, address))?.[0];

export const attachmentFor = (cluster: Capm3, { machine }: Pool<Machine>, address: string): Attachment | undefined =>
  attachmentsOf(machine).find(({ network }) => network === networkOf(cluster, address));

/** The device that a setting means, by either of its names. Where two links fit, the one that holds the address wins. */
export function deviceFor(cluster: Capm3, pool: Pool<Machine>, name: string, address: string): string | undefined {
  const holder = attachmentFor(cluster, pool, address);
  return [...(holder ? [holder] : []), ...linksOf(pool.machine)].find(
    ({ id, device }) => id === name || device === name,
  )?.device;
}

/** The virtual IP's link, if kube-vip would not find it: by itself it takes that of the default route. */
function offDefaultRoute(cluster: Capm3): Attachment | undefined {
  const { endpoint, controlPlane, own } = cluster;
  if (endpoint.type !== "virtualIp" || !endpoint.address || endpoint.interface) return undefined;
  const holder = attachmentFor(cluster, controlPlane, endpoint.address);
  const routed = attachmentsOf(controlPlane.machine).find(({ network }) => own.networks?.[network]?.gateway);
  return holder?.id === routed?.id ? undefined : holder;
}

export function virtualIpInterface(cluster: Capm3): string | undefined {
  const { interface: name, address } = cluster.endpoint;
  return name && address ? deviceFor(cluster, cluster.controlPlane, name, address) : offDefaultRoute(cluster)?.device;
}

/** A name changes the template, so it is set unasked only where Coppice itself picks a device by its name. */
export const namesInterfaces = (cluster: Capm3, { machine, isControlPlane }: Pool<Machine>): boolean =>
  machine.nameInterfaces ?? (isControlPlane && offDefaultRoute(cluster) !== undefined);
