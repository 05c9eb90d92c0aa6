// Objects that change hands, or that more than one party has applied.
import { installFlux, removeUnits } from "../../components/bootstrap-cluster/install";
import { observeLive } from "../../components/plan/live";
import { planBetween } from "../../components/plan/plan";
import { runningAmong } from "../../components/plan/running";
import { ownObjects } from "../../components/platform/objects";
import { restoreStack } from "../../components/platform/parse";
import { reviewStack } from "../../components/platform/review";
import { scratchFolder } from "../../lib/files";
import { componentOf, configMap, namespace, ownedBy } from "../../lib/objects";
import { placeholders } from "../../lib/secrets";
import { noUpstream } from "../../lib/upstream";
import { toYamlStream } from "../../lib/yaml";
import { FakeKube, resource } from "../support/fake-kube";
import { FOLDER, PLACES } from "../support/plans";
import { rendered, stackOf, upstream } from "../support/stacks";
import { withKustomize, withUpstream } from "../support/suites";

jest.mock("../../lib/readiness", () => ({ ...jest.requireActual("../../lib/readiness"), awaitReady: async () => {} }));
process.env.COPPICE_CACHE = scratchFolder();
beforeEach(() => jest.spyOn(console, "error").mockImplementation(() => {}));

const holding = (...objects) => ({ manifests: toYamlStream(objects) });
const note = (name, annotations) => configMap({ name, namespace: "default", annotations }, { a: "b" });
const CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.net" },
  spec: { group: "example.net", names: { kind: "Widget" }, scope: "Namespaced" },
};

withKustomize("between flux.directory and manifests", () => {
  const objectsOf = (inFolder, units) => {
    const files = {
      "kustomization.yaml": "resources: [gotk-components.yaml, gotk-sync.yaml, more.yaml]\n",
      "more.yaml": toYamlStream([note("stays"), ...inFolder]),
    };
    const cluster = { infrastructure: "capd", workers: { default: {} }, units };
    return ownObjects(restoreStack({ cluster, flux: { directory: { path: "f", files } } }));
  };
  const [inFolder, inUnit] = [(item) => objectsOf([item], {}), (item) => objectsOf([], { a: holding(item) })];

  test.each([
    ["into a unit", inFolder, inUnit, "coppice.dev/retain", "true"],
    ["out of a unit", inUnit, inFolder, "kustomize.toolkit.fluxcd.io/prune", "disabled"],
  ])("a move %s is refused until the advice has been deployed", async (_, from, to, key, value) => {
    const [plain, marked] = [note("n"), note("n", { [key]: value })];
    for (const moved of [plain, marked])
      expect(planBetween(await from(plain), await to(moved)).refusals).toEqual([
        expect.stringMatching(`ConfigMap/default/n .*${key}`),
      ]);
    expect(planBetween(await from(marked), await to(plain))).toMatchObject({ refusals: [], uninstalls: [] });
  });

  test("a CRD may leave the folder, which never deletes one, but not a unit", async () => {
    expect(planBetween(await inFolder(CRD), await inUnit(CRD)).refusals).toEqual([]);
    expect(planBetween(await inUnit(CRD), await inFolder(CRD)).refusals).toHaveLength(1);
  });
});

withUpstream("between a release and manifests", () => {
  test.each(PLACES)("a move of Calico's object in %s is refused both ways", async (_, place) => {
    const item = configMap({ name: "calico-config", namespace: "kube-system" }, {});
    const workers = { default: {} };
    const own = stackOf("capd", place({ workers }));
    const written = stackOf("capd", place({ workers, network: { cni: "none" }, units: { a: holding(item) } }));
    const refusals = async (from, to) =>
      (await reviewStack(to, { objects: await ownObjects(from) }, upstream)).plan.refusals;
    const refused = [expect.stringContaining("ConfigMap/kube-system/calico-config")];
    expect([await refusals(own, written), await refusals(written, own)]).toEqual([refused, refused]);
  });
});

describe.each(PLACES)("after a failed update in %s", (_, place) => {
  const objectsOf = (units) => rendered("capd", place({ workers: { default: {} }, units }));
  async function runningWith(objects) {
    const kube = new FakeKube("management");
    for (const kind of ["Cluster", "Machine", "MachineHealthCheck", "MachineDeployment"])
      kube.define(resource("cluster.x-k8s.io/v1beta2", kind));
    for (const item of objects) if (item.kind === "Cluster" || componentOf(item) === "units") kube.store.put(item);
    return runningAmong(await observeLive(kube, []));
  }
  const losses = async (before, after, failed) =>
    planBetween(before, after, [], undefined, await runningWith(failed)).uninstalls.map(({ name }) => name);

  test.each([
    ["an object that it took over", { a: holding(note("n"), note("taken")) }, ["ConfigMap taken in default"]],
    ["a unit that it added", { a: holding(note("n")), b: holding(note("taken")) }, ["b"]],
    ["nothing if it changed no unit", { a: holding(note("n")) }, []],
  ])("a revert lists %s", async (_, units, expected) => {
    const deployed = await objectsOf({ a: holding(note("n")) });
    expect(await losses(deployed, deployed, await objectsOf(units))).toEqual(expected);
  });

  test("what it has yet to prune is still listed, once", async () => {
    const [deployed, wanted] = [
      await objectsOf({ a: holding(note("n"), note("old")) }),
      await objectsOf({ a: holding(note("n")) }),
    ];
    for (const live of [deployed, wanted])
      expect(await losses(deployed, wanted, live)).toEqual(["ConfigMap old in default"]);
  });

  test("a cluster that no update has finished loses objects too", async () => {
    const [failed, wanted] = [await objectsOf({ a: holding(note("taken")) }), await objectsOf({})];
    expect(await losses(await rendered("capd"), wanted, failed)).toEqual(["a"]);
  });
});

describe("in an existing bootstrap cluster, destroy", () => {
  let kube;
  const sessionOf = (id, unit) => ({
    id,
    stack: stackOf("capd", { bootstrap: { units: { a: unit } } }),
    upstream: noUpstream,
    reveal: placeholders,
  });
  const install = (session) => installFlux({ kube, host: "existing" }, session);
  const left = (...kinds) => kinds.flatMap((kind) => kube.store.all(kind)).map(({ metadata }) => metadata.name);
  beforeEach(() => {
    kube = new FakeKube("bootstrap");
    kube.define(resource(CRD.apiVersion, CRD.kind, false));
    kube.define(resource("source.toolkit.fluxcd.io/v1", "GitRepository"));
    kube.define(resource("kustomize.toolkit.fluxcd.io/v1", "Kustomization"));
    kube.store.create(namespace("flux-system"));
  });

  test("deletes what the stack created, apart from Namespaces and CRDs, and not what it found", async () => {
    const session = sessionOf("p/a", holding(namespace("data"), CRD, note("made"), note("found")));
    kube.store.create(note("found"));
    await install(session);
    await install(session);
    await removeUnits(kube, session);
    expect(left("ConfigMap", CRD.kind)).toEqual(["found", "widgets.example.net"]);
    expect(left("Namespace")).toContain("data");
  });

  test.each([
    ["ConfigMap", holding(note("a"))],
    ["Kustomization", FOLDER],
  ])("leaves a %s to the last of the stacks that applied it", async (kind, unit) => {
    const [first, second, never] = ["p/a", "p/b", "p/c"].map((id) => sessionOf(id, unit));
    await install(first);
    await removeUnits(kube, never);
    expect(left(kind)).toEqual(["a"]);
    await install(second);
    await removeUnits(kube, first);
    expect(left(kind)).toEqual(["a"]);
    await removeUnits(kube, second);
    expect(left(kind)).toEqual([]);
  });

  test("deletes the Flux objects that an earlier release applied with no mark, and nobody else's", async () => {
    const named = (apiVersion, kind) => ({ apiVersion, kind, metadata: { name: "a", namespace: "flux-system" } });
    await kube.apply([
      ...ownedBy("units", [named("kustomize.toolkit.fluxcd.io/v1", "Kustomization")]),
      named("source.toolkit.fluxcd.io/v1", "GitRepository"),
    ]);
    await removeUnits(kube, sessionOf("p/a", FOLDER));
    expect([left("Kustomization"), left("GitRepository")]).toEqual([[], ["a"]]);
  });
});
