// What ORC makes in the cloud before any machine exists.
import type { Field } from "../../../../lib/kinds";
import { type KubeObject, type Metadata, MOVE_LABEL, object } from "../../../../lib/objects";
import { type Pool, poolsOf } from "../../../model/cluster";
import { type Capo, cloudOf, cloudSecretOf, type Machine } from "./settings";
import { namesOf } from "./site";

export const ORC = "openstack.k-orc.cloud";

const API = `${ORC}/v1alpha1`;

const metadataOf = ({ name }: Capo, suffix: string): Metadata => ({
  name: `${name}-${suffix}`,
  namespace: name,
  labels: { [MOVE_LABEL]: "" },
});

type Management = Pick<Field<"Port", "spec">, "cloudCredentialsRef" | "managementPolicy" | "managedOptions">;

const unmanaged = (cluster: Capo): Management => ({
  cloudCredentialsRef: { secretName: cloudSecretOf(cluster), cloudName: cloudOf(cluster) },
  managementPolicy: "unmanaged",
});

const managed = (cluster: Capo, onDelete: "detach" | "delete"): Management => ({
  ...unmanaged(cluster),
  managementPolicy: "managed",
  managedOptions: { onDelete },
});

/** Reserves the virtual IP as a port, so that Neutron gives it to nothing else. */
export function virtualIpObjects(cluster: Capo): KubeObject[] {
  const { endpoint, isManagement } = cluster;
  if (endpoint.type !== "virtualIp") return [];
  const { id, name, subnet } = cluster.own.network ?? {};
  const nodes = `${cluster.name}-nodes`;
  return [
    object(API, "Network", metadataOf(cluster, "nodes"), {
      spec: { ...unmanaged(cluster), import: id === undefined ? { filter: { name } } : { id } },
    }),
    object(API, "Subnet", metadataOf(cluster, "nodes"), {
      spec: { ...unmanaged(cluster), import: { filter: { networkRef: nodes, ipVersion: 4, cidr: subnet } } },
    }),
    // ORC knows no pause, so a move's deletion of the source object would release the address. On the target, ORC
    // adopts the port again by name.
    object(API, "Port", metadataOf(cluster, "api"), {
      spec: {
        ...managed(cluster, isManagement ? "detach" : "delete"),
        resource: { networkRef: nodes, addresses: [{ subnetRef: nodes, ip: endpoint.address }] },
      },
    }),
  ];
}

/** The group that Coppice makes for a pool. A group's policy cannot change, so another policy is another group. */
export const ownServerGroupOf = ({ name }: Capo, pool: Pool<Machine>): string | undefined =>
  pool.machine.serverGroup?.policy &&
  `${namesOf(name).serverGroupPrefix}${pool.name}_${pool.machine.serverGroup.policy}`;

export const serverGroupObjects = (cluster: Capo): KubeObject[] =>
  poolsOf(cluster).flatMap((pool) => {
    const policy = pool.machine.serverGroup?.policy;
    if (!policy) return [];
    const resource = { name: ownServerGroupOf(cluster, pool), policy };
    return [
      object(API, "ServerGroup", metadataOf(cluster, `${pool.name}-${policy}`), {
        spec: { ...managed(cluster, "delete"), resource },
      }),
    ];
  });
