// What CAPO made for a cluster whose servers are lost. It finds the network and the security groups again by name, but
// not these.
import { log } from "../../../../lib/progress";
import type { Cloud } from "./api";
import { namesOf } from "./site";

/** It has the old servers as members. CAPO would also try to give it a second floating IP, unless the stack names one. */
async function sweepLoadBalancer(cloud: Cloud, cluster: string, ownAddress: string | undefined): Promise<string[]> {
  const allocated = `Created by cluster-api-provider-openstack cluster ${cluster}-${cluster}`;
  const balancers = (await cloud.loadBalancers()).filter(({ name }) => name === namesOf(cluster).loadBalancer);
  for (const { id, name, vip_port_id: port } of balancers.filter(
    (item) => !item.provisioning_status.startsWith("PENDING_"),
  )) {
    log(`Deleting the load balancer ${name}.`);
    for (const address of await cloud.list("floatingIp", { port_id: port }))
      if (address.description === allocated && address.floating_ip_address !== ownAddress)
        await cloud.delete("floatingIp", address.id);
    await cloud.delete("loadBalancer", id, "?cascade=true");
  }
  return balancers.map(({ name, provisioning_status: status }) => `the load balancer ${name} is ${status}`);
}

/** Nova leaves a port that it did not make. One that has the cluster's security groups would keep those from being deleted. */
async function sweepPorts(cloud: Cloud, cluster: string): Promise<string[]> {
  const { securityGroups, port: virtualIp } = namesOf(cluster);
  const groups = await Promise.all(
    securityGroups.map((name) => cloud.list("securityGroup", { name, project_id: cloud.project.id })),
  );
  const ids = groups.flat().map(({ id }) => id);
  const ports = (await cloud.list("port", { project_id: cloud.project.id })).filter(
    ({ name, device_id: device, security_groups: own = [] }) =>
      name.startsWith(`${cluster}-`) && name !== virtualIp && device === "" && own.some((id) => ids.includes(id)),
  );
  for (const { id } of ports) await cloud.delete("port", id);
  return ports.map(({ name }) => `the port ${name} still exists`);
}

/** Says what is not gone yet. `ownAddress` is the stack's floating IP. */
export const sweepRemains = async (
  cloud: Cloud,
  cluster: string,
  ownAddress: string | undefined,
): Promise<string[]> => [
  ...(await sweepLoadBalancer(cloud, cluster, ownAddress)),
  ...(await sweepPorts(cloud, cluster)),
];
