// Bases, and the markers that add to a list or remove an entry.
import fs from "node:fs";
import path from "node:path";
import { settings } from "../../cli/settings";
import { ownObjects } from "../../components/platform/objects";
import { parseStack, restoreStack } from "../../components/platform/parse";
import { findStackFile, loadStack, parseDelivered, stackFileNamed } from "../../components/platform/project";
import { scratchFolder, writeTree } from "../../lib/files";
import { toYaml } from "../../lib/yaml";
import { BACKUP, secretsNamed } from "../support/stacks";

const REMOVE = { $remove: true };
const add = (...items) => ({ $add: items });
const taint = (key) => ({ key, effect: "PreferNoSchedule" });
const asFile = (config) =>
  typeof config === "string"
    ? config
    : toYaml({ config: Object.fromEntries(Object.entries(config).map(([key, value]) => [`coppice:${key}`, value])) });

/** A project with the stack `prod`, and other files beside it. */
function project(stack, others = {}) {
  const root = scratchFolder();
  const files = Object.entries({ "Pulumi.prod.yaml": stack, ...others }).map(([name, config]) => [
    name,
    asFile(config),
  ]);
  writeTree(root, { "Pulumi.yaml": "name: test\n", ...Object.fromEntries(files) });
  return stackFileNamed("prod", root);
}
const load = (stack, others?) => loadStack(project(stack, others));
const objectsOf = (config) => ownObjects(parseStack(config).stack);

const BASE = {
  cluster: {
    infrastructure: "capd",
    kubeletArgs: { "max-pods": 200 },
    preCommands: ["base"],
    workers: { a: { replicas: 2 } },
  },
};

describe("a stack that extends bases", () => {
  test("renders as the same settings written in one file", async () => {
    const { stack } = load(
      { extends: ["base.yaml", "site.yaml"], cluster: { workers: { a: { replicas: 4 }, b: null } } },
      {
        "base.yaml": BASE,
        "site.yaml": { cluster: { kubeletArgs: { v: 2 }, preCommands: ["site"], workers: { a: { replicas: 3 } } } },
      },
    );
    const cluster = {
      infrastructure: "capd",
      kubeletArgs: { "max-pods": 200, v: 2 },
      preCommands: ["site"],
      workers: { a: { replicas: 4 }, b: {} },
    };
    expect(await ownObjects(stack)).toEqual(await objectsOf({ cluster }));
  });

  test("gets a base that two others extend once, and before both", () => {
    const side = (name) => ({ extends: ["base.yaml"], cluster: { preCommands: add(name) } });
    const { stack } = load(
      { extends: ["a.yaml", "./b.yaml"] },
      { "base.yaml": BASE, "a.yaml": side("a"), "b.yaml": side("b") },
    );
    expect(stack.management.controlPlane.preCommands).toEqual(["base", "a", "b"]);
  });

  test("keeps a base's value where it has a key with nothing after it", () => {
    const { stack } = load(
      { extends: ["base.yaml"], cluster: { preCommands: null, workers: { a: null } } },
      { "base.yaml": BASE },
    );
    expect(stack.management.workers).toMatchObject([{ replicas: 2, preCommands: ["base"] }]);
  });

  test("replaces a secret's source and a file whole", () => {
    const unit = (values) => ({
      cluster: {
        infrastructure: "capd",
        units: { u: { helm: { repository: "https://example.net", chart: "c", version: "1" }, values } },
      },
    });
    const { stack } = load(
      { extends: ["base.yaml"], ...unit({ own: 1 }), secrets: { a: { file: "a" } } },
      { "base.yaml": { ...unit({ file: "values.yaml" }), secrets: { a: { env: "A" } } }, "values.yaml": "base: 1" },
    );
    expect([stack.settings.cluster.units.u.values, stack.settings.secrets.a]).toEqual([{ own: 1 }, { file: "a" }]);
  });

  test("is the same to the program, and to a step that has none of its files", async () => {
    const written = {
      extends: ["base.yaml"],
      cluster: { workers: { a: { preCommands: add("a"), kubeletArgs: { "max-pods": REMOVE } } } },
    };
    const file = project(written, { "base.yaml": BASE });
    const expected = await ownObjects(loadStack(file).stack);
    const { stack } = parseDelivered(written, "prod", file.root);
    fs.rmSync(file.root, { recursive: true });
    expect([await ownObjects(stack), await ownObjects(restoreStack(JSON.parse(JSON.stringify(stack.config))))]).toEqual(
      [expected, expected],
    );
  });

  test("reads a base as Windows saves it", async () => {
    const { stack } = load(
      { extends: ["base.yaml"] },
      { "base.yaml": `\uFEFF${asFile(BASE).replaceAll("\n", "\r\n")}` },
    );
    expect(await ownObjects(stack)).toEqual(await objectsOf(BASE));
  });

  test.each([
    [
      "a cycle",
      { extends: ["other.yaml"] },
      "other.yaml: extends: the files extend each other: base.yaml -> other.yaml -> base.yaml",
    ],
    ["a missing file", { extends: ["gone.yaml"] }, /^base.yaml: extends: there is no file \S+gone.yaml/],
    ["a lone path", { extends: "other.yaml" }, "base.yaml: extends: must be a list of paths"],
    [
      "a wrong value",
      { cluster: { infrastructure: "capd", workers: { a: { replicas: "two" } } } },
      /^base.yaml: cluster.workers.a.replicas: must be a whole/,
    ],
    [
      "a mistyped key",
      { cluster: { infrastructure: "capd", worker: { a: { replicas: 1 } } } },
      /^base.yaml: cluster.worker: is not a setting/,
    ],
    ["an encrypted secret", { ...BASE, secrets: { a: { secure: "v1:x" } } }, /^base.yaml: secrets.a: is encrypted/],
    [
      "text that lacks its quotes",
      "config:\n  coppice:cluster: {infrastructure: capd, nodeLabels: {a: 1.10}}",
      /^base.yaml: cluster.nodeLabels.a: YAML reads 1.10/,
    ],
    [
      "a section outside config",
      "config: {}\ncoppice:cluster: {infrastructure: capd}",
      /^base.yaml: coppice:cluster: is outside config/m,
    ],
    ["a key with no prefix", "config:\n  cluster: {}", "base.yaml: cluster: must be written coppice:cluster"],
  ])("names the base that has %s", (_, base, message) =>
    expect(() =>
      load({ extends: ["base.yaml"] }, { "base.yaml": base, "other.yaml": { extends: ["base.yaml"] } }),
    ).toThrow(message),
  );

  test("names no base for its own mistake, and the right place in a list that it adds to", () =>
    expect(() =>
      load({ extends: ["base.yaml"], cluster: { preCommands: add("fine", 1.5) } }, { "base.yaml": BASE }),
    ).toThrow(/^cluster.preCommands.\$add\[1\]: must be text/));

  test("names the defaults of the base for a value that a workload cluster inherits", () => {
    const base = { ...BASE, workloadClusterDefaults: { infrastructure: "capd", kubeletArgs: { "max-pod": 1 } } };
    expect(() => load({ extends: ["base.yaml"], workloadClusters: { a: {}, b: {} } }, { "base.yaml": base })).toThrow(
      /^base.yaml: workloadClusterDefaults.kubeletArgs.max-pod: [^\n]*$/,
    );
  });
});

describe("markers", () => {
  const withPools = (cluster, a) =>
    parseStack({ cluster: { infrastructure: "capd", ...cluster, workers: { a, b: {} } } });

  test("a pool adds to its cluster's list, and a plain list still replaces", () => {
    const { workers } = withPools(
      { taints: [taint("all")], preCommands: ["all"] },
      { taints: add(taint("own")), preCommands: ["own"] },
    ).stack.management;
    expect(workers).toMatchObject([
      { taints: [taint("all"), taint("own")], preCommands: ["own"] },
      { taints: [taint("all")], preCommands: ["all"] },
    ]);
  });

  test("additions gather through every level", () => {
    const level = (name, commands) => ({
      preCommands: commands,
      workers: { a: { preCommands: add(`${name}'s pool`) } },
    });
    const { stack } = load(
      {
        extends: ["base.yaml"],
        workloadClusterDefaults: level("defaults", add("defaults")),
        workloadClusters: { edge: level("edge", add("edge")) },
      },
      { "base.yaml": { ...BASE, workloadClusterDefaults: { infrastructure: "capd", ...level("base", ["base"]) } } },
    );
    expect(stack.workloads[0].workers[0].preCommands).toEqual([
      "base",
      "defaults",
      "edge",
      "base's pool",
      "defaults's pool",
      "edge's pool",
    ]);
  });

  test("an addition to a list that has a default keeps the default", () => {
    const components = (flux) =>
      parseStack({ cluster: { infrastructure: "capd" }, flux }).stack.settings.flux.components;
    expect(components({ components: add("image-reflector") })).toEqual([...components({}), "image-reflector"]);
  });

  test("an added file is read from its path", () => {
    const files = add({ path: "/etc/motd", content: { file: "motd" } });
    const { stack } = load({ cluster: { infrastructure: "capd", controlPlane: { files } } }, { motd: "hello" });
    expect(stack.management.controlPlane.files).toEqual([{ path: "/etc/motd", content: "hello" }]);
  });

  test.each([
    ["a label", { nodeLabels: { x: "1", y: "2" } }, { nodeLabels: { x: REMOVE } }, "nodeLabels"],
    [
      "a label of the other spelling",
      { rke2: { nodeLabels: { x: "1", y: "2" } } },
      { nodeLabels: { x: REMOVE } },
      "nodeLabels",
    ],
    [
      "an annotation",
      { nodeAnnotations: { x: "1", y: "2" } },
      { rke2: { node_annotations: { x: REMOVE } } },
      "nodeAnnotations",
    ],
  ])("a pool removes %s for itself alone", (_, cluster, pool, key) => {
    const { stack, warnings } = withPools(cluster, pool);
    expect([stack.management.workers.map((item) => item[key]), warnings]).toEqual([
      [{ y: "2" }, { x: "1", y: "2" }],
      [],
    ]);
  });

  test("an argument is removed with or without its dashes", () =>
    expect(
      withPools({ kubeletArgs: { "max-pods": 9 } }, { kubeletArgs: { "--max-pods": REMOVE } }).stack.management
        .workers[0].kubeletArgs,
    ).toEqual({}));

  test("a workload cluster removes a pool, a setting and a chart's value of the defaults", () => {
    const u = {
      helm: { repository: "https://example.net", chart: "c", version: "1" },
      values: { a: { b: 1, c: [1] } },
    };
    const [edge, other] = parseStack({
      cluster: { infrastructure: "capd" },
      workloadClusterDefaults: { infrastructure: "capd", backup: BACKUP, workers: { a: {}, b: {} }, units: { u } },
      workloadClusters: {
        edge: { backup: REMOVE, workers: { a: REMOVE }, units: { u: { values: { a: { b: REMOVE, c: add(2) } } } } },
        other: {},
      },
      secrets: secretsNamed("a", "b"),
    }).stack.workloads.map(({ settings: { backup, workers, units } }) => [
      backup !== undefined,
      Object.keys(workers),
      units.u.values,
    ]);
    expect([edge, other]).toEqual([
      [false, ["b"], { a: { c: [1, 2] } }],
      [true, ["a", "b"], u.values],
    ]);
  });

  test("a removal of nothing is a warning, since its name may be mistyped", () =>
    expect(withPools({ nodeLabels: { tier: "1" } }, { nodeLabels: { teir: REMOVE } }).warnings).toEqual([
      "cluster.workers.a.nodeLabels.teir: removes nothing, since nothing of that name is inherited",
    ]));

  test.each([
    [{ preCommands: { $add: "one" } }, "preCommands.$add: must be a list"],
    [{ preCommands: { $add: [], other: 1 } }, "preCommands: must have no other key beside $add"],
    [{ nodeLabels: add("x") }, "nodeLabels: is no list"],
    [{ nodeLabels: { x: { $remove: false } } }, "x.$remove: must be true"],
    [{ preCommands: REMOVE }, "preCommands: a pool can remove only an entry of one of its cluster's maps"],
    [{ preCommands: [REMOVE] }, "preCommands[0]: $remove cannot be inside a list"],
  ])("%j is refused", (pool, message) =>
    expect(() => withPools({ preCommands: ["all"], nodeLabels: { x: "1" } }, pool)).toThrow(message),
  );
});

describe("what inheritance cannot honour", () => {
  const capd = (more) => ({ infrastructure: "capd", ...more });
  const chart = (values) => ({
    units: { u: { helm: { repository: "https://example.net", chart: "c", version: "1" }, values } },
  });
  const withBase = (stack, base) =>
    load({ extends: ["base.yaml"], ...stack }, { "base.yaml": base, "values.yaml": "a: [1]" });

  test.each([
    [
      "a cluster's addition to the stack's proxies",
      { cluster: capd({ proxies: { noProxy: add("x") } }) },
      { proxies: { http: "http://p:1" } },
      "cluster.proxies.noProxy: $add has nothing to work on, since a cluster's section replaces",
    ],
    [
      "an addition to a file of values",
      { cluster: chart({ a: add(2) }) },
      { cluster: capd(chart({ file: "values.yaml" })) },
      "since a map replaces an inherited file whole",
    ],
    [
      "a pool's removal from within an annotation",
      { cluster: { workers: { a: { nodeAnnotations: { x: { y: REMOVE } } } } } },
      { cluster: capd({ nodeAnnotations: { x: { y: 1, z: 2 } } }) },
      "since a pool's annotation replaces",
    ],
    [
      "a host's removal of a default",
      { cluster: { capm3: { hosts: { a: { labels: { x: REMOVE } } } } } },
      { cluster: { infrastructure: "capm3", capm3: { hostDefaults: { labels: { x: "1" } } } } },
      "since hostDefaults is merged in later",
    ],
    [
      "a default pool's removal of its cluster's list",
      { workloadClusterDefaults: capd({ workers: { a: { preCommands: REMOVE } } }) },
      { ...BASE, workloadClusters: { edge: { preCommands: ["x"] } } },
      "a pool can remove only an entry",
    ],
    [
      "a map over a base's removal",
      { workloadClusters: { edge: { nodeLabels: { y: "1" } } } },
      {
        ...BASE,
        workloadClusterDefaults: capd({ nodeLabels: { x: "1" } }),
        workloadClusters: { edge: { nodeLabels: REMOVE } },
      },
      "a map here would bring back that of workloadClusterDefaults",
    ],
    [
      "a base's unit that lacks a key",
      {},
      { cluster: capd({ units: { u: { helm: { chart: "c", version: "1" } } } }) },
      /^base.yaml: cluster.units.u.helm.repository: is required/,
    ],
  ])("%s is refused", (_, stack, base, message) => expect(() => withBase(stack, base)).toThrow(message));

  test("a map in place of a base's file is a warning", () =>
    expect(withBase({ cluster: chart({ b: 1 }) }, { cluster: capd(chart({ file: "values.yaml" })) }).warnings).toEqual([
      expect.stringContaining("cluster.units.u.values: replaces that of a base whole"),
    ]));

  test("the stack's argument wins, whichever has the dashes", () =>
    expect(
      withBase({ cluster: { kubeletArgs: { "--max-pods": 9 } } }, BASE).stack.management.controlPlane.kubeletArgs,
    ).toEqual({ "max-pods": "9" }));

  test("defaults that lack quotes are refused when their clusters are in a base", () =>
    expect(() =>
      load(
        "config:\n  coppice:extends: [base.yaml]\n  coppice:workloadClusterDefaults: {infrastructure: capd, nodeLabels: {a: 010}}",
        { "base.yaml": { ...BASE, workloadClusters: { edge: {} } } },
      ),
    ).toThrow("YAML reads 010 as 8"));
});

describe("coppice settings", () => {
  function printed(file) {
    const write = jest.spyOn(process.stdout, "write").mockImplementation(() => true);
    try {
      settings(file);
      return write.mock.calls.join("");
    } finally {
      write.mockRestore();
    }
  }

  test("gives each value of the shipped example its origin", () => {
    const text = printed(findStackFile("production").file);
    expect(text).toContain("max-pods: 200 # stacks/base.yaml\n");
    expect(text).toContain("replicas: 2 # stacks/Pulumi.production.yaml\n");
    expect(text).toContain("=4096 # stacks/base.yaml, cluster.preCommands[0]\n");
  });

  test("names the project for its values, and a base for its empty list", () => {
    const { file } = project(
      { extends: ["base.yaml"] },
      {
        "base.yaml": { cluster: { infrastructure: "capd", taints: [] } },
        "Pulumi.yaml": "name: test\nconfig:\n  coppice:timeouts: {value: {ready: 5m}}",
      },
    );
    expect(printed(file)).toMatch(/\[\] # base.yaml\n[^]*ready: 5m # Pulumi.yaml\n/);
  });

  test("shows no secret's value", () => {
    const { root } = project({
      ...BASE,
      secrets: { plain: "hunter2", sealed: { secure: "v1:hunter2" }, outside: { env: "NAME" } },
    });
    const text = printed(path.join(root, "Pulumi.prod.yaml"));
    expect([text.includes("hunter2"), text.includes("env: NAME")]).toEqual([false, true]);
  });
});
