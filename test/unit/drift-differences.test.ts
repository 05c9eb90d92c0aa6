import { appliedIn } from "../../components/drift/applied";
import { differencesOf, sinceApply } from "../../components/drift/differences";

const thing = (body, metadata = {}) => ({
  apiVersion: "v1",
  kind: "Thing",
  metadata: { name: "a", ...metadata },
  ...body,
});
const claims = (byManager) => ({
  managedFields: Object.entries(byManager).map(([manager, spec]) => ({ manager, fieldsV1: { "f:spec": spec } })),
});
const between = (applied, live, managers = {}) =>
  differencesOf(thing({ spec: applied }), thing({ spec: live }, claims(managers))).map(({ path, by }) => [path, ...by]);

const PORTS = { coppice: { "f:ports": { 'k:{"port":53,"protocol":"TCP"}': {} } } };
const ENV = { coppice: { "f:env": { 'k:{"name":"A"}': { "f:name": {} } } } };

test.each([
  [
    "a quantity",
    { limits: { cpu: "1000m", memory: "1024Mi", x: 0.5 } },
    { limits: { cpu: "1", memory: "1Gi", x: "500m" } },
  ],
  ["a duration", { interval: "10m", timeout: "90s" }, { interval: "10m0s", timeout: "1m30s" }],
  ["a time", { after: "2026-01-31T13:00:00+01:00" }, { after: "2026-01-31T12:00:00Z" }],
  ["empty values that are dropped", { a: false, b: 0, c: "", d: [], e: { f: {} }, g: null }, {}],
  ["a default inside an atomic list", { rules: [{ verbs: ["get"] }] }, { rules: [{ verbs: ["get"], scope: "*" }] }],
  ["a field that somebody added", { a: 1 }, { a: 1, paused: true }],
  ["an injected CA", { clientConfig: { caBundle: "Cg==" } }, { clientConfig: { caBundle: "LS0t" } }],
  ["an item added to a keyed list", { env: [{ name: "A" }] }, { env: [{ name: "B" }, { name: "A" }] }, ENV],
  ["the order of a set", { set: ["a", "b"] }, { set: ["b", "c", "a"] }, { coppice: { "f:set": { 'v:"a"': {} } } }],
  [
    "a key that the server fills in",
    { ports: [{ port: 53, name: "tcp" }] },
    { ports: ["UDP", "TCP"].map((protocol) => ({ port: 53, protocol, name: protocol.toLowerCase() })) },
    PORTS,
  ],
])("%s is no difference", (...[, applied, live, managers]) => {
  expect(between(applied, live, managers)).toEqual([]);
});

test.each([
  ["another quantity", { limits: { memory: "1Gi" } }, { limits: { memory: "1G" } }, "spec.limits.memory"],
  ["another duration", { interval: "10m" }, { interval: "10m1s" }, "spec.interval"],
  ["a version that reads as the same number", { version: "1.10" }, { version: "1.1" }, "spec.version"],
  ["a count set to zero", { replicas: 1 }, { replicas: 0 }, "spec.replicas"],
  ["a count raised from zero", { replicas: 0 }, { replicas: 1 }, "spec.replicas"],
  ["a removed label with no value", { labels: { move: "" } }, {}, "spec.labels.move"],
  ["an added argument", { args: ["a"] }, { args: ["a", "b"] }, "spec.args"],
  ["a removed item", { env: [{ name: "A" }] }, { env: [{ name: "B" }] }, "spec.env[A]"],
])("%s is a difference", (_, applied, live, path) => {
  expect(between(applied, live)).toEqual([[path]]);
});

test("managedFields says who set a value, also within a list, and which lists are replaced as a whole", () => {
  const managers = { ...ENV, "kubectl-edit": { "f:env": { 'k:{"name":"A"}': { "f:value": {} } }, "f:files": {} } };
  const applied = { env: [{ name: "A", value: "1" }], files: [{ name: "a" }] };
  const live = { env: [{ name: "A", value: "2" }], files: [{ name: "a" }, { name: "b" }] };
  expect(between(applied, live, managers)).toEqual([
    ["spec.env[A].value", "kubectl-edit"],
    ["spec.files", "kubectl-edit"],
  ]);
});

test("aggregated rules and Pulumi's annotations are not compared", () => {
  const applied = thing({ aggregationRule: {}, rules: [] }, { annotations: { "pulumi.com/patchForce": "true" } });
  expect(differencesOf(applied, thing({ aggregationRule: {}, rules: [{ verbs: ["get"] }] }))).toEqual([]);
});

test("what a webhook rewrote at the apply is no difference, until it changes again", () => {
  const [applied, answer, edited] = ["a", "mirror/a", "b"].map((image) => thing({ spec: { image } }));
  expect(sinceApply(applied, answer, answer)).toEqual([]);
  expect(sinceApply(applied, answer, edited)).toMatchObject([{ path: "spec.image", found: "b" }]);
});

test("the state's objects are placed by their provider, and one that was replaced is left out", () => {
  const resource = { type: "kubernetes:core/v1:Thing", provider: "urn::edge/cluster::id", inputs: thing({}) };
  const resources = [
    { urn: "urn::edge/cluster", type: "pulumi:providers:kubernetes", inputs: { clusterIdentifier: "edge" } },
    { ...resource, ignoreChanges: ["spec.online"] },
    { ...resource, ignoreChanges: ["*"] },
    { ...resource, delete: true },
  ];
  expect(appliedIn({ deployment: { resources } })).toEqual([
    { cluster: "edge", object: thing({}), isHandedOver: false, controllerFields: ["spec.online"] },
    { cluster: "edge", object: thing({}), isHandedOver: true, controllerFields: [] },
  ]);
});
