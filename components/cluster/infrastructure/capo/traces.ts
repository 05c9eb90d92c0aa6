import type { Cloud } from "./api";
import { namesOf } from "./site";

/**
 * What the project has under a cluster's names. CAPO and ORC would take any of it for their own, and delete it with
 * the cluster. `withSupport` adds what is made before the Cluster is.
 */
export async function tracesIn(cloud: Cloud, cluster: string, withSupport: boolean): Promise<string[]> {
  const names = namesOf(cluster);
  const { network: name } = names;
  const [balancers, serverGroups] = await Promise.all([
    cloud.loadBalancers(),
    withSupport ? cloud.list("serverGroup") : [],
  ]);
  const groups = names.securityGroups.map((group) =>
    cloud.list("securityGroup", { name: group, project_id: cloud.project.id }),
  );
  const found = {
    network: cloud.list("network", { name }),
    subnet: cloud.list("subnet", { name }),
    router: cloud.list("router", { name }),
    "security group": Promise.all(groups).then((lists) => lists.flat()),
    "load balancer": balancers.filter(
      (item) => item.name === names.loadBalancer || item.name.startsWith(names.servicePrefix),
    ),
    port: withSupport ? cloud.list("port", { name: names.port }) : [],
    "server group": serverGroups.filter((item) => item.name.startsWith(names.serverGroupPrefix)),
  };
  const described = Object.entries(found).map(async ([kind, items]) =>
    (await items).map((item) => `the ${kind} ${item.name} exists`),
  );
  return (await Promise.all(described)).flat();
}
