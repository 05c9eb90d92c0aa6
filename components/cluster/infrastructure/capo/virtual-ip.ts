import type { Data } from "../../../../lib/data";
import type { Kube } from "../../../../lib/kube";
import { type KubeObject, MOVE_LABEL, nameOf, object, unmet } from "../../../../lib/objects";
import { waitFor } from "../../../../lib/progress";
import type { Lifecycle } from "../types";
import { type Capo, cloudOf, cloudSecretOf, type Machine, type NameOrId, type Own } from "./settings";

const ORC = "openstack.k-orc.cloud";

const imported = (ref: NameOrId): Data => ({
  managementPolicy: "unmanaged",
  import: ref.id === undefined ? { filter: { name: ref.name } } : { id: ref.id },
});

/** Has ORC reserve the virtual IP as a port, so that Neutron gives it to nothing else, and attach the floating IP. */
export function virtualIpObjects(cluster: Capo): KubeObject[] {
  const { name, endpoint, own } = cluster;
  if (endpoint.type !== "virtualIp") return [];
  const orc = (kind: string, suffix: string, spec: Data): KubeObject =>
    object(
      `${ORC}/v1alpha1`,
      kind,
      { name: `${name}-${suffix}`, namespace: name, labels: { [MOVE_LABEL]: "" } },
      {
        spec: { cloudCredentialsRef: { secretName: cloudSecretOf(cluster), cloudName: cloudOf(cluster) }, ...spec },
      },
    );
  // ORC knows no pause, so a move's deletion of the source object would release the address. On the target, ORC
  // adopts the port again by name.
  const managed = (resource: Data): Data => ({
    managementPolicy: "managed",
    managedOptions: { onDelete: cluster.isManagement ? "detach" : "delete" },
    resource,
  });
  const networkRef = `${name}-nodes`;
  return [
    orc("Network", "nodes", imported(own.network ?? {})),
    orc("Subnet", "nodes", {
      managementPolicy: "unmanaged",
      import: { filter: { networkRef, ipVersion: 4, cidr: own.network?.subnet } },
    }),
    orc("Port", "api", managed({ networkRef, addresses: [{ subnetRef: `${name}-nodes`, ip: endpoint.address }] })),
    ...(endpoint.floatingIp === undefined
      ? []
      : [
          orc("Network", "external", imported(own.externalNetwork ?? {})),
          orc(
            "FloatingIP",
            "api",
            managed({
              floatingNetworkRef: `${name}-external`,
              floatingIP: endpoint.floatingIp,
              portRef: `${name}-api`,
            }),
          ),
        ]),
  ];
}

const addressesIn = (kube: Kube, namespace: string): Promise<KubeObject[]> =>
  kube.list(`floatingips.${ORC},ports.${ORC}`, { namespace });

export const lifecycle: Lifecycle<Own, Machine> = {
  awaitSupport: ({ name }, kube, patience) =>
    waitFor("the virtual IP's port", patience, async () =>
      (await addressesIn(kube, name)).flatMap((item) => unmet(item, "Available")),
    ),

  afterDelete: (name, kube, patience) =>
    waitFor("the virtual IP to be released", patience, async () => {
      const addresses = await addressesIn(kube, name);
      for (const item of addresses) await kube.patch(item, { spec: { managedOptions: { onDelete: "delete" } } });
      await kube.delete(addresses);
      return addresses.map((item) => `${nameOf(item)} still exists`);
    }),
};
