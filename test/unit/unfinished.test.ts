import { awaitMachines } from "../../components/cluster/check";
import { isPool } from "../../components/cluster/machines";
import { planBetween } from "../../components/plan/plan";
import { runningAmong } from "../../components/plan/running";
import { unsettledClusters } from "../../components/plan/unsettled";
import {
  isRepeated,
  nextRevision,
  observeUpdate,
  unfinishedOf,
  updateMarker,
} from "../../components/platform/unfinished";
import { repeating } from "../../components/resources/step";
import { merge } from "../../lib/data";
import { namespace } from "../../lib/objects";
import { FakeKube, resource } from "../support/fake-kube";
import { liveOf, machine } from "../support/live";
import { rendered } from "../support/stacks";

let mockKube;
jest.mock("../../lib/kube", () => ({ ...jest.requireActual("../../lib/kube"), openKube: () => mockKube }));

const [PLANE, POOL] = ["management-control-plane", "management-default"];
const STEPS = ["check", "keep-data", "edge/first-backup", "management/rollout/control-plane", "edge/rollout/workers"];
const capd = (cluster = {}) =>
  rendered("capd", { cluster, workloadClusters: { edge: { infrastructure: "capd", workers: { default: {} } } } });
const deployedOf = (objects, secrets = {}) => ({ format: 1, objects, protected: [], secrets });

function clusterWith(live) {
  mockKube = new FakeKube("management");
  for (const name of ["management", "edge"]) mockKube.store.create(namespace(name));
  for (const item of live) {
    mockKube.define(resource(item.apiVersion, item.kind));
    mockKube.store.put(item);
  }
  for (const kind of ["DevMachine", "Machine"])
    mockKube.define(resource(`${kind === "Machine" ? "" : "infrastructure."}cluster.x-k8s.io/v1beta2`, kind));
  mockKube.define(resource("bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfig"));
  return mockKube;
}

/** The clones of `machine` under the kinds that capd and kubeadm give them. */
function served(live) {
  const kinds = { Server: ["infrastructure", "DevMachine"], Config: ["bootstrap", "KubeadmConfig"] };
  const text = JSON.stringify(live).replace(
    /("apiVersion":"example.net\/v1",)?"kind":"(Server|Config)"/g,
    (_, version, kind) =>
      `${version ? `"apiVersion":"${kinds[kind][0]}.cluster.x-k8s.io/v1beta2",` : ""}"kind":"${kinds[kind][1]}"`,
  );
  return JSON.parse(text);
}

let objects;
beforeAll(async () => (objects = await capd()));

describe("an update with no edit runs again", () => {
  async function repeated(live, begun = deployedOf(objects), isUp = true) {
    const kube = clusterWith(served(live));
    if (begun) await kube.apply([updateMarker(begun)]);
    kube.isUp = () => isUp;
    const observed = await observeUpdate("", deployedOf(objects));
    const plan = planBetween(objects, objects, [], undefined, observed.live && runningAmong(observed.live));
    return STEPS.filter((name) => isRepeated(unfinishedOf(observed, plan, objects), name));
  }

  test("no step where the last one ended and the machines are well", async () =>
    expect(await repeated(liveOf(objects))).toEqual([]));

  test.each([
    ["another stack was begun", async () => deployedOf(await capd({ kubeletArgs: { "max-pods": 9 } }))],
    ["another secret was begun", () => deployedOf(objects, { token: "other" })],
    ["an earlier release, which left no marker, ran last", () => null],
  ])("the steps and the check where %s", async (_, begun) =>
    expect(await repeated(liveOf(objects), await begun())).toEqual(["check", "keep-data"]),
  );

  test("the steps and the check where a revert has failed too", async () => {
    const begun = { ...deployedOf(objects), revision: nextRevision(deployedOf(objects), { isFinished: false }) };
    expect(await repeated(liveOf(objects), begun)).toEqual(["check", "keep-data"]);
    expect(nextRevision(begun, { isFinished: true })).toBe(begun.revision);
  });

  test("the steps and the check where the cluster does not answer", async () =>
    expect(await repeated(liveOf(objects), undefined, false)).toEqual(["check", "keep-data"]));

  test("only the check where a machine is not Ready", async () => {
    const live = liveOf(objects, { [POOL]: [machine(objects, POOL, 0, { ready: false })] });
    expect(await repeated(live)).toEqual(["check"]);
  });

  test("the rollouts of the one cluster that has a machine from another template", async () => {
    const other = await capd({ capd: { image: "other" } });
    const live = liveOf(objects, { [PLANE]: [machine(other, PLANE, 0, { upToDate: false })] });
    expect(await repeated(live)).toEqual(["check", "management/rollout/control-plane"]);
  });
});

test("an update waits for an API that is away for a moment, where a preview does not", async () => {
  const seen = [];
  for (const seconds of [0, 5]) {
    const [kube, back] = [clusterWith(served(liveOf(objects))), Date.now() + 300];
    kube.isUp = () => Date.now() > back;
    seen.push((await observeUpdate("", deployedOf(objects), seconds)).live !== undefined);
  }
  expect(seen).toEqual([false, true]);
});

test.each([
  ["a step that is due", { create: "c" }, ["environment"], true, true],
  ["a step that is not due", { create: "c" }, ["environment"], false, false],
  ["a frozen step", { create: "c" }, ["stdin", "create", "environment"], true, false],
  ["a step that only deletes", { delete: "d" }, ["environment"], true, false],
])("whether %s gets a new input", (_, props, ignoreChanges, isDue, expected) => {
  const result = repeating(() => isDue)({ type: "command:local:Command", name: "s", props, opts: { ignoreChanges } });
  expect(result).toEqual(
    expected
      ? { props: { ...props, environment: { COPPICE_UPDATE: expect.any(String) } }, opts: { ignoreChanges: [] } }
      : undefined,
  );
});

describe("the check at the end of an update", () => {
  const poolsOf = (list) => list.filter((item) => isPool(item) && item.metadata.namespace === "management");
  const check = (live, pools = poolsOf(objects)) =>
    awaitMachines(clusterWith(served(live)), { cluster: "management", pools, timeout: { seconds: 0.01 } });
  const scaled = async () => liveOf(await capd({ workers: { default: { replicas: 2 } } }));

  test("passes where the machines are as the stack says", () =>
    expect(check(liveOf(objects))).resolves.toBeUndefined());

  test("waits for a machine that is not Ready", () =>
    expect(check(liveOf(objects, { [POOL]: [machine(objects, POOL, 0, { ready: false })] }))).rejects.toThrow(
      /Gave up.*\n.*management-default-0/,
    ));

  test("deletes the control plane machine of a reverted edit that never came up, and no other", async () => {
    const other = await capd({ capd: { image: "other" } });
    const dead = machine(other, PLANE, 1, { node: false, upToDate: false });
    await check(liveOf(objects, { [PLANE]: [machine(objects, PLANE, 0), dead] })).catch(() => undefined);
    const left = mockKube.store.all("Machine").map(({ metadata }) => metadata.name);
    expect(left.filter((name) => name.startsWith("management"))).toEqual([`${PLANE}-0`, `${POOL}-0`]);
  });

  test("fails at once on a pool that was scaled by hand", async () =>
    expect(check(await scaled())).rejects.toThrow(/changed outside Coppice: .*has replicas 2, and the stack has 1/));

  test("leaves the count to an autoscaler where the pool has its annotations", async () => {
    const annotations = { "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": "9" };
    const live = (await scaled()).map((item) => (isPool(item) ? merge(item, { metadata: { annotations } }) : item));
    await expect(check(live)).resolves.toBeUndefined();
    expect(unsettledClusters(objects, live)).toEqual([]);
    expect(planBetween(objects, objects, [], undefined, runningAmong(live)).deletions).toEqual([]);
  });

  test("leaves the count to an autoscaler where a patch has removed it", async () => {
    const pools = poolsOf(objects).map((pool) =>
      pool.metadata.name === POOL ? { ...pool, spec: { ...pool.spec, replicas: undefined } } : pool,
    );
    await expect(check(await scaled(), pools)).resolves.toBeUndefined();
  });
});
