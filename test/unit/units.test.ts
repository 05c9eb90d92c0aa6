import * as pulumi from "@pulumi/pulumi";
import { Flux } from "../../components/flux/component";
import { fluxObjects } from "../../components/flux/objects";
import { planMarkdown } from "../../components/plan/markdown";
import { inlineFiles } from "../../components/platform/inline-files";
import { requireOneOwner } from "../../components/platform/manifest-clashes";
import { fluxContextOf, objectsInside, renderStack } from "../../components/platform/objects";
import { parseStack, restoreStack } from "../../components/platform/parse";
import { connect } from "../../components/resources/connection";
import { judgeParts, withUnitsJoined } from "../../components/status/components";
import { expectedOf } from "../../components/status/expected";
import { View } from "../../components/status/view";
import { Units } from "../../components/units/component";
import { newKey, selfSigned } from "../../lib/certificates";
import { privateFile, scratchFolder } from "../../lib/files";
import { configMap, idOf, namespace, secret } from "../../lib/objects";
import { placeholders, revealFrom } from "../../lib/secrets";
import { noUpstream } from "../../lib/upstream";
import { toYamlStream } from "../../lib/yaml";
import { recordResources } from "../support/mock-monitor";
import { CHART, FOLDER, patchOf, PLACES, planFor } from "../support/plans";
import { config, find, problems, secretsNamed, stackOf, upstream } from "../support/stacks";
import { withKustomize, withUpstream } from "../support/suites";

process.env.COPPICE_CACHE = scratchFolder();
const of = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });
const holding = (...objects) => ({ manifests: toYamlStream(objects) });
const CLASS = of("storage.k8s.io/v1", "StorageClass", "fast", { provisioner: "example.net/x" });
const NOTE = configMap({ name: "note" }, { text: "one" });
const CLAIM = of("v1", "PersistentVolumeClaim", "db", { spec: { storageClassName: "fast" } });
const WIDGET = of("example.net/v1", "Widget", "w");
const CRD = of("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.net", {
  spec: { group: "example.net", names: { kind: "Widget" }, scope: "Namespaced" },
});
const login = (password) => ({ ...secret({ name: "login" }, { password }), data: { user: btoa("admin") } });

describe.each(PLACES)("in the cluster %s", (name, place) => {
  const changesOf = (units, flux) => ({
    ...place({ workers: { default: {} }, units }),
    flux,
    secrets: secretsNamed("a"),
  });
  async function render(units, flux, reveal = placeholders) {
    const whole = await renderStack(stackOf("capd", changesOf(units, flux)), noUpstream, reveal);
    const own = whole.workloads[0] ?? whole.management;
    return { whole, inside: objectsInside(own), outside: own.units.flatMap(({ objects }) => objects) };
  }
  const planOf = (from, to) => planFor("capd", changesOf(from), place({ units: to }));
  const losses = async (from, to) =>
    (await planOf(from, to)).uninstalls.map((item) => `${item.cluster} ${item.kind} ${item.name}`);

  test("manifests go into the cluster, and only those that can have a namespace get the unit's", async () => {
    const list = {
      apiVersion: "v1",
      kind: "List",
      items: [NOTE, { ...CLAIM, metadata: { name: "db", namespace: "b" } }],
    };
    const { inside } = await render({ a: { ...holding(CLASS, list, CRD, WIDGET), namespace: "site" } });
    expect(inside.map(idOf)).toEqual([
      "StorageClass.storage.k8s.io/fast",
      "ConfigMap/site/note",
      "PersistentVolumeClaim/b/db",
      "CustomResourceDefinition.apiextensions.k8s.io/widgets.example.net",
      "Widget.example.net/site/w",
    ]);
  });

  test("a Secret gets its values, and nothing that is shown or that is not a Secret has them", async () => {
    const units = { a: { ...holding(login("x-${p}-${other}")), secretValues: { p: { secret: "a" } } } };
    const applied = await render(units, undefined, revealFrom({ a: "$&hunter2\n" }));
    expect(find(applied.inside, "Secret").data).toEqual({
      user: btoa("admin"),
      password: btoa("x-$&hunter2-${other}"),
    });
    const shown = await render(units);
    expect(applied.outside).toEqual(shown.outside);
    const plan = planMarkdown("s", await planOf({}, units));
    expect(plan).toContain("login");
    expect(JSON.stringify([shown.inside, shown.outside, plan])).not.toMatch(/hunter2|x-\$|YWRtaW4/);
  });

  test("the plan shows an edit to an object", async () => {
    const plan = await planOf({ a: holding(NOTE) }, { a: holding({ ...NOTE, data: { text: "two" } }) });
    expect(plan.uninstalls).toEqual([]);
    expect(plan.changes.flatMap(({ edits }) => edits().map(({ text }) => text)).join()).toMatch(/-.*one\n\+.*two/);
  });

  test.each([
    ["an object leaves the file", { a: holding(CLASS, CLAIM) }, ["resource ConfigMap note in default"]],
    ["the unit is removed", { a: null }, ["unit a"]],
    ["the unit is disabled", { a: { enabled: false } }, ["unit a"]],
    ["a chart takes its place", { a: { manifests: null, ...CHART } }, ["unit a"]],
    [
      "its namespace changes",
      { a: { namespace: "b" } },
      ["resource ConfigMap note in default", "resource PersistentVolumeClaim db in default"],
    ],
    [
      "a claim's spec changes",
      { a: holding(CLASS, NOTE, { ...CLAIM, spec: { storageClassName: "slow" } }) },
      ["resource PersistentVolumeClaim db in default"],
    ],
    ["the unit is renamed", { a: null, b: holding(CLASS, NOTE, CLAIM) }, []],
    ["an object moves to another unit", { a: holding(CLASS, CLAIM), b: holding(NOTE) }, []],
    ["the default namespace is written out", { a: { namespace: "default" } }, []],
  ])("the plan says what is pruned when %s", async (_, change, expected) => {
    expect(await losses({ a: holding(CLASS, NOTE, CLAIM) }, change)).toEqual(expected.map((text) => `${name} ${text}`));
  });

  test.each([
    [{ volumeClaimTemplates: [{ metadata: { name: "d" } }] }, true],
    [{ selector: { matchLabels: { a: "b" } } }, true],
    [{ serviceName: "b" }, true],
    [{ podManagementPolicy: "Parallel" }, true],
    [{ revisionHistoryLimit: 1 }, true],
    [{ replicas: 2, template: { metadata: { labels: { a: "b" } } } }, false],
  ])("a StatefulSet that gets %j is listed as replaced: %s", async (spec, isReplaced) => {
    const set = (more) => holding(of("apps/v1", "StatefulSet", "db", { spec: { serviceName: "a", ...more } }));
    expect(await losses({ a: set({}) }, { a: set(spec) })).toEqual(
      isReplaced ? [`${name} resource StatefulSet db in default`] : [],
    );
  });

  test("Kubernetes' own namespaces and an object that opts out are not pruned", async () => {
    const kept = { ...NOTE, metadata: { name: "n", annotations: { "kustomize.toolkit.fluxcd.io/prune": "disabled" } } };
    expect(await losses({ a: holding(kept, namespace("kube-system")) }, { a: null })).toEqual([]);
  });

  test("Flux gets the patches, the timeout and the account, and is told only of dependencies of its own kind", async () => {
    const common = { patches: [patchOf("Deployment", ["remove", "/x"])], timeout: "15m", serviceAccount: "me" };
    const { outside } = await render({
      a: holding(NOTE),
      b: { ...FOLDER, ...common, dependsOn: ["a"] },
      c: { ...CHART, ...common, dependsOn: ["a", "b"] },
    });
    const patches = [{ target: { kind: "Deployment" }, patch: "- op: remove\n  path: /x\n" }];
    const [folder, chart] = [find(outside, "Kustomization").spec, find(outside, "HelmRelease").spec];
    expect(folder).toMatchObject({ timeout: "900s", serviceAccountName: "me", patches });
    expect(chart).toMatchObject({ timeout: "900s", serviceAccountName: "me", install: { createNamespace: false } });
    expect([chart.postRenderers, chart.dependsOn, folder.dependsOn]).toEqual([
      [{ kustomize: { patches } }],
      undefined,
      undefined,
    ]);
  });

  const flagged = (text) => ({
    patches: [{ target: { kind: "Deployment" }, patch: `- {op: add, path: /a, value: b}\n${text}` }],
  });
  const FLAG = "- {op: add, path: /a, value: --default-service-account=default}";

  withKustomize("with kustomize", () => {
    test.each([[{ lockdown: true }], [{ lockdown: true, ...flagged(FLAG) }]])(
      "under the lockdown of %j every unit has rights",
      async (flux) => {
        const { inside, outside } = await render({ a: FOLDER, b: FOLDER, c: CHART }, flux);
        const accounts = ["Kustomization", "HelmRelease"].map((kind) => find(outside, kind).spec.serviceAccountName);
        const made = outside.filter(({ kind }) => kind === "ServiceAccount").map(idOf);
        const subjects = [{ kind: "ServiceAccount", name: "coppice-units", namespace: "edge" }];
        expect([accounts, made, inside.map((item) => item.subjects)]).toEqual(
          name === "edge"
            ? [
                ["coppice-units", "coppice-units"],
                ["ServiceAccount/edge/coppice-units"],
                [subjects, subjects, subjects],
              ]
            : [["kustomize-controller", "helm-controller"], [], []],
        );
      },
    );

    test.each([
      [FLAG, 1],
      [FLAG.replace("=default", "=limited"), 1],
      [`# ${FLAG}`, 0],
    ])("the patch %s gives no unit any rights, and gets %d warning", async (text, count) => {
      const units = { a: FOLDER, b: CHART };
      const [patched, plain] = [await render(units, flagged(text)), await render(units)];
      expect([patched.outside, patched.inside]).toEqual([plain.outside, plain.inside]);
      const warnings = (flux) =>
        parseStack(config("capd", changesOf(units, flux))).warnings.filter((line) => /flux\.lockdown/.test(line));
      expect([warnings(flagged(text)).length, warnings({ ...flagged(text), lockdown: true })]).toEqual([count, []]);
    });

    test("manifests are patched, and a patch that matches nothing is an error", async () => {
      const units = (kind) => ({ a: { ...holding(NOTE), patches: [patchOf(kind, ["add", "/data/more", "x"])] } });
      expect(find((await render(units("ConfigMap"))).inside, "ConfigMap").data).toEqual({ text: "one", more: "x" });
      await expect(render(units("Pod"))).rejects.toThrow("units.a.patches[0] matches nothing");
    });
  });

  test("an object in two units is refused", async () => {
    const stack = stackOf("capd", changesOf({ a: holding(NOTE), b: holding(NOTE) }));
    await expect(requireOneOwner(stack, noUpstream)).rejects.toThrow(
      "units.b.manifests: ConfigMap/default/note is already applied by the unit a",
    );
  });

  test("status finds an object that is gone or not Ready, and asks no Ready condition of other kinds", async () => {
    const { whole, inside } = await render({ a: holding(NOTE, WIDGET) });
    const expected = expectedOf(whole).at(-1);
    const subject = { cluster: expected.cluster, stack: "s", management: "management", now: new Date() };
    const judged = (live) => {
      const parts = expected.components.filter((part) => part.name === "unit/a");
      const { value, findings } = judgeParts(subject, parts, { name, view: new View(live) });
      const { units, components } = withUnitsJoined(expected, value, [{ name: "a", ready: true }]);
      return [units[0].ready, ...components, ...findings.map(({ area, message }) => `${area}: ${message}`)];
    };
    const sick = { ...inside[1], status: { conditions: [{ type: "Ready", status: "False", message: "no" }] } };
    expect(judged(inside)).toEqual([true]);
    expect(judged([sick])).toEqual([
      false,
      "unit/a: ConfigMap note in default does not exist",
      "unit/a: Widget w is not Ready: no",
    ]);
  });
});

test.each([
  [{ manifests: "objects.yaml" }, "must be {file: PATH}"],
  [{ manifests: "# nothing\n" }, "has no object"],
  [{ manifests: "a: [hunter2" }, "is not valid YAML"],
  [holding({ kind: "Secret", stringData: { a: "hunter2" } }), "document 1 needs an apiVersion"],
  [holding(NOTE, { ...NOTE, metadata: { name: "note", namespace: "default" } }), "has ConfigMap/default/note twice"],
  [holding({ ...login("hunter2"), sops: { version: "3" } }), "is encrypted by SOPS"],
  [holding(login(1234)), "needs quotes"],
  [{ ...holding(WIDGET), namespace: "a" }, "may or may not have a namespace"],
  [
    { ...holding({ ...NOTE, data: { a: "${p}" } }), secretValues: { p: { secret: "a" } } },
    "only a Secret's stringData",
  ],
  [{ ...holding(NOTE), values: { a: 1 } }, "change manifests with patches"],
  [{ ...holding(NOTE), driftDetection: "warn" }, "are for a chart"],
  [{ ...holding(NOTE), ...CHART }, "exactly one of helm, kustomization, manifests"],
  [{ ...CHART, timeout: "0s" }, "must be more than 0s"],
  [{ ...CHART, patches: [{ ...patchOf("Pod"), options: { allowNameChange: true } }] }, "take no options"],
])("the unit %j is refused", (unit, reason) => {
  const found = problems("capd", { cluster: { units: { a: unit } }, secrets: secretsNamed("a") });
  expect(found).toEqual([expect.stringContaining(reason)]);
  expect(found[0]).not.toContain("hunter2");
});

test("manifests need no controller of Flux, and a stored stack needs no file", () => {
  const file = privateFile("objects.yaml", toYamlStream([NOTE]));
  const written = config("capd", {
    cluster: { units: { a: { manifests: { file } } } },
    flux: { components: ["source"] },
  });
  expect(parseStack(written).warnings).toEqual([]);
  const stored = inlineFiles(written, (name) => name).config;
  expect(JSON.stringify(stored)).not.toContain(file);
  expect(restoreStack(stored).management.settings.units.a.manifests).toContain("text: one");
});

withUpstream("with Flux's release", () => {
  test("an object of Coppice's own is refused", async () => {
    const stack = stackOf("capd", { cluster: { units: { a: holding(namespace("flux-system")) } } });
    await expect(requireOneOwner(stack, upstream)).rejects.toThrow(
      "Namespace/flux-system is already applied by Coppice",
    );
  });

  test("lockdown sets Flux's flags, and leaves the sync its rights", async () => {
    const stack = stackOf("capd", { flux: { lockdown: true, sync: { url: "https://example.net/fleet" } } });
    const objects = await fluxObjects("in-cluster", fluxContextOf(stack, placeholders), upstream);
    const flags = (name) =>
      find(objects, "Deployment", name).spec.template.spec.containers[0].args.filter((arg) =>
        /^--(no|default)-/.test(arg),
      );
    const [confined, powerless] = ["--no-cross-namespace-refs=true", "--default-service-account=default"];
    expect(["source", "notification", "helm", "kustomize"].map(flags)).toEqual([
      [],
      [confined],
      [confined, powerless],
      [confined, powerless, "--no-remote-bases=true"],
    ]);
    expect(find(objects, "Kustomization").spec.serviceAccountName).toBe("kustomize-controller");
  });
});

describe("as Pulumi's resources", () => {
  const registered = [];
  const named = (name, type = "") => registered.find((item) => item.name.endsWith(name) && item.type.endsWith(type));
  const comesAfter = (a, b) =>
    a.dependenciesList.some(
      (urn) =>
        urn === b.urn ||
        comesAfter(
          registered.find((item) => item.urn === urn),
          b,
        ),
    );

  beforeAll(async () => {
    await recordResources(registered);
    const units = {
      a: { ...holding(WIDGET, of("apps/v1", "Deployment", "web"), CRD, login("hunter2")), timeout: "2m" },
      b: { ...FOLDER, dependsOn: ["a"] },
      c: { ...holding(NOTE, namespace("default")), serviceAccount: "me", dependsOn: ["b"] },
      d: FOLDER,
    };
    const stack = stackOf("capd", { ...PLACES[1][1]({ workers: { default: {} }, units }), flux: { lockdown: true } });
    const { workloads } = await renderStack(stack, noUpstream, revealFrom({}));
    const access = { server: "https://c", serverCa: "", clientCa: await selfSigned(["c"], [], 1), clientKey: newKey() };
    const [connection, target] = ["management", "edge"].map((cluster) =>
      connect(
        cluster,
        { access: pulumi.secret({ ...access, cluster }), crds: new Map(), timeout: { seconds: 600 } },
        {},
      ),
    );
    const { ready } = new Units("edge", { connection, target, units: workloads[0].units, after: [] });
    const kept = configMap({ name: "kept", namespace: "f", annotations: { "coppice.dev/retain": "true" } }, {});
    const objects = [kept, configMap({ name: "plain", namespace: "f" }, {})];
    const { started } = new Flux("flux", { connection, settings: stack.settings.flux, objects });
    await Promise.all([...ready, ...started].map(({ urn }) => urn.promise()));
  });

  test("a unit's inventory is written before its objects, and its wait comes after them", () => {
    expect(comesAfter(named("edge/widgets.example.net", "Definition"), named("edge/a-manifests"))).toBe(true);
    expect(comesAfter(named("the unit a of edge"), named("edge/default/w"))).toBe(true);
  });

  test("an object of Flux's folder is retained only if it asks to be", () => {
    expect([named("f/kept").retainondelete, named("f/plain").retainondelete]).toEqual([true, undefined]);
  });

  test("each kind of unit waits for the other, and a Kustomization for its account and rights", () => {
    expect(comesAfter(named("edge/b", "Kustomization"), named("edge/default/w"))).toBe(true);
    expect(comesAfter(named("edge/default/note"), named("the unit b of edge"))).toBe(true);
    expect(comesAfter(named("edge/d", "Kustomization"), named("edge/coppice-units"))).toBe(true);
    expect(comesAfter(named("edge/d", "Kustomization"), named("edge/coppice-unit-d"))).toBe(true);
  });

  test("a custom object comes after the workload that may serve its CRD, which is a resource of its own", () => {
    expect(comesAfter(named("edge/default/w"), named("edge/default/web"))).toBe(true);
    expect(comesAfter(named("edge/default/web"), named("edge/widgets.example.net", "Definition"))).toBe(true);
  });

  test("manifests are applied in their own cluster, as their account, within their timeout", () => {
    const user = "system:serviceaccount:edge:me";
    expect(named("edge/default/web")).toMatchObject({
      provider: expect.stringContaining("edge/cluster"),
      customtimeouts: { create: "120s" },
    });
    expect(named("edge/default/note").provider).toContain(`edge/as/${user}`);
    expect(named(`edge/as/${user}`).inputs).toMatchObject({
      clusterIdentifier: "edge",
      kubeconfig: { value: expect.stringContaining(`as: ${user}`) },
    });
  });

  test("a Secret is a secret, a new API version is the same object, and `default` is never deleted", () => {
    expect(named("edge/default/login").inputs.data.value.password).toBe(btoa("hunter2"));
    expect(JSON.stringify(named("edge/default/w"))).toContain("kubernetes:example.net/v1beta1:Widget");
    expect([named("edge/default").retainondelete, named("edge/default/note").retainondelete]).toEqual([true, false]);
  });
});
