// How a cluster takes its names in an OpenStack project, against a stand-in for its APIs.
import { attach, claim } from "../../components/cluster/tenancy";
import { cloud, NETWORK, running, tenant } from "../support/openstack-tenant";

jest.mock("../../lib/progress", () => ({
  ...jest.requireActual("../../lib/progress"),
  log: () => {},
  retry: (goal, timeout, action) => action(),
}));

describe("a workload cluster's claim", () => {
  const holding = (...types) => ({
    get: async (type) =>
      types.some((held) => type.startsWith(held))
        ? { metadata: { labels: { "coppice.dev/component": "cluster" } } }
        : undefined,
  });

  test.each([
    ["networks", NETWORK],
    ["routers", NETWORK],
    ["security_groups", "k8s-cluster-management-management-secgroup-worker"],
    ["loadbalancers", `${NETWORK}-kubeapi`],
    ["loadbalancers", "kube_service_management_default_web"],
    ["ports", "management-api"],
    ["server_groups", "coppice_management_default_affinity"],
  ])("is refused if the %s have %s, unless the Cluster is the stack's own", async (key, name) => {
    cloud.project[key].push({ name: name.replaceAll("management", "management-2") });
    await claim(tenant(), holding());
    cloud.project[key].push({ name });
    await expect(claim(tenant(), holding())).rejects.toThrow(`${name} exists`);
    await claim(tenant(), holding("clusters"));
  });

  test("is refused if the management cluster has someone else's Cluster of that name", async () => {
    const kube = { name: "the cluster m", get: async () => ({ metadata: {} }) };
    await expect(claim(tenant(), kube)).rejects.toThrow("the cluster m has a Cluster management/management");
  });

  test("is checked again just before CAPO gets the cluster", async () => {
    running();
    await expect(attach(tenant(), holding("clusters"))).rejects.toThrow(`${NETWORK} exists`);
  });

  test("does not take the port that an interrupted run made for another's", async () => {
    cloud.project.ports.push({ name: "management-api" });
    await expect(claim(tenant(), holding("namespace"))).resolves.toBeUndefined();
  });
});
