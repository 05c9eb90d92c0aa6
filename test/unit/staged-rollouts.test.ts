import { turnStep } from "../../cli/steps/turn";
import { isPool } from "../../components/cluster/machines";
import { isTemplate } from "../../components/cluster/templates";
import { planMarkdown } from "../../components/plan/markdown";
import { turnOf } from "../../components/platform/order";
import { parseStack } from "../../components/platform/parse";
import { connect } from "../../lib/credentials";
import { merge } from "../../lib/data";
import { componentOf, idOf, namespace } from "../../lib/objects";
import { FakeKube, resource } from "../support/fake-kube";
import { failed, places, update } from "../support/fleet";
import { machine } from "../support/live";
import { config, find, problems, secretsNamed, SHIPPED, stackOf, upstream } from "../support/stacks";

jest.mock("../../lib/credentials");
beforeEach(() => jest.spyOn(console, "error").mockImplementation(() => {}));

const today = (offset) => new Date(Date.now() + offset * 86_400_000).toUTCString().slice(0, 3);
const CLOSED = { maintenanceWindow: { days: [today(3)] } };
const OPEN = { maintenanceWindow: { days: ["mon-sun"] } };
const OLD = { infrastructure: "capd", version: "v1.33.4", workers: { main: { replicas: 2 } } };
const NEW = { version: "v1.34.3" };
const fleet = (clusters, defaults = {}) => ({
  workloadClusterDefaults: merge(OLD, defaults),
  workloadClusters: clusters,
});
const edge = (own, defaults) => fleet({ edge: own }, defaults);
const deploy = (changes, options) => update(undefined, changes, options);
const byId = (objects) =>
  Object.fromEntries(objects.filter((item) => componentOf(item) === "cluster").map((item) => [idOf(item), item]));

afterEach(() => {
  delete process.env.COPPICE_IGNORE_WINDOW;
  delete process.env.COPPICE_UPDATE;
});

describe("waves", () => {
  const turns = (clusters, defaults) => {
    const { workloads } = stackOf("capd", fleet(clusters, defaults));
    return workloads.map((cluster) => [cluster.name, turnOf(workloads, cluster)]);
  };

  test("with none, each cluster follows the one before it by name", () => {
    expect(turns({ b: {}, a: {} })).toEqual([
      ["a", { lower: [], previous: [] }],
      ["b", { lower: [], previous: [], follows: "a" }],
    ]);
  });

  test("a wave waits for all of the one before, and has as many lanes as its lowest waveConcurrency", () => {
    const later = { lower: ["z"], previous: ["z"] };
    expect(
      turns(
        { a: {}, b: { waveConcurrency: 2 }, c: {}, d: { wave: 3 }, z: { wave: 1 } },
        { wave: 2, waveConcurrency: 5 },
      ),
    ).toEqual([
      ["z", { lower: [], previous: [] }],
      ["a", later],
      ["b", later],
      ["c", { ...later, follows: "a" }],
      ["d", { lower: ["z", "a", "b", "c"], previous: ["a", "b", "c"] }],
    ]);
  });

  test("the plan lists replacements in today's order, also when the waves are new", async () => {
    const { plan } = await update(
      await deploy(fleet({ a: {}, z: {} })),
      fleet({ a: { wave: 2 }, z: { wave: 1 } }, NEW),
    );
    expect(places(plan.replacements)).toEqual(["z/control-plane", "z/main", "a/control-plane", "a/main"]);
    expect(planMarkdown("s", plan)).toMatch(
      /`z`: replaces 1 control plane machine in wave 1[^]*`a`: replaces 1 control plane machine in wave 2/,
    );
  });

  test("a canary that waits for its window holds up the later waves, and one that is held does not", async () => {
    const first = await deploy(fleet({ a: {}, z: {} }));
    const planWith = async (canary) =>
      (await update(first, fleet({ a: { wave: 2 }, z: { wave: 1, ...canary } }, NEW))).plan;
    expect(await planWith(CLOSED)).toMatchObject({
      replacements: [],
      pending: ["window", "window", "wave", "wave"].map((until) => ({ until })),
    });
    expect(places((await planWith({ hold: true })).replacements)).toEqual(["a/control-plane", "a/main"]);
  });

  test("a canary that would not be first gets a warning, and the management cluster has no wave", () => {
    expect(parseStack(config("capd", fleet({ a: {}, z: { wave: 1 } }))).warnings).toEqual([
      expect.stringContaining("so a may roll first"),
    ]);
    expect(problems("capd", { cluster: { wave: 1 } })).toEqual([
      expect.stringMatching(/^cluster.wave: is for workload clusters/),
    ]);
  });
});

describe.each([
  ["a hold", { hold: true }, "released"],
  ["a closed window", CLOSED, "window"],
])("%s", (_, gate, until) => {
  test.each(SHIPPED)("keeps every object of %s that a machine is made from, update after update", async (name) => {
    const first = await deploy({}, { name, secrets: null });
    const changes = {
      cluster: {
        ...gate,
        kubeletArgs: { "max-pods": 90 },
        rolloutAfter: "2026-07-01T00:00:00Z",
        files: [{ path: "/etc/x", content: "x" }],
      },
    };
    const second = await update(first, changes, { name, secrets: null });
    const third = await update(second, changes, { name, secrets: null });
    expect(byId(second.objects)).toEqual(byId(first.objects));
    expect(third.plan).toMatchObject({ refusals: [], replacements: [], changes: [], pending: second.plan.pending });
    const released = await update(third, merge(changes, { cluster: { hold: false, ...OPEN } }), {
      name,
      secrets: null,
    });
    expect([places(released.plan.replacements), released.plan.pending]).toEqual([places(third.plan.pending), []]);
    expect(third.plan.pending[0]).toMatchObject({
      action: "replace",
      until,
      reasons: expect.arrayContaining(["kubeletArgs.max-pods changed"]),
    });
  });

  test("lets a pool grow from its old templates, with the secret file that the stack no longer has", async () => {
    const withFile = {
      ...edge({ files: [{ path: "/etc/token", contentFrom: { secret: "a" } }] }),
      secrets: secretsNamed("a"),
    };
    const first = await deploy(withFile, { secrets: { a: "hunter2" } });
    const second = await update(first, edge({ ...gate, workers: { main: { replicas: 3, drainTimeout: "1m" } } }, NEW));
    expect(second.plan).toMatchObject({ refusals: [], replacements: [], creations: [{ pool: "main", machines: 1 }] });
    const [was, now] = [first, second].map(({ applied }) => find(applied, "MachineDeployment", "edge").spec);
    expect(now).toEqual(merge(was, { replicas: 3, template: { spec: { deletion: { nodeDrainTimeoutSeconds: 60 } } } }));
    expect(second.applied.filter(isTemplate)).toEqual(expect.arrayContaining(first.applied.filter(isTemplate)));
    expect(Object.values(find(second.applied, "Secret", "edge-main-files").stringData)).toEqual([btoa("hunter2")]);
    expect(JSON.stringify(second.objects)).not.toContain(btoa("hunter2"));
  });

  test("is refused when a Secret that the old machines need is gone", async () => {
    const withFile = {
      ...edge({ files: [{ path: "/etc/token", contentFrom: { secret: "a" } }] }),
      secrets: secretsNamed("a"),
    };
    const first = await deploy(withFile, { secrets: { a: "hunter2" } });
    const { plan } = await update({ ...first, live: first.live.filter(({ kind }) => kind !== "Secret") }, edge(gate));
    expect(plan.refusals).toEqual([expect.stringContaining("the live Secret edge-control-plane-files cannot be read")]);
  });

  test("makes no new pool that is newer than the control plane that stays", async () => {
    const { plan, objects } = await update(await deploy(edge({})), edge({ ...gate, workers: { gpu: {} } }, NEW));
    expect([plan.creations, objects.filter(({ metadata }) => metadata.name.startsWith("edge-gpu"))]).toEqual([[], []]);
    expect(plan.pending).toContainEqual(expect.objectContaining({ pool: "gpu", action: "create", until }));
  });

  test("keeps what a failed update has rolled out, and not what was deployed before it", async () => {
    const first = await deploy(edge({}));
    const attempt = await update(first, edge({}, NEW));
    const { plan, objects } = await update(failed(first, attempt), edge({ ...gate, kubeletArgs: { v: 3 } }, NEW));
    expect(plan).toMatchObject({ refusals: [], replacements: [] });
    expect(places(plan.pending)).toEqual(["edge/control-plane", "edge/main"]);
    for (const kind of ["KubeadmControlPlane", "MachineDeployment", "DevMachineTemplate", "KubeadmConfigTemplate"])
      expect(find(objects, kind, "edge").spec).toEqual(find(attempt.objects, kind, "edge").spec);
  });

  test("lets a revert remove the machine of a failed rollout that never came up", async () => {
    const first = await deploy(edge({}));
    const broken = edge({ workers: { main: { preCommands: ["exit 1"] } } });
    const { objects } = await update(first, broken);
    const machines = {
      "edge-main": [
        ...[0, 1].map((index) => machine(first.objects, "edge-main", index, { upToDate: false })),
        machine(objects, "edge-main", 2, { node: false }),
      ],
    };
    const reverted = await update(failed(first, await update(first, broken, { machines })), edge(gate));
    expect([reverted.plan.refusals, reverted.plan.pending, byId(reverted.objects)]).toEqual([
      [],
      [],
      byId(first.objects),
    ]);
  });

  test("does not let a version that is too far ahead stop the other clusters", async () => {
    const { plan } = await update(await deploy(edge({})), edge(gate, { version: "v1.35.0" }));
    expect([plan.refusals, plan.warnings]).toEqual([
      [],
      expect.arrayContaining([expect.stringMatching(/^What is pending will be refused: .*cannot skip/)]),
    ]);
  });

  test("keeps a pool that only a failed update has made", async () => {
    const first = await deploy(edge({}));
    const attempt = await update(first, edge({ workers: { gpu: {} } }));
    const { plan, objects } = await update(failed(first, attempt), edge({ ...gate, workers: { gpu: {} } }, NEW));
    expect(plan).toMatchObject({ refusals: [], deletions: [], replacements: [] });
    expect(find(objects, "MachineDeployment", "edge-gpu").spec).toEqual(
      find(attempt.objects, "MachineDeployment", "edge-gpu").spec,
    );
  });

  test("keeps a renamed pool for as long as its successor waits", async () => {
    const { plan } = await update(
      await deploy(edge({})),
      edge({ ...gate, workers: { main: { $remove: true }, big: {} } }, NEW),
    );
    expect([plan.deletions, plan.pending.map(({ action, pool }) => `${action} ${pool}`)]).toEqual([
      [],
      ["replace control-plane", "delete main", "create big"],
    ]);
  });

  test("lets a revert replace a machine that never came up, where the old one was removed first", async () => {
    const first = await deploy(edge({}));
    const broken = edge({ workers: { main: { preCommands: ["exit 1"] } } });
    const { objects } = await update(first, broken);
    const machines = {
      "edge-main": [
        machine(first.objects, "edge-main", 0, { upToDate: false }),
        machine(objects, "edge-main", 1, { node: false }),
      ],
    };
    const reverted = await update(failed(first, await update(first, broken, { machines })), edge(gate));
    expect([reverted.plan.refusals, reverted.plan.pending, byId(reverted.objects)]).toEqual([
      [],
      [],
      byId(first.objects),
    ]);
  });

  test("keeps the cloud controller at the version of the control plane that stays", async () => {
    const options = { name: "capo-kubeadm", secrets: null, source: upstream };
    const first = await update(undefined, { cluster: { version: "v1.33.4" } }, options);
    const { applied } = await update(first, { cluster: { ...gate, ...NEW } }, options);
    expect(find(applied, "DaemonSet", "openstack-cloud")).toEqual(find(first.applied, "DaemonSet", "openstack-cloud"));
  });

  test("warns that keepDisks waits with the machine template", async () => {
    const options = { name: "capm3-kubeadm", secrets: null };
    const storage = (capm3) => ({ cluster: { ...gate, workers: { storage: { capm3 } } } });
    const image = { url: "https://images.example.net/new.qcow2", checksum: "a".repeat(64) };
    const { plan } = await update(
      await deploy(storage({ keepDisks: false }), options),
      storage({ keepDisks: true, image }),
      options,
    );
    expect(plan.warnings).toContainEqual(expect.stringContaining("keepDisks is pending too"));
  });

  test("does not keep a new cluster from being made", async () => {
    expect(places((await update(await deploy({}), edge(gate))).plan.creations)).toEqual([
      "edge/control-plane",
      "edge/main",
    ]);
  });
});

describe("fewer machines", () => {
  const big = { controlPlane: { replicas: 3 }, workers: { gpu: {} } };
  const small = { workers: { main: { replicas: 1 } } };

  test("wait for a hold's release, with the health checks of what stays", async () => {
    const first = await deploy(edge(big));
    const { plan, objects } = await update(first, edge({ ...small, hold: true }));
    expect([plan.refusals, plan.deletions, Object.keys(byId(objects)).sort()]).toEqual([
      [],
      [],
      Object.keys(byId(first.objects)).sort(),
    ]);
    expect(plan.pending.map(({ action, pool, machines }) => [action, pool, machines])).toEqual([
      ["delete", "control-plane", 2],
      ["delete", "gpu", 1],
      ["delete", "main", 1],
    ]);
  });

  test("do not wait for a window", async () => {
    const { plan } = await update(await deploy(edge(big)), edge({ ...small, ...CLOSED }, NEW));
    expect([places(plan.deletions), plan.replacements]).toEqual([["edge/control-plane", "edge/gpu", "edge/main"], []]);
  });
});

test("a hold refuses to undo a scaling by hand", async () => {
  const first = await deploy(edge({ hold: true }));
  const { live } = await deploy(edge({ workers: { main: { replicas: 4 } } }));
  expect((await update({ ...first, live }, edge({ hold: true }))).plan.refusals).toEqual([
    expect.stringMatching(/^workloadClusters.edge.hold: cannot keep .* from the live 4 to 2/),
  ]);
});

test("the override opens a window, and releases no hold", async () => {
  process.env.COPPICE_IGNORE_WINDOW = "1";
  const { plan } = await update(await deploy(fleet({ a: {}, b: {} })), fleet({ a: CLOSED, b: { hold: true } }, NEW));
  expect([places(plan.replacements), places(plan.pending)]).toEqual([
    ["a/control-plane", "a/main"],
    ["b/control-plane", "b/main"],
  ]);
});

test("a plan against a rendering says what is pending and when, and warns when a hold goes", async () => {
  const { objects } = await deploy(edge({ hold: true }));
  const text = planMarkdown("s", (await update({ objects }, edge(CLOSED, NEW))).plan);
  expect(text).toContain("No machine is replaced or deleted. **A change to 3 machines is pending.**");
  expect(text).toMatch(
    /\*\*pending:\*\* will replace 2 machines of the pool `main` in the maintenance window, next open at \S+T00:00Z, because/,
  );
  expect(text).toContain("its hold is released");
});

describe("when a cluster's turn comes", () => {
  async function turn(changes, input, canary = {}) {
    const clusters = { canary: {}, edge: {} };
    const first = await deploy(fleet(clusters));
    const machines = { "canary-main": [0, 1].map((index) => machine(first.objects, "canary-main", index, canary)) };
    const { live } = await deploy(fleet(clusters), { machines });
    const kube = new FakeKube("management");
    for (const name of ["management", "canary", "edge"]) kube.store.create(namespace(name));
    for (const item of live.filter(({ kind }) => kind !== "Namespace")) {
      kube.define(resource(item.apiVersion, item.kind));
      kube.store.create(item);
    }
    connect.mockResolvedValue(kube);
    const objects = (await deploy(edge(changes))).applied.filter(
      (item) => item.metadata.namespace === "edge" && (isPool(item) || isTemplate(item)),
    );
    return turnStep({ cluster: "edge", objects, lower: [], timeout: { seconds: 0 }, ...input });
  }
  const window = { ...CLOSED.maintenanceWindow, timeZone: "UTC" };

  test("a lower wave that has fallen ill since stops it", async () => {
    await turn(NEW, { lower: ["canary"] });
    await expect(turn(NEW, { lower: ["canary"] }, { ready: false })).rejects.toThrow(
      /canary: Machine canary-main-0 is not Ready/,
    );
  });

  test("a window that has closed since stops it, and one that the plan found closed does not", async () => {
    process.env.COPPICE_UPDATE = new Date(Date.now() - 4 * 86_400_000).toISOString();
    await expect(turn(NEW, { window })).rejects.toThrow("has closed during this update");
    process.env.COPPICE_UPDATE = new Date().toISOString();
    await turn(NEW, { window });
  });

  test("neither stops a scaling", () =>
    expect(
      turn({ workers: { main: { replicas: 5 } } }, { window, lower: ["canary"] }, { ready: false }),
    ).resolves.toBeUndefined());
});
