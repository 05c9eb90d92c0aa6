import { sha256 } from "../../lib/data";
import { docker } from "../../lib/docker";
import { privateFile } from "../../lib/files";
import { FOUR_DISKS } from "../support/generated-stacks";
import { until } from "../support/servers";
import { machineNames, TestStack } from "./stack";

// Not ASCII, so that it travels as base64, which in one line would be too long for CAPD.
const POLICY = [...Array(2500).keys()].map((n) => `allow café ${String(n).padStart(7, "0")}\n`).join("");

const stack = new TestStack("settings", {
  cluster: {
    nodeAnnotations: FOUR_DISKS,
    files: [{ path: "/etc/policy", content: { file: privateFile("policy.txt", POLICY) } }],
    workers: { default: { replicas: 1 } },
  },
});
let kube;

beforeAll(async () => {
  await stack.remove();
  await stack.up();
  kube = await stack.kube();
});
afterAll(() => stack.remove());

test("a 50 kB file arrives whole, on the node that starts the cluster and on one that joins", async () => {
  const nodes = await kube.list("nodes");
  expect([nodes.length, Buffer.byteLength(POLICY)]).toEqual([2, 50_000]);
  for (const { metadata } of nodes)
    expect(await docker("exec", metadata.name, "sha256sum", "/etc/policy")).toContain(sha256(POLICY));
});

test("four Longhorn disks arrive on each Node as their annotation", async () => {
  const [key] = Object.keys(FOUR_DISKS);
  const annotations = async () => (await kube.list("nodes")).map(({ metadata }) => metadata.annotations?.[key]);
  await until("the annotations", async () => (await annotations()).every(Boolean), 180);
  expect(await annotations()).toEqual([FOUR_DISKS[key], FOUR_DISKS[key]]);
});

test("a first patch replaces no Machine, and the plan says so", async () => {
  const patch = [{ op: "add", path: "/spec/remediation", value: { maxRetry: 3 } }];
  const changes = { cluster: { patches: [{ target: { kind: "KubeadmControlPlane" }, patch }] } };
  const before = await machineNames(kube, stack.cluster);
  await stack.configure(changes);
  const plan = JSON.parse(await stack.coppice("plan", "--format", "json"));
  expect([plan.refusals, plan.replacements, plan.changes.length > 0]).toEqual([[], [], true]);

  await stack.up(changes);
  const [plane] = await kube.list("kubeadmcontrolplanes", { namespace: stack.cluster });
  expect(plane.spec.remediation).toEqual({ maxRetry: 3 });
  expect([before.length, await machineNames(kube, stack.cluster)]).toEqual([2, before]);
});
