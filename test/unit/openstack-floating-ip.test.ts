// The tenant's floating IP in front of a virtual IP, against a stand-in for OpenStack's APIs.
import { attach } from "../../components/cluster/tenancy";
import { cloud, lifecycle, tenant, VIP } from "../support/openstack-tenant";

jest.mock("../../lib/progress", () => ({
  ...jest.requireActual("../../lib/progress"),
  log: () => {},
  retry: (goal, timeout, action) => action(),
}));

describe("a virtual IP's floating IP", () => {
  const site = () =>
    tenant({ endpoint: { floatingIp: "203.0.113.10" }, capo: { externalNetwork: { name: "public" } } }, VIP).site;
  beforeEach(() => cloud.project.ports.push({ id: "vip", name: "management-api" }));

  test("is attached, and the ORC object of an earlier release no longer releases it", async () => {
    const old = { kind: "FloatingIP", spec: { managedOptions: { onDelete: "delete" } } };
    const kube = {
      get: async () => ({}),
      list: async (type) => (type.startsWith("floatingips") ? [old] : []),
      patch: jest.fn(),
    };
    await attach({ ...tenant(), site: site() }, kube, { seconds: 0 });
    expect(cloud.writes).toEqual([["PUT", "floatingips/f", { port_id: "vip" }]]);
    expect(kube.patch.mock.calls).toEqual([[old, { spec: { managedOptions: { onDelete: "detach" } } }]]);
  });

  test("is never taken from another port", async () => {
    cloud.project.floatingips[0].port_id = "other";
    await expect(lifecycle.tenancy.attach(site())).rejects.toThrow("in use by the port other");
    expect(cloud.writes).toEqual([]);
  });

  test("its network's ID is looked up for the cloud controller", async () => {
    expect(await lifecycle.tenancy.lookUp(site())).toEqual({ "<ID of the network public>": "public-id" });
  });
});
