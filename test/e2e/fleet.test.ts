// Three workload clusters, which roll in waves. The canary's name sorts last.
import { merge } from "../../lib/data";
import { docker } from "../../lib/docker";
import { machineNames, TestStack } from "./stack";

const [CANARY, MAIN, HELD] = ["fleet-z", "fleet-a", "fleet-b"];
const stack = new TestStack("fleet", {
  workloadClusterDefaults: {
    infrastructure: "capd",
    wave: 2,
    waveConcurrency: 2,
    workers: { pool: { files: [{ path: "/etc/first", contentFrom: { secret: "text" } }] } },
  },
  workloadClusters: { [CANARY]: { wave: 1 }, [MAIN]: {}, [HELD]: { hold: true } },
  secrets: { text: { env: "TEXT" } },
});
const workers = (pool) => ({ workloadClusterDefaults: { workers: { pool } } });
const second = workers({ files: [{ path: "/etc/second", contentFrom: { secret: "text" } }] });
let kube;

const plan = async () => JSON.parse(await stack.coppice("plan", "--format", "json"));
const clustersIn = (list) => list.map(({ cluster }) => cluster);
const machinesOf = (...clusters) => Promise.all(clusters.map((cluster) => machineNames(kube, cluster)));
const workersOf = (cluster) =>
  kube.list("machines.cluster.x-k8s.io", { namespace: cluster, selector: "cluster.x-k8s.io/deployment-name" });
const filesOn = async (cluster) =>
  Promise.all(
    (await workersOf(cluster)).map(({ metadata }) =>
      docker("exec", metadata.name, "sh", "-c", "grep -Hs . /etc/first /etc/second; true"),
    ),
  );
const remove = async () => {
  for (const cluster of [CANARY, MAIN, HELD]) await new TestStack(cluster).remove();
  await stack.remove();
};

beforeAll(async () => {
  stack.env.TEXT = "hello";
  if (!process.env.KEEP_CLUSTER) await remove();
  await stack.up();
  kube = await stack.kube();
});
afterAll(() => process.env.KEEP_CLUSTER || remove());

test("a canary that fails stops the next wave", async () => {
  const others = await machinesOf(MAIN, HELD);
  const { code, output } = await stack.tryUp(
    merge(workers({ preCommands: ["exit 1"] }), { timeouts: { machines: "40s" } }),
  );
  expect([code === 0, output]).toEqual([false, expect.stringContaining(`${CANARY}-pool`)]);
  expect([(await workersOf(CANARY)).length, await machinesOf(MAIN, HELD)]).toEqual([2, others]);
});

test("the canary rolls first, and a held cluster keeps its Machines", async () => {
  const held = await machinesOf(HELD);
  await stack.configure(second);
  const { replacements, pending } = await plan();
  expect([clustersIn(replacements), clustersIn(pending)]).toEqual([[CANARY, MAIN], [HELD]]);
  await stack.up(second);
  const [[canary], [main]] = [await workersOf(CANARY), await workersOf(MAIN)];
  const ready = canary.status.conditions.find(({ type }) => type === "Ready");
  expect(main.metadata.creationTimestamp >= ready.lastTransitionTime).toBe(true);
  expect([await filesOn(CANARY), await filesOn(MAIN), await machinesOf(HELD)]).toEqual([
    ["/etc/second:hello\n"],
    ["/etc/second:hello\n"],
    held,
  ]);
  expect(await stack.coppice("status")).toMatch(
    RegExp(`Pending:\n  ${HELD}/pool: will replace 1 machine once the hold is released[^]*Healthy`),
  );
  expect(await stack.pulumi(["preview", "--expect-no-changes"])).toMatch(/\d+ unchanged/);
});

describe("with the hold released, and a closed window on another cluster", () => {
  const days = [new Date(Date.now() + 3 * 86_400_000).toUTCString().slice(0, 3)];
  const pool = { replicas: 2, files: [{ path: "/etc/first", content: "inside" }] };
  const settings = merge(second, {
    workloadClusters: { [HELD]: { hold: false }, [MAIN]: { maintenanceWindow: { days }, workers: { pool } } },
  });

  test("the released cluster rolls, and the other is only scaled, from its old template and Secret", async () => {
    const [machines] = await machinesOf(MAIN);
    await stack.up(settings);
    expect([await filesOn(HELD), await filesOn(MAIN), await machinesOf(MAIN)]).toEqual([
      ["/etc/second:hello\n"],
      Array(2).fill("/etc/second:hello\n"),
      [expect.arrayContaining(machines)],
    ]);
    expect(await plan()).toMatchObject({
      changes: [],
      drift: [],
      pending: [{ cluster: MAIN, machines: 2, until: "window" }],
    });
  });

  test("the flag applies what is pending", async () => {
    await stack.coppice("start", "--ignore-window");
    expect(await filesOn(MAIN)).toEqual(Array(2).fill("/etc/first:inside\n"));
    expect((await plan()).pending).toEqual([]);
  });
});
