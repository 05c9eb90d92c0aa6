// What Coppice asks of OpenStack and does to it, against a stand-in for its APIs.
import { INFRASTRUCTURES } from "../../components/cluster/infrastructure";
import { deleteAndSweep } from "../../components/cluster/deletion";
import { attach, claim, tenantOf } from "../../components/cluster/tenancy";
import { keepData } from "../../components/cluster/vacate";
import { pathText } from "../../components/platform/issues";
import { merge } from "../../lib/data";
import { revealFrom } from "../../lib/secrets";
import { openStackStandIn } from "../support/openstack";
import { stackOf } from "../support/stacks";

jest.mock("../../lib/progress", () => ({
  ...jest.requireActual("../../lib/progress"),
  log: () => {},
  retry: (goal, timeout, action) => action(),
}));

const { lifecycle } = INFRASTRUCTURES.capo;
const VIP = "capo-rke2";
const NETWORK = "k8s-clusterapi-cluster-management-management";
let cloud;

beforeAll(async () => (cloud = await openStackStandIn()));
beforeEach(() => cloud.reset());
afterAll(() => cloud.stop());

const clusterOf = (changes = {}, name = "capo-kubeadm") =>
  stackOf(name, { cluster: merge({ capo: { ca: cloud.ca } }, changes) }).management;
const tenant = (changes, name) => tenantOf(clusterOf(changes, name), revealFrom({ openstack: cloud.cloudsYaml() }));

async function survey(changes, { name, yaml = cloud.cloudsYaml(), deployed = [], replaced = [] } = {}) {
  const context = { command: "up", reveal: revealFrom({ openstack: yaml }), deployed, replaced };
  const problems = await lifecycle.survey([clusterOf(changes, name)], context);
  return problems.map(({ path, message, warning }) => `${warning ? "warning: " : ""}${pathText(path)}: ${message}`);
}

/** Puts the shipped kubeadm stack's five machines in the project. */
function running() {
  const server = (pool, vcpus) => (suffix) => ({ name: `management-${pool}-${suffix}`, flavor: { vcpus, ram: 1 } });
  cloud.project.networks.push({ id: "own", name: NETWORK, subnets: ["own-subnet"] });
  cloud.project.servers = [
    ...["aaaaa", "bbbbb", "ccccc"].map(server("control-plane", 4)),
    ...["xxxxx-aaaaa", "xxxxx-bbbbb"].map(server("default", 8)),
  ];
  return { deployed: [{ name: "management" }] };
}

describe("the look at the cloud", () => {
  test.each(["capo-kubeadm", VIP])("finds nothing wrong with %s, and writes nothing", async (name) => {
    expect([await survey({}, { name }), cloud.writes]).toEqual([[], []]);
    expect(cloud.login.identity.password.user).toEqual({ name: "u", password: "0123", domain: { name: "Default" } });
  });

  test("reports every problem at once, each once, with what the cloud does have", async () => {
    const capo = {
      image: { name: "typo" },
      flavor: "huge",
      keyPair: "me",
      rootVolume: { sizeGiB: 50, type: "nvme" },
      serverGroup: { name: "spread" },
      securityGroups: [{ name: "web" }],
      controlPlaneFailureDomains: ["east"],
      loadBalancerProvider: "ovn",
    };
    const workers = { default: { capo: { failureDomain: "west" } } };
    expect((await survey({ capo, workers, endpoint: { floatingIp: "203.0.113.99" } })).sort()).toEqual([
      "cluster.capo.controlPlaneFailureDomains: the cloud has no availability zone east; it has nova",
      "cluster.capo.flavor: the cloud has no flavor huge; it has m1.large, m1.xlarge",
      "cluster.capo.image: the cloud has no image typo; it has sles-15, ubuntu-2404-kube-v1.34.3",
      "cluster.capo.keyPair: the cloud has no key pair me; it has ops",
      "cluster.capo.loadBalancerProvider: the cloud has no Octavia provider ovn; it has amphora",
      "cluster.capo.rootVolume: the cloud has no volume type nvme; it has ssd",
      "cluster.capo.securityGroups: the cloud has no security group web",
      "cluster.capo.serverGroup: the cloud has no server group spread",
      "cluster.endpoint.floatingIp: 203.0.113.99 is not allocated to the project demo, and a tenant may not choose an address; use 203.0.113.10, or run: openstack floating ip create public",
      "cluster.workers.default.capo.failureDomain: the cloud has no availability zone west; it has nova",
    ]);
  });

  test.each([
    ["a namesake image", (p) => p.images.push(p.images[0]), "has 2 of the image ubuntu"],
    ["an image that is too large", (p) => (p.images[0].min_disk = 60), "needs a root disk of 60 GiB, found 50"],
    ["a floating IP in use", (p) => (p.floatingips[0].port_id = "x"), "203.0.113.10 is in use by the port x"],
    ["no external network", (p) => p.networks.shift(), "has no external network public"],
    ["no Octavia", (p) => p.services.pop(), "a loadBalancer needs Octavia"],
    [
      "too few cores",
      (p) => (p.limits = { maxTotalCores: 30, totalCoresUsed: 4 }),
      "26 of 30 cores left, and this update needs 28",
    ],
    ["no router left", (p) => (p.quota = { router: { limit: 1, used: 1 } }), "0 of 1 routers left"],
    ["no load balancer left", (p) => (p.quota = { load_balancer: 0 }), "0 of 0 load balancers left"],
  ])("refuses %s", async (_, change, message) => {
    change(cloud.project);
    expect(await survey()).toEqual([expect.stringMatching(new RegExp(`^cluster.*${message}`))]);
  });

  test.each([
    ["another network", (p) => (p.networks[1].name = "other"), "has no network mgmt; it has other, public"],
    [
      "another subnet",
      (p) => (p.subnets[0].cidr = "10.0.0.0/24"),
      "subnets of mgmt (10.0.0.0/24), found 192.168.10.0/24",
    ],
    ["the gateway", (p) => (p.subnets[0].gateway_ip = "192.168.10.5"), "must not be the gateway"],
    [
      "a taken address",
      (p) => p.ports.push({ id: "1", name: "db", network_id: "mgmt-id", address: "192.168.10.5" }),
      "in use by the port db",
    ],
  ])("with a virtual IP, refuses %s", async (_, change, message) => {
    change(cloud.project);
    expect(await survey({}, { name: VIP })).toEqual([expect.stringContaining(message)]);
  });

  test("takes the cluster's own addresses for its own, and lets an administrator choose one", async () => {
    cloud.project.ports.push({ id: "1", name: "management-api", network_id: "mgmt-id", address: "192.168.10.5" });
    cloud.project.floatingips[0].port_id = "1";
    const changes = (floatingIp) => ({ endpoint: { floatingIp }, capo: { externalNetwork: { name: "public" } } });
    expect(await survey(changes("203.0.113.10"), { name: VIP })).toEqual([]);
    cloud.project.roles.push("admin");
    expect(await survey(changes("203.0.113.77"), { name: VIP })).toEqual([]);
  });

  test("names the cause when it cannot log in, and never the password", async () => {
    const [noCa, cacert] = [{ capo: { ca: null } }, "    cacert: /home/me/ca.pem\n"];
    expect([
      ...(await survey({ capo: { cloud: "paris" } })),
      ...(await survey({}, { yaml: cloud.cloudsYaml("", "hunter2") })),
      ...(await survey({}, { yaml: cloud.cloudsYaml("", '"hunter2') })),
      ...(await survey({}, { yaml: "/home/me/clouds.yaml" })),
      ...(await survey(noCa, { yaml: cloud.cloudsYaml(cacert) })),
      ...(await survey(noCa, { yaml: cloud.cloudsYaml(`${cacert}    verify: False\n`) })),
    ]).toEqual([
      "cluster.capo.cloudsYaml: clouds.yaml has no entry paris; set capo.cloud to one of openstack",
      "cluster.capo.cloudsYaml: the cloud refuses the credentials of the entry openstack: Keystone answered POST /v3/auth/tokens with status 401",
      expect.stringMatching(/^cluster.capo.cloudsYaml: clouds.yaml is not valid YAML, at line \d$/),
      expect.stringContaining("must hold the content of clouds.yaml"),
      expect.stringMatching(/^cluster.capo.ca: .*certificate.*cacert: \/home\/me\/ca.pem, a path that no node/),
      expect.stringMatching(/^warning: .*is a path that no node has/),
    ]);
  });

  test("an application credential logs in with no scope", async () => {
    const yaml = `clouds: {openstack: {auth: {auth_url: "${cloud.url}", application_credential_id: a, application_credential_secret: 0123}}}`;
    expect([await survey({}, { yaml }), cloud.login.scope]).toEqual([[], undefined]);
  });

  test("for a cluster that runs, a missing image or a full quota stops only an update that needs machines", async () => {
    const deployed = running();
    cloud.project.images = [];
    cloud.project.limits = { maxTotalCores: 32, totalCoresUsed: 28 };
    const room = "cluster.capo: the project's quota has 4 of 32 cores left, and";
    const image = "cluster.capo.image: the cloud has no image ubuntu-2404-kube-v1.34.3";
    expect(await survey({}, deployed)).toEqual([
      `warning: ${image}`,
      `warning: ${room} a rollout would need 8, counting its surge`,
    ]);
    expect(await survey({}, { ...deployed, replaced: [{ cluster: "management", pool: "default" }] })).toEqual([
      image,
      `${room} this update needs 8, counting its surge`,
    ]);
    expect(await survey({ workers: { default: { replicas: 3 } } }, deployed)).toEqual([
      image,
      `${room} this update needs 8`,
    ]);
  });

  test("lets an edit repair a rollout whose surge has taken the last of the quota", async () => {
    const deployed = running();
    cloud.project.servers.push({ name: "management-default-yyyyy-aaaaa", flavor: { vcpus: 8, ram: 1 } });
    cloud.project.limits = { maxTotalCores: 36, totalCoresUsed: 36 };
    const problems = await survey({}, { ...deployed, replaced: [{ cluster: "management", pool: "default" }] });
    expect(problems.filter((text) => !text.startsWith("warning"))).toEqual([]);
  });

  test("only warns a running cluster of a namesake network or a lost provider, and the controller does without", async () => {
    const deployed = running();
    const changes = { capo: { loadBalancerProvider: "f5" } };
    cloud.project.networks.push({ id: "second", name: "public", "router:external": true });
    expect(await survey(changes, deployed)).toEqual([
      expect.stringMatching(/^warning: .*2 of the external network public/),
      expect.stringMatching(/^warning: .*no Octavia provider f5/),
    ]);
    expect(await lifecycle.tenancy.lookUp(tenant(changes).site)).toEqual({
      "<ID of the network public>": '""',
      'lb-provider = "f5"\n': "",
    });
  });

  test("refuses credentials that lead a running cluster to another project", async () => {
    expect(await survey({}, { deployed: [{ name: "management" }] })).toEqual([
      expect.stringMatching(/^cluster.capo.cloudsYaml: leads to the project demo, which does not have/),
    ]);
  });
});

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
    expect(management.patch.mock.calls).toEqual([["a unit of goes", { spec: { suspend: true } }]]);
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
