// What Coppice asks of Docker, with a stand-in for that program on PATH.
import { gateStep } from "../../cli/steps/lifecycle";
import { keepDataStep } from "../../cli/steps/tenancy";
import { haltOf } from "../../components/cluster/halt";
import { clustersAmong } from "../../components/cluster/view";
import { isLost, removeHalted, shareCas } from "../../components/management-cluster/loss";
import { cleanup, teardown } from "../../components/management-cluster/teardown";
import { KIND_IMAGE } from "../../components/model/settings/bootstrap";
import { ownObjects } from "../../components/platform/objects";
import { machineChecks, siteChecks } from "../../components/platform/preflight";
import { fingerprint } from "../../lib/data";
import { inotifyWarnings } from "../../lib/docker-host";
import { PACKAGE_ROOT, scratchFolder } from "../../lib/files";
import { placeholders } from "../../lib/secrets";
import { fakeFleet } from "../support/fake-fleet";
import { CA, config, secretsNamed, stackOf } from "../support/stacks";
import { containersFor, ROOTFUL, stubDocker } from "../support/stub-docker";

let mockApi, mockBootstrap;
jest.mock("../../lib/kube", () => ({ ...jest.requireActual("../../lib/kube"), openKube: () => mockBootstrap }));
jest.mock("../../lib/credentials", () => ({ connect: async () => mockApi }));
jest.mock("../../cli/steps/today.js", () => jest.requireActual("../../cli/steps/today"), { virtual: true });
const SILENT = { name: "the cluster", checkReady: () => Promise.reject(new Error("connection refused")) };

const [NODE, HAPROXY] = ["kindest/node:v1.34.3", "kindest/haproxy:v20230606-42a2262b"];
const PUBLISHED = [KIND_IMAGE, NODE, HAPROXY];
const { PATH } = process.env;
let said;

function engine(world) {
  const stub = stubDocker(world);
  process.env.PATH = `${stub.folder}:${PATH}`;
  return stub;
}

beforeEach(() => {
  [said, mockApi] = [[], SILENT];
  process.env.COPPICE_CACHE = scratchFolder();
  delete process.env.COPPICE_ABANDON;
  delete process.env.COPPICE_WORKLOAD_CAS;
  jest.spyOn(console, "error").mockImplementation((line) => said.push(line));
});

describe("the engine", () => {
  const check = (name = "capd", changes = {}) => machineChecks(stackOf(name, changes), PACKAGE_ROOT, false).docker();
  const rootless = { ...ROOTFUL, SecurityOptions: [...ROOTFUL.SecurityOptions, "name=rootless"] };

  test("passes in silence, and asks no registry, if it is rootful and has the image, even with cgroup v1", async () => {
    const stub = engine({ local: [KIND_IMAGE], info: { ...ROOTFUL, CgroupVersion: "1", CgroupDriver: "cgroupfs" } });
    await check();
    expect(said).toEqual([]);
    expect(stub.calls()).not.toMatch(/^(manifest|pull)/m);
  });

  test.each([{ CgroupVersion: "1" }, { CgroupDriver: "none" }, { CPUShares: false }])(
    "is refused if it is rootless with %j, as kind would refuse it",
    async (lack) => {
      engine({ info: { ...rootless, ...lack } });
      await expect(check("capo-kubeadm")).rejects.toThrow("needs cgroup v2");
    },
  );

  test("may be rootless for kind, and with a warning for capd", async () => {
    engine({ info: rootless, local: PUBLISHED });
    await check("capo-kubeadm");
    expect(said).toEqual([]);
    await check();
    expect(said).toEqual([expect.stringMatching(/^warning: Docker is rootless/)]);
  });

  test("may not be Podman's shim for capd, and only with a warning for kind", async () => {
    engine({ info: { host: { buildahVersion: "1.39.3" }, version: { Version: "5.4.2" } } });
    await expect(check()).rejects.toThrow("Podman's shim");
    await check("capo-kubeadm");
    expect(said).toEqual([expect.stringMatching(/^warning: docker is Podman's shim/)]);
  });

  test("must be able to get kind's image", async () => {
    engine({ registry: PUBLISHED });
    await expect(check("capd", { bootstrap: { image: "kindest/node:v1.34.99" } })).rejects.toThrow(
      "bootstrap.image: Docker cannot pull kindest/node:v1.34.99",
    );
  });

  test("gets a warning for low inotify limits, if they are those of its own kernel", () => {
    const kernelWith = (instances) => (name) =>
      ({ "kernel/osrelease": "6.8.0", "fs/inotify/max_user_instances": instances })[name] ?? "123000";
    expect(inotifyWarnings({ kernel: "6.8.0" }, kernelWith("128"))).toEqual([
      expect.stringMatching(/is 128, .* sudo sysctl fs.inotify.max_user_instances=512$/),
    ]);
    expect(inotifyWarnings({ kernel: "6.8.0" }, kernelWith("512"))).toEqual([]);
    expect(inotifyWarnings({ kernel: "6.10.14-linuxkit" }, kernelWith("128"))).toEqual([]);
  });
});

describe("a node image", () => {
  const UNPUBLISHED = { cluster: { version: "v1.34.99" } };
  const check = (changes, deployed = []) =>
    siteChecks(stackOf("capd", changes), { command: "up", reveal: placeholders, deployed, replaced: [] }).capd();

  test.each([
    ["Docker's own store", undefined],
    [
      "containerd's store",
      'failed to resolve reference "docker.io/kindest/node:v1.34.99": docker.io/kindest/node:v1.34.99: not found',
    ],
  ])("that kind never published is refused, in the words of %s", async (_, pullError) => {
    engine({ registry: PUBLISHED, pullError });
    await expect(check(UNPUBLISHED)).rejects.toThrow(/^cluster.capd.image: .*v1.34.99.* only some patch versions/);
  });

  test("that is published is not pulled, and one that only the engine's mirror has passes", async () => {
    const stub = engine({ registry: PUBLISHED, mirror: ["kindest/node:v1.34.99"] });
    await check({});
    expect(stub.calls()).not.toMatch(/^pull/m);
    await check(UNPUBLISHED);
    expect(said).toEqual([]);
  });

  test.each([
    ["cannot be reached", {}],
    [
      "is behind a proxy that refuses",
      { registry: [], pullError: "error parsing HTTP 403 response body: invalid character '<'" },
    ],
  ])("gets only a warning if the registry %s", async (_, world) => {
    engine({ local: [HAPROXY], ...world });
    await check({});
    expect(said).toEqual([expect.stringContaining(`warning: cluster.capd.image: could not check that ${NODE} exists`)]);
  });

  test("is the one that a patch names", async () => {
    engine({ registry: PUBLISHED });
    const patch = [{ op: "replace", path: "/spec/template/spec/backend/docker/customImage", value: NODE }];
    await check({ cluster: { version: "v1.34.99", patches: [{ target: { kind: "DevMachineTemplate" }, patch }] } });
    expect(said).toEqual([]);
  });

  test("is checked in an update only if it is new, and only on the cluster's own engine", async () => {
    const deployed = clustersAmong(await ownObjects(stackOf("capd")));
    engine({ registry: [], containers: containersFor("management", CA, ["running"]) });
    await check({}, deployed);
    await expect(check(UNPUBLISHED, deployed)).rejects.toThrow("v1.34.99");
    for (const elsewhere of [{ registry: [] }, { isDown: true }]) {
      engine(elsewhere);
      await check(UNPUBLISHED, deployed);
    }
    expect(said).toEqual([]);
  });
});

describe("after Docker has restarted", () => {
  const EDGE = { workloadClusters: { edge: { infrastructure: "capd" } } };
  const credentials = { cluster: "management", serverCa: CA };
  const sessionOf = (changes) => ({ id: "coppice/test", stack: stackOf("capd", changes), reveal: placeholders });
  const halt = (name = "capd") => haltOf(stackOf(name).management, credentials);
  const stopped = (...names) => names.flatMap((name) => containersFor(name, CA, ["stopped"]));

  test.each([
    [["stopped"], true],
    [["stopped", "restarted"], true],
    [["restarted"], true],
    [["stopped", "running"], false],
    [["running", "stopped"], false],
    [["running"], false],
  ])("a silent cluster whose balancer and nodes are %j has halted: %s", async (fates, isHalted) => {
    engine({ containers: containersFor("management", CA, fates) });
    expect((await halt()) !== undefined).toBe(isHalted);
  });

  test("a cluster that answers has not halted, and an RKE2 cluster is known by its own CA file", async () => {
    engine({
      containers: containersFor("management", CA, ["restarted"], "/var/lib/rancher/rke2/server/tls/server-ca.crt"),
    });
    expect(await halt("capd-rke2")).toContain("does not come back");
    mockApi = { checkReady: async () => {} };
    expect(await halt("capd-rke2")).toBeUndefined();
  });

  test("status says so, and what to do", async () => {
    const fleet = await fakeFleet("capd");
    engine({ containers: stopped("management") });
    fleet.sources.credentials.management.serverCa = CA;
    fleet.kube.isUp = () => false;
    expect((await fleet.status()).clusters[0].findings).toContainEqual(
      expect.objectContaining({
        message: expect.stringContaining("Docker has stopped all its containers"),
        next: expect.stringMatching(/pulumi destroy and then run .* start prod$/),
      }),
    );
  });

  test("the gate removes the stack's containers, and no others", async () => {
    const stub = engine({
      containers: [...stopped("management", "other"), ...containersFor("edge", "own", ["stopped"])],
    });
    shareCas([{ cluster: "edge", serverCa: "own" }]);
    await gateStep({ format: 1, id: "coppice/test", config: config("capd", EDGE), secrets: {}, credentials });
    expect(stub.containers()).toEqual(["other-control-plane-x", "other-default-y", "other-lb"]);
    expect(
      stub
        .calls()
        .match(/^rm .*/gm)
        .at(-1),
    ).toBe("rm --force --volumes management-control-plane-x");
  });

  test.each([
    ["run with another CA", "theirs", "running", "own"],
    ["are stopped, with another CA", "theirs", "stopped", "own"],
    ["have the management cluster's CA", CA, "stopped", "own"],
    ["never gave the stack a CA", "theirs", "stopped", undefined],
  ])("a workload cluster's containers that %s stay, and are named", async (_, ca, fate, serverCa) => {
    const stub = engine({ containers: [...stopped("management"), ...containersFor("edge", ca, [fate])] });
    shareCas(serverCa ? [{ cluster: "edge", serverCa }] : []);
    await removeHalted(sessionOf(EDGE), credentials);
    expect(stub.containers()).toEqual(["edge-control-plane-x", "edge-default-y", "edge-lb"]);
    expect(said).toContainEqual(expect.stringMatching(/^warning: .*edge-control-plane-x, edge-default-y, edge-lb/));
  });

  test("a destroy that was not told the workload clusters' CAs removes nothing, and names one that is", async () => {
    const stub = engine({ containers: stopped("management", "edge") });
    await expect(removeHalted(sessionOf(EDGE), credentials)).rejects.toThrow("coppice pulumi destroy");
    expect(stub.containers()).toHaveLength(6);
  });

  test("a silent stack of which this engine has no container is lost only on the user's word", async () => {
    engine({});
    await expect(isLost(sessionOf(EDGE), credentials)).rejects.toThrow("COPPICE_ABANDON=management");
    process.env.COPPICE_ABANDON = "management";
    expect(await isLost(sessionOf(EDGE), credentials)).toBe(true);
  });

  test("so does the teardown of a stack whose first update never reached the gate", async () => {
    const stub = engine({ containers: stopped("management") });
    await teardown(sessionOf({}), credentials);
    expect(stub.containers()).toEqual([]);
  });

  test("protect keeps the containers", async () => {
    const stub = engine({ containers: stopped("management") });
    const input = {
      format: 1,
      id: "coppice/test",
      config: config("capd", { cluster: { protect: true } }),
      secrets: {},
    };
    await expect(gateStep({ ...input, credentials })).rejects.toThrow("protect is on");
    expect(stub.containers()).toHaveLength(3);
  });

  test("containers of that name with another CA are another stack's, and stay", async () => {
    const stub = engine({ containers: containersFor("management", "another", ["stopped"]) });
    await removeHalted(sessionOf({}), credentials);
    expect([stub.containers().length, await isLost(sessionOf({}), credentials)]).toEqual([3, false]);
  });

  test("a stack with machines in a cloud is lost only on the user's word, and only while its API is silent", async () => {
    const stub = engine({ containers: stopped("management") });
    const session = sessionOf({});
    session.stack = { ...session.stack, workloads: [stackOf("capo-kubeadm").management] };
    await removeHalted(session, credentials);
    expect([stub.containers().length, await isLost(session, credentials)]).toEqual([3, false]);
    process.env.COPPICE_ABANDON = "edge, management";
    expect(await isLost(session, credentials)).toBe(true);
    mockApi = { checkReady: async () => {} };
    expect(await isLost(session, credentials)).toBe(false);
  });
});

describe("a destroy of a stack with no workload cluster", () => {
  const credentials = { cluster: "management", serverCa: CA };
  const session = { id: "coppice/test", stack: stackOf("capd"), reveal: placeholders };
  const gate = () => gateStep({ format: 1, id: session.id, config: config("capd"), secrets: {}, credentials });
  const STEPS = [gate, () => teardown(session, credentials)];

  test.each([
    ["is silent", SILENT, "does not answer"],
    ["answers", { checkReady: async () => {} }, "answers, but"],
  ])("on an engine without its containers, while it %s, goes on only on the user's word", async (_, api, text) => {
    engine({});
    mockApi = api;
    for (const step of STEPS) await expect(step()).rejects.toThrow(new RegExp(`${text}.*COPPICE_ABANDON=management`));
    process.env.COPPICE_ABANDON = "management";
    for (const step of STEPS) await step();
  });

  test("takes an existing bootstrap cluster's word only once the cluster's deletion has begun there", async () => {
    engine({});
    const metadata = { name: "management", labels: { "coppice.dev/stack": fingerprint(session.id) } };
    mockBootstrap = {
      list: async (type) => (type === "namespaces" ? [{ metadata }] : []),
      live: async () => [],
      get() {},
    };
    mockBootstrap.crdNames = async () => [];
    const settings = { bootstrap: { kubeconfig: { secret: "site" } }, secrets: secretsNamed("site") };
    const there = { ...session, stack: stackOf("capd", settings) };
    await expect(teardown(there, credentials)).rejects.toThrow("COPPICE_ABANDON");
    metadata.annotations = { "coppice.dev/deleting": "true" };
    await teardown(there, credentials);
  });

  test("that has removed the stopped containers itself can be run again, and vouches for no other cluster", async () => {
    const stub = engine({ containers: containersFor("management", CA, ["stopped"]) });
    for (const step of [gate, ...STEPS]) await step();
    expect(stub.containers()).toEqual([]);
    await expect(teardown(session, { ...credentials, serverCa: "another" })).rejects.toThrow("COPPICE_ABANDON");
    // A recovery builds the cluster again under the same CA.
    await cleanup(session);
    await expect(gate()).rejects.toThrow("COPPICE_ABANDON");
  });
});

test("the units of an abandoned workload cluster are suspended as it leaves the stack, and no others", async () => {
  const patched = [];
  mockApi = {
    discover: async () => [{ kind: "HelmRelease", group: "helm.toolkit.fluxcd.io" }],
    list: async (type, { namespace }) => (type.startsWith("HelmRelease") ? [{ metadata: { namespace } }] : []),
    patch: async ({ metadata }, patch) => patched.push([metadata.namespace, patch]),
  };
  process.env.COPPICE_ABANDON = "edge,kept";
  await keepDataStep({ credentials: {}, staying: ["management", "kept"] });
  expect(patched).toEqual([["edge", { spec: { suspend: true } }]]);
});
