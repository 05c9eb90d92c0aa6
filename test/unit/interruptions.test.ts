// The pivot, the teardown and the clean-up, failed or killed at each of their calls and then run again.
import { claimNamespace } from "../../components/bootstrap-cluster/access";
import { clusterObjects } from "../../components/cluster/objects";
import { letGo, pivot } from "../../components/management-cluster/pivot";
import { cleanup, teardown } from "../../components/management-cluster/teardown";
import { scratchFolder } from "../../lib/files";
import { nameOf } from "../../lib/objects";
import { placeholders } from "../../lib/secrets";
import { useFakeClock } from "../support/fake-clock";
import { FakeSite, installProviders as mockInstallProviders } from "../support/fake-site";
import { stackOf } from "../support/stacks";

let mockSite;
jest.mock("node:timers/promises");
jest.mock("../../lib/tools", () => ({ tool: async (name) => name }));
jest.mock("../../lib/kube", () => ({ openKube: () => mockSite.bootstrap }));
jest.mock("../../lib/credentials", () => ({ connect: async () => mockSite.management }));
jest.mock("../../lib/process", () => ({
  attempt: (...call) => mockSite.attempt(...call),
  async run(...call) {
    const { code, stdout, stderr } = await mockSite.attempt(...call);
    if (code !== 0) throw new Error(stderr);
    return stdout;
  },
}));
jest.mock("../../components/bootstrap-cluster/install", () => ({
  ...jest.requireActual("../../components/bootstrap-cluster/install"),
  installProviders: ({ kube }) => kube.request("install", "the providers", () => mockInstallProviders(kube)),
}));
// Thousands of runs would spend most of their time rendering one cluster, and making folders that nothing reads.
jest.mock("../../components/cluster/objects", () => {
  const actual = jest.requireActual("../../components/cluster/objects");
  let rendered;
  return { ...actual, clusterObjects: (...args) => (rendered ??= actual.clusterObjects(...args)) };
});
jest.mock("../../lib/files", () => {
  const actual = jest.requireActual("../../lib/files");
  const folder = actual.scratchFolder();
  return { ...actual, scratchFolder: () => folder, privateFile: (name) => name, writeTree() {} };
});
process.env.COPPICE_CACHE = scratchFolder();
useFakeClock(() => mockSite.tick());
const { error: print } = console;
beforeAll(() => void (console.error = () => {}));
afterAll(() => void (console.error = print));

const credentials = { cluster: "management", serverCa: "ca" };
const sessionWith = (bootstrap) => ({
  id: "coppice/test",
  stack: stackOf("capd", { bootstrap }),
  reveal: placeholders,
});
const [usual, keeping] = [sessionWith(), sessionWith({ keep: true })];
const objects = clusterObjects(usual.stack.management, placeholders);

function up(session) {
  let isDue;
  return [async () => void (isDue = await pivot(session, credentials)), async () => isDue && letGo(session)];
}
const destroy = (session) => [() => teardown(session, credentials), () => cleanup(session)];

/** Runs steps as Pulumi does, and returns those that it would run again. */
async function runSteps(steps, fault?) {
  const left = [...steps];
  const { error } = await mockSite.calls.run(async () => {
    for (; left.length > 0; left.shift()) await left[0]();
  }, fault);
  if (error && !fault) throw error;
  return left;
}

async function provisioned() {
  mockSite = new FakeSite("management");
  await claimNamespace({ kube: mockSite.bootstrap }, usual);
  mockSite.provision(await objects);
}

const pivoted = (session) => async () => {
  await provisioned();
  await runSteps(up(session));
};

function stateOfSite() {
  for (let ticks = 0; ticks < 5; ticks++) mockSite.tick();
  const { harm, servers, liveIn, sides, bootstrap } = mockSite;
  const all = sides.flatMap(({ store }) => store.all());
  return {
    harm: [...harm],
    servers: servers.size,
    liveIn: liveIn.map(({ name }) => name),
    stuck: all.filter(({ spec, metadata }) => spec?.paused || metadata.deletionTimestamp).map(nameOf),
    machines: all.filter(({ kind }) => kind === "Machine").length,
    hasKind: bootstrap !== undefined,
  };
}

const SELF_MANAGED = { harm: [], servers: 2, liveIn: ["management"], stuck: [], machines: 2, hasKind: false };
const GONE = { harm: [], servers: 0, liveIn: [], stuck: [], machines: 0, hasKind: false };

/** `next` is what the user runs afterwards, given the steps that did not finish. */
async function atEveryCall({ scene, steps, next = (left) => left, hows = undefined, expected }) {
  await scene();
  const start = mockSite.copy();
  await runSteps(steps);
  const faults = mockSite.calls.faults(hows);
  expect(faults.length).toBeGreaterThan(20);
  const wrong = [];
  for (const fault of faults) {
    mockSite = start.copy();
    const left = await runSteps(steps, fault);
    mockSite.tick();
    const wanted = typeof expected === "function" ? expected() : expected;
    if (!wanted) continue;
    const found = await runSteps(next(left)).then(stateOfSite, ({ message }) => message);
    if (JSON.stringify(found) !== JSON.stringify(wanted)) wrong.push(`${fault.text}: ${JSON.stringify(found)}`);
  }
  expect({ count: wrong.length, first: wrong.slice(0, 6) }).toEqual({ count: 0, first: [] });
}

test("a rerun finishes a pivot that stopped at any call", () =>
  atEveryCall({ scene: provisioned, steps: up(usual), expected: SELF_MANAGED }));

test("a rerun finishes a destroy that stopped at any call", () =>
  atEveryCall({ scene: pivoted(usual), steps: destroy(usual), expected: GONE }));

test("a rerun finishes a clean-up, of a cluster that never moved, that stopped at any call", () =>
  atEveryCall({ scene: provisioned, steps: [() => cleanup(usual)], expected: GONE }));

test("a rerun finishes a destroy, of a cluster that never moved, that stopped at any call", () =>
  atEveryCall({ scene: provisioned, steps: destroy(usual), expected: GONE }));

test("a destroy removes everything after a pivot that was killed at any call", () =>
  atEveryCall({ scene: provisioned, steps: up(usual), hows: ["kill"], next: () => destroy(usual), expected: GONE }));

test("a pivot takes the cluster back from a destroy that was killed at any call before the deletion", () =>
  atEveryCall({
    scene: pivoted(keeping),
    steps: destroy(keeping),
    hows: ["kill"],
    next: () => up(keeping),
    expected: () =>
      mockSite.servers.size === 2 &&
      !mockSite.liveIn[0]?.store.all("Cluster")[0].metadata.deletionTimestamp && { ...SELF_MANAGED, hasKind: true },
  }));

describe("with a second kill while the first one's copy is removed", () => {
  async function killedAt(text) {
    await provisioned();
    await runSteps(up(keeping));
    const fault = mockSite.calls.faults(["kill"]).find((candidate) => text.test(candidate.text));
    expect(fault).toBeDefined();
    return () => provisioned().then(() => runSteps(up(keeping), fault));
  }

  test.each([
    ["half a copy in the target", /after .* create DevMachine /],
    ["a whole copy in the source", /before .* patch DevMachine /],
  ])("a rerun leaves nothing of %s", async (_, text) =>
    atEveryCall({
      scene: await killedAt(text),
      steps: up(keeping),
      hows: ["kill"],
      expected: { ...SELF_MANAGED, hasKind: true },
    }),
  );
});

test("a clusterctl that hangs is ended, and the cluster stays whole", async () => {
  await provisioned();
  const attempt = mockSite.attempt.bind(mockSite);
  mockSite.attempt = async (program, args, { timeoutSeconds = Infinity } = {}) =>
    program === "clusterctl"
      ? { code: 1, stdout: "", stderr: `no answer within ${timeoutSeconds} s` }
      : attempt(program, args);
  await expect(runSteps(up(usual))).rejects.toThrow(/still whole in bootstrap[^]*no answer within \d+ s/);
  expect(stateOfSite()).toEqual({ ...SELF_MANAGED, liveIn: ["bootstrap"], hasKind: true });
});
