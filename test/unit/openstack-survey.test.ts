// What Coppice asks of OpenStack before an update, against a stand-in for its APIs.
import { pathText } from "../../components/platform/issues";
import { revealFrom } from "../../lib/secrets";
import { cloud, clusterOf, lifecycle, running, tenant, VIP } from "../support/openstack-tenant";

async function survey(changes, { name, yaml = cloud.cloudsYaml(), deployed = [], replaced = [] } = {}) {
  const context = { command: "up", reveal: revealFrom({ openstack: yaml }), deployed, replaced };
  const problems = await lifecycle.survey([clusterOf(changes, name)], context);
  return problems.map(({ path, message, warning }) => `${warning ? "warning: " : ""}${pathText(path)}: ${message}`);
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
