import { CoppiceError } from "../../../../lib/errors";
import { Cloud } from "./api";
import { type NameOrId, refText } from "./settings";
import { namesOf, type Site } from "./site";

async function externalNetworkId(cloud: Cloud, network: NameOrId): Promise<string> {
  const [found, ...others] = await cloud.list("network", { ...network, "router:external": "true" });
  if (found && others.length === 0) return found.id;
  throw new CoppiceError(`The cloud has ${found ? "more than one" : "no"} external network ${refText(network)}.`);
}

/**
 * Points the tenant's floating IP at the virtual IP's port. ORC would adopt the address without attaching it, and
 * release it with the cluster. Deleting the port detaches it again.
 */
export async function attachFloatingIp(site: Site): Promise<void> {
  const { floatingIp: address } = site;
  if (address === undefined) return;
  const cloud = await Cloud.open(site);
  const { port: name } = namesOf(site.cluster);
  const [port] = await cloud.list("port", { name });
  if (!port) throw new CoppiceError(`The port ${name} does not exist, so ${address} cannot be attached to it.`);
  const [found] = await cloud.list("floatingIp", { floating_ip_address: address });
  if (found?.port_id === port.id) return;
  if (found?.port_id) throw new CoppiceError(`The floating IP ${address} is in use by the port ${found.port_id}.`);
  if (found) await cloud.call("Neutron", `floatingips/${found.id}`, "PUT", { floatingip: { port_id: port.id } });
  else
    await cloud.call("Neutron", "floatingips", "POST", {
      floatingip: {
        floating_ip_address: address,
        floating_network_id: await externalNetworkId(cloud, site.externalNetwork ?? {}),
        port_id: port.id,
      },
    });
}
