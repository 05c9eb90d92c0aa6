import { hosts, METAL, server, storage, warningsOf } from "../support/metal";
import { problems } from "../support/stacks";

const first = (changes) => hosts({ "server-1": changes });
const ironic = (changes) => ({ capm3: { ironic: changes } });
const dhcp = (start, end, more) =>
  ironic({ dhcp: { subnet: "192.168.20.0/24", start: `192.168.20.${start}`, end: `192.168.20.${end}`, ...more } });
const route = (to, via) => ({ capm3: { networks: { primary: { routes: [{ to, via }] } } } });
const disks = (...devices) => storage({ disks: devices.map((device, n) => ({ device, mountPath: `/mnt/${n}` })) });
const rack = { subnet: "192.168.40.0/24", gateway: "192.168.40.1", start: "192.168.40.20", end: "192.168.40.59" };
const surging = (capm3) => ({ ...storage({ maxSurge: 1, capm3 }), ...hosts({ "server-7": server(7, "storage") }) });
const mixed = {
  controlPlane: {
    disks: ["/var/lib/kubelet", "/mnt/data"].map((mountPath, n) => ({ device: `/dev/nvme${n}n1`, mountPath })),
  },
};
const out = { maintenance: true };

test.each([
  [
    dhcp(3, 200),
    "overlaps Ironic's address 192.168.20.6, the API's address 192.168.20.5, the machines' 192.168.20.20 to",
  ],
  [dhcp(30, 40), "overlaps the machines'"],
  [dhcp(1, 1), "overlaps the gateway"],
  [dhcp(150, 100), "dhcp.end: must not come before"],
  [dhcp(100, 255), "its subnet must hold"],
  [dhcp(100, 150, { gateway: "10.0.0.1" }), "dhcp.gateway: must be in the subnet"],
  [ironic({ interface: "eno9" }), "ironic.interface: must be an interface of the pool storage (eno1), found eno9"],
  [{ endpoint: { interface: "eno9" } }, "endpoint.interface: must be an interface of the pool control-plane"],
  [{ capm3: { mtu: 9216 } }, "cluster.capm3.mtu: CAPM3 takes 1280 to 9000"],
  [storage({ capm3: { mtu: 1000 } }), "cluster.workers.storage.capm3.mtu"],
  [{ capm3: { bonds: { eno1: { interfaces: ["eno1"] } } } }, "cannot be one of a bond's interfaces"],
  [first({ rootDeviceHints: { deviceName: "/dev/disk/by-id/x" } }), "must be directly in /dev"],
  [first({ rootDeviceHints: { deviceName: "sda" } }), "must be directly in /dev"],
  [first({ bmc: { address: "ipmi://192.0.2.11" }, bootMode: "UEFISecureBoot" }), "has no secure boot"],
  [first({ bmc: { address: "redfish-virtualmedia://bmc_1/x" } }), "must name an IP address or a DNS name"],
  [first({ bmc: { address: "irmc://192.0.2.11" } }), "must be a URL that starts with"],
  [first({ bmc: { address: "redfish-virtualmedia://192.0.2.12:443/redfish/v1/Systems/1" } }), "is already used"],
  [hosts({ "0a1b2c3d-0000-4000-8000-000000000001": server(7, "storage") }), "must not be a UUID"],
  [disks("/dev/sda"), "is where the host server-4 gets its image"],
  [{ ...disks("/dev/sda"), capm3: { hostDefaults: { rootDeviceHints: null } } }, "gets its image"],
  [disks("/dev/sdb", "/dev/sdb"), "names a device twice"],
  [{ ...mixed, ...first({ wipe: false }) }, "it needs controlPlane.capm3.keepDisks"],
  [{ distribution: "ck8s", capm3: { keepDisks: true } }, "cannot be on for a ck8s control plane"],
  [disks("/sdb"), "must be under /dev"],
  [surging({ keepDisks: true }), "keepDisks: needs maxSurge 0"],
  [route("10.0.0.0/8", "10.0.0.1"), "via: must be in the subnet"],
  [route("0.0.0.0/0", "192.168.20.254"), "is the default route"],
  [
    { capm3: { networks: { rack }, interfaces: { rack: { device: "eno2" } } } },
    "only one network of a pool may have a gateway",
  ],
  [hosts({ "server-1": out, "server-2": out }), "risks etcd's quorum"],
  [hosts({ "server-6": null }), "the pool storage needs 3 hosts"],
])("%j is refused", (cluster, message) => expect(problems(METAL, { cluster }).join("\n")).toContain(message));

test.each([
  [storage({ replicas: 1 }), "would evict Ironic from every node"],
  [storage({ maxUnavailable: 3 }), "would evict Ironic from every node"],
  [surging(), "a rollout wipes the data disks of the pool storage"],
  [storage({ drainTimeout: "5m" }), "PodDisruptionBudget"],
  [{ capm3: { networks: { primary: { gateway: null } } } }, "the pool storage has no default route"],
  [{ capm3: { hostDefaults: { rootDeviceHints: { deviceName: null, rotational: false } } } }, "may match a data disk"],
  [ironic({ nodeSelector: { rack: "a" } }), "matches the nodeLabels of no pool"],
  [ironic({ interface: "eth0" }), "set capm3.nameInterfaces"],
  [mixed, "which replaces its machines once"],
  [first(out), "maintenance leaves the pool control-plane 2 hosts for 3 machines"],
])("%j gets a warning", (cluster, message) => expect(warningsOf(cluster)).toContain(message));

test.each([
  ["the shipped stack", {}],
  ["a DHCP range of its own", dhcp(100, 150)],
  ["a surge that accepts the wipe", surging({ keepDisks: false })],
  [
    "one worker beside a schedulable control plane",
    { ...storage({ replicas: 1 }), controlPlane: { schedulable: true } },
  ],
  [
    "pools on separate routed subnets",
    {
      controlPlane: { capm3: { interfaces: { primary: { device: "eno1" } } } },
      ...storage({ capm3: { interfaces: { rack: { device: "eno1" } } } }),
      capm3: { networks: { rack }, interfaces: null, ironic: { address: "192.168.40.6" } },
    },
  ],
])("%s passes with no warning", (_, cluster) => expect(warningsOf(cluster)).toBe(""));

test("every scheme that the operator has a driver for is taken, and only those that boot by PXE need DHCP", () => {
  const errors = (scheme) => problems(METAL, { cluster: first({ bmc: { address: `${scheme}://192.0.2.11/x` } }) });
  const withTransports = (...drivers) => drivers.flatMap((driver) => [driver, `${driver}+http`, `${driver}+https`]);
  for (const scheme of withTransports(
    "redfish-virtualmedia",
    "idrac-virtualmedia",
    "ilo5-virtualmedia",
    "redfish-uefihttp",
  ))
    expect(errors(scheme)).toEqual([]);
  for (const scheme of [...withTransports("redfish", "idrac-redfish", "ilo5-redfish"), "ipmi", "libvirt"])
    expect(errors(scheme)).toEqual(Array(2).fill(expect.stringContaining("boots by PXE")));
});
