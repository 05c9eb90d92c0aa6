import fc from "fast-check";
import {
  DONE_LABEL,
  encodeAnnotations,
  MARKER_LABEL,
  MAX_VALUE_BYTES,
  wrappedLabel,
} from "../../components/node-annotations/encoding";
import { annotationPolicy } from "../../components/node-annotations/policy";
import { merge, pick } from "../../lib/data";
import { object } from "../../lib/objects";
import { awaitReady } from "../../lib/readiness";
import { annotationSets, AWKWARD_KEYS, BOUNDARIES, LONGHORN, TAKEN_LABELS } from "../support/annotations";
import { until } from "../support/servers";
import { machineNames, shared as stack } from "./stack";

const POOL_KEY = "example.net/pool-only";
const settings = {
  cluster: {
    rke2: { nodeLabels: { "node.longhorn.io/create-default-disk": "config" }, node_annotations: LONGHORN },
    workers: {
      default: { nodeAnnotations: { [POOL_KEY]: "???" }, nodeLabels: { "node-role.kubernetes.io/worker": "" } },
    },
  },
};
const taken = new Set(Object.keys(TAKEN_LABELS));
const node = (name, labels) => object("v1", "Node", { name, labels });
let kube;

/** The Nodes as the API server would store them, after the real webhook. */
async function admitted(nodes) {
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items: nodes });
  const json = await kube.kubectl(["create", "--dry-run=server", "--validate=false", "--filename=-", "--output=json"], {
    input,
    timeoutSeconds: 600,
  });
  return JSON.parse(`[${json.replace(/^}\n{/gm, "},{")}]`).map(({ metadata }) => metadata);
}

const scaleKyverno = (replicas) =>
  kube.kubectl(["scale", "deployment", "--all", "--namespace", "kyverno", `--replicas=${replicas}`]);
const annotationsOf = async (name) => (await kube.get("node", name)).metadata.annotations ?? {};

beforeAll(async () => {
  await stack.up(settings);
  kube = await stack.kube();
});

test("nodes that joined before Kyverno existed get the annotations byte for byte, and a pool's key stays on that pool", async () => {
  await until(
    "the annotations",
    async () => (await kube.list("nodes")).every(({ metadata }) => metadata.labels[DONE_LABEL] === "kyverno"),
    60,
  );
  const nodes = await kube.list("nodes");
  const installed = (await kube.get("namespace", "kyverno")).metadata.creationTimestamp;
  expect(nodes).toHaveLength(2);
  for (const { metadata } of nodes) {
    const isWorker = metadata.name.includes("default");
    expect(metadata.creationTimestamp < installed).toBe(true);
    expect(metadata.annotations).toMatchObject(LONGHORN);
    expect([metadata.annotations[POOL_KEY], metadata.labels["node-role.kubernetes.io/worker"]]).toEqual(
      isWorker ? ["???", ""] : [undefined, undefined],
    );
  }
  expect((await kube.get("mutatingpolicy", "annotate-node-from-label")).status.conditionStatus.ready).toBe(true);
  expect((await kube.list("deployments", { namespace: "kyverno" })).map(({ metadata }) => metadata.name)).toEqual([
    "kyverno-admission-controller",
    "kyverno-background-controller",
  ]);
});

test("a new node has them from its creation", async () => {
  const { metadata } = JSON.parse(await kube.kubectl(["get", "--raw", "/api/v1/nodes"]));
  await stack.up(merge(settings, { cluster: { workers: { default: { replicas: 2 } } } }));
  const events = await kube.kubectl([
    "get",
    "--raw",
    `/api/v1/nodes?watch=true&timeoutSeconds=3&resourceVersion=${metadata.resourceVersion}`,
  ]);
  const added = events
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === "ADDED");
  expect(added).toHaveLength(1);
  expect(added[0].object.metadata.annotations).toMatchObject(LONGHORN);
});

describe("with a policy for awkward keys", () => {
  const policy = merge(annotationPolicy(AWKWARD_KEYS, taken), {
    metadata: { name: "awkward" },
    spec: { evaluation: { mutateExisting: { enabled: false } } },
  });
  const carrying = (annotations, name = "probe") =>
    node(name, { ...TAKEN_LABELS, ...encodeAnnotations(annotations, taken) });
  beforeAll(async () => {
    await kube.apply([policy]);
    await awaitReady(kube, "the policy", [policy], { seconds: 120 });
    await until("its webhook", async () => (await admitted([carrying({ a: "x" })]))[0].annotations?.a === "x");
  });
  afterAll(() => kube.delete([policy]));

  test("the real policy decodes 200 seeded sets and every boundary length", async () => {
    const sets = [
      ...fc.sample(annotationSets, { seed: 7, numRuns: 200 }),
      ...[...BOUNDARIES, MAX_VALUE_BYTES].map((length) => ({
        a: "v".repeat(length),
        a0: "w".repeat(length),
        "example.net/k": "?".repeat(length),
      })),
    ];
    const results = await admitted(sets.map((annotations, index) => carrying(annotations, `probe-${index}`)));
    expect(results.map(({ annotations }) => pick(annotations, (key) => !key.includes("kyverno.io")))).toEqual(sets);
  });

  test("a malformed label harms nothing else, and an undeclared key is never written", async () => {
    const good = encodeAnnotations({ ab: "fine", undeclared: "evil", "undeclared-1": "evil" }, taken);
    const malformed = [
      { a: "not.base64" },
      { a: "gIA-x" },
      { a: "QQ" },
      { a0: "QUJD", a1: "Q" },
      { [wrappedLabel("a")]: "2", [`${wrappedLabel("a")}-0`]: "xQUJDx" },
      { [wrappedLabel("a")]: "1", [`${wrappedLabel("a")}-0`]: "x" },
    ];
    const results = await admitted(malformed.map((labels, index) => node(`bad-${index}`, { ...good, ...labels })));
    expect(results.map(({ annotations }) => pick(annotations, (key) => !key.includes("kyverno.io")))).toEqual(
      malformed.map(() => ({ ab: "fine" })),
    );
  });
});

test("with Kyverno down a Node still registers, and is annotated within a minute of its return", async () => {
  await scaleKyverno(0);
  await until("Kyverno to stop", async () => (await kube.list("pods", { namespace: "kyverno" })).length === 0);
  const { code, stdout } = await stack.tryCoppice("status");
  expect([code, stdout]).toEqual([1, expect.stringMatching(/kyverno-admission-controller in kyverno/)]);
  const late = node("late", encodeAnnotations(LONGHORN, taken));
  await kube.apply([late]);
  expect(Object.keys(await annotationsOf("late"))).not.toContain(Object.keys(LONGHORN)[0]);
  expect(late.metadata.labels[MARKER_LABEL]).toBe("true");

  await scaleKyverno(1);
  await awaitReady(kube, "Kyverno", await kube.list("deployments", { namespace: "kyverno" }), { seconds: 180 });
  await until("the annotations", async () => Object.keys(LONGHORN)[0] in (await annotationsOf("late")), 60).finally(
    () => kube.delete([late]),
  );
});

test("with nodeMetadata machine, Kyverno is removed and the new nodes have the annotations", async () => {
  const edited = merge(settings, { cluster: { nodeMetadata: "machine" } });
  const before = await machineNames(kube, "shared");
  await stack.up(edited);
  const nodes = await kube.list("nodes");
  expect(nodes).toHaveLength(2);
  for (const { metadata } of nodes) {
    expect(before).not.toContain(metadata.name);
    expect([metadata.annotations, metadata.labels[MARKER_LABEL]]).toEqual([
      expect.objectContaining(LONGHORN),
      undefined,
    ]);
  }
  // Kyverno makes its webhook configurations itself. One that stayed would be called for ever, and may fail closed.
  // Its CRDs stay, as those of every release do.
  const left = await kube.list("namespaces,clusterroles,mutatingwebhookconfigurations,validatingwebhookconfigurations");
  expect(left.map(({ metadata }) => metadata.name).filter((name) => name.includes("kyverno"))).toEqual([]);
  await stack.expectAtRest();
});
