// A pipeline's jobs with the real plan, `start` and repair, on clusters in memory. Pulumi and Git are stand-ins.
import { deploy, pending, plan } from "../../cli/pipeline/jobs";
import { upstreamFolder } from "../../lab/paths";
import { scratchFolder, writeTree } from "../../lib/files";
import { appliedStack } from "../support/applied-stack";
import { useFakeClock } from "../support/fake-clock";
import { NO_FORGE } from "../support/fake-forge";
import { liveOf } from "../support/live";
import { find, stackOf } from "../support/stacks";
import { withUpstream } from "../support/suites";

let mockWorld;

jest.mock("node:timers/promises");
jest.mock("../../cli/drift.js", () => jest.requireActual("../../cli/drift"), { virtual: true });
jest.mock("../../cli/passphrase");
jest.mock("../../cli/plugins");
jest.mock("../../cli/pulumi", () => ({ ensureBackend: () => mockWorld.onStart(), pulumi: async () => "{}" }));
jest.mock("../../cli/run/update", () => ({
  requireUnlocked: async () => {},
  follow: async (_, [verb]) => void mockWorld.ran.push(verb),
}));
jest.mock("../../cli/pipeline/history", () => ({
  headOf: async () => "abc",
  messageFor: (deployment) => void (mockWorld.updates = [{ hasSucceeded: true, deployment }]),
  requireNewest: async () => {},
  updatesOf: async () => mockWorld.updates,
}));
jest.mock("../../cli/target", () => ({
  openTarget: () => mockWorld.target,
  readState: async () => mockWorld.state,
  secretsFor: async () => ({}),
  outsideFor: async () => mockWorld.outside,
  credentialsOf: () => ({}),
}));
jest.mock("../../components/cluster/check");
jest.mock("../../components/cluster/halt");
jest.mock("../../lib/docker", () => ({ ...jest.requireActual("../../lib/docker"), requireDocker: async () => {} }));
jest.mock("../../lib/credentials", () => ({
  connect: async ({ cluster }) => mockWorld.kubes[cluster],
  kubeconfigOf: async () => "",
}));
useFakeClock();

const settings = (cluster = {}) => ({
  cluster: { capd: { dockerSocket: "/var/run/docker.sock" }, workers: { default: { replicas: 2 } }, ...cluster },
});
const shell = { ...process.env };
const pool = () => find(mockWorld.kubes.management.store.all(), "MachineDeployment");
const scaleByHand = () => mockWorld.kubes.management.store.patch(pool(), { spec: { replicas: 5 } });

function silenceUntilStart() {
  mockWorld.kubes.management.isUp = () => false;
  mockWorld.onStart = () => (mockWorld.kubes.management.isUp = () => true);
}

async function deployed(production) {
  const [root, stack] = [scratchFolder(), stackOf("capd", settings())];
  writeTree(root, { "ci/pipeline.yaml": `stacks: [{name: prod, production: ${production}}]` });
  const outside = { mirror: upstreamFolder(), proxy: {} };
  mockWorld = { ...(await appliedStack(stack, {})), target: { root, name: "prod", stack }, outside, ran: [] };
  mockWorld.onStart = () => {};
}

beforeEach(() => {
  process.env = { ...shell, ...NO_FORGE, PULUMI_BACKEND_URL: "s3://state" };
  process.stdin.isTTY = false;
  for (const method of ["log", "error"]) jest.spyOn(console, method).mockImplementation(() => {});
});
afterAll(() => void (process.env = shell));

withUpstream("drift that costs machines", () => {
  const EXCESS = /more than was approved:[^]*delete by repairing management\/.*: 3, approved 0/;

  test("stops a deployment if the cluster answered neither plan, and is put back once a plan has shown it", async () => {
    await deployed(true);
    scaleByHand();
    silenceUntilStart();
    await plan("prod");
    await expect(deploy("prod")).rejects.toThrow("management does not answer");
    mockWorld.onStart();
    await expect(deploy("prod")).rejects.toThrow(EXCESS);
    expect([pool().spec.replicas, mockWorld.ran]).toEqual([5, []]);
    await plan("prod");
    await deploy("prod");
    expect([pool().spec.replicas, mockWorld.ran]).toEqual([2, ["preview", "up"]]);
  });

  test("stops the schedule if it comes after that job's plan", async () => {
    await deployed(true);
    const { management } = mockWorld.kubes;
    for (const item of liveOf(mockWorld.state.deployed.objects).filter(({ kind }) => kind === "Machine"))
      management.store.put(item);
    mockWorld.target.stack = stackOf("capd", settings({ apiServerArgs: { v: 2 }, version: "v1.34.4" }));
    await plan("prod");
    await deploy("prod");
    Object.assign(mockWorld, { ran: [], onStart: scaleByHand });
    await expect(pending("prod")).rejects.toThrow(/more than was approved:\n {2}delete /);
    expect([pool().spec.replicas, mockWorld.ran]).toEqual([5, []]);
  });

  test("cannot be ruled out while the management cluster is silent, so no approved update begins", async () => {
    await deployed(true);
    mockWorld.kubes.management.isUp = () => false;
    await plan("prod");
    await expect(deploy("prod")).rejects.toThrow("management does not answer");
    expect([mockWorld.ran, mockWorld.updates]).toEqual([[], undefined]);
  });

  test("cannot be ruled out either if only the list of machines fails", async () => {
    await deployed(true);
    await plan("prod");
    const { management } = mockWorld.kubes;
    const list = management.list.bind(management);
    mockWorld.onStart = () =>
      (management.list = (type, query) =>
        type === "secrets" ? Promise.reject(new Error("timed out")) : list(type, query));
    await expect(deploy("prod")).rejects.toThrow("timed out");
    expect(mockWorld.ran).toEqual([]);
    mockWorld.updates = undefined;
    await expect(deploy("prod")).rejects.toThrow("timed out");
    expect(mockWorld.updates).toBeUndefined();
  });

  test("does not hold up a deployment if the machines are seen and only the check for drift fails", async () => {
    await deployed(true);
    scaleByHand();
    const { management } = mockWorld.kubes;
    const list = management.list.bind(management);
    management.list = (type, query) =>
      /^deployments/i.test(type) ? Promise.reject(new Error("timed out")) : list(type, query);
    await plan("prod");
    await deploy("prod");
    expect(console.error).toHaveBeenCalledWith(expect.stringMatching(/neither checked nor repaired.*timed out/));
    expect([pool().spec.replicas, mockWorld.ran]).toEqual([5, ["preview", "up"]]);
  });

  test("does not hold up a first update that has not finished, which has no plan to approve", async () => {
    await deployed(true);
    mockWorld.state = {
      ...mockWorld.state,
      deployed: undefined,
      steps: [...mockWorld.state.steps, "provision", "pivot"],
    };
    scaleByHand();
    await plan("prod");
    await deploy("prod");
    expect(mockWorld.ran).toEqual(["preview", "up"]);
  });

  test("is put back in a stack that needs no approval", async () => {
    await deployed(false);
    scaleByHand();
    silenceUntilStart();
    await deploy("prod");
    expect(pool().spec.replicas).toBe(2);
  });
});
