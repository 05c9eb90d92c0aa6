import { GATEWAY } from "../../lab/paths";
import { merge } from "../../lib/data";
import { docker } from "../../lib/docker";
import { proxyServer } from "../support/servers";
import { startS3 } from "./s3";
import { isTrue, TestStack } from "./stack";

const CONTROL_PLANE = "control-plane";
const stack = new TestStack("roll");
let settings = { cluster: { version: "v1.33.4", workers: { default: { replicas: 1 } } } };
let s3, proxy, kube, machines;

async function liveMachines() {
  const items = await kube.list("machines.cluster.x-k8s.io", { namespace: "roll" });
  return items.map(({ metadata: { uid, labels, creationTimestamp } }) => ({
    uid,
    created: creationTimestamp,
    pool: labels["cluster.x-k8s.io/deployment-name"]?.replace("roll-", "") ?? CONTROL_PLANE,
  }));
}

const poolsOf = (...lists) => lists.flat().flatMap(({ pool, machines }) => Array(machines).fill(pool));
const onlyIn = (some, others) => some.filter(({ uid }) => !others.some((other) => other.uid === uid));
const sortedPools = (some) => some.map(({ pool }) => pool).sort();

/** Plans a change and makes it. The Machines that go and come must be exactly those that the plan named. */
async function change(changes) {
  // A controller that acted after the last `up` had returned would show here.
  expect(await liveMachines()).toEqual(machines);
  settings = JSON.parse(JSON.stringify(merge(settings, changes), (_, value) => value ?? undefined));
  await stack.configure(settings);
  const plan = JSON.parse(await stack.coppice("plan", "--format", "json"));
  expect(plan.changes).not.toEqual([]);
  await stack.up(settings);

  const before = machines;
  machines = await liveMachines();
  expect({ gone: sortedPools(onlyIn(before, machines)), made: sortedPools(onlyIn(machines, before)) }).toEqual({
    gone: poolsOf(plan.replacements, plan.deletions).sort(),
    made: poolsOf(plan.replacements, plan.creations).sort(),
  });
  const nodes = await kube.list("nodes");
  expect(nodes.map((node) => isTrue(node, "Ready"))).toEqual(machines.map(() => true));
  return { replaced: poolsOf(plan.replacements), deleted: poolsOf(plan.deletions), nodes };
}

/** The fewest and the most control plane containers that existed at once during some work. */
async function controlPlaneRange(work) {
  const counts = [];
  const count = () =>
    docker("ps", "--quiet", "--filter", "name=roll-control-plane").then((ids) => ids.trim().split("\n").length);
  const timer = setInterval(() => count().then((found) => counts.push(found)), 2000);
  const result = await work().finally(() => clearInterval(timer));
  return { ...result, range: [Math.min(...counts), Math.max(...counts)] };
}

beforeAll(async () => {
  await stack.remove();
  [s3, proxy] = await Promise.all([startS3(), proxyServer(GATEWAY, 3128, [])]);
  Object.assign(stack.env, s3.env);
  settings = merge(settings, s3.settings);
  await stack.up(settings);
  kube = await stack.kube();
  machines = await liveMachines();
});
afterAll(() => Promise.all([s3.stop(), proxy.stop(), stack.remove()]));

const pool = (name, changes) => ({ cluster: { workers: { [name]: changes } } });
const FLUX_PATCH = {
  target: { kind: "Deployment", name: "kustomize-controller" },
  patch: [{ op: "add", path: "/spec/template/metadata/labels/patched", value: "yes" }],
};

test.each([
  ["a new pool", pool("extra", { replicas: 1 }), [], []],
  ["a node label", pool("extra", { nodeLabels: { tier: "gold" } }), ["extra"], []],
  ["a kubelet argument", pool("default", { kubeletArgs: { "max-pods": 120 } }), ["default"], []],
  ["a removed pool", pool("extra", null), [], ["extra"]],
  ["the backup schedule", { cluster: { backup: { schedule: "0 0 2 1 *" } } }, [], []],
  ["a Flux patch", { flux: { patches: [FLUX_PATCH] } }, [], []],
  ["the drain timeout", { cluster: { drainTimeout: "2m" } }, [], []],
  ["more replicas", { cluster: { controlPlane: { replicas: 3 } } }, [], []],
])("plan names the Machines that the controllers replace for %s", async (_, changes, replaced, deleted) => {
  expect(await change(changes)).toMatchObject({ replaced, deleted });
});

const EVERY_MACHINE = [CONTROL_PLANE, CONTROL_PLANE, CONTROL_PLANE, "default"];

test("the cluster upgrades itself with maxSurge 1, and its pool only after its three control plane nodes", async () => {
  const { replaced, range, nodes } = await controlPlaneRange(() => change({ cluster: { version: "v1.34.3" } }));
  expect({ replaced, range }).toEqual({ replaced: EVERY_MACHINE, range: [3, 4] });
  expect(nodes.map(({ status }) => status.nodeInfo.kubeletVersion)).toEqual(nodes.map(() => "v1.34.3"));
  expect(machines.toSorted((a, b) => a.created.localeCompare(b.created)).map(({ pool }) => pool)).toEqual(
    EVERY_MACHINE,
  );
});

test("a proxy replaces every machine, and with maxSurge 0 there is never a fourth control plane node", async () => {
  const changes = {
    proxies: { httpProxy: `http://${GATEWAY}:3128`, httpsProxy: `http://${GATEWAY}:3128` },
    cluster: { controlPlane: { maxSurge: 0 } },
  };
  expect(await controlPlaneRange(() => change(changes))).toMatchObject({ replaced: EVERY_MACHINE, range: [2, 3] });
  expect(await stack.coppice("status")).toMatch(/self-managed[^]*Healthy/);
});
