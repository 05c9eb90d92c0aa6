// What a delete takes from today's stack file, and what it does not.
import fs from "node:fs";
import path from "node:path";
import { openCurrentSession, withToday } from "../../cli/steps/today";
import { claimNamespace } from "../../components/bootstrap-cluster/access";
import { tenantOf } from "../../components/cluster/tenancy";
import { renewSecrets } from "../../components/management-cluster/renewal";
import { teardown } from "../../components/management-cluster/teardown";
import { openSession } from "../../components/platform/session";
import { base64, fromBase64 } from "../../lib/data";
import { privateFile, scratchFolder, writeTree } from "../../lib/files";
import { forApply, namespace, object, secret } from "../../lib/objects";
import { toYaml } from "../../lib/yaml";
import { Calls, FakeKube } from "../support/fake-kube";
import { installProviders } from "../support/fake-site";
import { openStackStandIn } from "../support/openstack";
import { config, stackOf } from "../support/stacks";

let mockApis, mockRoot;
jest.mock("../../lib/kube", () => ({ openKube: (_, text) => mockApis.at(text) }));
jest.mock("../../lib/credentials", () => ({ connect: async () => mockApis.management }));
jest.mock("../../lib/docker", () => ({
  requireDocker: async () => {},
  containersOf: async (name) => (name.includes("bootstrap") ? [] : ["a machine"]),
}));

const credentials = { cluster: "management", server: "https://203.0.113.10:6443" };
const CORE = "cluster.x-k8s.io/v1beta2";
const cluster = (spec = {}) => object(CORE, "Cluster", { name: "management", namespace: "management" }, { spec });
let said;

beforeEach(() => {
  const [management, old, other] = ["management", "old", "other"].map((name) => new FakeKube(name, new Calls()));
  installProviders(management);
  for (const name of ["management", "edge"]) management.store.create(namespace(name));
  const at = (text) =>
    Object.assign(Object.create(text.includes("other") ? other : old), { kubeconfig: privateFile("kubeconfig", text) });
  mockApis = { management, old, other, at };
  mockRoot = scratchFolder();
  writeTree(mockRoot, { "Pulumi.yaml": "name: p\nruntime: nodejs\nstackConfigDir: stacks\n" });
  jest.spyOn(process, "cwd").mockImplementation(() => mockRoot);
  said = "";
  jest.spyOn(console, "error").mockImplementation((line) => (said += `${line}\n`));
});
afterEach(() => {
  jest.restoreAllMocks();
  for (const name of ["COPPICE_SAME_SITE", "COPPICE_STACK_FILE"]) Reflect.deleteProperty(process.env, name);
});

/** The shipped stacks are read from the checkout. */
function fromCheckout(read) {
  const root = mockRoot;
  mockRoot = path.join(__dirname, "..", "..");
  const result = read();
  mockRoot = root;
  return result;
}

const storedInput = (base, changes, secrets = {}) => ({
  format: 1,
  id: "p/prod",
  config: fromCheckout(() => stackOf(base, changes).config),
  secrets,
  credentials,
});

function writeToday(base, changes, secrets = {}, file = "stacks/Pulumi.prod.yaml") {
  const sources = Object.fromEntries(Object.keys(secrets).map((name) => [name, { file: name, env: null }]));
  const settings = fromCheckout(() => config(base, { secrets: sources, ...changes }));
  const keys = Object.entries(settings).map(([key, value]) => [`coppice:${key}`, value]);
  writeTree(mockRoot, { ...secrets, [file]: toYaml({ config: Object.fromEntries(keys) }) });
}

test("a delete takes today's mirror, image, proxies and timeouts, and keeps the cluster that it stored", async () => {
  writeToday("capd", {
    mirror: { files: "https://new.example.net" },
    proxies: { httpProxy: "http://proxy.example.net" },
    timeouts: { ready: "1m" },
    bootstrap: { image: "new" },
    cluster: { name: "renamed", controlPlane: { replicas: 5 } },
  });
  const { stack } = await openCurrentSession(storedInput("capd", { mirror: { files: "https://old.example.net" } }));
  expect(stack.settings).toMatchObject({
    mirror: { files: "https://new.example.net" },
    timeouts: { ready: 60 },
    bootstrap: { image: "new" },
  });
  expect(stack.management).toMatchObject({
    name: "management",
    controlPlane: { replicas: 1 },
    proxy: { http: "http://proxy.example.net" },
  });
  expect(said).toBe("Using today's mirror, proxies, timeouts, bootstrap.image.\n");
});

test("an unchanged file changes nothing, and is not mentioned", async () => {
  writeToday("capd", {});
  const input = storedInput("capd");
  expect([(await openCurrentSession(input)).stack.settings, said]).toEqual([openSession(input).stack.settings, ""]);
});

test.each([
  ["missing", undefined],
  ["not YAML", "config: ["],
  ["invalid", "config: {'coppice:cluster': {infrastructure: none}}"],
])("a file that is %s leaves the stored settings, with a notice", async (_, text) => {
  if (text) writeTree(mockRoot, { "stacks/Pulumi.prod.yaml": text });
  const { stack } = await openCurrentSession(storedInput("capd", { mirror: { files: "/old" } }));
  expect([stack.settings.mirror.files, said]).toEqual([
    "/old",
    expect.stringMatching(/^Using the stored settings: .*\n$/),
  ]);
});

test("COPPICE_STACK_FILE serves a platform that has no stack file", async () => {
  writeToday("capd", { mirror: { files: "/another" }, cluster: { name: "another" } }, {}, "a.yaml");
  writeToday("capd", { mirror: { files: "/new" } }, {}, "b.yaml");
  process.env.COPPICE_STACK_FILE = "a.yaml:b.yaml";
  const { stack } = await openCurrentSession({ ...storedInput("capd"), id: "p/prod/east" });
  expect(stack.settings.mirror.files).toBe("/new");
});

describe("the bootstrap cluster's kubeconfig", () => {
  const kubeconfig = (server, token, ca = "ca") =>
    JSON.stringify({
      "current-context": "c",
      contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
      clusters: [
        { name: "c", cluster: { server: `https://${server}.invalid`, "certificate-authority-data": base64(ca) } },
      ],
      users: [{ name: "u", user: { token } }],
    });
  const existing = { bootstrap: { kubeconfig: { secret: "k" } } };
  const OLD = kubeconfig("old", "expired");
  const input = () => storedInput("capd", { ...existing, secrets: { k: { env: "K" } } }, { k: OLD });
  const inUse = async () => {
    const { stack, reveal } = await openCurrentSession(input());
    return reveal(stack.settings.bootstrap.kubeconfig);
  };

  test.each([
    ["only its credentials differ", kubeconfig("old", "new"), () => {}],
    [
      "it leads to this stack's namespace",
      kubeconfig("moved", "new"),
      () => claimNamespace({ kube: mockApis.old }, openSession(input())),
    ],
    [
      "the cluster manages itself",
      kubeconfig("other", "new", "ca2"),
      () => mockApis.management.store.create(cluster()),
    ],
    [
      "the user vouches for it",
      kubeconfig("other", "new", "ca2"),
      () => (process.env.COPPICE_SAME_SITE = "management"),
    ],
  ])("is today's where %s", async (_, k, arrange) => {
    await arrange();
    writeToday("capd", existing, { k });
    expect([await inUse(), said]).toEqual([k, "Using today's bootstrap.kubeconfig.\n"]);
  });

  test.each([
    ["the machines may be in the old cluster's care", () => {}],
    ["a move is under way", () => mockApis.management.store.create(cluster({ paused: true }))],
    ["today's does not answer", () => (mockApis.other.isUp = () => false)],
    [
      "today's has another stack's cluster of that name, whatever the user says",
      () => {
        process.env.COPPICE_SAME_SITE = "management";
        mockApis.management.store.create(cluster());
        mockApis.other.store.create(namespace("management"));
      },
    ],
  ])("stays the stored one where %s", async (_, arrange) => {
    arrange();
    writeToday("capd", existing, { k: kubeconfig("other", "new") });
    expect([await inUse(), said]).toEqual([
      OLD,
      expect.stringMatching(/^warning: using the stored credentials for the bootstrap/),
    ]);
  });

  test("stays the stored one where today's secret cannot be read, and the rest is still today's", async () => {
    writeToday("capd", { ...existing, timeouts: { ready: "1m" } }, { k: "gone" });
    fs.rmSync(path.join(mockRoot, "k"));
    expect([await inUse(), said]).toEqual([
      OLD,
      expect.stringMatching(/secret k: .*missing.*\nUsing today's timeouts/),
    ]);
  });

  test("a teardown deletes no namesake in a bootstrap cluster that stacks share", async () => {
    const { old } = mockApis;
    installProviders(old);
    await claimNamespace({ kube: old }, openSession({ ...input(), id: "p/other" }));
    old.store.create(cluster());
    await expect(teardown(openSession(input()), credentials)).rejects.toThrow("not this stack's");
    expect(old.store.all("Cluster")).toHaveLength(1);
  });

  test("is neither added nor dropped", async () => {
    writeToday("capd", {});
    expect(await inUse()).toBe(OLD);
    writeToday("capd", existing, { k: OLD });
    expect((await openCurrentSession(storedInput("capd"))).stack.settings.bootstrap.kubeconfig).toBeUndefined();
  });
});

test("a rotated BMC password reaches the Secrets that exist, and no other is made", async () => {
  writeToday("capm3-kubeadm", {}, { bmc: "admin:new" });
  const { stack, reveal, renewed } = await openCurrentSession(storedInput("capm3-kubeadm", {}, { bmc: "admin:old" }));
  const { management: kube } = mockApis;
  kube.store.create(
    forApply(secret({ name: "server-1-bmc", namespace: "management" }, { username: "admin", password: "old" })),
  );
  await renewSecrets(kube, stack.management, reveal);
  expect([renewed, kube.store.all("Secret").map(({ data }) => fromBase64(data.password))]).toEqual([
    ["management"],
    ["new"],
  ]);
});

test("a BMC password that has not changed in the stack overwrites no Secret that was mended by hand", async () => {
  writeToday("capm3-kubeadm", {}, { bmc: "admin:old" });
  expect((await openCurrentSession(storedInput("capm3-kubeadm", {}, { bmc: "admin:old" }))).renewed).toEqual([]);
});

describe("clouds.yaml", () => {
  let cloud;
  beforeAll(async () => (cloud = await openStackStandIn()));
  beforeEach(() => cloud.reset());
  afterAll(() => cloud.stop());

  const settings = () => {
    const own = fromCheckout(() => config("capo-kubeadm", { cluster: { backup: null } }).cluster);
    const edge = { ...own, endpoint: { type: "loadBalancer", floatingIp: "203.0.113.11" } };
    return { extraCaCerts: cloud.ca, workloadClusters: { edge } };
  };
  const old = () => cloud.cloudsYaml("", "expired");
  const input = () => storedInput("capo-kubeadm", settings(), { openstack: old() });
  const elsewhere = () => cloud.cloudsYaml().replace("project_name: demo", "project_name: other");
  async function inUse(openstack) {
    writeToday("capo-kubeadm", settings(), { openstack });
    const { stack, reveal } = await openCurrentSession(input());
    return tenantOf(stack.management, reveal).site.cloudsYaml;
  }
  const addMachine = (id) =>
    mockApis.management.store.create(
      object(CORE, "Machine", { name: "m", namespace: "management" }, { spec: { providerID: `openstack:///${id}` } }),
    );

  test("is today's for the same project", async () => expect(await inUse(cloud.cloudsYaml())).toBe(cloud.cloudsYaml()));

  test("stays the stored one where today's password is wrong", async () => {
    expect([await inUse(cloud.cloudsYaml("", "typo")), said]).toEqual([old(), expect.stringContaining("status 401")]);
  });

  test("is today's for a project that it names otherwise only if the cluster's own servers are there", async () => {
    addMachine("ours");
    cloud.project.servers = [{ id: "namesake", name: "m" }];
    expect([await inUse(elsewhere()), said]).toEqual([old(), expect.stringContaining("COPPICE_SAME_SITE=management")]);
    cloud.project.servers.push({ id: "ours", name: "m" });
    expect(await inUse(elsewhere())).toBe(elsewhere());
  });

  test.each([
    ["the same project", () => cloud.cloudsYaml(), () => cloud.cloudsYaml()],
    ["another project", elsewhere, old],
  ])("for %s, a workload cluster's delete and its provider agree", async (_, today, expected) => {
    const { stack, reveal } = openSession(input());
    const { store } = mockApis.management;
    store.create(forApply(secret({ name: "edge-cloud-config", namespace: "edge" }, { "clouds.yaml": old() })));
    writeToday("capo-kubeadm", settings(), { openstack: today() });
    writeToday(
      "capo-kubeadm",
      { ...settings(), cluster: { endpoint: { floatingIp: "203.0.113.99" } } },
      {},
      "stacks/Pulumi.dev.yaml",
    );
    const stored = { id: "p/prod", credentials, timeout: { seconds: 1 }, tenant: tenantOf(stack.workloads[0], reveal) };
    const { tenant } = await withToday("edge", stored);
    expect([tenant.site.cloudsYaml, fromBase64(store.all("Secret")[0].data["clouds.yaml"])]).toEqual([
      expected(),
      expected(),
    ]);
  });

  test.each([["p/staging"], [undefined]])(
    "a workload cluster of the stack %s never reads another's file",
    async (id) => {
      const { stack, reveal } = openSession(input());
      process.env.COPPICE_SAME_SITE = "edge";
      writeToday("capo-kubeadm", settings(), { openstack: elsewhere() });
      writeToday("capo-kubeadm", {}, {}, "stacks/Pulumi.staging.yaml");
      const stored = { id, credentials, timeout: { seconds: 1 }, tenant: tenantOf(stack.workloads[0], reveal) };
      expect([await withToday("edge", stored), said]).toEqual([
        stored,
        expect.stringMatching(/^Using the stored settings/),
      ]);
    },
  );
});
