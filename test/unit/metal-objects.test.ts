import { rootCertificates } from "node:tls";
import { planBetween } from "../../components/plan/plan";
import { hosts, METAL, server, storage } from "../support/metal";
import { CA, find, rendered } from "../support/stacks";
import { withKustomize } from "../support/suites";

const objectsOf = (cluster, name = METAL) => rendered(name, { cluster });
const templateOf = async (cluster, pool = "storage") =>
  find(await objectsOf(cluster), "Metal3MachineTemplate", `management-${pool}`);
const networkOf = (objects, pool = "storage") =>
  find(objects, "Metal3DataTemplate", `management-${pool}`).spec.networkData;
const announcedOn = (objects) =>
  /name: vip_interface\s+value: (\S+)/.exec(
    find(objects, "KubeadmControlPlane").spec.kubeadmConfigSpec.files[0].content,
  )?.[1];
const api = { subnet: "192.168.40.0/24", start: "192.168.40.20", end: "192.168.40.59" };

test("a pool with disks and no surge keeps them, and any other is cleaned", async () => {
  expect((await templateOf({})).spec).toMatchObject({
    nodeReuse: true,
    template: { spec: { automatedCleaningMode: "disabled" } },
  });
  for (const template of [
    await templateOf({}, "control-plane"),
    await templateOf(storage({ capm3: { keepDisks: false } })),
    await templateOf({ ...storage({ maxSurge: 1 }), ...hosts({ "server-7": server(7, "storage") }) }),
  ])
    expect(JSON.stringify(template.spec)).not.toMatch(/nodeReuse|automatedCleaningMode/);
});

test("turning keepDisks on replaces no machine, even with the kubelet on a disk", async () => {
  const disks = [{ device: "/dev/sdb", mountPath: "/var/lib/kubelet" }];
  const [off, on] = [false, true].map((keepDisks) => objectsOf(storage({ disks, capm3: { keepDisks } })));
  expect(planBetween(await off, await on)).toMatchObject({
    replacements: [],
    refusals: [],
    changes: [{ id: expect.stringContaining("Metal3MachineTemplate") }],
  });
});

withKustomize("patches", () => {
  test("a patch that already turned cleaning off leaves its template's name as it was", async () => {
    const patch = JSON.stringify([{ op: "add", path: "/spec/template/spec/automatedCleaningMode", value: "disabled" }]);
    const patches = [{ target: { kind: "Metal3MachineTemplate" }, patch }];
    const { metadata, spec } = await templateOf({ patches });
    expect([metadata.name, spec.nodeReuse]).toEqual(["management-storage-ea7a92bb13", true]);
  });
});

test("kube-vip announces on the link that holds its address, and is left to find that of the default route", async () => {
  const capm3 = { networks: { api }, interfaces: { api: { device: "eno2" } } };
  const second = await objectsOf({ endpoint: { address: "192.168.40.5" }, capm3 });
  expect([announcedOn(second), announcedOn(await objectsOf({ capm3 }))]).toEqual(["eno2", undefined]);
  expect(networkOf(second, "control-plane").links.ethernets.map(({ name }) => name)).toEqual(["eno2", "eno1"]);
  expect(networkOf(second).links.ethernets.map(({ name }) => name)).toEqual([undefined, undefined]);
});

test.each(["uplink.20", "bond0.20"])("a bond's VLAN, given as %s, is called what cloud-init calls it", async (name) => {
  const objects = await objectsOf({
    endpoint: { interface: name },
    capm3: {
      bonds: { uplink: { interfaces: ["eno1", "eno2"] } },
      interfaces: { primary: { device: "uplink", vlan: 20 } },
      ironic: { interface: name },
    },
  });
  expect([announcedOn(objects), find(objects, "Ironic").spec.networking.interface]).toEqual(["bond0.20", "bond0.20"]);
});

test.each([
  ["suse", undefined, "layer2"],
  ["suse", "unset", undefined],
  ["ubuntu", undefined, undefined],
  ["ubuntu", "layer3+4", "layer3+4"],
])("a bond on %s with the policy %s gets %s", async (os, transmitHashPolicy, expected) => {
  const objects = await objectsOf({ os, capm3: { bonds: { bond0: { transmitHashPolicy } } } }, "capm3-rke2");
  expect(networkOf(objects).links.bonds[0].bondXmitHashPolicy).toBe(expected);
});

test("static routes follow the default route", async () => {
  const objects = await objectsOf({
    capm3: { networks: { primary: { routes: [{ to: "10.8.0.0/16", via: "192.168.20.254" }] } } },
  });
  expect(networkOf(objects).networks.ipv4[0].routes).toEqual([
    { network: "0.0.0.0", prefix: 0, gateway: { string: "192.168.20.1" } },
    { network: "10.8.0.0", prefix: 16, gateway: { string: "192.168.20.254" } },
  ]);
});

test("Ironic's DHCP gives out the gateway and the DNS server", async () => {
  const served = async (more) => {
    const dhcp = { subnet: "192.168.20.0/24", start: "192.168.20.100", end: "192.168.20.150", ...more };
    const { gatewayAddress, dnsAddress } = find(await objectsOf({ capm3: { ironic: { dhcp } } }), "Ironic").spec
      .networking.dhcp;
    return [gatewayAddress, dnsAddress];
  };
  expect(await served()).toEqual(["192.168.20.1", "192.0.2.53"]);
  expect(await served({ gateway: "192.168.20.254", dnsServer: "192.0.2.54" })).toEqual([
    "192.168.20.254",
    "192.0.2.54",
  ]);
});

test("Ironic trusts the site's authority beside the public ones, for images and BMCs", async () => {
  const objects = await rendered(METAL, { extraCaCerts: CA });
  const { trustedCA, bmcCA } = find(objects, "Ironic").spec.tls;
  const { metadata, data } = find(objects, trustedCA.kind, trustedCA.name);
  expect(bmcCA).toEqual(trustedCA);
  expect(metadata.labels["environment.metal3.io/ironic-standalone-operator"]).toBe("true");
  expect([CA, rootCertificates[0]].map((pem) => data["ca.crt"].includes(pem))).toEqual([true, true]);
});
