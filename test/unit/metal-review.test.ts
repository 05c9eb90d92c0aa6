import { planBetween } from "../../components/plan/plan";
import { merge } from "../../lib/data";
import { hosts, METAL, server, storage } from "../support/metal";
import { config, rendered } from "../support/stacks";

const plan = async (cluster, from = {}) =>
  planBetween(await rendered(METAL, { cluster: from }), await rendered(METAL, { cluster: merge(from, cluster) }));
const roll = { kubeletArgs: { "max-pods": 200 } };
const range = (changes) => ({ capm3: { networks: { primary: changes } } });
const { primary } = config(METAL).cluster.capm3.networks;
const renamedNetwork = (main) => ({
  capm3: { networks: { primary: null, main }, interfaces: { primary: null, main: { device: "eno1" } } },
});
const renamed = hosts({ "server-4": null, "rack-4": server(4, "storage") });
const inMaintenance = hosts({ "server-4": { maintenance: true } });
const oneWorker = storage({ replicas: 1 });

test.each([
  ["a rename", renamed, {}, "server-4: is the same server as rack-4"],
  [
    "a rename with a new MAC",
    hosts({ "server-4": null, b: server(4, "storage", { bootMac: "52:54:00:00:00:99" }) }),
    {},
    "is the same server as b",
  ],
  [
    "swapped names",
    hosts({ "server-4": server(5, "storage"), "server-5": server(4, "storage") }),
    {},
    "That is the server server-5",
  ],
  ["a new MAC", hosts({ "server-4": { bootMac: "52:54:00:00:00:99" } }), {}, "To replace a board"],
  ["a new BMC address", hosts({ "server-4": { bmc: server(9).bmc } }), {}, "bmc.address: cannot change"],
  ["a range without the addresses in use", range({ start: "192.168.20.30" }), {}, "which the IPAM forbids"],
  ["a renamed network", renamedNetwork(primary), {}, "would hand out again"],
  ["a rollout of Ironic's only node", storage(roll), oneWorker, "would leave Ironic no node to run on"],
  [
    "a rollout of Ironic's only node while another pool is just made",
    {
      workers: { storage: roll, more: { capm3: { hostSelector: { role: "more" } } } },
      ...hosts({ "server-7": server(7, "more") }),
    },
    oneWorker,
    "would leave Ironic no node",
  ],
  [
    "a rollout of a control plane that is a host short",
    { controlPlane: roll },
    hosts({ "server-1": { maintenance: true } }),
    "cannot finish a rollout",
  ],
  ["a rollout of a pool that is a host short", storage(roll), inMaintenance, "cannot finish a rollout with 2 hosts"],
  [
    "a renamed pool on the same hosts",
    { workers: { storage: null, disks: config(METAL).cluster.workers.storage } },
    {},
    "lower that pool's replicas to 0",
  ],
  [
    "new hosts under a control plane of one",
    hosts({
      "server-1": null,
      "server-2": null,
      "server-3": null,
      a: server(7, "control-plane"),
      b: server(8, "control-plane"),
    }),
    { controlPlane: { replicas: 1 } },
    "would lose etcd's only member",
  ],
])("%s is refused", async (_, cluster, from, message) =>
  expect((await plan(cluster, from)).refusals.join("\n")).toContain(message),
);

test("a server cannot go to another cluster in one update", async () => {
  const { cluster } = config(METAL);
  const edge = merge(cluster, {
    endpoint: { address: "192.168.20.7" },
    controlPlane: { replicas: 1 },
    workers: null,
    units: null,
    capm3: { ironic: null, networks: { primary: { start: "192.168.20.60", end: "192.168.20.69" } } },
  });
  edge.capm3.hosts = { a: server(7, "control-plane"), b: server(8, "control-plane") };
  const { refusals } = planBetween(
    await rendered(METAL, { cluster: hosts({ "server-7": server(7, "storage") }) }),
    await rendered(METAL, { workloadClusters: { edge } }),
  );
  expect(refusals).toEqual([expect.stringContaining("is the same server as a of the cluster edge")]);
});

test.each([
  ["a rename in maintenance", renamed, inMaintenance, "is registered and inspected again"],
  [
    "a new root disk",
    hosts({ "server-4": { rootDeviceHints: { deviceName: "/dev/sdc" } } }),
    {},
    "keeps the old value",
  ],
  ["a shorter range", range({ end: "192.168.20.40" }), {}, "the range shrinks"],
  ["a wider subnet", range({ subnet: "192.168.20.0/23" }), {}, "keep the old prefix length"],
  ["keepDisks turned off", storage({ capm3: { keepDisks: false } }), {}, "keepDisks is now off"],
  [
    "a host for another pool",
    { ...storage({ replicas: 2 }), ...hosts({ "server-6": { labels: { role: "control-plane" } } }) },
    {},
    "leaves the pool storage for another, and is wiped",
  ],
  [
    "a host that may have the only control plane machine",
    hosts({ "server-1": null }),
    { controlPlane: { replicas: 1 } },
    "if the only machine is there",
  ],
])("%s gets a warning", async (_, cluster, from, message) => {
  const { refusals, warnings } = await plan(cluster, from);
  expect([refusals, warnings.join("\n")]).toEqual([[], expect.stringContaining(message)]);
});

test.each([
  ["a longer range", range({ end: "192.168.20.99" }), {}],
  ["a new network with a new range", renamedNetwork({ ...primary, start: "192.168.20.60", end: "192.168.20.99" }), {}],
  [
    "a rollout of the only worker that frees the control plane too",
    { ...storage(roll), controlPlane: { schedulable: true } },
    oneWorker,
  ],
  ["a rollout of the only worker with a surge", storage(roll), storage({ replicas: 1, maxSurge: 1 })],
])("%s passes", async (_, cluster, from) =>
  expect(await plan(cluster, from)).toMatchObject({ refusals: [], warnings: [] }),
);

test("each replacement says whether data disks are wiped", async () => {
  expect((await plan(roll)).replacements).toMatchObject([
    { pool: "control-plane", data: "data disks are wiped" },
    { pool: "storage", data: expect.stringMatching(/^data disks are kept.*PodDisruptionBudget/) },
  ]);
});

test.each([
  [
    "is swapped for another",
    hosts({ "server-6": null, "server-7": server(7, "storage") }),
    {},
    "the host server-6 is removed",
    "wiped on server-6",
  ],
  [
    "goes with its replica",
    { ...storage({ replicas: 2 }), ...hosts({ "server-6": null }) },
    {},
    "replicas is lowered",
    "wiped on server-6",
  ],
  [
    "is never to be wiped",
    { ...storage({ replicas: 2 }), ...hosts({ "server-6": null }) },
    hosts({ "server-6": { wipe: false } }),
    "replicas is lowered",
    "are kept",
  ],
  ["goes into maintenance", inMaintenance, {}, "the host server-4 goes into maintenance", "are kept"],
])("a host that %s costs one machine", async (_, cluster, from, reason, data) => {
  expect(await plan(cluster, from)).toMatchObject({
    refusals: [],
    deletions: [
      { pool: "storage", machines: 1, reasons: [expect.stringContaining(reason)], data: expect.stringContaining(data) },
    ],
  });
});
