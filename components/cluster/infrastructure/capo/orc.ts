// What ORC makes in the cloud before any machine exists.
import type { Data } from "../../../../lib/data";
import { type KubeObject, MOVE_LABEL, object } from "../../../../lib/objects";
import { type Pool, poolsOf } from "../../../model/cluster";
import { type Capo, cloudOf, cloudSecretOf, type Machine } from "./settings";
import { namesOf } from "./site";

export const ORC = "openstack.k-orc.cloud";

const orcObject = (cluster: Capo, kind: string, suffix: string, spec: Data): KubeObject =>
  object(
    `${ORC}/v1alpha1`,
    kind,
    { name: `${cluster.name}-${suffix}`, namespace: cluster.name, labels: { [MOVE_LABEL]: "" } },
    { spec: { cloudCredentialsRef: { secretName: cloudSecretOf(cluster), cloudName: cloudOf(cluster) }, ...spec } },
  );

const imported = (what: Data): Data => ({ managementPolicy: "unmanaged", import: what });

const managed = (onDelete: "detach" | "delete", resource: Data): Data => ({
  managementPolicy: "managed",
  managedOptions: { onDelete },
  resource,
});

/** Reserves the virtual IP as a port, so that Neutron gives it to nothing else. */
export function virtualIpObjects(cluster: Capo): KubeObject[] {
  const { endpoint, isManagement } = cluster;
  if (endpoint.type !== "virtualIp") return [];
  const { id, name, subnet } = cluster.own.network ?? {};
  const nodes = `${cluster.name}-nodes`;
  return [
    orcObject(cluster, "Network", "nodes", imported(id === undefined ? { filter: { name } } : { id })),
    orcObject(cluster, "Subnet", "nodes", imported({ filter: { networkRef: nodes, ipVersion: 4, cidr: subnet } })),
    // ORC knows no pause, so a move's deletion of the source object would release the address. On the target, ORC
    // adopts the port again by name.
    orcObject(
      cluster,
      "Port",
      "api",
      managed(isManagement ? "detach" : "delete", {
        networkRef: nodes,
        addresses: [{ subnetRef: nodes, ip: endpoint.address }],
      }),
    ),
  ];
}

/** The group that Coppice makes for a pool. A group's policy cannot change, so another policy is another group. */
export const ownServerGroupOf = ({ name }: Capo, pool: Pool<Machine>): string | undefined =>
  pool.machine.serverGroup?.policy &&
  `${namesOf(name).serverGroupPrefix}${pool.name}_${pool.machine.serverGroup.policy}`;

export const serverGroupObjects = (cluster: Capo): KubeObject[] =>
  poolsOf(cluster).flatMap((pool) => {
    const policy = pool.machine.serverGroup?.policy;
    const resource = { name: ownServerGroupOf(cluster, pool), policy };
    return policy ? [orcObject(cluster, "ServerGroup", `${pool.name}-${policy}`, managed("delete", resource))] : [];
  });
