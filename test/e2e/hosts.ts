// Stacks on the lab's bare-metal servers.
import { containerOf, diskFile, journal, resetServers } from "../../lab/metal/servers";
import { DATA_DISKS, NETWORK, NIC, serverIdOf } from "../../lab/metal/site";
import { merge } from "../../lib/data";
import { docker } from "../../lib/docker";
import { attempt } from "../../lib/process";
import { DEFAULT_KUBERNETES } from "../../lib/releases";
import { TestStack } from "./stack";

export const CONTROL = ["control-1", "control-2", "control-3"];
export const STORAGE = ["storage-1", "storage-2"];
export const HOSTS = [...CONTROL, "general-1", ...STORAGE];
export const EDGE_HOSTS = ["edge-1", "edge-2", "edge-3"];
export const FILE = "/mnt/data/precious";

const macOf = (host) => `52:54:00:00:01:0${[...HOSTS, ...EDGE_HOSTS].indexOf(host) + 1}`;
export const idOf = (host) => serverIdOf(macOf(host));
export const entryOf = (host) => ({ bootMac: macOf(host), labels: { role: host.split("-")[0] } });
export const byHost = (to, hosts = HOSTS) => Object.fromEntries(hosts.map((host) => [host, to(host)]));
export const onHosts = (role) => ({ hostSelector: { role } });
export const dataDisk = { device: "/dev/sdb", mountPath: "/mnt/data" };

const clusterAt = (address, start, end) => ({
  infrastructure: "capm3",
  os: "ubuntu",
  version: DEFAULT_KUBERNETES,
  protect: false,
  endpoint: { type: "virtualIp", address },
  capm3: {
    image: { url: "node.qcow2" },
    networks: { primary: { subnet: NETWORK.subnet, gateway: NETWORK.gateway, start, end } },
    interfaces: { primary: { device: NIC } },
    hostDefaults: { bmc: { credentials: { secret: "bmc" } } },
  },
});

export const EDGE = merge(clusterAt("192.168.20.7", "192.168.20.60", "192.168.20.69"), {
  controlPlane: { replicas: 1, capm3: onHosts("edge"), disks: [dataDisk] },
  capm3: { hosts: byHost(entryOf, EDGE_HOSTS) },
});

/** It has no hosts yet. */
export const stackOf = (name, workers) =>
  new TestStack(name, {
    cluster: merge(clusterAt("192.168.20.5", "192.168.20.20", "192.168.20.59"), {
      controlPlane: {
        replicas: 1,
        capm3: onHosts("control"),
        disks: [dataDisk, { device: "/dev/sdc", mountPath: "/var/lib/etcd" }],
      },
      workers: { general: { replicas: 1, capm3: onHosts("general") }, ...workers },
      capm3: { ironic: { address: "192.168.20.6", interface: NIC } },
    }),
    secrets: { bmc: {} },
    // The default is hours, so Jest would give up before Coppice says what it waits for.
    timeouts: { machines: "25m" },
  });

export const on = async (host, ...command) => (await docker("exec", containerOf(idOf(host)), ...command)).trim();
export const textOf = (host) => `written-on-${host}`;
export const writeFile = (host) =>
  on(host, "sh", "-c", `mountpoint /mnt/data && echo ${textOf(host)} >${FILE} && sync -f ${FILE}`);
/** These two read the disks themselves, whether or not the server runs. */
export const holdsFile = async (host) =>
  (await attempt("grep", ["-qzF", textOf(host), diskFile(idOf(host), dataDisk.device)])).code === 0;
export const hasFileSystem = async (host) =>
  (await attempt("blkid", ["-p", ...DATA_DISKS.map((device) => diskFile(idOf(host), device))])).stdout !== "";

/** What each server's agent has done since the journal had `start` entries. */
export const tasksSince = (start, hosts = HOSTS) =>
  byHost(
    (host) =>
      journal()
        .slice(start)
        .filter(({ server, action }) => server === idOf(host) && !["on", "off"].includes(action))
        .map(({ action }) => action),
    hosts,
  );
export const NOTHING = byHost(() => []);

/** Clears the site without relying on the product. With KEEP_CLUSTER, a later run carries on where one failed. */
export function using(stack) {
  async function clear() {
    if (process.env.KEEP_CLUSTER) return;
    await stack.remove();
    await resetServers();
  }
  jest.setTimeout(60 * 60_000);
  beforeAll(clear);
  afterAll(clear);
}
