// The steps around the pivot, with the programs that they run replaced by a small model of Docker, kind and two APIs.
import { createKind } from "../../components/bootstrap-cluster/kind";
import { lifecycle } from "../../components/cluster/infrastructure/capd/lifecycle";
import { completeMove } from "../../components/management-cluster/move";
import { releaseBootstrap } from "../../components/management-cluster/pivot";
import { refuseSecondCluster } from "../../components/management-cluster/provision";
import { cleanup, refuseOtherClusters, requireBootstrap } from "../../components/management-cluster/teardown";
import { newKey, selfSigned } from "../../lib/certificates";
import { scratchFolder } from "../../lib/files";
import { openKube } from "../../lib/kube";
import { attempt, run } from "../../lib/process";
import { placeholders } from "../../lib/secrets";
import { stackOf } from "../support/stacks";

jest.mock("../../lib/process");
jest.mock("../../lib/kube");
jest.mock("../../lib/tools", () => ({ tool: async (name) => name }));
jest.mock("../../lib/progress", () => {
  const actual = jest.requireActual("../../lib/progress");
  return {
    ...actual,
    log: () => {},
    phase: (_, work) => work(),
    retry: (goal, _, action) => actual.retry(goal, { seconds: 0 }, action),
  };
});
process.env.COPPICE_CACHE = scratchFolder();

const session = { id: "coppice/test", stack: stackOf("capd"), reveal: placeholders };
const cluster = (name = "management", spec = {}) => ({
  apiVersion: "cluster.x-k8s.io/v1beta2",
  kind: "Cluster",
  metadata: { name, namespace: name, uid: name },
  spec,
  status: { initialization: { infrastructureProvisioned: true, controlPlaneInitialized: true } },
});
let world;

/** Answers from `world`, and notes what would change it. */
function model(program, args) {
  const line = [program, ...args].join(" ");
  if (/^kind (create|delete)|^clusterctl/.test(line)) world.calls.push(line.split(" ").slice(0, 2).join(" "));
  if (line.startsWith("docker ps"))
    return (line.includes("bootstrap") ? world.kind : world.machines) ? "container\n" : "";
  if (line.endsWith("ls /kind")) return world.kind === "finished" ? "coppice-created" : "";
  return line.startsWith("kind get") ? "https://kind" : "";
}

function kubeAt(name, kubeconfig) {
  const stored = (kind) => {
    const api = world[kubeconfig.includes("https://kind") ? "inKind" : "inManagement"];
    if (!api) throw new Error("connection refused");
    return kind ? api.filter((item) => item.kind === kind) : api;
  };
  return {
    name,
    env: {},
    checkReady: async () => void stored(),
    crdNames: async () => stored() && ["clusters.cluster.x-k8s.io"],
    list: async (types) => (types === "namespaces" ? [{ metadata: { name: "management" } }] : stored("Cluster")),
    get: async (type) => stored(type === "configmap" ? "ConfigMap" : "Cluster").at(-1),
    live: async () => [],
    apply: async (objects) => void stored().push(...objects),
    delete: async (objects) => void world.calls.push(...objects.map(({ kind }) => `delete ${kind}`)),
  };
}

beforeEach(() => {
  world = { calls: [], kind: "finished", machines: true, inKind: [], inManagement: [] };
  openKube.mockImplementation(kubeAt);
  run.mockImplementation(async (...call) => model(...call));
  attempt.mockImplementation(async (...call) => ({ code: 0, stdout: model(...call), stderr: "" }));
});

const sideAt = (host) => ({ host, kube: openKube(host, `https://${host}`) });

test("a move that exits with 0 having moved nothing fails, and deletes nothing", async () => {
  world.inKind = [cluster()];
  const move = {
    direction: "forward",
    cluster: session.stack.management,
    authority: "a",
    source: sideAt("kind"),
    target: sideAt("management"),
    timeout: { seconds: 1 },
  };
  await expect(completeMove(move, async () => {})).rejects.toThrow(/did not deliver the cluster[^]*exited with 0/);
  expect(world.calls).toEqual(["clusterctl move"]);
});

test("kind is kept while it holds a Cluster, and deleted once it holds none", async () => {
  world.inKind = [cluster()];
  await expect(releaseBootstrap(session, sideAt("kind"))).rejects.toThrow("still holds Cluster management");
  expect(world.calls).toEqual([]);
  world.inKind = [];
  await releaseBootstrap(session, sideAt("kind"));
  expect(world.calls).toEqual(["kind delete"]);
});

test("clean-up keeps kind in the middle of a move, and when it does not answer", async () => {
  world.inKind = [cluster("management", { paused: true })];
  await expect(cleanup(session)).rejects.toThrow("middle of a move");
  world.inKind = undefined;
  await expect(cleanup(session)).rejects.toThrow("connection refused");
  expect(world.calls).toEqual([]);
});

test.each([
  ["reuses a kind cluster of that name", "finished", []],
  ["replaces one that was left unfinished", "unfinished", ["kind delete", "kind create"]],
  ["creates one where there is none", undefined, ["kind create"]],
])("a retry %s", async (_, kind, calls) => {
  world.kind = kind;
  await createKind(session);
  expect(world.calls).toEqual(calls);
});

test("where the load balancer's own address does not answer, its published port is used", async () => {
  run.mockResolvedValue("0.0.0.0:55001\n[::]:55001\n");
  expect(await lifecycle.server("management", "127.0.0.1", 1)).toBe("https://127.0.0.1:55001");
});

// On macOS the engine is always in a virtual machine.
(process.platform === "linux" ? test : test.skip)(
  "a socket other than the stack's is refused, unless the engine is in Docker Desktop's machine",
  async () => {
    const engine = (system) =>
      run.mockImplementation(async (_, [verb]) =>
        verb === "info" ? JSON.stringify({ OperatingSystem: system }) : "unix:///run/user/1/docker.sock\n",
      );
    engine("Debian");
    await expect(lifecycle.preflight(session.stack.management)).rejects.toThrow("dockerSocket /run/user/1/docker.sock");
    engine("Docker Desktop");
    await expect(lifecycle.preflight(session.stack.management)).resolves.toBeUndefined();
  },
);

test("machines with no Cluster in kind mean that another state owns them", async () => {
  await expect(refuseSecondCluster(session, sideAt("kind"))).rejects.toThrow("already exists");
  world.inKind = [cluster()];
  await expect(refuseSecondCluster(session, sideAt("kind"))).resolves.toMatchObject({ kind: "Cluster" });
});

test("destroy refuses to forget machines whose kind is on another machine", async () => {
  world.kind = undefined;
  await expect(requireBootstrap(session)).rejects.toThrow("COPPICE_ABANDON=management");
  world.machines = false;
  await expect(requireBootstrap(session)).resolves.toBeUndefined();
});

test("destroy refuses while a Cluster that the stack does not know exists, or the API is silent", async () => {
  const credentials = {
    cluster: "management",
    server: "https://management",
    serverCa: "",
    clientCa: await selfSigned(["x"], [], 1),
    clientKey: newKey(),
  };
  world.inManagement = [cluster(), cluster("edge")];
  await expect(refuseOtherClusters(session, credentials, ["management", "edge"])).resolves.toBeUndefined();
  await expect(refuseOtherClusters(session, credentials, ["management"])).rejects.toThrow("also manages edge/edge");
  world.inManagement = undefined;
  await expect(refuseOtherClusters(session, credentials, ["management"])).rejects.toThrow("may still be running");
});
