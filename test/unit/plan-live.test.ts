import { observeLive } from "../../components/plan/live";
import { planBetween } from "../../components/plan/plan";
import { runningAmong } from "../../components/plan/running";
import { unsettledClusters } from "../../components/plan/unsettled";
import { reviewStack } from "../../components/platform/review";
import { merge } from "../../lib/data";
import { noUpstream } from "../../lib/upstream";
import { FakeKube, resource } from "../support/fake-kube";
import { liveOf, machine } from "../support/live";
import { patchOf } from "../support/plans";
import { everything, find, rendered, SHIPPED, stackOf } from "../support/stacks";

const [OLD, NEW, NEXT] = ["v1.33.7", "v1.34.3", "v1.35.0"];
const [PLANE, POOL] = ["management-control-plane", "management-default"];
const OUTDATED = { upToDate: false };

const capd = (cluster = {}, rest = {}) =>
  rendered("capd", merge({ cluster: { version: OLD, controlPlane: { replicas: 3 } } }, { cluster, ...rest }));
const plan = (before, after, live?) => ({
  ...planBetween(before, after, [], undefined, live && runningAmong(live)),
  changes: undefined,
});
const brief = (list) => list.map(({ pool, machines, reasons }) => `${pool} ${machines}: ${reasons.join(", ")}`);
const planeOf = (objects) => objects.find(({ kind }) => kind.endsWith("ControlPlane")).metadata.name;
const reveal = ({ secret }) => `http://user:${secret}@example.net`;
const NOTHING = {
  refusals: [],
  uninstalls: [],
  replacements: [],
  deletions: [],
  creations: [],
  pending: [],
  warnings: [],
};

/** An update from `from` to `to` that has replaced `done` of three control plane machines, and no worker. */
function halfway(from, to, done) {
  const name = planeOf(from);
  const applied = [...from.filter((item) => item.metadata.name !== name), ...to.filter(isNewIn(from, name))];
  const machines = [0, 1, 2].map((index) =>
    index < 3 - done ? machine(from, name, index, OUTDATED) : machine(to, name, index),
  );
  return liveOf(applied, { [name]: machines });
}
const isNewIn = (from, name) => (item) =>
  item.metadata.name === name ||
  (item.kind.endsWith("Template") && !from.some((other) => other.metadata.name === item.metadata.name));

describe.each(SHIPPED)("a healthy %s", (name) => {
  const base = everything(!name.startsWith("capd"));

  test("has the plan that the two renderings give", async () => {
    const before = await rendered(name, base);
    // What runs has the secrets' values, and a plan has placeholders.
    const live = liveOf(await rendered(name, base, noUpstream, reveal));
    expect(plan(before, before, live)).toEqual(plan(before, before));
    expect(unsettledClusters(before, live)).toEqual([]);
    for (const cluster of [
      { kubeletArgs: { "max-pods": 100 }, apiServerArgs: { "audit-log-maxage": null } },
      { preCommands: null, files: null },
      { version: "v1.33.1" },
      { rolloutAfter: "2099-01-01T00:00:00Z" },
    ]) {
      const after = await rendered(name, merge(base, { cluster }));
      expect(plan(before, after).replacements).not.toEqual([]);
      expect(plan(before, after, live)).toEqual(plan(before, after));
    }
  });
});

test("a healthy cluster's pools are created and deleted as the two renderings say", async () => {
  const edge = { infrastructure: "capd", workers: { a: {} } };
  const before = await capd({ workers: { a: {}, z: { replicas: 3 } } }, { workloadClusters: { edge } });
  const after = await capd({ workers: { b: {}, z: { replicas: 1 } } }, { workloadClusters: { core: edge } });
  expect(plan(before, after, liveOf(before))).toEqual(plan(before, after));
  expect(plan(before, after).deletions).toHaveLength(4);
});

describe("an upgrade that was interrupted", () => {
  test.each([
    [1, `${OLD} and ${NEW}`],
    [3, NEW],
  ])("after %i machines cannot be reverted, and says how to go on", async (done, runs) => {
    const [old, upgraded] = [await capd(), await capd({ version: NEW })];
    expect(plan(old, old, halfway(old, upgraded, done)).refusals).toEqual([
      `cluster.version: the pool control-plane runs ${runs}, and a downgrade is not possible; found ${OLD}. ` +
        `Finish the upgrade that has begun: set version to ${NEW} and run pulumi up.`,
    ]);
  });

  test.each([0, 1, 2, 3])("after %i machines can be finished, which replaces the rest", async (done) => {
    const [old, upgraded] = [await capd(), await capd({ version: NEW })];
    const { refusals, replacements } = plan(old, upgraded, halfway(old, upgraded, done));
    expect(refusals).toEqual([]);
    expect(replacements.map(({ pool, machines }) => [pool, machines])).toEqual([
      ...(done < 3 ? [["control-plane", 3 - done]] : []),
      ["default", 1],
    ]);
  });

  test("cannot go further while old machines run, and can once none does", async () => {
    const [old, upgraded, next] = [await capd(), await capd({ version: NEW }), await capd({ version: NEXT })];
    expect(plan(old, next, halfway(old, upgraded, 1)).refusals.join()).toMatch(/cannot skip.*go to 1\.34 first/);
    expect(plan(old, next).refusals).not.toEqual([]);
    expect(plan(old, next, liveOf(upgraded)).refusals).toEqual([]);
  });

  test("can be reverted if its machine never became a node, even one with a provider ID", async () => {
    const [old, upgraded] = [await capd(), await capd({ version: NEW })];
    const dead = machine(upgraded, PLANE, 3, { node: false });
    dead[0].spec.providerID = "openstack:///1";
    expect(plan(old, old, [...halfway(old, upgraded, 0), ...dead])).toEqual({
      ...NOTHING,
      warnings: [expect.stringMatching(/control-plane: this removes 1 machine that .* without a node/)],
    });
  });

  test("of etcd alone cannot be reverted", async () => {
    const [old, upgraded] = [await capd(), await capd({ kubeadm: { etcdImageTag: "3.6.5-0" } })];
    const live = halfway(old, upgraded, 1);
    expect(plan(old, old, live).refusals.join()).toMatch(/runs etcd v3\.6\.5, which a member of an older/);
    expect(plan(old, upgraded, live).refusals).toEqual([]);
  });
});

describe.each(["capd", "capd-rke2", "capm3-ck8s"])("a rollout of configuration in %s that stopped", (name) => {
  test.each([
    [{ preCommands: ["true"] }, /preCommands/],
    [{ apiServerArgs: { "audit-log-maxage": 7 } }, /apiServerArgs.audit-log-maxage/],
    [{ kubeletArgs: { "max-pods": 50 } }, /kubeletArgs.max-pods/],
  ])("counts the machines on either side of %j", async (edit, reason) => {
    const base = { cluster: { controlPlane: { replicas: 3 } } };
    const [old, edited] = [await rendered(name, base), await rendered(name, merge(base, { cluster: edit }))];
    const live = halfway(old, edited, 1);
    const ofPlane = (after) => plan(old, after, live).replacements.filter(({ pool }) => pool === "control-plane");
    expect(ofPlane(old)).toMatchObject([{ machines: 1, reasons: [expect.stringMatching(reason)] }]);
    expect(ofPlane(edited)).toMatchObject([{ machines: 2, reasons: [expect.stringMatching(reason)] }]);
  });
});

test("a revert replaces the workers that the failed update made, and names the setting", async () => {
  const pool = (more = {}) => capd({ workers: { default: { replicas: 3, ...more } } });
  const [old, edited] = [await pool(), await pool({ capd: { image: "example.net/node:1" } })];
  const kept = [0, 1].map((index) => machine(old, POOL, index, OUTDATED));
  const made = machine(edited, POOL, 3);
  expect(brief(plan(old, old, liveOf(edited, { [POOL]: [...kept, made] })).replacements)).toEqual([
    "default 1: capd.image changed",
  ]);
  const surged = plan(old, old, liveOf(edited, { [POOL]: [...kept, machine(old, POOL, 2, OUTDATED), made] }));
  expect([surged.replacements, brief(surged.deletions)]).toEqual([
    [],
    ["default 1: left by an unfinished rollout, capd.image changed"],
  ]);
});

test("what was added to the control plane by hand stays, and replaces nothing", async () => {
  const [old, edited] = [await capd(), await capd({ controlPlane: { postCommands: ["true"] } })];
  const ownedBy = (config) => {
    const live = liveOf(edited);
    const fieldsV1 = { "f:spec": { "f:kubeadmConfigSpec": { "f:joinConfiguration": {}, ...config } } };
    find(live, "KubeadmControlPlane").metadata.managedFields = [{ manager: "coppice", fieldsV1 }];
    return plan(old, old, live).replacements;
  };
  expect(ownedBy({})).toEqual([]);
  expect(brief(ownedBy({ "f:postKubeadmCommands": {} }))).toEqual(["control-plane 3: postCommands changed"]);
});

test("rolloutAfter spares the machines that were made since", async () => {
  const [old, due] = [await capd(), await capd({ controlPlane: { rolloutAfter: "2026-07-01T00:00:00Z" } })];
  const live = liveOf(due);
  find(live, "Machine", PLANE).metadata.creationTimestamp = "2026-07-02T00:00:00Z";
  expect(plan(old, due, live).replacements).toMatchObject([{ pool: "control-plane", machines: 2 }]);
});

test("creations and deletions count from the live replicas", async () => {
  const sized = (replicas) => capd({ workers: { default: { replicas } } });
  const [one, two, five] = [await sized(1), await sized(2), await sized(5)];
  expect(brief(plan(two, two, liveOf(five)).deletions)).toEqual([
    "default 3: replicas is lowered from the live 5 to 2",
  ]);
  expect(brief(plan(two, two, liveOf(one)).creations)).toEqual(["default 1: replicas is raised from the live 1 to 2"]);
  expect(plan(two, five, liveOf(five))).toEqual(NOTHING);
  const scaled = await capd({ patches: [patchOf("MachineDeployment", ["remove", "/spec/replicas"])] });
  expect(plan(scaled, scaled, liveOf(five))).toEqual(NOTHING);
  expect(unsettledClusters(scaled, liveOf(five))).toEqual([]);
});

test("what only a failed update created is deleted by a revert, and not created again by a retry", async () => {
  const old = await capd();
  const grown = await capd({ workers: { gpu: {} } }, { workloadClusters: { edge: { infrastructure: "capd" } } });
  const live = liveOf(grown);
  expect(plan(old, grown, live)).toEqual(NOTHING);
  expect(brief(plan(old, old, live).deletions)).toEqual([
    "gpu 1: the pool is removed or renamed",
    "control-plane 1: the cluster is removed or renamed",
  ]);
  // Another stack's steps have made this one.
  for (const item of live.filter(({ metadata }) => metadata.namespace === "edge")) item.metadata.annotations = {};
  expect(plan(old, old, live).deletions).toHaveLength(1);
});

test("a cluster is unsettled if a machine is sick, missing or outdated, or its pool is not the stack's", async () => {
  const edge = { workloadClusters: { edge: { infrastructure: "capd" } } };
  const stack = await capd({}, edge);
  const workers = (...machines) => unsettledClusters(stack, liveOf(stack, { [POOL]: machines }));
  expect(workers(machine(stack, POOL, 0))).toEqual([]);
  expect(workers(machine(stack, POOL, 0, { ready: false }))).toEqual(["management"]);
  expect(workers(machine(stack, POOL, 0, OUTDATED))).toEqual(["management"]);
  expect(workers()).toEqual(["management"]);
  for (const other of [{ version: NEW }, { workers: { default: { replicas: 2 } } }, { preCommands: ["true"] }])
    expect(unsettledClusters(stack, liveOf(await capd(other, edge)))).toEqual(["management"]);
  expect(unsettledClusters(stack, liveOf(await capd()))).toEqual(["edge"]);
});

test("a review warns and falls back where it cannot see the machines", async () => {
  const stack = stackOf("capd", { cluster: { version: OLD } });
  const { objects } = await reviewStack(stack, undefined, noUpstream);
  const review = async (seen) => (await reviewStack(stack, { objects, ...seen }, noUpstream)).plan;
  const live = liveOf(await rendered("capd", { cluster: { version: NEW } }));
  expect((await review({ live })).refusals.join()).toMatch(/downgrade/);
  expect(await review({ unreachable: "No answer." })).toMatchObject({
    refusals: [],
    warnings: [expect.stringMatching(/last successful update.*No answer\.$/)],
  });
  expect(await review({ live: [] })).toMatchObject({ creations: [], warnings: [expect.stringMatching(/its own API/)] });
  expect((await review({})).warnings).toEqual([]);
});

test("observing skips a provider that is not installed yet, and fails without Cluster API", async () => {
  const objects = await capd();
  const kube = new FakeKube("management");
  await expect(observeLive(kube, objects)).rejects.toThrow();
  for (const kind of ["Cluster", "Machine", "MachineDeployment", "MachineHealthCheck"])
    kube.define(resource("cluster.x-k8s.io/v1beta2", kind));
  for (const kind of ["Namespace", "Cluster"]) kube.store.create(find(objects, kind, "management"));
  expect((await observeLive(kube, objects)).map(({ kind }) => kind)).toEqual(["Cluster"]);
});
