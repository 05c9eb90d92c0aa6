import { z } from "zod";
import { merge, sortedEntries } from "../../../../lib/data";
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
import type { Cluster, Pool } from "../../model";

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

const hostSettings = z.strictObject({
  bmc: z
    .strictObject({
      address: url(
        "redfish-virtualmedia",
        "redfish-virtualmedia+http",
        "redfish-virtualmedia+https",
        "idrac-virtualmedia",
        "ilo5-virtualmedia",
        "redfish",
        "redfish+http",
        "idrac-redfish",
        "ilo5-redfish",
        "ipmi",
      ).optional(),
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
});
export type BareHost = z.output<typeof hostSettings> & { readonly name: string };

const network = z.strictObject({
  subnet: cidr,
  start: ipv4.describe("The first address for machines."),
  end: ipv4.describe("The last address for machines."),
  gateway: ipv4.optional().describe("The default route. Only one network may have one."),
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
  bonds: z
    .record(
      interfaceName,
      z.strictObject({
        interfaces: z.array(interfaceName).min(1, "must name an interface"),
        mode: z
          .enum(["802.3ad", "active-backup", "balance-rr", "balance-xor", "balance-tlb", "balance-alb"])
          .default("802.3ad"),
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
  mtu: integer(576, 9216).optional().describe("1500 by default."),
});

const ironic = z.strictObject({
  address: ipv4.describe("A free address at which hosts reach Ironic in the management cluster."),
  interface: interfaceName.describe("The interface that takes this address on the node that runs Ironic."),
  nodeSelector: labels.optional().describe("The nodes that have that interface, if not all do."),
  bootstrapAddress: ipv4
    .optional()
    .describe("The address at which hosts reach the machine that runs the bootstrap cluster."),
  dhcp: z
    .strictObject({ subnet: cidr, start: ipv4, end: ipv4 })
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
  hosts: dataOrFile(z.record(dnsLabel(), hostSettings)).optional(),
});

export type Machine = z.output<typeof machineSettings>;
export type Own = z.output<typeof settings>;
export type Capm3 = Cluster<Own, Machine>;

export const hostsOf = ({ own }: Capm3): BareHost[] =>
  sortedEntries(own.hosts ?? {}).map(([name, host]) => ({
    ...(merge(own.hostDefaults ?? {}, host) as BareHost),
    name,
  }));

export const selects = ({ machine }: Pool<Machine>, host: BareHost): boolean =>
  Object.entries(machine.hostSelector ?? {}).every(([key, value]) => host.labels?.[key] === value);
