import { type Problem, problemIf, warningIf } from "../../../../lib/schema";
import type { Cloud, Service } from "./api";
import { hasExistingNetwork } from "./settings";
import { type LivePool, type Tenant, unlessHidden } from "./tenant";

/** Amounts, by the words for what is counted. */
type Amounts = Partial<Record<string, number>>;
type Quotas = Record<string, { limit?: number | null; used?: number }>;

const sum = (items: readonly number[]): number => items.reduce((total, item) => total + item, 0);

const absoluteLimits = async (cloud: Cloud, service: Service): Promise<Amounts> =>
  (await cloud.call<{ limits: { absolute: Amounts } }>(service, "limits")).limits.absolute;

const READERS: Partial<Record<Service, (cloud: Cloud) => Promise<Quotas>>> = {
  async Nova(cloud) {
    const limits = await absoluteLimits(cloud, "Nova");
    return {
      instances: { limit: limits.maxTotalInstances, used: limits.totalInstancesUsed },
      cores: { limit: limits.maxTotalCores, used: limits.totalCoresUsed },
      "MiB of memory": { limit: limits.maxTotalRAMSize, used: limits.totalRAMUsed },
      "server groups": { limit: limits.maxServerGroups, used: limits.totalServerGroupsUsed },
    };
  },
  async Cinder(cloud) {
    const limits = await absoluteLimits(cloud, "Cinder");
    return {
      volumes: { limit: limits.maxTotalVolumes, used: limits.totalVolumesUsed },
      "GiB of volumes": { limit: limits.maxTotalVolumeGigabytes, used: limits.totalGigabytesUsed },
    };
  },
  async Neutron(cloud) {
    const { quota } = await cloud.call<{ quota: Quotas }>("Neutron", `quotas/${cloud.project.id}/details`);
    const names = {
      port: "ports",
      network: "networks",
      subnet: "subnets",
      router: "routers",
      floatingip: "floating IPs",
      security_group: "security groups",
      security_group_rule: "security group rules",
    };
    return Object.fromEntries(Object.entries(names).map(([key, name]) => [name, quota[key] ?? {}]));
  },
  async Octavia(cloud) {
    const balancers = await cloud.loadBalancers();
    const { quota } = await cloud.call<{ quota: Amounts }>("Octavia", `lbaas/quotas/${cloud.project.id}`);
    return { "load balancers": { limit: quota.load_balancer, used: balancers.length } };
  },
};

function perMachine({ pool: { machine }, flavor }: LivePool): Amounts {
  const sizes = [machine.rootVolume ?? [], machine.volumes ?? []].flat().map(({ sizeGiB }) => sizeGiB);
  return {
    instances: 1,
    ports: 1,
    cores: flavor?.vcpus,
    "MiB of memory": flavor?.ram,
    volumes: sizes.length,
    "GiB of volumes": sum(sizes),
  };
}

/** CAPO's own rules for its two groups. Those for the pod network come on top. */
const LEAST_RULES = 15;

/** What a cluster takes once, beside its machines. */
function perCluster({ cluster, exists }: Tenant): Amounts {
  if (exists) return {};
  const { endpoint } = cluster;
  const created = Number(!hasExistingNetwork(cluster));
  return {
    networks: created,
    subnets: created,
    routers: Number(created && cluster.own.externalNetwork !== undefined),
    ports: 1,
    "security groups": 2,
    "security group rules": LEAST_RULES,
    "load balancers": Number(endpoint.type === "loadBalancer"),
    "floating IPs": Number((endpoint.floatingIp ?? endpoint.address) === undefined),
    "server groups": [cluster.controlPlane, ...cluster.workers].filter(({ machine }) => machine.serverGroup?.policy)
      .length,
  };
}

/** What a pool takes beyond what it has. What it gives up comes back too late to count. */
function growth(live: LivePool, what: string): number {
  const { pool, servers, isReplaced } = live;
  const each = perMachine(live)[what] ?? 0;
  const now = servers.map(({ flavor }) => ({ cores: flavor.vcpus, "MiB of memory": flavor.ram })[what] ?? each);
  return Math.max(0, isReplaced ? pool.replicas * each - sum(now) : (pool.replicas - servers.length) * each);
}

/** Clusters roll one at a time: the control plane, and then all the pools at once. */
function surge(tenants: readonly Tenant[], what: string, rolls: (live: LivePool) => boolean): number {
  const extra = (live: LivePool): number => {
    const { maxSurge, replicas } = live.pool;
    // A rollout that is stuck has its surge already.
    const machines = Math.min(maxSurge, replicas) - Math.max(0, live.servers.length - replicas);
    return rolls(live) ? Math.max(0, machines) * (perMachine(live)[what] ?? 0) : 0;
  };
  const stages = tenants.flatMap(({ pools }) =>
    [true, false].map((isPlane) => sum(pools.filter(({ pool }) => pool.isControlPlane === isPlane).map(extra))),
  );
  return Math.max(...stages);
}

function compare(
  tenants: readonly Tenant[],
  path: string[],
  what: string,
  { limit, used = 0 }: Quotas[string],
): Problem[] {
  if (typeof limit !== "number" || limit < 0) return [];
  const left = Math.max(0, limit - used);
  const steady = sum(
    tenants.flatMap((tenant) => [perCluster(tenant)[what] ?? 0, ...tenant.pools.map((live) => growth(live, what))]),
  );
  const now = steady + surge(tenants, what, ({ isReplaced }) => isReplaced);
  const later = steady + surge(tenants, what, () => true);
  const room = `the project's quota has ${left} of ${limit} ${what} left`;
  return now > left
    ? problemIf(true, path, `${room}, and this update needs ${now}${now > steady ? ", counting its surge" : ""}`)
    : warningIf(later > left, path, `${room}, and a rollout would need ${later}, counting its surge`);
}

/** Whether one project has room for its clusters. Paths start at the stack. */
export async function checkQuota(tenants: readonly Tenant[]): Promise<Problem[]> {
  const [first] = tenants;
  if (!first) return [];
  const { cloud, cluster } = first;
  const path = [...cluster.path, "capo"];
  const checks = Object.entries(READERS)
    .filter(([service]) => cloud.has(service as Service))
    .map(([, read]) =>
      unlessHidden(path, async () =>
        Object.entries(await read(cloud)).flatMap(([what, quota]) => compare(tenants, path, what, quota)),
      ),
    );
  return (await Promise.all(checks)).flat();
}
