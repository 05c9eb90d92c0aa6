import { dig, fingerprint } from "../../../../lib/data";
import { type Problem, problemIf } from "../../../../lib/schema";
import { type Cloud, CloudError, type Resources } from "./api";
import { type Machine, type NameOrId, refText } from "./settings";
import { type LivePool, notOne, type Tenant, unlessHidden } from "./tenant";

const namesIn = (items: readonly { name: string }[]): string[] => items.map(({ name }) => name);

function oneOf(what: string, ref: NameOrId, all: readonly { id?: string; name: string }[]): string | undefined {
  const found = all.filter(({ id, name }) => (ref.id === undefined ? name === ref.name : id === ref.id));
  return notOne(what, refText(ref), found.length, namesIn(all));
}

/** A list leaves out hidden and community images, which can still be used by their IDs. */
const imagesOf = (cloud: Cloud, { id, name }: NameOrId): Promise<Resources["image"][]> =>
  id === undefined
    ? cloud.list("image", { name })
    : cloud.call<Resources["image"]>("Glance", `images/${id}`).then(
        (image) => [image],
        (error: unknown) => {
          if (error instanceof CloudError && error.status === 404) return [];
          throw error;
        },
      );

async function imageFault(cloud: Cloud, { pool: { machine }, flavor }: LivePool): Promise<string | undefined> {
  const ref = machine.image ?? {};
  const images = await imagesOf(cloud, ref);
  const [image] = images;
  if (!image || images.length > 1)
    return notOne("image", refText(ref), images.length, image ? [] : namesIn(await cloud.list("image")));
  // A flavor's disk of 0 takes the image's own size.
  const disk = machine.rootVolume?.sizeGiB ?? (flavor?.disk || Infinity);
  if (image.status !== "active") return `the image ${image.name} is ${image.status}, and must be active`;
  if (disk < image.min_disk) return `the image ${image.name} needs a root disk of ${image.min_disk} GiB, found ${disk}`;
  if (flavor && flavor.ram < image.min_ram)
    return `the image ${image.name} needs ${image.min_ram} MiB of memory, and the flavor ${flavor.name} has ${flavor.ram}`;
  return undefined;
}

async function zoneFaults(cloud: Cloud, names: readonly string[]): Promise<(string | undefined)[]> {
  if (names.length === 0) return [];
  const zones = (await cloud.list("zone")).filter(({ zoneState }) => zoneState.available);
  const all = zones.map(({ zoneName }) => ({ name: zoneName }));
  return names.map((name) => oneOf("availability zone", { name }, all));
}

async function volumeFaults(cloud: Cloud, volumes: readonly { type?: string }[]): Promise<(string | undefined)[]> {
  if (volumes.length === 0) return [];
  if (!cloud.has("Cinder")) return ["the cloud has no Cinder"];
  const types = await cloud.list("volumeType");
  return volumes.map(({ type }) =>
    type === undefined || types.some(({ id }) => id === type) ? undefined : oneOf("volume type", { name: type }, types),
  );
}

type Faults = () => Promise<(string | undefined)[]>;

function checksOf({ cloud, flavors }: Tenant, live: LivePool): Record<keyof Machine, Faults> {
  const {
    flavor = "",
    keyPair,
    serverGroup,
    securityGroups = [],
    failureDomain,
    rootVolume,
    volumes,
  } = live.pool.machine;
  return {
    image: async () => [await imageFault(cloud, live)],
    flavor: () => Promise.resolve([notOne("flavor", flavor, live.flavor ? 1 : 0, namesIn(flavors))]),
    async keyPair() {
      if (keyPair === undefined) return [];
      const pairs = (await cloud.list("keyPair")).map(({ keypair }) => keypair);
      return [oneOf("key pair", { name: keyPair }, pairs)];
    },
    serverGroup: async () =>
      serverGroup && !serverGroup.policy ? [oneOf("server group", serverGroup, await cloud.list("serverGroup"))] : [],
    async securityGroups() {
      const all = securityGroups.length > 0 ? await cloud.list("securityGroup") : [];
      // CAPO takes every group of a name.
      const missing = securityGroups.filter((ref) => !all.some(({ id, name }) => id === ref.id || name === ref.name));
      return missing.map((ref) => oneOf("security group", ref, all));
    },
    failureDomain: () => zoneFaults(cloud, failureDomain === undefined ? [] : [failureDomain]),
    rootVolume: () => volumeFaults(cloud, rootVolume ? [rootVolume] : []),
    volumes: () => volumeFaults(cloud, volumes ?? []),
  };
}

/** What a machine is made of. A pool that runs needs none of it until it needs a new machine. */
export async function checkMachines(tenant: Tenant): Promise<Problem[]> {
  const { cluster, cloud, pools } = tenant;
  const report = (path: string[], { pool, servers, isReplaced }: LivePool, faults: Faults): Promise<Problem[]> =>
    unlessHidden(path, async () =>
      (await faults())
        .flatMap((fault) => problemIf(fault, path, fault ?? ""))
        .map((problem) => ({ ...problem, warning: !isReplaced && servers.length >= pool.replicas })),
    );
  const found = pools.flatMap((live) => [
    ...Object.entries(checksOf(tenant, live)).map(([key, faults]) => {
      const isOwn = dig(cluster.settings, ...live.pool.path, "capo", key) !== undefined;
      return report([...(isOwn ? live.pool.path : []), "capo", key], live, faults);
    }),
    ...(live.pool.isControlPlane
      ? [
          report(["capo", "controlPlaneFailureDomains"], live, () =>
            zoneFaults(cloud, cluster.own.controlPlaneFailureDomains ?? []),
          ),
        ]
      : []),
  ]);
  // Pools that inherit a setting share its fault, which is an error if it is one for any of them.
  const problems = (await Promise.all(found)).flat().sort((a, b) => Number(b.warning) - Number(a.warning));
  return [...new Map(problems.map((problem) => [fingerprint([problem.path, problem.message]), problem])).values()];
}
