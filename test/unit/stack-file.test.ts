import path from "node:path";
import { LIMITS } from "../../components/platform/limits";
import { findStackFile, loadStack, parseDelivered } from "../../components/platform/project";
import { scratchFolder, writeTree } from "../../lib/files";
import { parseDocuments, toYaml } from "../../lib/yaml";
import { config, problems } from "../support/stacks";

const capd = (settings = "") => `config:\n  coppice:cluster:\n    infrastructure: capd\n    ${settings}\n`;
const chart = (values) =>
  capd(`units: {web: {helm: {repository: "https://example.net", chart: web, version: 1.0.0}, values: ${values}}}`);
const variables = (values) => capd(`units: {web: {kustomization: {url: "https://example.net/x"}, values: ${values}}}`);
const tagged = (tag) => `${capd()}  coppice:flux:\n    sync:\n      url: https://example.net/x\n      tag: ${tag}\n`;

function project(text, files = {}) {
  const folder = scratchFolder();
  writeTree(folder, { "Pulumi.yaml": "name: site\n", "Pulumi.test.yaml": text, ...files });
  return folder;
}
const load = (text, files) => loadStack(findStackFile(path.join(project(text, files), "Pulumi.test.yaml")));
const valuesOf = (text, file) => load(text, { file }).stack.settings.cluster.units.web.values;

test.each([
  "2024-01-15",
  "2024-01-15T10:00:00Z",
  "0012345",
  "089",
  "1.10",
  "1e3",
  "0x1F",
  "1_000",
  "+1",
  "True",
  ".inf",
  "12345678901234567890",
])("the text %s needs quotes, and is kept with them", (text) => {
  expect(() => load(tagged(text))).toThrow(new RegExp(`^flux.sync.tag: YAML reads .* put it in quotes, as "\\S+"$`));
  expect(load(tagged(`"${text}"`)).stack.settings.flux.sync.tag).toBe(text);
});

test.each(["12345", "true", "no", "1.2.3", "12:30", "2024-13-45", "v1.10"])("the text %s needs none", (text) =>
  expect(load(tagged(text)).stack.settings.flux.sync.tag).toBe(text),
);

test.each([
  [capd("nodeLabels: {010: a}"), "cluster.nodeLabels.010: YAML reads 010 as 8"],
  [
    capd("nodeAnnotations: {a: [{since: 2024-01-15}]}"),
    "cluster.nodeAnnotations.a[0].since: YAML reads 2024-01-15 as a date",
  ],
  [capd("nodeLabels: {secure: x}"), "cluster.nodeLabels: Pulumi takes a map whose only key is secure"],
  [capd("workers: {a: {replicas: 010}}"), "cluster.workers.a.replicas: YAML reads 010 as octal, which is 8"],
  [
    chart("{enabled: no}"),
    'values.enabled: Helm reads no as false, and Pulumi as text; write false, or "no" in quotes',
  ],
  [capd("patches: [{patch: {spec: {day: 2024-01-15}}}]"), "patch.spec.day: YAML reads 2024-01-15 as a date"],
  [variables("{VERSION: 1.0}"), "values.VERSION: YAML reads 1.0 as 1"],
  [`${capd()}  coppice:secrets: {pin: 0123}\n`, /^secrets.pin: YAML does not read it as text; put it in quotes$/],
  [`${capd()}  coppice:secrets: {pin: *hunter2}\n`, /line 5: unidentified alias; put text/],
  [`${capd()}coppice:workloadClusters: {edge: {}}\n`, "coppice:workloadClusters: is outside config"],
  [`${capd()}workers: {a: {replicas: 2}}\n`, "workers: is outside config"],
  [`${capd()}edge: {infrastructure: capd}\n`, "edge: is outside config"],
  [`${capd()}  workers: {a: {}}\n`, "workers: is directly under config"],
  [`${capd()}  copice:flux: {}\n`, "copice:flux: is not read by Coppice; did you mean coppice:flux?"],
  [`${capd()}---\nconfig: {}\n`, "must hold one YAML document"],
  [capd("name:\u00a0a\n    protect: true"), "line 4 has a no-break space"],
  [`\`\`\`yaml\n${capd()}\`\`\`\n`, "remove the Markdown code fence on line 1"],
  [capd("infrastructure: capo"), "line 4: duplicated mapping key"],
])("%s is refused", (text, message) => expect(() => load(text)).toThrow(message));

test("what YAML reads as meant passes without a word", () => {
  const settings =
    "rolloutAfter: 2026-01-31T12:00:00Z\n    kubeletArgs: {fail-swap-on: False}\n    workers: {a: {<<: *pool}}";
  const { stack, warnings } = load(`pool: &pool {replicas: 02, healthCheck: no}\n${capd(settings)}  aws:region: x\n`);
  expect([warnings, stack.management.workers]).toMatchObject([[], [{ replicas: 2, healthCheck: false }]]);
});

test("an ESC environment and a version among a chart's values get a warning", () => {
  expect(load(`environment: [site/paris]\n${chart("{tag: 1.10}")}`).warnings).toEqual([
    expect.stringContaining("values.tag: YAML reads 1.10 as 1.1"),
    expect.stringMatching(/^environment: .* do not see/),
  ]);
});

test("a chart's file of values is read as Helm reads it, and a Kustomization's as text", () => {
  const file = 'a: no\nb: "no"\nc: On\nd: 0644\ne: 2024-01-15\nf: 1.10\ny: 1_000\n';
  expect(valuesOf(chart("{file: file}"), `${file}g: ~`)).toEqual({
    a: false,
    b: "no",
    c: true,
    d: 420,
    e: "2024-01-15",
    f: 1.1,
    y: 1000,
    g: null,
  });
  expect(valuesOf(variables("{file: file}"), file)).toEqual({
    a: "no",
    b: "no",
    c: "On",
    d: "0644",
    e: "2024-01-15",
    f: "1.10",
    y: "1_000",
  });
});

test("a file of hosts keeps its text", () => {
  const { cluster, secrets } = config("capm3-kubeadm");
  const hosts = toYaml(cluster.capm3.hosts).replace(
    "server-1:\n",
    "$&  rootDeviceHints: {serialNumber: 0012345, wwn: 0x5000c5, rotational: no}\n",
  );
  cluster.capm3.hosts = { file: "hosts" };
  const { stack } = load(toYaml({ config: { "coppice:cluster": cluster, "coppice:secrets": secrets } }), { hosts });
  expect(stack.management.own.hosts["server-1"].rootDeviceHints).toEqual({
    serialNumber: "0012345",
    wwn: "0x5000c5",
    rotational: false,
  });
});

test("the program refuses what Pulumi has rewritten or dropped, in the stack's file or the project's", () => {
  const delivered = { cluster: { infrastructure: "capd" } };
  const deliver = (text, files) => () => parseDelivered(delivered, "test", project(text, files));
  expect(deliver(tagged("0012345"))).toThrow("YAML reads 0012345 as 5349");
  expect(deliver(`${capd()}  workloadClusters: {edge: {}}\n`)).toThrow("must be written coppice:workloadClusters");
  const shared = "name: site\nconfig:\n  coppice:bootstrap: {value: {etcdImageTag: 3.10}}\n";
  expect(deliver(capd(), { "Pulumi.yaml": shared })).toThrow("bootstrap.etcdImageTag: YAML reads 3.10 as 3.1");
  expect(deliver("config:\n  cluster: {infrastructure: capd}\n")).not.toThrow();
});

test("a patch that repeats a key is refused, with the line", () =>
  expect(() => parseDocuments("a: 1\nb:\n  c: 1\n  c: 2\n", "patch")).toThrow("line 4: Map keys must be unique"));

describe("past a limit", () => {
  const many = (count, value = {}) => Object.fromEntries([...Array(count).keys()].map((n) => [`a${n}`, value]));

  test.each([
    [{ workloadClusters: many(LIMITS.workloadClusters + 1) }, "251 workload clusters, and the limit is 250"],
    [{ cluster: { workers: many(LIMITS.poolsInCluster) } }, "201 worker pools in one cluster"],
    [{ workloadClusters: many(10), workloadClusterDefaults: { workers: many(100) } }, "1001 worker pools"],
    [{ cluster: { capm3: { hosts: toYaml(many(LIMITS.hosts + 1)) } } }, "5001 hosts"],
    [{ cluster: { workers: many(98), nodeLabels: many(501, "x") } }, "50100 labels"],
    [
      { cluster: { workers: many(99), files: [{ path: "/x", content: "x".repeat(200_000) }] } },
      "bytes of settings and files",
    ],
  ])("a stack is refused with that alone (%#)", (changes, message) =>
    expect(problems("capd", changes)).toEqual([expect.stringContaining(message)]),
  );

  test("files are not read", () => {
    const files = many(5, "x".repeat(1_000_000));
    const list = Object.keys(files).map((name) => `{path: /${name}, content: {file: ${name}}}`);
    expect(() => load(capd(`files: [${list.join()}]`), files)).toThrow("have more than 4194304 bytes");
  });

  test("aliases are not expanded", () => {
    const levels = [...Array(9).keys()].map((n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(10)}]\n`);
    expect(() => valuesOf(chart("{file: file}"), `a0: &a0 [x]\n${levels.join("")}`)).toThrow("its aliases expand");
  });
});

test("a stray note is only a warning", () =>
  expect(load(`owner: {team: infra}\n${capd()}`).warnings).toEqual([
    expect.stringMatching(/^owner: is outside config/),
  ]));

test("null stays null in a chart's values and in a patch, and is no text in a variable", () => {
  expect(valuesOf(chart("{limits: null, class: }"), "")).toEqual({ limits: null, class: null });
  const { stack, warnings } = load(capd("patches: [{target: {}, patch: [{op: add, value: null}]}]"));
  expect([stack.settings.cluster.patches[0].patch, warnings]).toEqual(["- op: add\n  value: null\n", []]);
  expect(() => load(variables("{SUFFIX: }"))).toThrow("values.SUFFIX: must be text");
});

test.each([
  ["{file: values.yaml}", "{replicas: 3}", 1],
  ["{replicas: 3}", "{file: values.yaml}", 1],
  ["{size: 1}", "{replicas: 3}", 0],
])("the values %s in the defaults and %s in a cluster give %d warning of not being merged", (inherited, own, count) => {
  const helm = '{repository: "https://example.net", chart: web, version: 1.0.0}';
  const text = `${capd()}
  coppice:workloadClusterDefaults: {infrastructure: capd, workers: {a: {}}, units: {web: {helm: ${helm}, values: ${inherited}}}}
  coppice:workloadClusters: {edge: {units: {web: {values: ${own}}}}}`;
  expect(load(text, { "values.yaml": "size: 1" }).warnings).toEqual(
    Array(count).fill(expect.stringMatching(/^workloadClusters.edge.units.web.values: replaces/)),
  );
});
