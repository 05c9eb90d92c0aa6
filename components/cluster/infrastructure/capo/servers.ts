import type { Cloud, Resources } from "./api";
import { namesOf } from "./site";

/** What follows a pool's name in its machines' names. */
const SUFFIX = /^(-[a-z0-9]{5}){1,2}$/;

type Server = Resources["server"];

/** A cluster's servers. Another cluster's name may start with its own, but the security groups differ. */
export async function serversIn(cloud: Cloud, cluster: string): Promise<Server[]> {
  const { securityGroups } = namesOf(cluster);
  return (await cloud.list("server", { name: `^${cluster}-` })).filter(
    ({ security_groups: groups }) => groups?.some((group) => securityGroups.includes(group.name)) ?? true,
  );
}

export const serversOfPool = (servers: readonly Server[], objectName: string): Server[] =>
  servers.filter(({ name }) => name.startsWith(objectName) && SUFFIX.test(name.slice(objectName.length)));
