import { planMarkdown } from "../../components/plan/markdown";
import { scratchFolder, writeTree } from "../../lib/files";
import { CHART, FOLDER, patchOf, PLACES, planFor } from "../support/plans";
import { BACKUP, secretsNamed } from "../support/stacks";
import { withKustomize } from "../support/suites";

const brief = ({ uninstalls }) =>
  uninstalls.map(({ cluster, kind, name, reasons }) => `${cluster} ${kind} ${name}: ${reasons.join(", ")}`);
const matching = (...texts) => texts.map((text) => expect.stringContaining(text));

describe.each(PLACES)("in the cluster %s", (cluster, place) => {
  const planOf = (from, to, rotated) =>
    planFor(
      "capd",
      { ...place({ workers: { default: {} }, ...from }), secrets: secretsNamed("a", "b") },
      place(to),
      rotated,
    );

  test.each([
    ["removing a chart", CHART, null, "it is removed"],
    ["removing a Kustomization", FOLDER, null, "it is removed"],
    ["disabling a unit", CHART, { enabled: false }, "disabled"],
    ["moving a chart to another namespace", CHART, { namespace: "b" }, "namespace changed from a to b"],
    ["another chart", CHART, { helm: { chart: "other" } }, "helm.chart changed from storage to other"],
    ["a Kustomization in a chart's place", CHART, { helm: null, ...FOLDER }, "HelmRelease to a Kustomization"],
    ["a chart in a Kustomization's place", FOLDER, { kustomization: null, ...CHART }, "Kustomization to a HelmRelease"],
    ["moving a Kustomization to a namespace", FOLDER, { namespace: "b" }, "namespace changed from none to b"],
    ["another path", FOLDER, { kustomization: { path: "staging" } }, "path changed from production to staging"],
    ["another repository", FOLDER, { kustomization: { url: "oci://r.example.net/apps" } }, "url changed"],
    ["a tag in a branch's place", FOLDER, { kustomization: { tag: "v1" } }, "branch changed from main to none"],
    ["another branch", FOLDER, { kustomization: { branch: "next" } }, "branch changed from main to next"],
  ])("%s is an uninstall", async (_, unit, change, reason) => {
    const plan = await planOf({ units: { a: unit } }, { units: { a: change } });
    expect(brief(plan)).toEqual([expect.stringMatching(new RegExp(`^${cluster} unit a: .*${reason}`))]);
    expect(plan.uninstalls[0].data).toContain("volume claim");
  });

  test("a renamed unit is an uninstall", async () => {
    expect(brief(await planOf({ units: { a: CHART } }, { units: { a: null, b: CHART } }))).toEqual(matching("unit a"));
  });

  test.each([
    ["a chart's version and values", CHART, { helm: { version: "2.0.0" }, values: { a: 1 } }],
    ["a mirror of a chart", CHART, { helm: { repository: "oci://mirror.example.net/charts" } }],
    ["a chart's default namespace, written out", CHART, { namespace: "a" }],
    ["removing a unit that was disabled", { ...CHART, enabled: false }, null],
    ["another spelling of a path", FOLDER, { kustomization: { path: "./production/" } }],
    [
      "the same repository",
      FOLDER,
      { kustomization: { url: "ssh://git@git.example.net/apps.git", identity: { secret: "a" } } },
    ],
  ])("%s loses nothing", async (_, unit, change) => {
    expect(await planOf({ units: { a: unit } }, { units: { a: change } })).toMatchObject({
      uninstalls: [],
      warnings: [],
    });
  });

  test.each(["kubeadm", "rke2"])("cni: none uninstalls the pod network under %s", async (distribution) => {
    expect(brief(await planOf({ distribution }, { network: { cni: "none" } }))).toEqual([
      `${cluster} cni calico: network.cni changed from calico to none`,
    ]);
  });

  test.each([{ nodeAnnotations: null }, { nodeMetadata: "machine" }])("%j uninstalls Kyverno", async (change) => {
    expect(brief(await planOf({ nodeAnnotations: { a: "b" } }, change))).toEqual(
      matching(`${cluster} controller kyverno`),
    );
  });

  const sealed = { backup: { ...BACKUP, encryptionKey: { secret: "a" } } };
  const tagged = { units: { a: { kustomization: { ...FOLDER.kustomization, tag: "v1" } } } };
  const rke2 = { distribution: "rke2", backup: BACKUP };
  test.each([
    [{ protect: true }, { protect: false }, "protect is turned off"],
    [{ backup: BACKUP }, { backup: null }, "backups stop"],
    [rke2, { backup: null }, "backups stop"],
    [{ distribution: "rke2" }, { rke2: { backupConfig: { disableAutomaticSnapshots: true } } }, "backups stop"],
    [{ backup: BACKUP }, { backup: { retention: 3 } }, "retention falls from 28 to 3"],
    [rke2, { backup: { retention: 3 } }, "retention falls from 28 to 3"],
    [{ backup: BACKUP }, { backup: { s3: { bucket: "other" } } }, `snapshots in s3.example.net/etcd/${cluster}.`],
    [rke2, { backup: { s3: { folder: "other" } } }, `snapshots in s3.example.net/etcd/${cluster}.`],
    [{ backup: BACKUP }, { backup: { s3: { verifyTls: false } } }, "no longer verified"],
    [{ backup: BACKUP }, { backup: { s3: { endpoint: "http://s3.example.net" } } }, "no longer verified"],
    [sealed, { backup: { encryptionKey: null } }, "no longer encrypted"],
    [sealed, { backup: { encryptionKey: { secret: "b" } } }, "Keep the old key"],
    [{}, { workers: { default: { healthCheck: false } } }, "healthCheck is turned off"],
    [{ controlPlane: { replicas: 3 } }, { controlPlane: { replicas: 1 } }, "no longer survive"],
    [{ network: { cni: "none" } }, { network: { cni: "calico" } }, "beside the pod network"],
    [tagged, { units: { a: { kustomization: { tag: "v2" } } } }, "whatever that revision lacks"],
    [{ units: { a: { ...FOLDER, values: { NS: "a" } } } }, { units: { a: { values: { NS: "b" } } } }, "another NS"],
  ])("from %j, %j is a warning", async (from, to, warning) => {
    const { warnings, uninstalls } = await planOf(from, to);
    expect([warnings, uninstalls]).toEqual([matching(warning), []]);
    expect(warnings[0].startsWith(cluster)).toBe(true);
  });

  test("a rotated encryption key is a warning", async () => {
    expect((await planOf(sealed, {}, ["a"])).warnings).toEqual(matching("Keep the old key"));
  });

  test("taking up a safeguard is none", async () => {
    expect((await planOf({}, { protect: true, ...sealed, controlPlane: { replicas: 3 } })).warnings).toEqual([]);
  });
});

test("turning off load balancers for Services is a warning, and turning them on is none", async () => {
  const having = (serviceLoadBalancers) => ({ cluster: { capo: { serviceLoadBalancers } } });
  expect((await planFor("capo-kubeadm", having(true), having(false))).warnings).toEqual(
    matching("management: load balancers for Services are turned off"),
  );
  expect((await planFor("capo-kubeadm", having(false), having(true))).warnings).toEqual([]);
});

test("cni: none takes Cilium from ck8s", async () => {
  expect(brief(await planFor("capm3-ck8s", {}, { cluster: { network: { cni: "none" } } }))).toEqual(
    matching("management cni cilium"),
  );
});

test("a removed cluster takes its units, and the providers that only it used", async () => {
  const edge = { infrastructure: "capd", distribution: "rke2", units: { a: CHART } };
  expect(brief(await planFor("capd", { workloadClusters: { edge } }, { workloadClusters: { edge: null } }))).toEqual(
    matching("management controller bootstrap-rke2", "management controller control-plane-rke2", "edge unit a"),
  );
});

describe("Flux", () => {
  const sync = { url: "https://git.example.net/fleet", path: "a" };
  const planOf = (from, to) => planFor("capd", { flux: from }, { flux: to });

  test.each([
    [{ sync }, { sync: null }, "sync flux-system: flux.sync is removed"],
    [{ sync }, { sync: { path: "b" } }, "sync flux-system: path changed from a to b"],
    [{ sync }, { sync: { url: "https://git.example.net/other" } }, "sync flux-system: url changed"],
    [{ sync }, { sync: { branch: "next" } }, "sync flux-system: branch changed"],
    [{ sync: { ...sync, prune: false } }, { sync: { prune: true, path: "b" } }, "sync flux-system: path changed"],
    [{}, { components: ["source", "kustomize", "notification"] }, "controller helm-controller"],
    [{ persistentSources: { storageClass: "a" } }, { persistentSources: null }, "PersistentVolumeClaim"],
  ])("from %j, %j is an uninstall", async (from, to, expected) => {
    expect(brief(await planOf(from, to))).toEqual(matching(expected));
  });

  test.each([
    [{ sync: { ...sync, prune: false } }, { sync: null }, ["keeps running"]],
    [{ sync }, { sync: { prune: false, path: "b" } }, []],
    [{ sync: { ...sync, prune: false } }, { sync: { prune: true } }, ["now prunes"]],
    [{ sync, managedBy: "git" }, { sync: null, managedBy: "pulumi" }, ["Git manages it", "prune Flux itself"]],
    [{ sync }, { sync: { interval: "5m" } }, []],
  ])("from %j, %j prunes nothing", async (from, to, warnings) => {
    expect(await planOf(from, to)).toMatchObject({ uninstalls: [], warnings: matching(...warnings) });
  });

  withKustomize("with kustomize", () => {
    test("a patch that moves the sync, or deletes a part of Flux, is an uninstall", async () => {
      const patches = [
        patchOf("Kustomization", ["add", "/spec/targetNamespace", "apps"]),
        {
          patch: { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "helm-controller" }, $patch: "delete" },
        },
      ];
      expect(brief(await planOf({ sync }, { patches }))).toEqual(
        matching("namespace changed from none to apps", "Deployment helm-controller: a patch deletes it"),
      );
    });

    test("an object that leaves flux.directory is an uninstall, and one that changes its file is not", async () => {
      const folderOf = (files) => {
        const folder = scratchFolder();
        const text = (name) => `{apiVersion: v1, kind: Namespace, metadata: {name: ${name}}}`;
        writeTree(folder, {
          "kustomization.yaml": JSON.stringify({ resources: Object.keys(files) }),
          ...Object.fromEntries(Object.entries(files).map(([file, names]) => [file, names.map(text).join("\n---\n")])),
        });
        return { directory: folder };
      };
      const plan = await planOf(folderOf({ "a.yaml": ["apps", "data"] }), folderOf({ "b.yaml": ["apps"] }));
      expect([brief(plan), plan.warnings]).toEqual([matching("Namespace data: flux.directory no longer has it"), []]);
    });

    describe("a folder with a subfolder", () => {
      const metadata = { name: "db", namespace: "apps" };
      const claim = { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata };
      const apps = (path) => ({
        apiVersion: "kustomize.toolkit.fluxcd.io/v1",
        kind: "Kustomization",
        metadata,
        spec: { path, prune: true },
      });
      const secret = (password) => ({ apiVersion: "v1", kind: "Secret", metadata, stringData: { password } });
      const deleting = (item) => ({ patches: [{ patch: JSON.stringify({ ...item, $patch: "delete" }) }] });
      const folderOf = (objects, fields) => {
        const directory = scratchFolder();
        writeTree(directory, {
          "kustomization.yaml": JSON.stringify({ resources: ["extra"], ...fields }),
          "extra/kustomization.yaml": "resources: [all.yaml]",
          "extra/all.yaml": objects.map((item) => JSON.stringify(item)).join("\n---\n"),
        });
        return { directory };
      };
      const policy = {
        apiVersion: "networking.k8s.io/v1",
        kind: "NetworkPolicy",
        metadata: { name: "allow-egress", namespace: "flux-system" },
      };
      const all = [claim, apps("a"), secret("hunter2")];

      test.each([
        [
          "an object leaves the subfolder",
          [all.slice(1)],
          "PersistentVolumeClaim db in apps: flux.directory no longer",
        ],
        ["a Secret leaves it", [all.slice(0, 2)], "Secret db in apps"],
        ["the folder's patch deletes it", [all, deleting(claim)], "PersistentVolumeClaim db in apps"],
        ["the folder's patch deletes one of Flux's", [all, deleting(policy)], "NetworkPolicy allow-egress: a patch"],
        ["a Kustomization gets another path", [all.with(1, apps("b"))], "Kustomization db in apps: path changed"],
      ])("it is an uninstall when %s", async (_, after, expected) => {
        expect(brief(await planOf(folderOf(all), folderOf(...after)))).toEqual(matching(expected));
      });

      test("the diff shows its objects, and nothing that a Secret holds", async () => {
        const plan = await planOf(folderOf(all), folderOf([claim, apps("b"), secret("hunter3")]));
        expect(planMarkdown("a", plan)).toMatch(/- path: a\n\+ path: b/);
        expect(JSON.stringify(plan)).not.toContain("hunter");
      });

      test("its replacements may name Flux's own objects", async () => {
        const source = { kind: "Deployment", name: "source-controller" };
        const replacements = [{ source, targets: [{ select: { name: "db" }, fieldPaths: ["metadata.name"] }] }];
        expect(brief(await planOf({}, folderOf([claim], { replacements })))).toEqual([]);
      });
    });

    test("other patches in the sync's Kustomization are a warning", async () => {
      const patch = patchOf("Kustomization", ["add", "/spec/patches", [{ patch: "$patch: delete" }]]);
      expect((await planOf({ sync }, { patches: [patch] })).warnings).toEqual(matching("gets other patches"));
    });
  });
});

test("the Markdown starts with what is uninstalled, and with the data that may go", async () => {
  const change = { cluster: { units: { a: null }, workers: { default: null }, kubeletArgs: { "max-pods": 9 } } };
  const lines = planMarkdown(
    "prod",
    await planFor(
      "capd",
      { cluster: { units: { a: CHART } } },
      {
        cluster: { ...change.cluster, controlPlane: { schedulable: true } },
      },
    ),
  ).split("\n");
  expect(lines[2]).toBe("**This change uninstalls 1 add-on, deletes 1 machine and replaces 1 machine.**");
  expect(lines[4]).toMatch(/^- `management`: \*\*uninstalls\*\* the unit `a`, .*volume claim/);
});
