// A bare-metal stack's settings, for the lab's site.
import path from "node:path";
import { type Data, dig, isData, mapValues, merge } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { bmcAddressOf, DATA_DISKS, IMAGES_URL, NETWORK, tlsPair } from "./site";

export const LOGIN_VARIABLE = "LAB_BMC_LOGIN";

const valuesOf = (value: unknown): unknown[] => Object.values(value ?? {});

/** The cluster itself, and each of its parts that may have a pool's settings. */
function mapLevels(cluster: Data, change: (level: Data) => Data): Data {
  const ifSet = (level: unknown): unknown => (isData(level) ? change(level) : level);
  return {
    ...change(cluster),
    controlPlane: ifSet(cluster.controlPlane),
    workers: isData(cluster.workers) ? mapValues(cluster.workers, ifSet) : cluster.workers,
  };
}

function insist(what: string, allowed: readonly string[], found: unknown): void {
  if (!allowed.includes(found as string))
    throw new CoppiceError(`In the lab, ${what} must be ${allowed.join(" or ")}, found ${JSON.stringify(found)}.`);
}

/** An image keeps its name, so that a new one is still a change. */
function adaptLevel(level: Data): Data {
  for (const disk of valuesOf(level.disks)) insist("a disk's device", DATA_DISKS, dig(disk, "device"));
  const written = dig(level, "capm3", "image", "url");
  if (typeof written !== "string") return level;
  const url = `${IMAGES_URL}/${path.basename(written)}`;
  return merge(level, { capm3: { image: { url, checksum: `${url}.sha256sum` } } }) as Data;
}

function adaptHost(host: unknown, name: string): unknown {
  const mac = dig(host, "bootMac");
  if (typeof mac !== "string")
    throw new CoppiceError(
      `In the lab, capm3.hosts.${name} must be a host with its bootMac, in the stack file itself.`,
    );
  return merge(host, { bmc: { address: bmcAddressOf(mac) } });
}

export function adaptCluster(cluster: Data, inherited: Data): Data {
  for (const network of valuesOf(dig(inherited, "capm3", "networks")))
    insist("a network's subnet", [NETWORK.subnet], dig(network, "subnet"));
  const ironic = dig(inherited, "capm3", "ironic") && {
    bootstrapAddress: NETWORK.bootstrapAddress,
    ramdisk: { kernel: `${IMAGES_URL}/agent.kernel`, initramfs: `${IMAGES_URL}/agent.initramfs` },
  };
  const hosts = mapValues((dig(cluster, "capm3", "hosts") ?? {}) as Data, adaptHost);
  return merge(mapLevels(cluster, adaptLevel), { capm3: { ironic, hosts } }) as Data;
}

/** The site has one CA, and one login for all its BMCs. */
export function adaptStack(config: Data): Data {
  const logins = [config.cluster, config.workloadClusterDefaults, ...valuesOf(config.workloadClusters)]
    .flatMap((cluster) => [dig(cluster, "capm3", "hostDefaults"), ...valuesOf(dig(cluster, "capm3", "hosts"))])
    .map((host) => dig(host, "bmc", "credentials", "secret"));
  return {
    ...config,
    extraCaCerts: tlsPair().cert,
    secrets: mapValues((config.secrets ?? {}) as Data, (source, name) =>
      logins.includes(name) ? { env: LOGIN_VARIABLE } : source,
    ),
  };
}
