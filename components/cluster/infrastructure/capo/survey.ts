// Asks the cloud for all that a stack names, and changes nothing.
import { messageOf } from "../../../../lib/errors";
import { type Problem, problemIf, under, warningIf } from "../../../../lib/schema";
import { poolsOf } from "../../../model/cluster";
import type { Survey } from "../../../model/lifecycle";
import { Cloud, CloudError } from "./api";
import { entryOf } from "./clouds-yaml";
import { checkQuota } from "./quota";
import { serversIn, serversOfPool } from "./servers";
import type { Capo } from "./settings";
import { type Site, siteOf } from "./site";
import { checkMachines } from "./survey-machines";
import { checkNetwork } from "./survey-network";
import type { Tenant } from "./tenant";
import { tracesIn } from "./traces";

async function observe(cluster: Capo, site: Site, { replaced }: Survey): Promise<Tenant> {
  const cloud = await Cloud.open(site);
  const [traces, servers, flavors] = await Promise.all([
    tracesIn(cloud, cluster.name, true),
    serversIn(cloud, cluster.name),
    cloud.list("flavor"),
  ]);
  const pools = poolsOf(cluster).map((pool) => ({
    pool,
    servers: serversOfPool(servers, pool.objectName),
    flavor: flavors.find(({ name }) => name === pool.machine.flavor),
    isReplaced: replaced.some((item) => item.cluster === cluster.name && item.pool === pool.name),
  }));
  return { cluster, cloud, exists: traces.length > 0, pools, flavors };
}

function accessProblems(error: unknown, site: Site, isDeployed: boolean): Problem[] {
  const message = messageOf(error);
  if (!(error instanceof CloudError)) return problemIf(true, "capo.cloudsYaml", message);
  if (error.status === 401)
    return problemIf(
      true,
      "capo.cloudsYaml",
      `the cloud refuses the credentials of the entry ${site.cloud}: ${message}`,
    );
  if (error.status === undefined && /certificate/i.test(message)) {
    const { cacert } = entryOf(site.cloudsYaml, site.cloud);
    const advice = cacert
      ? `clouds.yaml has cacert: ${cacert}, a path that no node or controller has; set capo.ca to {file: PATH}`
      : "set it to the cloud's authority";
    return problemIf(true, "capo.ca", `${message}; ${advice}`);
  }
  // A cluster that runs has its own way to the cloud, and an update may well not need the cloud at all.
  return (isDeployed ? warningIf : problemIf)(true, "capo.cloudsYaml", message);
}

async function checkTenant(tenant: Tenant, site: Site, isDeployed: boolean): Promise<Problem[]> {
  const { cluster, cloud, exists } = tenant;
  const { cacert } = entryOf(site.cloudsYaml, site.cloud);
  return [
    ...warningIf(
      cacert && !cluster.own.ca,
      "capo.cloudsYaml",
      `its cacert, ${cacert ?? ""}, is a path that no node has, and is ignored; capo.ca takes its place`,
    ),
    // The last success may have had a workload cluster that a later, failed update removed.
    ...(cluster.isManagement ? problemIf : warningIf)(
      isDeployed && !exists,
      "capo.cloudsYaml",
      `leads to the project ${cloud.project.name}, which does not have the cluster ${cluster.name}; CAPO would build it there anew`,
    ),
    ...(await Promise.all([checkMachines(tenant), checkNetwork(tenant)])).flat(),
  ];
}

export async function survey(clusters: readonly Capo[], context: Survey): Promise<Problem[]> {
  const results = await Promise.all(
    clusters.map(async (cluster) => {
      const site = siteOf(cluster, context.reveal);
      const isDeployed = context.deployed.some(({ name }) => name === cluster.name);
      try {
        const tenant = await observe(cluster, site, context);
        return { tenants: [tenant], problems: under(cluster.path, await checkTenant(tenant, site, isDeployed)) };
      } catch (error) {
        return { tenants: [], problems: under(cluster.path, accessProblems(error, site, isDeployed)) };
      }
    }),
  );
  const tenants = results.flatMap((result) => result.tenants);
  const projects = [...new Set(tenants.map(({ cloud }) => cloud.id))];
  const quotas = projects.map((id) => checkQuota(tenants.filter(({ cloud }) => cloud.id === id)));
  return [...results.flatMap(({ problems }) => problems), ...(await Promise.all(quotas)).flat()];
}
