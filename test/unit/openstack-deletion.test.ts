// What goes and what stays when a cluster on OpenStack is deleted, against a stand-in for its APIs.
import { deleteAndSweep } from "../../components/cluster/deletion";
import { keepData } from "../../components/cluster/vacate";
import { cloud, lifecycle, NETWORK, running, tenant } from "../support/openstack-tenant";

jest.mock("../../lib/progress", () => ({
  ...jest.requireActual("../../lib/progress"),
  log: () => {},
  retry: (goal, timeout, action) => action(),
}));

describe("deleting a cluster", () => {
  const balancer = (id, name, rest) => ({
    id,
    name,
    vip_network_id: "own",
    vip_port_id: id,
    provisioning_status: "ACTIVE",
    pools: [],
    ...rest,
  });
  const address = (id, description) => ({ id: `ip-of-${id}`, port_id: id, description });

  test("sweeps the load balancers of its own Services, and releases only the addresses made for them", async () => {
    running();
    cloud.project.members = [{ subnet_id: "own-subnet" }];
    cloud.project.loadbalancers = [
      balancer("made", "kube_service_management_default_a"),
      balancer("given", "kube_service_management_default_b", { vip_network_id: "x", pools: [{ id: "1" }] }),
      balancer("namesake", "kube_service_management_default_c", { vip_network_id: "x" }),
      balancer("shared", "kube_service_management_default_d", { tags: ["kube_service_other_default_d"] }),
      balancer("neighbour", "kube_service_management-2_default_a"),
      balancer("api", `${NETWORK}-kubeapi`),
    ];
    cloud.project.floatingips = [
      address("made", "Floating IP for Kubernetes external service a"),
      address("given", ""),
    ];
    expect(await lifecycle.tenancy.sweep(tenant().site)).toHaveLength(2);
    expect(cloud.writes.map(([, path]) => path)).toEqual([
      "floatingips/ip-of-made",
      "loadbalancers/made",
      "loadbalancers/given",
    ]);
  });

  test("first makes an address that a Service asks to keep the tenant's own", async () => {
    const finalizers = ["service.kubernetes.io/load-balancer-cleanup"];
    const annotations = { "loadbalancer.openstack.org/keep-floatingip": "true" };
    let services = [{ name: "a", annotations }, { name: "b" }].map((item) => ({
      metadata: { ...item, namespace: "web", finalizers },
    }));
    cloud.project.floatingips = ["a", "b"].map((id) =>
      address(id, `Floating IP for Kubernetes external service web/${id} from cluster management`),
    );
    await lifecycle.tenancy.deleteLoadBalancers(tenant().site, {
      list: async () => services,
      delete: async () => (services = []),
    });
    expect(cloud.writes).toEqual([
      ["PUT", "floatingips/ip-of-a", { description: "Kept for web/a from cluster management" }],
    ]);
  });

  test("that does not answer suspends its units, so that none is uninstalled with its claims", async () => {
    const cluster = (name) => ({
      kind: "Cluster",
      metadata: { name },
      spec: { infrastructureRef: { kind: "OpenStackCluster" } },
    });
    const kubeconfig = {
      "current-context": "a",
      contexts: [{ name: "a", context: { cluster: "a" } }],
      clusters: [{ name: "a", cluster: { server: "https://127.0.0.1:1" } }],
    };
    const held = { clusters: ["stays", "goes"].map(cluster), floatingips: [] };
    const management = {
      discover: async () => [{ kind: "HelmRelease", group: "helm.toolkit.fluxcd.io" }],
      list: async (type, { namespace }) => held[type.split(".")[0]] ?? [`a unit of ${namespace}`],
      get: async () => ({ kind: "Secret", data: { value: btoa(JSON.stringify(kubeconfig)) } }),
      patch: jest.fn(),
    };
    jest.spyOn(lifecycle.tenancy, "retainVolumes").mockResolvedValueOnce([]).mockRejectedValueOnce(new Error("silent"));
    await keepData(management, ["stays"]);
    expect(management.patch).not.toHaveBeenCalled();
    await keepData(management, ["stays"]);
    expect(management.patch.mock.calls).toEqual([
      ["a unit of goes", { spec: { suspend: true } }, { fieldManager: "kubectl-patch" }],
    ]);
  });

  test("waits, after a move, until the control plane's controller would see its machines", async () => {
    const cluster = { kind: "Cluster", metadata: { name: "management" } };
    const machine = { kind: "Machine", metadata: { name: "m", labels: { "cluster.x-k8s.io/control-plane": "" } } };
    const deletedAmong = async (...objects) => {
      const kube = { list: async () => objects, delete: jest.fn() };
      await expect(deleteAndSweep(kube, "management", undefined, { seconds: 0 })).rejects.toThrow("Gave up");
      return [...new Set(kube.delete.mock.calls.flat(2))];
    };
    const reconciled = { ...cluster, status: { initialization: { infrastructureProvisioned: true } } };
    expect(await deletedAmong(cluster, machine)).toEqual([]);
    expect(await deletedAmong(reconciled, machine)).toEqual([reconciled]);
    expect(await deletedAmong(cluster)).toEqual([cluster]);
  });

  test("sweeps nothing while a machine runs", async () => {
    running();
    cloud.project.loadbalancers = [balancer("made", "kube_service_management_default_a")];
    const kube = { list: async () => [{ kind: "Machine", metadata: { name: "m" } }], delete: jest.fn() };
    await expect(deleteAndSweep(kube, "management", tenant(), { seconds: 0 })).rejects.toThrow(
      "Machine m still exists",
    );
    expect(cloud.writes).toEqual([]);
  });

  test("keeps and lists Cinder's volumes, and no others", async () => {
    const volume = (name, driver) => ({
      metadata: { name },
      spec: {
        persistentVolumeReclaimPolicy: "Delete",
        capacity: { storage: "1Gi" },
        claimRef: { namespace: "db", name: "data" },
        csi: { driver, volumeHandle: "abc" },
      },
    });
    const volumes = [volume("pv-1", "cinder.csi.openstack.org"), volume("pv-2", "driver.longhorn.io")];
    const kube = { list: async () => volumes, patch: jest.fn() };
    expect(await lifecycle.tenancy.retainVolumes(kube)).toEqual(["abc (pv-1, 1Gi, the claim db/data)"]);
    expect(kube.patch.mock.calls).toEqual([[volumes[0], { spec: { persistentVolumeReclaimPolicy: "Retain" } }]]);
  });
});
