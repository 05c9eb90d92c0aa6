import { planBetween } from "../../components/plan/plan";
import { merge } from "../../lib/data";
import { patchOf, planFor } from "../support/plans";
import { everything, rendered, SHIPPED } from "../support/stacks";
import { withKustomize } from "../support/suites";

const replaced = async (...args) => (await planFor(...args)).replacements.map(({ pool }) => pool);

withKustomize("a patch", () => {
  test.each(SHIPPED)("that is the first on %s changes only what it names, and so does taking it away", async (name) => {
    const from = everything(!name.startsWith("capd"));
    const patches = [
      patchOf("Cluster", ["add", "/metadata/annotations", { a: "b" }]),
      { target: { kind: ".*ControlPlane" }, patch: { kind: "Any", metadata: { name: "any", labels: { a: "b" } } } },
    ];
    const [plain, patched] = [await rendered(name, from), await rendered(name, merge(from, { cluster: { patches } }))];
    for (const plan of [planBetween(plain, patched), planBetween(patched, plain)]) {
      expect(plan).toMatchObject({ replacements: [], refusals: [], warnings: [] });
      expect(plan.changes.flatMap(({ edits }) => edits().map(({ text }) => text.slice(2)))).toEqual([
        "metadata.annotations.a: b",
        "metadata.labels.a: b",
      ]);
    }
  });

  const config = (path, value) => patchOf("KubeadmControlPlane", ["add", `/spec/kubeadmConfigSpec/${path}`, value]);
  test.each([
    ["format", "cloud-config", []],
    ["files", [], []],
    ["joinConfiguration/nodeRegistration/imagePullPolicy", "IfNotPresent", []],
    ["clusterConfiguration/dns", { imageTag: "v1.12.1" }, []],
    ["initConfiguration/skipPhases", ["addon/kube-proxy"], []],
    ["joinConfiguration/nodeRegistration/imagePullPolicy", "Always", ["control-plane"]],
    ["joinConfiguration/nodeRegistration/taints", [], ["control-plane"]],
    ["verbosity", 0, ["control-plane"]],
  ])("of %s to %j replaces %j", async (path, value, pools) => {
    expect(await replaced("capd", {}, { cluster: { patches: [config(path, value)] } })).toEqual(pools);
  });

  test("of initConfiguration replaces a first machine that had its own", async () => {
    const from = { cluster: { patches: [config("initConfiguration/skipPhases", ["addon/kube-proxy"])] } };
    expect(await replaced("capd", from, { cluster: { patches: [] } })).toEqual(["control-plane"]);
  });

  test("of the days before expiry is a warning, since it depends on each machine's age", async () => {
    const patches = [patchOf("KubeadmControlPlane", ["replace", "/spec/rollout/before/certificatesExpiryDays", 90])];
    expect(await planFor("capd", {}, { cluster: { patches } })).toMatchObject({
      replacements: [],
      warnings: [expect.stringContaining("expire within 90 days is replaced")],
    });
  });
});

test.each([
  ["2020-01-01T00:00:00Z", "2019-01-01T00:00:00Z", 0],
  ["2020-01-01T00:00:00Z", null, 0],
  ["2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z", 2],
  ["2999-01-01T00:00:00Z", "2021-01-01T00:00:00Z", 2],
])("rolloutAfter from %s to %s replaces %i pools", async (from, to, pools) => {
  expect(await replaced("capd", { cluster: { rolloutAfter: from } }, { cluster: { rolloutAfter: to } })).toHaveLength(
    pools,
  );
});

test("airGapped: false is RKE2's default, so it replaces only the pool whose template it renames", async () => {
  expect(await replaced("capo-rke2", {}, { cluster: { rke2: { airGapped: false } } })).toEqual(["default"]);
});
