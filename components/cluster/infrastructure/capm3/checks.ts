import { isIP } from "node:net";
import { count } from "../../../../lib/data";
import { type Problem, problemIf, under, warningIf } from "../../../../lib/schema";
import { type Pool, poolsOf } from "../../../model/cluster";
import { driverOf, isRedfish } from "./bmc";
import { checkLinks, checkNetworks, checkVirtualIp } from "./checks-network";
import { checkDisks } from "./disks";
import { atMost, type BareHost, type Capm3, hostsFor, hostsOf, type Machine, pathOf } from "./settings";

const UUID = /^[0-9a-f]{8}(-?)([0-9a-f]{4}\1){3}[0-9a-f]{12}$/;
const HOST_NAME = /^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.(?!$)|$))+$/i;
const ROOT_DEVICE = /^\/dev\/(disk\/by-path\/)?[^/]+$/;
const MAX_URL = 512;

/** What the operator's webhook would refuse, or its driver could not do. */
function checkBmc(address: string, { bootMode }: BareHost): Problem[] {
  const server = new URL(address).hostname.replace(/^\[|\]$/g, "");
  const driver = driverOf(address);
  return [
    ...problemIf(
      !isIP(server) && !HOST_NAME.test(server),
      "bmc.address",
      `must name an IP address or a DNS name, found ${address}`,
    ),
    ...problemIf(
      bootMode === "UEFISecureBoot" && !isRedfish(address),
      "bootMode",
      `the driver ${driver} has no secure boot; use a Redfish driver`,
    ),
    ...problemIf(bootMode === "legacy" && driver === "redfish-uefihttp", "bootMode", `the driver ${driver} needs UEFI`),
  ];
}

function checkHost(host: BareHost): Problem[] {
  const { name, bmc, bootMac, rootDeviceHints, pools } = host;
  const root = rootDeviceHints?.deviceName;
  return under(
    ["capm3", "hosts", name],
    [
      ...problemIf(UUID.test(name), [], "must not be a UUID, which Ironic would take for a node's ID"),
      ...(bmc?.address ? checkBmc(bmc.address, host) : problemIf(true, "bmc.address", "is required")),
      ...problemIf(!bmc?.credentials, "bmc.credentials", "is required"),
      ...problemIf(!bootMac, "bootMac", "is required"),
      ...problemIf(
        root && !ROOT_DEVICE.test(root),
        "rootDeviceHints.deviceName",
        `must be directly in /dev or /dev/disk/by-path, found ${root ?? ""}; serialNumber and wwn also name a disk`,
      ),
      ...problemIf(
        pools.length !== 1,
        "labels",
        `must match the hostSelector of exactly one pool, found ${pools.map((pool) => pool.name).join(" and ") || "none"}`,
      ),
    ],
  );
}

/** A host in maintenance still counts as the pool's, so a site with no spare can repair one. */
function checkCapacity(pool: Pool, hosts: readonly BareHost[]): Problem[] {
  const { name, replicas, maxSurge, isControlPlane } = pool;
  const need = `${count(atMost(pool), "host")} (replicas ${replicas}, maxSurge ${maxSurge})`;
  if (hosts.length < atMost(pool)) return problemIf(true, [], `the pool ${name} needs ${need}, found ${hosts.length}`);
  const inService = hosts.filter(({ maintenance }) => !maintenance).length;
  const state = `maintenance leaves the pool ${name} ${count(inService, "host")} for ${count(replicas, "machine")}`;
  // A control plane adds one machine at a time, so it would stay at the first that has no host.
  if (isControlPlane && inService < Math.max(replicas - 1, 1))
    return problemIf(true, [], `${state}, which risks etcd's quorum; repair one host at a time, or add a spare`);
  return warningIf(inService < atMost(pool), [], `${state}, and it cannot finish a rollout until a host is back`);
}

function checkPool(cluster: Capm3, pool: Pool<Machine>): Problem[] {
  const { image } = pool.machine;
  const hosts = hostsFor(cluster, pool);
  return [
    ...under("capm3.hosts", checkCapacity(pool, hosts)),
    ...under(pathOf(cluster, pool, "image"), [
      ...problemIf(!image, [], `is required, and the pool ${pool.name} has none`),
      ...(["url", "checksum"] as const).flatMap((key) =>
        problemIf((image?.[key].length ?? 0) > MAX_URL, key, `CAPM3 takes at most ${MAX_URL} characters`),
      ),
    ]),
    ...checkLinks(cluster, pool),
    ...checkDisks(cluster, pool, hosts),
  ];
}

export function check(cluster: Capm3): Problem[] {
  const { endpoint } = cluster;
  return [
    ...problemIf(endpoint.type === "loadBalancer" && !endpoint.address, "endpoint.address", "is required on capm3"),
    ...problemIf(endpoint.floatingIp, "endpoint.floatingIp", "is only for capo"),
    ...(endpoint.type === "virtualIp" && endpoint.address ? checkVirtualIp(cluster, endpoint.address) : []),
    ...checkNetworks(cluster),
    ...hostsOf(cluster).flatMap(checkHost),
    ...poolsOf(cluster).flatMap((pool) => checkPool(cluster, pool)),
  ];
}
