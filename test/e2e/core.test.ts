import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { updateMarker } from "../../components/platform/unfinished";
import { labPath } from "../../lab/paths";
import { merge } from "../../lib/data";
import { docker } from "../../lib/docker";
import { scratchFolder } from "../../lib/files";
import { idOf, isCrd, object } from "../../lib/objects";
import { parseDocuments } from "../../lib/yaml";
import { until } from "../support/servers";
import { isTrue, machineNames, TestStack, wrapping } from "./stack";

const stack = new TestStack("core", { cluster: { workers: { default: { replicas: 1 } } } });
const beforeMove = scratchFolder();
const twoWorkers = { cluster: { workers: { default: { replicas: 2 } } } };
let kube;

beforeAll(() => stack.remove());
afterAll(() => stack.remove());

test("a preview of a new stack lists every object, with no cluster and no Docker", async () => {
  await stack.configure();
  const { steps } = JSON.parse(await stack.pulumi(["preview", "--json"], { DOCKER_HOST: "unix:///nonexistent" }));
  const listed = steps.map(({ newState }) => newState.inputs).filter((inputs) => inputs?.kind);
  const rendered = parseDocuments(await stack.coppice("render"), "render").filter((item) => !isCrd(item));
  expect(rendered.length).toBeGreaterThan(100);
  expect(listed.map(idOf).sort()).toEqual([...rendered, updateMarker({})].map(idOf).sort());
});

test("up without a Docker engine says so before it creates anything", async () => {
  const { code, output } = await stack.tryUp({}, { DOCKER_HOST: "unix:///nonexistent" });
  expect(code).not.toBe(0);
  expect(output).toContain("No Docker engine answers");
  expect((await stack.resources()).filter(({ type }) => !type.startsWith("pulumi:"))).toEqual([]);
});

test("up fails on a wrong worker image, names the machine and its cause, and keeps kind", async () => {
  const { code, output } = await stack.tryUp({
    cluster: { workers: { default: { capd: { image: "lab/no-such-image:1" } } } },
    timeouts: { machines: "150s" },
  });
  expect(code).not.toBe(0);
  expect(output).toMatch(/Machine core-default-\S+ has no Node yet/);
  // The check of images names it too, so this must come from the Machine's conditions or from CAPD's log.
  expect(output).toMatch(/(Machine core-default-\S+|capd-controller-manager:) .*no-such-image/);
  expect(await stack.hasKind()).toBe(true);
  expect((await stack.tryCoppice("status")).stdout).toContain("managed by the bootstrap cluster");
});

test("up succeeds once the stack is corrected, and the cluster manages itself with the same machines", async () => {
  const recordAndMove = `if [ "$1" = move ]; then
    kubectl --kubeconfig "$5" -n core get machines -o name >${beforeMove}/machines
    docker ps --filter label=io.x-k8s.kind.cluster=core --format '{{.Names}} {{.ID}}' >${beforeMove}/containers
  fi; exec $REAL "$@"`;
  const output = await stack.up({}, wrapping("clusterctl", recordAndMove));
  const recorded = (name) => fs.readFileSync(path.join(beforeMove, name), "utf8").trim().split("\n");
  kube = await stack.kube();

  expect(isTrue(await kube.get("cluster", "core", "core"), "Available")).toBe(true);
  expect(recorded("machines")).toHaveLength(2);
  expect(await machineNames(kube, "core")).toEqual(
    recorded("machines")
      .map((name) => name.replace(/.*\//, ""))
      .sort(),
  );
  expect(await stack.containers()).toEqual(Object.fromEntries(recorded("containers").map((row) => row.split(" "))));
  expect(await stack.hasKind()).toBe(false);
  expect(await kube.list("devmachinetemplates", { namespace: "core" })).toHaveLength(2);
  expect(output).toMatch(/Moving the cluster's objects to the cluster core: [\d.]+ s/);
});

test("Flux runs, status says healthy, and the state is small and holds no key", async () => {
  const controllers = await kube.list("deployments", { namespace: "flux-system" });
  expect(controllers.map(({ status }) => status.availableReplicas)).toEqual([1, 1]);
  expect(await stack.coppice("status")).toMatch(/core: self-managed[^]*Healthy/);
  const state = fs.readFileSync(stack.stateFile(), "utf8");
  fs.appendFileSync(labPath("log", "e2e"), `state: ${state.length} bytes\n`);
  expect(state.length).toBeLessThan(2_000_000);
  expect(state).not.toMatch(/PRIVATE KEY|client-key-data/);
  expect(fs.existsSync(labPath("pulumi", "credentials.json"))).toBe(false);
});

test("a second up, and refresh then up, change nothing", async () => {
  const containers = await stack.containers();
  await stack.pulumi(["up", "--yes", "--expect-no-changes"]);
  await stack.pulumi(["refresh", "--yes", "--skip-preview"]);
  await stack.pulumi(["up", "--yes", "--expect-no-changes"]);
  await stack.expectAtRest();
  expect(await stack.containers()).toEqual(containers);
});

test("plain clusterctl understands the cluster", async () => {
  const { stdout } = await stack.run("clusterctl", ["describe", "cluster", "core", "--namespace", "core"], kube.env);
  expect(stdout).toContain("KubeadmControlPlane/core-control-plane");
  const providers = await kube.list("providers.clusterctl.cluster.x-k8s.io", { namespace: "*" });
  expect(providers.map(({ type }) => type).sort()).toEqual([
    "BootstrapProvider",
    "ControlPlaneProvider",
    "CoreProvider",
    "InfrastructureProvider",
  ]);
});

test.each(["cluster/core", "kubeadmcontrolplane/core-control-plane", "devcluster/core", "namespace/core"])(
  "the guard denies deleting %s",
  async (target) => {
    await expect(kube.kubectl(["delete", target, "--namespace", "core", "--dry-run=server"])).rejects.toThrow(
      "cannot delete itself",
    );
  },
);

test("the guard denies creating the Cluster anew, unless it is paused", async () => {
  const create = (paused) => {
    const spec = {
      paused,
      controlPlaneRef: { apiGroup: "controlplane.cluster.x-k8s.io", kind: "KubeadmControlPlane", name: "x" },
    };
    const input = JSON.stringify(
      object("cluster.x-k8s.io/v1beta2", "Cluster", { name: "core", namespace: "core" }, { spec }),
    );
    return kube.kubectl(["create", "--dry-run=server", "--filename=-"], { input });
  };
  await expect(create(false)).rejects.toThrow("would build a second cluster");
  await expect(create(true)).rejects.toThrow("already exists");
});

test("a preview refuses a downgrade and a new name", async () => {
  await stack.configure({ cluster: { version: "v1.33.4" } });
  expect((await stack.tryPulumi(["preview"])).output).toContain("a downgrade is not possible");
  await stack.configure({ cluster: { name: "other" } });
  expect((await stack.tryPulumi(["preview"])).output).toContain("cluster.name: cannot change");
});

test("adding a worker creates a node, and up returns only when it is Ready", async () => {
  const before = await machineNames(kube, "core");
  await stack.up(twoWorkers);
  const nodes = await kube.list("nodes");
  expect(nodes.map((node) => isTrue(node, "Ready"))).toEqual([true, true, true]);
  expect(await machineNames(kube, "core")).toEqual(expect.arrayContaining(before));
});

test("in machine mode a changed value and a removed key reach the Nodes, while the Machines stay the same", async () => {
  const machines = await machineNames(kube, "core");
  const nodesHave = async (nodeAnnotations, tier, expected) => {
    await stack.up(merge(twoWorkers, { cluster: { nodeMetadata: "machine", nodeAnnotations, nodeLabels: { tier } } }));
    const valuesOf = ({ metadata }) => [
      metadata.annotations["example.net/a"],
      metadata.annotations["example.net/b"],
      metadata.labels.tier,
    ];
    await until(
      "the Nodes",
      async () => (await kube.list("nodes")).filter((node) => isDeepStrictEqual(valuesOf(node), expected)).length === 3,
    );
  };
  await nodesHave({ "example.net/a": "one", "example.net/b": ["x"] }, "gold", ["one", '["x"]', "gold"]);
  await nodesHave({ "example.net/a": "two" }, "silver", ["two", undefined, "silver"]);
  expect(await machineNames(kube, "core")).toEqual(machines);
});

test("with the API stopped, refresh fails and changes no resource, even if the environment says to forget them", async () => {
  // Pulumi encrypts the secrets anew, and reads the stack's own outputs again.
  const contents = async () =>
    JSON.parse(await stack.pulumi(["stack", "export", "--show-secrets"]))
      .deployment.resources.filter(({ type }) => type !== "pulumi:pulumi:StackReference")
      .map(({ urn, id, inputs, outputs, dependencies }) => ({ urn, id, inputs, outputs, dependencies }));
  const before = await contents();
  await docker("stop", "--time=1", "core-lb");
  const { code, output } = await stack
    .tryPulumi(["refresh", "--yes", "--skip-preview"], { PULUMI_K8S_DELETE_UNREACHABLE: "true" })
    .finally(() => docker("start", "core-lb"));
  expect([code === 0, output.includes("unreachable cluster")]).toEqual([false, true]);
  expect(await contents()).toEqual(before);
  await until("the cluster to be healthy again", async () => (await stack.tryCoppice("status")).code === 0, 300);
});

test("with the state lost, up refuses, and destroy deletes nothing", async () => {
  const containers = await stack.containers();
  const stranger = new TestStack("stranger", { cluster: { name: "core" } });
  const { code, output } = await stranger.tryUp();
  await stranger.destroy().finally(() => stranger.remove());
  expect(code).not.toBe(0);
  expect(output).toContain("A cluster named core already exists");
  expect(await stack.containers()).toEqual(containers);
});

test("destroy leaves no container, and an empty stack", async () => {
  await stack.destroy();
  expect(await stack.containers()).toEqual({});
  expect(await stack.hasKind()).toBe(false);
  expect(await stack.resources()).toEqual([]);
});

test("so does destroy after an up that failed before the pivot", async () => {
  const { code, output } = await stack.tryUp({
    cluster: { capd: { image: "lab/no-such-image:1" } },
    timeouts: { machines: "30s" },
  });
  expect(code).not.toBe(0);
  expect(output).toContain("waiting for the API of core");
  expect(Object.keys(await stack.containers())).toEqual(["core-lb"]);
  await stack.destroy();
  expect(await stack.containers()).toEqual({});
  expect(await stack.hasKind()).toBe(false);
  expect(await stack.resources()).toEqual([]);
});
