import { z } from "zod";
import { dig, merge, sortedEntries } from "../../../../lib/data";
import {
  cidr,
  dataOrFile,
  dnsLabel,
  flag,
  integer,
  ipv4,
  labels,
  matching,
  scalar,
  secretRef,
  text,
  url,
} from "../../../../lib/schema";
import { withTraits } from "../../../../lib/schema-walk";
import { type Cluster, type Pool, poolsOf } from "../../../model/cluster";
import { BMC_SCHEMES } from "./bmc";

const MAC = /^([0-9a-f]{2}([:-][0-9a-f]{2}){5}|[0-9a-f]{4}([.-][0-9a-f]{4}){2}|[0-9a-f]{6}-?[0-9a-f]{6})$/i;

const mac = z
  .string("must be a MAC address, in quotes if it has only digits")
  .trim()
  .regex(MAC, "must be a MAC address, such as 52:54:00:aa:bb:cc")
  .transform((address) =>
    address
      .toLowerCase()
      .replace(/[:.-]/g, "")
      .replace(/..(?!$)/g, "$&:"),
  );

const interfaceName = matching(/^[\w-]{1,15}$/, "an interface's name");
const linkName = matching(/^[\w-]{1,15}(\.\d{1,4})?$/, "an interface's name, such as eno1 or bond0.30");

const hostSettings = z.strictObject({
  bmc: z
    .strictObject({
      address: url(...BMC_SCHEMES).optional(),
      credentials: secretRef.optional().describe("`user:password`."),
      verifyTls: flag.optional().describe("On by default."),
    })
    .optional(),
  bootMac: mac.optional(),
  bootMode: z.enum(["UEFI", "UEFISecureBoot", "legacy"]).optional(),
  rootDeviceHints: z
    .strictObject({
      deviceName: text.optional(),
      hctl: text.optional(),
      model: text.optional(),
      vendor: text.optional(),
      serialNumber: scalar(text).optional(),
      wwn: text.optional(),
      minSizeGigabytes: integer(1, 10_000_000).optional(),
      rotational: flag.optional(),
    })
    .optional(),
  labels: labels.optional().describe("What a pool's `hostSelector` matches."),
  maintenance: flag
    .optional()
    .describe("Takes the host out for repair: its machine is drained and deleted, and it gets no other."),
  wipe: flag
    .optional()
    .describe("Off: the host's data disks are never wiped, not even when it leaves the stack or on destroy."),
});

const network = z.strictObject({
  subnet: cidr,
  start: ipv4.describe("The first address for machines."),
  end: ipv4.describe("The last address for machines."),
  gateway: ipv4.optional().describe("The default route. A pool may join only one network that has one."),
  routes: z
    .array(z.strictObject({ to: cidr, via: ipv4 }))
    .optional()
    .describe("Static routes through this network."),
});

export const machineSettings = z.strictObject({
  image: z
    .strictObject({
      url: url("http", "https"),
      checksum: matching(
        /^([0-9a-f]{64}|[0-9a-f]{128}|https?:\/\/\S+)$/,
        "a SHA-256 or SHA-512 sum, or the URL of a SHA-256 list",
      ),
      format: z.enum(["qcow2", "raw"]).default("qcow2"),
    })
    .optional()
    .describe("The disk image. Required."),
  hostSelector: labels.optional().describe("The labels of the hosts that the pool may use."),
  keepDisks: flag
    .optional()
    .describe(
      "A replaced machine's host comes back to the pool with its data disks. On where the pool has `disks` and maxSurge is 0.",
    ),
  bonds: z
    .record(
      interfaceName,
      z.strictObject({
        interfaces: z.array(interfaceName).min(1, "must name an interface"),
        mode: z
          .enum(["802.3ad", "active-backup", "balance-rr", "balance-xor", "balance-tlb", "balance-alb"])
          .default("802.3ad"),
        transmitHashPolicy: z
          .enum(["layer2", "layer2+3", "layer3+4", "unset"])
          .optional()
          .describe("layer2 on suse. Elsewhere unset, which Linux takes as layer2."),
      }),
    )
    .optional(),
  interfaces: z
    .record(
      dnsLabel(),
      z.strictObject({ device: interfaceName.describe("An interface or a bond."), vlan: integer(1, 4094).optional() }),
    )
    .optional()
    .describe("For each of `networks` that the pool joins, where it is attached. Required."),
  mtu: integer(576, 9216).optional().describe("From 1280 to 9000. 1500 by default."),
  nameInterfaces: flag
    .optional()
    .describe("Renames each interface to the name that Ironic's agent reports, for an image that names it otherwise."),
});

const ironic = z.strictObject({
  address: ipv4.describe("A free address at which hosts reach Ironic in the management cluster."),
  interface: linkName.describe("The interface that takes this address on the node that runs Ironic."),
  nodeSelector: labels.optional().describe("The nodes that have that interface, if not all do."),
  bootstrapAddress: ipv4
    .optional()
    .describe("The address at which hosts reach the machine that runs the bootstrap cluster."),
  dhcp: z
    .strictObject({
      subnet: cidr,
      start: ipv4,
      end: ipv4,
      gateway: ipv4.optional().describe("By default the gateway of one of `networks` that lies in this subnet."),
      dnsServer: ipv4.optional().describe("By default the first of `dnsServers`."),
    })
    .optional()
    .describe("Has Ironic serve DHCP, for hosts that boot by PXE."),
  ramdisk: z
    .strictObject({ kernel: url("http", "https"), initramfs: url("http", "https") })
    .optional()
    .describe("A local copy of Ironic's agent, in place of its download."),
});
export type Ironic = z.output<typeof ironic>;

export const settings = machineSettings.extend({
  ironic: ironic.optional().describe("Required once in a stack that has bare metal."),
  networks: z.record(dnsLabel(20), network).optional().describe("Required. The virtual IP lies in one of them."),
  dnsServers: z.array(ipv4).optional(),
  hostDefaults: hostSettings.optional().describe("What every host inherits."),
  hosts: dataOrFile(
    z.record(dnsLabel(), withTraits(hostSettings, { hidesFromMarkers: "hostDefaults is merged in later" })),
  ).optional(),
});

export type Machine = z.output<typeof machineSettings>;
export type Own = z.output<typeof settings>;
export type Capm3 = Cluster<Own, Machine>;

export type Network = z.output<typeof network>;

/** A host with what it inherits, and the pools that select it. A valid stack has exactly one for each. */
export type BareHost = z.output<typeof hostSettings> & { readonly name: string; readonly pools: Pool<Machine>[] };

/** A stack can have thousands of hosts, and many checks read them. */
const resolved = new WeakMap<Capm3, BareHost[]>();

export function hostsOf(cluster: Capm3): BareHost[] {
  const known = resolved.get(cluster);
  if (known) return known;
  const { hosts = {}, hostDefaults = {} } = cluster.own;
  const selectors = poolsOf(cluster).map((pool) => ({ pool, labels: Object.entries(pool.machine.hostSelector ?? {}) }));
  const all = sortedEntries(hosts).map(([name, own]) => {
    const host = merge(hostDefaults, own) as typeof own;
    const found = selectors.filter(({ labels: wanted }) =>
      wanted.every(([key, value]) => host.labels?.[key] === value),
    );
    return { ...host, name, pools: found.map(({ pool }) => pool) };
  });
  resolved.set(cluster, all);
  return all;
}

export const hostsFor = (cluster: Capm3, pool: Pool<Machine>): BareHost[] =>
  hostsOf(cluster).filter(({ pools }) => pools.includes(pool));

/** The most machines that a pool has at once. */
export const atMost = (pool: Pool): number => (pool.replicas === 0 ? 0 : pool.replicas + pool.maxSurge);

/** Where the stack gives one of a pool's machine settings, from the cluster. */
export const pathOf = ({ settings: cluster }: Capm3, pool: Pool, key: keyof Machine): string[] => [
  ...(dig(cluster, ...pool.path, "capm3", key) === undefined ? [] : pool.path),
  "capm3",
  key,
];
