import { killed, killedIn, killedInMove } from "./killing";
import { isTrue, machineNames, TestStack } from "./stack";

const stack = new TestStack("killed");
let containers;

beforeAll(() => stack.remove().then(() => stack.configure()));
afterAll(() => stack.remove());

const BEFORE_KIND_GOES = `[ "$1" = delete ] || exec $REAL "$@"; touch $DUE; sleep infinity`;

test("up is killed during provisioning, at each stage of the move and before kind goes, and a rerun ends well", async () => {
  await killed(stack, "up", async () => Object.keys((containers = await stack.containers())).length === 2);
  await killedInMove(stack, "up", "Waiting for all resources to be ready to move");
  await killedInMove(stack, "up", "Creating ", 5);
  await killedInMove(stack, "up", "Deleting ", 5);
  await killedIn(stack, "up", "kind", BEFORE_KIND_GOES);
  await stack.up();

  const kube = await stack.kube();
  expect(isTrue(await kube.get("cluster", "killed", "killed"), "Available")).toBe(true);
  expect(await stack.containers()).toEqual(containers);
  expect([...(await machineNames(kube, "killed")), "killed-lb"]).toEqual(Object.keys(containers).sort());
  expect(await stack.hasKind()).toBe(false);
});

test("destroy is killed in the copy, and up takes the cluster back with the same machines", async () => {
  await killedInMove(stack, "destroy", "Creating ", 5);
  await stack.up();
  expect(await stack.coppice("status")).toMatch(/self-managed[^]*Healthy/);
  expect([await stack.containers(), await stack.hasKind()]).toEqual([containers, false]);
});

test("destroy is killed in the source's deletion and while the machines go, and a rerun leaves nothing", async () => {
  await killedInMove(stack, "destroy", "Deleting ", 5);
  await killed(stack, "destroy", async () => Object.keys(await stack.containers()).length < 2);
  await stack.destroy();
  expect([await stack.containers(), await stack.hasKind(), await stack.resources()]).toEqual([{}, false, []]);
});
