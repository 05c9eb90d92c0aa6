// The fixtures are a stack file, and its `render --own` by the commit in their name.
import fs from "node:fs";
import { gunzipSync } from "node:zlib";
import { planMarkdown } from "../../components/plan/markdown";
import { reviewStack } from "../../components/platform/review";
import { noUpstream } from "../../lib/upstream";
import { parseDocuments } from "../../lib/yaml";
import { fixture, stackOf } from "../support/stacks";

function renderingOf(name) {
  const text = gunzipSync(fs.readFileSync(fixture(`renderings/${name}.own.yaml.gz`))).toString();
  return { objects: parseDocuments(text, name) };
}
const rendering = renderingOf("6f888a4");
const deployed = { ...rendering, protected: ["edge"], hasCalico: () => true };

const planFor = async (baseline, changes) =>
  (await reviewStack(stackOf(fixture("renderings/6f888a4.yaml"), changes), baseline, noUpstream)).plan;
const both = (settings) => ({ cluster: settings, workloadClusters: { edge: settings } });
const driftIn = (...names) => names.map((name) => expect.stringContaining(`${name}: Flux will now undo edits`));
const lost = ({ uninstalls }) => uninstalls.map(({ cluster, name }) => `${cluster} ${name}`);

describe.each([
  ["a rendering", rendering],
  ["what is deployed", deployed],
])("against %s of an earlier Coppice", (_, baseline) => {
  test("the same stack loses nothing", async () => {
    expect(await planFor(baseline, {})).toMatchObject({
      refusals: [],
      uninstalls: [],
      replacements: [],
      deletions: [],
      warnings: driftIn("management", "edge"),
    });
  });

  test("units, Kyverno, the sync and backups are seen to go", async () => {
    const plan = await planFor(baseline, { ...both({ units: null, nodeAnnotations: null, backup: null }), flux: null });
    expect(lost(plan)).toEqual([
      "management storage",
      "management flux-system",
      "management kyverno",
      "edge storage",
      "edge kyverno",
    ]);
    expect(plan.warnings).toEqual(
      ["management", "edge"].map((name) => expect.stringContaining(`${name}: backups stop`)),
    );
  });

  test("files and annotations are text on both sides", async () => {
    const cluster = { files: [{ path: "/etc/example", content: "pages=40" }], nodeAnnotations: { note: "two" } };
    expect(planMarkdown("a", await planFor(baseline, { cluster }))).toMatch(/pages=20[^]*note \(annotation\): one/);
  });
});

test("what is deployed tells which clusters have protect and Calico", async () => {
  expect((await planFor(deployed, { workloadClusters: null })).refusals).toEqual([
    expect.stringContaining("protect is on"),
  ]);
  expect((await planFor(deployed, both({ protect: false }))).warnings).toEqual([
    expect.stringMatching(/^edge: protect is turned off/),
    ...driftIn("management", "edge"),
  ]);
  expect(lost(await planFor(deployed, both({ network: { cni: "none" } })))).toEqual([
    "management calico",
    "edge calico",
  ]);
});

test("where a rendering does not tell, the plan says so", async () => {
  expect(await planFor(rendering, { workloadClusters: null })).toMatchObject({
    refusals: [],
    warnings: [expect.stringContaining("edge: an earlier Coppice did not record protect"), ...driftIn("management")],
  });
  const plan = await planFor(rendering, both({ network: { cni: "none" } }));
  expect([lost(plan), plan.warnings]).toEqual([
    ["edge calico"],
    [expect.stringContaining("did not record network.cni"), ...driftIn("management", "edge")],
  ]);
});

test("a token that an earlier Coppice rendered in a URL is not shown, and its move to a Secret is no loss", async () => {
  const [baseline, stack] = [renderingOf("6f888a4-tokens"), stackOf(fixture("renderings/6f888a4-tokens.yaml"))];
  const { plan } = await reviewStack(stack, baseline, noUpstream);
  expect(JSON.stringify(baseline)).toContain("ghp_FAKE");
  expect(plan.uninstalls).toEqual([]);
  expect(planMarkdown("a", plan)).toContain("- url: https://<hidden>@git.example.net/fleet");
  expect(planMarkdown("a", plan)).not.toContain("FAKE");
});

test("the upgrade names a unit's secret that loses its final newline", async () => {
  const cluster = { units: { storage: { secretValues: { password: { secret: "a" } } } } };
  const stack = stackOf(fixture("renderings/6f888a4.yaml"), { cluster });
  const warningsFor = async (baseline) => (await reviewStack(stack, baseline, noUpstream, { a: "x\n" })).plan.warnings;
  expect(await warningsFor(deployed)).toEqual([
    ...driftIn("management", "edge"),
    expect.stringContaining("password of the unit storage changes"),
  ]);
  expect(await warningsFor(await reviewStack(stack, undefined, noUpstream))).toEqual([]);
});
