import { adaptCluster } from "../../lab/metal/settings";

const adapt = (cluster) => adaptCluster(cluster, cluster);
const disks = [{ device: "/dev/vda", mountPath: "/mnt/data" }];

test.each([
  ["the cluster", { disks }],
  ["the control plane", { controlPlane: { disks } }],
  ["a pool", { workers: { storage: { disks } } }],
])("the lab refuses a disk that its servers lack, set for %s", (_, cluster) => {
  expect(() => adapt(cluster)).toThrow('must be /dev/sdb or /dev/sdc, found "/dev/vda"');
});

test("the lab refuses a network that its servers are not on", () => {
  expect(() => adapt({ capm3: { networks: { primary: { subnet: "10.0.0.0/24" } } } })).toThrow("192.168.20.0/24");
});

test("a host's BMC in the lab follows from its MAC, so a renamed host is the same server", () => {
  const host = { bootMac: "52-54-00-AA-00-01", bmc: { address: "ipmi://192.0.2.1" } };
  const { a, b } = adapt({ capm3: { hosts: { a: host, b: host } } }).capm3.hosts;
  expect(a.bmc.address).toBe("redfish-virtualmedia://172.30.0.1:9443/redfish/v1/Systems/525400aa0001");
  expect(b).toEqual(a);
});
