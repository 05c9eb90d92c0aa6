import { planBetween } from "../../components/plan/plan";
import { parseStack } from "../../components/platform/parse";
import { revealFrom } from "../../lib/secrets";
import { noUpstream } from "../../lib/upstream";
import { parseYaml } from "../../lib/yaml";
import { CA, config, find, problems, rendered } from "../support/stacks";
import { withKustomize } from "../support/suites";

const [OCTAVIA, VIP] = ["capo-kubeadm", "capo-rke2"];
const capo = (settings, rest = {}) => ({ cluster: { capo: settings, ...rest } });
const warnings = (name, changes) => parseStack(config(name, changes)).warnings;
const planFor = async (name, changes) => planBetween(await rendered(name), await rendered(name, changes));
const controllerFiles = (objects) => find(objects, "Secret", "cloud-config").stringData;
const confOf = async (name, changes) => controllerFiles(await rendered(name, changes))["cloud.conf"].split("\n");
const withCloudsYaml = async (entry) =>
  controllerFiles(
    await rendered(
      OCTAVIA,
      { cluster: { backup: null } },
      noUpstream,
      revealFrom({ openstack: `clouds:\n  openstack:\n${entry}` }),
    ),
  );

describe("the cloud controller", () => {
  test("gets the provider and the external network, and render shows them", async () => {
    const id = "11111111-2222-3333-4444-555555555555";
    expect(await confOf(OCTAVIA, capo({ loadBalancerProvider: "ovn" }))).toEqual(
      expect.arrayContaining([
        "tls-insecure = <secret openstack>",
        'lb-provider = "ovn"',
        "lb-method = SOURCE_IP_PORT",
        "floating-network-id = <ID of the network public>",
      ]),
    );
    expect(await confOf(OCTAVIA, capo({ externalNetwork: { name: null, id } }))).toContain(
      `floating-network-id = ${id}`,
    );
  });

  test.each([
    [{}, false],
    [{ serviceLoadBalancers: true }, true],
    [{ loadBalancerProvider: "ovn" }, true],
  ])("with a virtual IP and %j, serves Services: %s", async (settings, enabled) => {
    expect(await confOf(VIP, capo(settings))).toContain(`enabled = ${enabled}`);
  });

  test.each([
    ["    verify: false\n", true],
    ["    verify: No\n", true],
    ["    verify: true\n", false],
    ["    region_name: One\n", false],
  ])("with %j in clouds.yaml, has tls-insecure %s", async (entry, insecure) => {
    expect((await withCloudsYaml(entry))["cloud.conf"]).toContain(`tls-insecure = ${insecure}\n`);
  });

  test("gets no cacert path, which would stop it, and the rest as it was typed", async () => {
    const { "clouds.yaml": text } = await withCloudsYaml("    auth: {password: 0123}\n    cacert: /home/me/ca.pem\n");
    expect([parseYaml(text, "it").clouds.openstack.cacert, text]).toEqual([
      null,
      expect.stringContaining("password: 0123"),
    ]);
  });

  test("only capo.ca is ever the only root, for it and for CAPO", async () => {
    const roots = (objects) => [
      find(objects, "Secret", "management-cloud-config").stringData.cacert,
      controllerFiles(objects)["ca.pem"],
      controllerFiles(objects)["cloud.conf"].includes("ca-file"),
    ];
    expect(roots(await rendered(OCTAVIA, { extraCaCerts: CA }))).toEqual([undefined, undefined, false]);
    expect(roots(await rendered(OCTAVIA, capo({ ca: CA })))).toEqual([CA, CA, true]);
    expect(warnings(OCTAVIA, { extraCaCerts: CA })).toContainEqual(
      expect.stringContaining("the unit cinder-csi reads"),
    );
  });
});

test("with OVN, which keeps a client's address, the workers' node ports admit anyone", async () => {
  const rules = async (changes) =>
    find(await rendered(OCTAVIA, changes), "OpenStackCluster").spec.managedSecurityGroups.workerNodesSecurityGroupRules;
  const range = { portRangeMin: 30000, portRangeMax: 32767 };
  expect(await rules(capo({ loadBalancerProvider: "ovn" }))).toMatchObject([
    { protocol: "tcp", ...range },
    { protocol: "udp", ...range },
  ]);
  expect(await rules()).toBeUndefined();
});

test("ORC is given no floating IP, which it would release", async () => {
  const objects = await rendered(
    VIP,
    capo({ externalNetwork: { name: "public" } }, { endpoint: { floatingIp: "203.0.113.10" } }),
  );
  expect(objects.filter(({ apiVersion }) => apiVersion.includes("k-orc")).map(({ kind }) => kind)).toEqual([
    "Network",
    "Subnet",
    "Port",
  ]);
});

test("a policy gives each pool a server group of its own, and a pool may name an existing one instead", async () => {
  const workers = { default: { capo: { serverGroup: { name: "theirs" } } } };
  const objects = await rendered(OCTAVIA, capo({ serverGroup: { policy: "soft-anti-affinity" } }, { workers }));
  const name = "coppice_management_control-plane_soft-anti-affinity";
  const ofKind = (kind) => objects.filter((item) => item.kind === kind);
  expect(ofKind("ServerGroup").map(({ spec }) => spec.resource)).toEqual([{ name, policy: "soft-anti-affinity" }]);
  expect(ofKind("OpenStackMachineTemplate").map(({ spec }) => spec.template.spec.serverGroup)).toEqual([
    { filter: { name } },
    { filter: { name: "theirs" } },
  ]);
});

describe("validate", () => {
  const subnet = (cidr) => capo({ network: { subnet: cidr } });

  test("warns of the default name until one is written", () => {
    const unique = expect.stringContaining("cluster.name: must be unique in the OpenStack project");
    expect(warnings(OCTAVIA)).toContainEqual(unique);
    expect(warnings(OCTAVIA, { cluster: { name: "management" } })).not.toContainEqual(unique);
  });

  test.each([
    [subnet("192.168.10.0/29"), "192.168.10.0/29 has addresses for 3 machines, and the cluster has 5"],
    [capo({ volumes: [{ name: "root", sizeGiB: 1 }] }), "CAPO reserves the name root"],
    [capo({ volumes: [1, 2].map((sizeGiB) => ({ name: "a", sizeGiB })) }), "two volumes of one name"],
    [capo({ serverGroup: { name: "a", policy: "affinity" } }), "needs exactly one of name, id, policy"],
  ])("refuses %j", (changes, message) => {
    expect(problems(OCTAVIA, changes)).toContainEqual(expect.stringContaining(message));
  });

  test("only warns of a subnet that has no room for the surge", () => {
    const changes = capo({ network: { subnet: "192.168.10.0/28" } }, { workers: { default: { replicas: 8 } } });
    expect(warnings(OCTAVIA, changes)).toContainEqual(expect.stringContaining("11 machines, and a rollout needs 12"));
  });
});

describe("plan", () => {
  const patch = (op, path, value) => ({
    cluster: { patches: [{ target: { kind: "OpenStackCluster" }, patch: [{ op, path: `/spec/${path}`, value }] }] },
  });

  test.each([
    [
      OCTAVIA,
      capo({ externalNetwork: { name: "other" } }),
      "cluster.capo.externalNetwork: CAPO does not let externalNetwork change",
    ],
    [
      VIP,
      capo({ externalNetwork: { name: "public" } }),
      "cluster.capo.externalNetwork: CAPO does not let externalNetwork change",
    ],
    [OCTAVIA, capo({ loadBalancerProvider: "ovn" }), "cluster.capo.loadBalancerProvider: CAPO does not let"],
  ])("on %s refuses %j", async (name, changes, message) => {
    expect((await planFor(name, changes)).refusals).toEqual([expect.stringContaining(message)]);
  });

  test("lets through what CAPO's webhook does", async () => {
    const changes = capo({
      network: { dnsServers: ["192.0.2.54"] },
      allowAllInClusterTraffic: true,
      controlPlaneFailureDomains: ["a"],
      cloud: "other",
    });
    expect((await planFor(OCTAVIA, changes)).refusals).toEqual([]);
  });

  withKustomize("with patches", () => {
    test.each([
      [["add", "tags", ["a"]], ["does not let tags change"]],
      [["remove", "managedSecurityGroups"], ["managedSecurityGroups be removed"]],
      [["add", "apiServerLoadBalancer/monitor", { delay: 3 }], []],
    ])("%j", async (operation, messages) => {
      expect((await planFor(OCTAVIA, patch(...operation))).refusals).toEqual(messages.map(expect.stringContaining));
    });
  });

  test("says that a machine's own volumes go with it", async () => {
    const data = async (name) => (await planFor(name, capo({ flavor: "other" }))).replacements[0].data;
    expect([await data(OCTAVIA), await data(VIP)]).toEqual([
      "their own volumes (root) are deleted with them",
      undefined,
    ]);
  });
});
