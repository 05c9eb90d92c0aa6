import { capm3 } from "../../components/cluster/infrastructure/capm3";
import { hostObstacles } from "../../components/cluster/infrastructure/capm3/lifecycle";
import { advanceRollout, inventoryIn, prepareHosts } from "../../components/cluster/inventory";
import { isPool, poolObstacles } from "../../components/cluster/machines";
import { clusterObjects } from "../../components/cluster/objects";
import { merge } from "../../lib/data";
import { waitFor } from "../../lib/progress";
import { placeholders } from "../../lib/secrets";
import { hosts, METAL, server, storage } from "../support/metal";
import { MetalModel } from "../support/metal-model";
import { stackOf } from "../support/stacks";

jest.mock("../../lib/progress", () => ({
  ...jest.requireActual("../../lib/progress"),
  log: () => {},
  async waitFor(goal, _, obstacles) {
    let found;
    for (let poll = 0; poll < 40; poll++) if ((found = await obstacles()).length === 0) return;
    throw new Error(`Gave up waiting for ${goal}: ${found.join("; ")}`);
  },
}));

let model;
const wantedFor = async (cluster) =>
  inventoryIn(await clusterObjects(stackOf(METAL, { cluster }).management, placeholders));

/** The steps in the order of `pulumi up`. Returns what happened to the hosts. */
async function up(cluster) {
  const wanted = await wantedFor(cluster);
  model.events = [];
  await prepareHosts(model.kube, wanted, {});
  const isWorker = ({ kind }) => kind === "MachineDeployment";
  for (const [part, objects] of [
    ["control-plane", wanted.filter((item) => !isWorker(item))],
    ["workers", wanted.filter(isWorker)],
  ]) {
    model.apply(objects);
    await waitFor(part, {}, () =>
      advanceRollout(model.kube, wanted, { part, pools: objects.filter(isPool), ready: true }),
    );
  }
  for (const host of model.all("BareMetalHost"))
    if (!wanted.some(({ metadata }) => metadata.name === host.metadata.name)) {
      expect([host.spec.consumerRef, host.spec.image]).toEqual([undefined, undefined]);
      model.remove(host);
    }
  return model.events;
}

async function destroy() {
  model.events = [];
  await capm3.inventory.retire(model.kube, "management", {});
  model.objects.filter(isPool).forEach(model.remove);
  for (let tick = 0; tick < 3; tick++) model.tick();
  return wiped(model.events);
}

const wiped = (events) =>
  events
    .filter((event) => event.startsWith("wiped"))
    .map((event) => event.slice(-1))
    .sort()
    .join("");
const roll = (keepDisks) => storage({ capm3: { keepDisks, mtu: 9000 } });
const two = storage({ replicas: 2 });

beforeEach(() => (model = new MetalModel()));

test.each([
  [undefined, undefined, ""],
  [false, true, ""],
  [true, false, "456"],
])("a rollout that takes keepDisks from %s to %s wipes the servers '%s'", async (before, after, expected) => {
  await up(storage({ capm3: { keepDisks: before } }));
  const events = await up(roll(after));
  expect([events.filter((event) => event.startsWith("drained")).length, wiped(events)]).toEqual([3, expected]);
});

test("a removed host is drained and wiped, and its machine comes back on the new one", async () => {
  await up({});
  expect(await up(hosts({ "server-5": null, "server-7": server(7, "storage") }))).toEqual([
    "drained server-5",
    "wiped server-5",
    "claimed server-7",
  ]);
});

test("when replicas falls too, the removed host's machine is the one to go", async () => {
  await up({});
  expect(await up({ ...two, ...hosts({ "server-6": null }) })).toEqual(["drained server-6", "wiped server-6"]);
});

test("a host that is removed in the edit that turns keepDisks on and rolls is the only one wiped", async () => {
  await up(storage({ capm3: { keepDisks: false } }));
  expect(wiped(await up({ ...roll(true), ...hosts({ "server-5": null, "server-7": server(7, "storage") }) }))).toBe(
    "5",
  );
});

test("control plane hosts leave one at a time, each after its successor is ready", async () => {
  await up({});
  const events = await up(
    hosts({
      "server-1": null,
      "server-2": null,
      "server-7": server(7, "control-plane"),
      "server-8": server(8, "control-plane"),
    }),
  );
  expect(events.filter((event) => !event.startsWith("wiped"))).toEqual([
    "drained server-1",
    "claimed server-7",
    "drained server-2",
    "claimed server-8",
  ]);
});

test("a healthy control plane machine is not taken while another is down, and the broken one is", async () => {
  await up({});
  model.machineOn("server-2").status.conditions = [];
  await expect(up(hosts({ "server-1": { maintenance: true } }))).rejects.toThrow(
    "server-1 is provisioned, and is yet to be released",
  );
  expect(model.events).toEqual([]);
  expect((await up(hosts({ "server-2": { maintenance: true } })))[0]).toBe("drained server-2");
  expect(model.machineOn("server-1").metadata.annotations).toEqual({});
});

test("a host goes out for repair with no spare, and comes back with its data", async () => {
  await up({});
  expect(await up(hosts({ "server-5": { maintenance: true } }))).toEqual(["drained server-5"]);
  expect(await up({})).toEqual(["claimed server-5"]);
});

test("when one host's repair ends and another's begins, the second waits until the first has its machine", async () => {
  await up({});
  await up(hosts({ "server-1": { maintenance: true } }));
  const claim = model.claim.bind(model);
  let polls = 0;
  model.claim = (...machine) => ++polls > 5 && claim(...machine);
  expect((await up(hosts({ "server-2": { maintenance: true } }))).slice(0, 2)).toEqual([
    "claimed server-1",
    "drained server-2",
  ]);
});

test("a host in maintenance takes a new name and board without being wiped", async () => {
  await up({});
  await up(hosts({ "server-5": { maintenance: true } }));
  expect(
    await up(hosts({ "server-5": null, repaired: server(5, "storage", { bootMac: "52:54:00:00:00:99" }) })),
  ).toEqual(["claimed repaired"]);
});

test("a rollout keeps to the hosts with current data, and one with old data waits, powered off, until it is needed", async () => {
  const spare = hosts({ "server-7": server(7, "storage") });
  await up(spare);
  await up(merge(spare, hosts({ "server-6": { maintenance: true } })));
  await up(spare);
  expect(await up({ ...spare, ...roll(true) })).not.toContain("claimed server-6");
  expect(model.named("BareMetalHost", "server-6").spec.online).toBe(false);
  expect(await up(merge({ ...spare, ...roll(true) }, storage({ replicas: 4 })))).toEqual(["claimed server-6"]);
});

test("a control plane that stops keeping its disks has an idle host wiped before it rolls", async () => {
  const disks = [{ device: "/dev/sdb", mountPath: "/var/lib/etcd", filesystem: "xfs" }];
  const stack = (keepDisks, maintenance) => ({
    controlPlane: { disks, capm3: { keepDisks } },
    ...hosts({ "server-1": { maintenance }, "server-7": server(7, "control-plane") }),
  });
  await up(stack(true, false));
  await up(stack(true, true));
  model.events = [];
  await prepareHosts(model.kube, await wantedFor(stack(false, false)), {});
  expect(model.events).toEqual(["wiped server-1"]);
});

test("an unhealthy control plane machine stays while its pool is already one short", async () => {
  await up({});
  await up(hosts({ "server-1": { maintenance: true } }));
  model.machineOn("server-2").status.conditions = [];
  model.claim = () => {};
  await expect(up(hosts({ "server-2": { maintenance: true } }))).rejects.toThrow("Gave up");
  expect(model.events).toEqual([]);
});

test("a host in maintenance does not hold up the pivot", async () => {
  const wanted = await wantedFor(hosts({ "server-6": { maintenance: true } }));
  expect(wanted.filter(({ kind }) => kind === "BareMetalHost").flatMap(hostObstacles)).toHaveLength(5);
});

test("an idle host keeps its data until it leaves the stack", async () => {
  await up({});
  expect(await up(two)).toEqual(["drained server-4"]);
  expect(await up({ ...two, ...hosts({ "server-4": null }) })).toEqual(["wiped server-4"]);
});

test.each([
  ["in use", {}],
  ["idle", two],
])("a host that is %s is wiped before another pool gets it", async (_, before) => {
  await up({});
  await up(before);
  const moved = merge(two, {
    workers: { more: { capm3: { hostSelector: { role: "more" } } } },
    ...hosts({ "server-4": { labels: { role: "more" } } }),
  });
  expect((await up(moved)).filter((event) => !event.startsWith("drained"))).toEqual([
    "wiped server-4",
    "claimed server-4",
  ]);
});

test("a removed pool is drained only once its successor is up", async () => {
  await up({});
  const events = await up({
    workers: { storage: null, more: { capm3: { hostSelector: { role: "more" } } } },
    ...hosts({ "server-4": null, "server-5": null, "server-6": null, "server-7": server(7, "more") }),
  });
  expect([events[0], wiped(events)]).toEqual(["claimed server-7", "456"]);
});

test("destroy wipes every host, idle ones too, but for one with wipe: false", async () => {
  await up({});
  await up({ ...two, ...hosts({ "server-6": { wipe: false } }) });
  expect(await destroy()).toBe("12345");
});

test("a host with wipe: false leaves with its data", async () => {
  await up(hosts({ "server-6": { wipe: false } }));
  expect(await up({ ...two, ...hosts({ "server-6": null }) })).toEqual(["drained server-6"]);
});

test.each([
  [{}, hosts({ "server-4": null, "rack-4": server(4, "storage") }), "the same server under another name"],
  [{}, hosts({ "server-4": { bootMac: "52:54:00:00:00:99" } }), "cannot change"],
  [{ controlPlane: { replicas: 1 } }, hosts({ "server-1": null }), "etcd's only member"],
  [storage({ replicas: 1 }), hosts({ "server-4": { maintenance: true } }), "Ironic no node"],
])("from %j, the edit %j is refused with nothing touched", async (from, edit, message) => {
  await up(from);
  model.tick();
  const before = structuredClone(model.objects);
  await expect(up(merge(from, edit))).rejects.toThrow(message);
  expect(model.objects).toEqual(before);
});

test("a rollout says when it waits for a disruption budget", async () => {
  await up({});
  const machine = model.machineOn("server-4");
  const message =
    "Pod longhorn-system/instance-manager: cannot evict pod as it would violate the pod's disruption budget.";
  machine.metadata.deletionTimestamp = "now";
  machine.status.conditions = [{ type: "Deleting", status: "True", message }];
  expect(poolObstacles(model.all("MachineDeployment")[0], model.objects, true)).toEqual([
    expect.stringContaining(`waits for a PodDisruptionBudget: ${message}`),
  ]);
});

describe("before a lost cluster's machines are deleted", () => {
  const abandon = async (cluster) => capm3.inventory.abandon(model.kube, await wantedFor(cluster), {});
  const breakHost = (name) => (model.named("BareMetalHost", name).status.errorMessage = "the BMC does not answer");
  function deletePools() {
    model.events = [];
    model.objects.filter(isPool).forEach(model.remove);
    for (let tick = 0; tick < 3; tick++) model.tick();
    return wiped(model.events);
  }

  test("today's keepDisks is put in force", async () => {
    await up(storage({ capm3: { keepDisks: false } }));
    await abandon(storage({ capm3: { keepDisks: true } }));
    expect(deletePools()).toBe("123");
  });

  test("a host that cannot be driven is refused while the stack has it", async () => {
    await up({});
    breakHost("server-4");
    await expect(abandon({})).rejects.toThrow("The host server-4 cannot be provisioned again: the BMC does not answer");
    expect(model.named("BareMetalHost", "server-4")).toBeDefined();
  });

  test("once it has not, that host is detached and forgotten", async () => {
    await up({});
    const host = model.named("BareMetalHost", "server-4");
    breakHost("server-4");
    await abandon(merge(two, hosts({ "server-4": null })));
    expect([model.named("BareMetalHost", "server-4"), host.metadata.annotations]).toEqual([
      undefined,
      expect.objectContaining({ "baremetalhost.metal3.io/detached": "" }),
    ]);
  });
});
