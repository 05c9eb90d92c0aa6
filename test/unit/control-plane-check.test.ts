import { setTimeout as pause } from "node:timers/promises";
import {
  checksTurnedOff,
  deleteOwnChecks,
  dropHealthChecks,
  isControlPlaneCheck,
} from "../../components/cluster/health-checks";
import { clusterObjects } from "../../components/cluster/objects";
import { restoreCluster } from "../../components/etcd-backup/restore";
import { unsettledClusters } from "../../components/plan/unsettled";
import { ownObjects } from "../../components/platform/objects";
import { reviewStack } from "../../components/platform/review";
import { merge } from "../../lib/data";
import { placeholders } from "../../lib/secrets";
import { noUpstream } from "../../lib/upstream";
import { useFakeClock } from "../support/fake-clock";
import { FakeEtcd, SNAPSHOT } from "../support/fake-etcd";
import { FakeKube, resource } from "../support/fake-kube";
import { liveOf, machine } from "../support/live";
import { planFor } from "../support/plans";
import { find, rendered, stackOf } from "../support/stacks";

jest.mock("node:timers/promises");

const PLANE = "management-control-plane";
const three = (more = {}) => ({ cluster: { controlPlane: { replicas: 3, ...more } } });
const foreign = (item, name = item.metadata.name) => ({ ...item, metadata: { name, namespace: "management" } });
const checkIn = (objects) => objects.find(isControlPlaneCheck);

test("a control plane of three or more has a health check, which never acts on half of its members", async () => {
  expect(checkIn(await rendered("capd", {}))).toBeUndefined();
  expect(checkIn(await rendered("capd", three({ healthCheck: false })))).toBeUndefined();
  for (const replicas of [3, 5, 7, 9]) {
    const { spec } = checkIn(await rendered("capd", three({ replicas })));
    expect(spec.selector).toEqual({ matchLabels: { "cluster.x-k8s.io/control-plane": "" } });
    expect(spec.remediation.triggerIf.unhealthyLessThanOrEqualTo).toBeLessThan(replicas / 2);
  }
});

test("turning it off is a warning, and changes nothing else", async () => {
  const { changes, warnings } = await planFor("capd", three(), three({ healthCheck: false }));
  expect(changes.map(({ id }) => id)).toEqual([`MachineHealthCheck.cluster.x-k8s.io/management/${PLANE}`]);
  expect(warnings).toEqual([expect.stringContaining("control-plane: healthCheck is turned off")]);
});

test("the bootstrap cluster never gets it, even where a patch names it", async () => {
  const patch = [{ op: "replace", path: "/spec/checks/unhealthyNodeConditions/1/timeoutSeconds", value: 30 }];
  const settings = merge(three(), {
    cluster: { patches: [{ target: { kind: "MachineHealthCheck", name: PLANE }, patch }] },
  });
  expect(checkIn(await clusterObjects(stackOf("capd", settings).management, placeholders))).toBeUndefined();
  expect(checkIn(await rendered("capd", settings)).spec.checks.unhealthyNodeConditions[1].timeoutSeconds).toBe(30);
});

test("a patch that does not name it, as one for the workers' checks, leaves it alone", async () => {
  const patch = [
    { op: "remove", path: "/spec/selector/matchLabels/cluster.x-k8s.io~1deployment-name" },
    { op: "replace", path: "/spec/checks/unhealthyNodeConditions/1/timeoutSeconds", value: 60 },
  ];
  const patches = [{ target: { kind: "MachineHealthCheck" }, patch }];
  const objects = await rendered("capd", merge(three(), { cluster: { patches } }));
  expect(checkIn(objects)).toEqual(checkIn(await rendered("capd", three())));
  expect(find(objects, "MachineHealthCheck", "management-default").spec.selector.matchLabels).toEqual({});
});

test("a check that is turned off is deleted, unless it is not Coppice's", async () => {
  const objects = await rendered("capd", merge(three(), { cluster: { workers: { other: {} } } }));
  const kube = new FakeKube("management");
  kube.define(resource("cluster.x-k8s.io/v1beta2", "MachineHealthCheck"));
  kube.store.create(find(objects, "Namespace", "management"));
  for (const item of liveOf(objects).filter(({ kind }) => kind === "MachineHealthCheck"))
    kube.store.create(isControlPlaneCheck(item) ? foreign(item) : item);
  const workers = { default: { healthCheck: false }, other: {} };
  const { management } = stackOf("capd", merge(three({ healthCheck: false }), { cluster: { workers } }));
  await deleteOwnChecks(kube, checksTurnedOff(management));
  expect(kube.store.all("MachineHealthCheck").map(({ metadata }) => metadata.name)).toEqual([
    "management-other",
    PLANE,
  ]);
  expect(checksTurnedOff(stackOf("capd").management)).toEqual([]);
});

test("the move before a destroy leaves no check of that cluster", async () => {
  const objects = await rendered("capd", {
    ...three(),
    workloadClusters: { edge: { infrastructure: "capd", ...three().cluster } },
  });
  const kube = new FakeKube("management");
  kube.define(resource("cluster.x-k8s.io/v1beta2", "MachineHealthCheck"));
  for (const item of objects.filter(({ kind }) => /^(Namespace|MachineHealthCheck)$/.test(kind)))
    kube.store.create(item);
  await dropHealthChecks(kube, "management");
  expect(kube.store.all("MachineHealthCheck").map(({ metadata }) => metadata.name)).toEqual(["edge-control-plane"]);
});

describe("a stack that was deployed without it", () => {
  const stack = stackOf("capd", three());
  const earlier = () => ownObjects(stackOf("capd", three({ healthCheck: false })));
  const withMachines = (objects, ...states) =>
    liveOf(objects, { [PLANE]: states.map((state, index) => machine(objects, PLANE, index, state)) });

  async function review(baseline, reviewed = stack) {
    const { plan, objects, rendered: applied } = await reviewStack(reviewed, baseline, noUpstream);
    const has = checkIn(objects) !== undefined;
    expect(checkIn(applied.management.objects) !== undefined).toBe(has);
    expect(plan.replacements).toEqual([]);
    return { has, changes: plan.changes.length, said: plan.warnings.join("\n") };
  }

  test("gets it when all its machines are Ready, and is told so", async () => {
    const objects = await earlier();
    const { has, changes, said } = await review({ objects, secrets: {}, live: liveOf(objects) });
    expect([has, changes]).toEqual([true, 1]);
    expect(said).toMatch(/^management\/control-plane: its health check is new/);
  });

  test.each([
    [
      "Machine management-control-plane-1 is not Ready",
      (all) => ({ live: withMachines(all, {}, { ready: false }, {}) }),
    ],
    ["it has 2 of 3 machines", (all) => ({ live: withMachines(all, {}, {}) })],
    ["the Cluster is paused", (all) => ({ live: liveOf(all).map((item) => merge(item, { spec: { paused: true } })) })],
    ["its machines could not be seen", () => ({ unreachable: "No answer." })],
    ["its machines could not be seen", () => ({})],
  ])("neither applies nor records it when %s", async (reason, seen) => {
    const objects = await earlier();
    const { has, changes, said } = await review({ objects, secrets: {}, ...seen(objects) });
    expect([has, changes]).toEqual([false, 0]);
    expect(said).toContain(`its health check is withheld, because ${reason}.`);
  });

  test("keeps it while a machine is sick, even if only a failed update has applied it", async () => {
    const objects = await ownObjects(stack);
    const live = withMachines(objects, {}, { ready: false }, {});
    expect(await review({ objects, secrets: {}, live })).toEqual({ has: true, changes: 0, said: "" });
    expect((await review({ objects, secrets: {}, unreachable: "No answer." })).has).toBe(true);
    expect((await review({ objects: await earlier(), secrets: {}, live })).has).toBe(true);
  });

  test.each([
    [PLANE, { matchLabels: { other: "" } }, false],
    ["reboot", { matchLabels: { "cluster.x-k8s.io/control-plane": "" } }, false],
    ["reboot", { matchExpressions: [{ key: "cluster.x-k8s.io/deployment-name", operator: "DoesNotExist" }] }, false],
    [
      "reboot",
      { matchExpressions: [{ key: "cluster.x-k8s.io/deployment-name", operator: "In", values: ["a"] }] },
      true,
    ],
  ])("beside the user's own check %s for %j: %s", async (name, selector, expected) => {
    const objects = await earlier();
    const own = { ...foreign(checkIn(await ownObjects(stack)), name), spec: { selector } };
    const { has, said } = await review({ objects, secrets: {}, live: [...liveOf(objects), own] });
    expect([has, said.includes(`MachineHealthCheck ${name} is not Coppice's`)]).toEqual([expected, !expected]);
  });

  test("shows it in a plan against a rendering, and a new stack has it without a word", async () => {
    const { has, said } = await review({ objects: await earlier() });
    expect([has, said]).toEqual([true, expect.stringMatching(/is new.*only when all its machines are Ready/)]);
    expect(await review(undefined)).toMatchObject({ has: true, said: "" });
  });

  test.each([
    [true, "kept"],
    [false, "wiped"],
  ])("on bare metal with keepDisks %s is told that data disks are %s", async (keepDisks, fate) => {
    const metal = (more) => stackOf("capm3-kubeadm", three({ capm3: { keepDisks }, ...more }));
    const objects = await ownObjects(metal({ healthCheck: false }));
    expect((await review({ objects, secrets: {}, live: liveOf(objects) }, metal({}))).said).toContain(
      `disks are ${fate}`,
    );
  });
});

test("a machine that waits for a host's repair is neither replaced nor waited for", async () => {
  const usual = await rendered("capm3-kubeadm", {});
  const plane = find(usual, "KubeadmControlPlane").metadata.name;
  const selector = Object.entries(
    find(usual, "Metal3MachineTemplate", plane).spec.template.spec.hostSelector.matchLabels,
  );
  const hosts = usual.filter(
    ({ kind, metadata }) =>
      kind === "BareMetalHost" && selector.every(([key, value]) => metadata.labels[key] === value),
  );
  const out = Object.fromEntries(hosts.slice(2).map(({ metadata }) => [metadata.name, { maintenance: true }]));
  const short = await rendered("capm3-kubeadm", { cluster: { capm3: { hosts: out } } });
  expect([usual, short].map((objects) => checkIn(objects).spec.checks.nodeStartupTimeoutSeconds)).toEqual([5400, 0]);
  const live = liveOf(usual, { [plane]: [0, 1, 2].map((index) => machine(usual, plane, index, { node: index < 2 })) });
  expect([usual, short].map((objects) => unsettledClusters(objects, live).length)).toEqual([1, 0]);
});

describe("a restore", () => {
  let etcd: FakeEtcd;
  let resumedEarly: boolean;
  let readyAt: number;
  useFakeClock(() => {
    etcd.tick();
    const isReady = !etcd.hasSnapshotData || Date.now() >= readyAt;
    const node = etcd.kube.store.all("Node").find(({ metadata }) => metadata.name === "node-2");
    const status = isReady ? "True" : "Unknown";
    if (node.status.conditions[0].status !== status) node.status = { conditions: [{ type: "Ready", status }] };
    resumedEarly ||= !isReady && !etcd.paused.includes("prod");
  });
  beforeEach(() => void jest.spyOn(console, "error").mockImplementation(() => {}));
  afterEach(() => jest.mocked(console.error).mockRestore());

  function restore(secondsUntilReady) {
    etcd = new FakeEtcd(3);
    [resumedEarly, readyAt] = [false, Date.now() + secondsUntilReady * 1000];
    etcd.calls.afterWrite = () => void pause(200);
    etcd.tick();
    const { kube, management } = etcd;
    const cluster = { name: "prod", isManagement: true, infrastructure: {} };
    return restoreCluster({ cluster, kube, management, snapshot: SNAPSHOT, timeout: { seconds: 600 } });
  }

  test("resumes Cluster API only once the last control plane node is Ready", async () => {
    await restore(400);
    expect([resumedEarly, Date.now() >= readyAt, etcd.paused]).toEqual([false, true, ["held"]]);
  });

  test("leaves it paused if a node does not come back", async () => {
    await expect(restore(Infinity)).rejects.toThrow(/Node node-2 is not Ready[^]*stays paused/);
    expect([resumedEarly, etcd.paused.includes("prod")]).toEqual([false, true]);
  });
});
