import fs from "node:fs";
import path from "node:path";
import { fluxFiles } from "../../components/flux/export";
import { fluxObjects } from "../../components/flux/objects";
import { fluxContextOf } from "../../components/platform/objects";
import { parseStack, restoreStack } from "../../components/platform/parse";
import { isData, mapValues, merge, plain } from "../../lib/data";
import { scratchFolder, writeTree } from "../../lib/files";
import { idOf } from "../../lib/objects";
import { run } from "../../lib/process";
import { placeholders } from "../../lib/secrets";
import { noUpstream } from "../../lib/upstream";
import { parseDocuments, toYaml } from "../../lib/yaml";
import { container, controllers, inBootstrap, inCluster, pod } from "../support/flux";
import { CA, config, find, fixture, secretsNamed, stackOf, upstream } from "../support/stacks";
import { withKustomize } from "../support/suites";

withKustomize("Flux's patches", () => {
  const sync = { url: "https://example.net/fleet", path: "clusters/a" };
  const noPrune = { target: { kind: "Kustomization" }, patch: "- {op: replace, path: /spec/prune, value: false}" };

  test.each([
    [{ directory: "test/fixtures/flux-system" }],
    [{ patches: [{ file: fixture("flux-system/gotk-patches.yaml") }] }],
  ])("%j reaches both clusters", async (flux) => {
    for (const objects of [await inCluster({ flux }), await inBootstrap({ flux })])
      expect(["source", "kustomize", "helm"].map((name) => pod(objects, name).metadata.labels.custom)).toEqual([
        "label",
        "label",
        undefined,
      ]);
  });

  test("reach the sync objects, which the bootstrap cluster does not have", async () => {
    const flux = { sync, patches: [noPrune] };
    expect(find(await inCluster({ flux }), "Kustomization").spec).toMatchObject({ prune: false, path: "./clusters/a" });
    expect(await inBootstrap({ flux })).toHaveLength((await inBootstrap()).length);
  });

  test.each([
    [
      "names no object",
      "{apiVersion: apps/v1, kind: Deployment, metadata: {name: sorce-controller, namespace: flux-system}}",
      undefined,
      "matches nothing",
    ],
    ["selects no object", "- {op: add, path: /x, value: 1}", { labelSelector: "a=b" }, "matches nothing"],
    ["has a wrong path", "- {op: remove, path: /spec/nothing}", { kind: "Deployment" }, "cannot be applied"],
  ])("one that %s is an error that names its file", async (_, content, target, reason) => {
    const folder = scratchFolder();
    writeTree(folder, { "bad.yaml": content });
    await expect(inCluster({ flux: { patches: [{ file: path.join(folder, "bad.yaml"), target }] } })).rejects.toThrow(
      `bad.yaml) ${reason}`,
    );
  });

  test("kustomize's refusal is one line, which does not repeat the patch", async () => {
    const patch = { spec: { proxy: "http://me:hunter2@example.net", key: "private" } };
    const { message } = await inCluster({ flux: { patches: [{ patch }] } }).catch((error) => error);
    expect(message).toMatch(/^flux.patches\[0\] cannot be applied: .*unable to parse.*$/);
    expect(message).not.toMatch(/hunter2|private/);
  });

  describe("a folder", () => {
    const GOTK = ["gotk-components.yaml", "gotk-sync.yaml"];
    const HOME = "clusters/a/flux-system";
    const byId = (objects) => Object.fromEntries(objects.map((item) => [idOf(item), item]));
    const deployment = (name, spec) => ({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: `${name}-controller`, namespace: "flux-system" },
      spec: { template: { spec } },
    });
    const patchOf = (...args) => ({ patch: toYaml(deployment(...args)) });
    const deleting = (target) => ({
      target,
      patch: "{apiVersion: v1, kind: any, metadata: {name: any}, $patch: delete}",
    });
    const inFlux = (kind, name, rest) => ({
      apiVersion: "v1",
      kind,
      metadata: { name, namespace: "flux-system" },
      ...rest,
    });
    const withEnvFrom = (source) => ({ containers: [{ name: "manager", envFrom: [source] }] });
    const CIPHER = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]";

    /** A repository with these files, by their paths from the folder. */
    function stackWith(kustomization, files = {}) {
      const directory = path.join(scratchFolder(), HOME);
      const own = kustomization && {
        "kustomization.yaml": { ...kustomization, resources: [...GOTK, ...(kustomization.resources ?? [])] },
      };
      writeTree(
        directory,
        mapValues({ ...own, ...files }, (item) => (isData(item) && !Buffer.isBuffer(item) ? toYaml(item) : item)),
      );
      return { flux: { sync, directory } };
    }
    const ownOf = (changes) =>
      fluxObjects("in-cluster", fluxContextOf(stackOf("capd", changes), placeholders), noUpstream);

    test("that reads beside and above itself builds to what kustomize makes of it in place, and needs no file later", async () => {
      const changes = stackWith(
        {
          resources: ["shard", "../../common"],
          components: ["../../../tuning"],
          labels: [{ pairs: { site: "a" } }],
          configMapGenerator: [{ name: "site", namespace: "flux-system", envs: [".env"], files: ["note=../note.txt"] }],
          patches: [
            { path: "../../a/tolerant.yaml", target: { kind: "Deployment" } },
            deleting({ kind: "ClusterRole", name: "flux-edit-flux-system" }),
          ],
          patchesJson6902: [
            {
              target: { version: "v1", kind: "Namespace", name: "flux-system" },
              patch: "- {op: remove, path: /metadata/labels/site}",
            },
          ],
        },
        {
          ".env": "a=b\n",
          "picture.png": Buffer.from([0x89, 0xff, 0xfe]),
          "../note.txt": "hello",
          "../tolerant.yaml": deployment("helm", { tolerations: [{ operator: "Exists" }] }),
          "../../common/kustomization.yaml": { resources: ["map.yaml"] },
          "../../common/map.yaml": inFlux("ConfigMap", "common"),
          "../../../tuning/kustomization.yaml": {
            kind: "Component",
            apiVersion: "kustomize.config.k8s.io/v1alpha1",
            patches: [{ ...patchOf("notification", { hostname: "n" }), target: { kind: "Deployment" } }],
          },
          "shard/kustomization.yaml": {
            resources: ["../gotk-components.yaml"],
            nameSuffix: "-b",
            patches: [deleting({ kind: "Namespace|CustomResourceDefinition" }), patchOf("source", { hostname: "b" })],
          },
        },
      );
      const { directory } = changes.flux;
      const stack = stackOf("capd", changes);
      const { generated, outside } = await fluxFiles(fluxContextOf(stack, placeholders), upstream);
      writeTree(directory, generated);
      const inPlace = await run("kubectl", ["kustomize", directory, "--load-restrictor=LoadRestrictionsNone"]);
      fs.rmSync(path.join(directory, "../../.."), { recursive: true });

      const context = fluxContextOf(restoreStack(plain(stack.config)), placeholders);
      const objects = await fluxObjects("in-cluster", context, upstream);
      expect(byId(objects)).toEqual(byId(parseDocuments(inPlace, "build")));
      expect(controllers(objects)).toContain("source-controller-b");
      expect(
        objects
          .filter(({ kind, metadata }) => kind === "ClusterRole" && !metadata.name.endsWith("-b"))
          .map(({ metadata }) => metadata.name),
      ).toEqual(["crd-controller-flux-system", "flux-view-flux-system"]);
      expect(outside).toContain("../../common/map.yaml");
      expect((await fluxObjects("in-cluster", context, noUpstream)).map(idOf)).toContain(
        "ConfigMap/flux-system/common",
      );
    }, 240_000);

    test("that uses no name of flux bootstrap keeps the release's, and a target that selects nothing is a warning", async () => {
      const logged = jest.spyOn(console, "error").mockImplementation(() => {});
      const unique = `none-${Date.now()}`;
      const objects = await inCluster(stackWith({ patches: [deleting({ kind: "Deployment", name: unique })] }));
      expect(objects.map(idOf)).toContain("ClusterRole.rbac.authorization.k8s.io/flux-view");
      expect(logged.mock.calls).toEqual([
        [expect.stringMatching(`^warning: flux.directory.*matches nothing.*${unique}`)],
      ]);
      logged.mockRestore();
    }, 120_000);

    test("that uses a name of flux bootstrap gets them all, in the bindings too", async () => {
      const changes = stackWith({ patches: [deleting({ kind: "ClusterRole", name: "flux-edit-flux-system" })] });
      const objects = await inCluster(changes);
      expect(find(objects, "ResourceQuota").metadata.name).toBe("critical-pods-flux-system");
      expect(find(objects, "ClusterRoleBinding", "crd-controller").roleRef.name).toBe("crd-controller-flux-system");
    }, 120_000);

    test("that selects names of flux bootstrap by a pattern gets them too", async () => {
      const rolesWith = async (name) =>
        (await inCluster(stackWith({ patches: [deleting({ kind: "ClusterRole", name })] })))
          .filter(({ kind }) => kind === "ClusterRole")
          .map(({ metadata }) => metadata.name);
      expect(await rolesWith("flux-(edit|view)-flux-system")).toEqual(["crd-controller-flux-system"]);
      expect(await rolesWith("flux-(edit|view).*")).toEqual(["crd-controller"]);
      for (const other of [{ kind: "ConfigMap" }, { group: "source.toolkit.fluxcd.io" }]) {
        const objects = await inCluster(stackWith({ patches: [deleting({ ...other, name: ".*-system" })] }));
        expect(find(objects, "ClusterRole", "flux-view").metadata.name).toBe("flux-view");
      }
    }, 120_000);

    test("has its JSON patches read by kustomize, for which no is false", async () => {
      const patch = "- {op: replace, path: /spec/prune, value: no}";
      const objects = await ownOf(stackWith({ patches: [{ target: { kind: "Kustomization" }, patch }] }));
      expect(find(objects, "Kustomization").spec.prune).toBe(false);
    });

    test("may have a JSON patch in YAML's flow style, which kustomize alone would take for JSON", async () => {
      const patch = "[{op: replace, path: /spec/prune, value: false}]";
      const objects = await ownOf(stackWith({ patches: [{ target: { kind: "Kustomization" }, patch }] }));
      expect(find(objects, "Kustomization").spec.prune).toBe(false);
    });

    test.each([
      ["clusters/a", "pulumi", 1],
      ["./clusters/a/", "pulumi", 1],
      ["clusters/a", "git", 0],
      ["clusters/b", "pulumi", 0],
      ["./", "pulumi", 0],
    ])("with sync.path %s and managedBy %s, is warned of %i times as synced", (synced, managedBy, times) => {
      const changes = merge(stackWith({}), { flux: { sync: { path: synced }, managedBy } });
      expect(parseStack(config("capd", changes)).warnings).toEqual(
        Array(times).fill(expect.stringContaining("managedBy: git")),
      );
    });

    test("gives the bootstrap cluster the pull secret of a service account, and the role of a binding", async () => {
      const role = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata: { name: "own" } };
      const patching = (target, path, value) => ({ target, patch: toYaml([{ op: "add", path, value }]) });
      const changes = stackWith(
        {
          resources: ["pull.yaml", "role.yaml"],
          patches: [
            patching({ kind: "ServiceAccount" }, "/imagePullSecrets", [{ name: "pull" }]),
            patching({ kind: "ClusterRoleBinding", name: "cluster-reconciler" }, "/roleRef/name", "own"),
          ],
        },
        { "pull.yaml": inFlux("Secret", "pull"), "role.yaml": role },
      );
      const plainly = (await inBootstrap()).map(idOf);
      expect(
        (await inBootstrap(changes))
          .map(idOf)
          .filter((id) => !plainly.includes(id))
          .sort(),
      ).toEqual([idOf(role), "Secret/flux-system/pull"]);
    }, 120_000);

    test("patches a controller in the bootstrap cluster although its account's pull secret is not in it", async () => {
      const patch = toYaml([{ op: "add", path: "/imagePullSecrets", value: [{ name: "made-by-hand" }] }]);
      const changes = stackWith({
        images: [{ name: "ghcr.io/fluxcd/source-controller", newName: "private" }],
        patches: [{ target: { kind: "ServiceAccount", name: "source-controller" }, patch }],
      });
      const { spec } = find(await inBootstrap(changes), "Deployment", "source-controller");
      expect(spec.template.spec.containers[0].image).toMatch(/^private:/);
    }, 120_000);

    test("with no kustomization has all its manifests", async () => {
      const changes = stackWith(undefined, {
        "a.yaml": inFlux("ConfigMap", "a"),
        "sub/kustomization.yaml": { resources: ["b.yaml"] },
        "sub/b.yaml": inFlux("ConfigMap", "b"),
        "sub/unused.yaml": inFlux("ConfigMap", "c"),
      });
      expect((await ownOf(changes)).map(({ metadata }) => metadata.name)).toEqual([
        "flux-system",
        "flux-system",
        "a",
        "b",
      ]);
    });

    test("that cannot be built says so, and one that names an absolute path is refused", async () => {
      await expect(ownOf(stackWith({ resources: ["gone.yaml"] }))).rejects.toThrow(
        /^flux.directory cannot be built: .*gone.yaml/,
      );
      expect(() => stackOf("capd", stackWith({ resources: ["/gone.yaml"] }))).toThrow("use a relative path");
    });

    const encrypted = [
      { resources: ["token.yaml"], secretGenerator: [{ name: "env", namespace: "flux-system", envs: ["a.env"] }] },
      {
        "token.yaml": inFlux("Secret", "hook", { stringData: { a: CIPHER }, sops: { version: "3.9.0" } }),
        "a.env": `a=${CIPHER}\n`,
      },
    ];

    test("leaves what SOPS has encrypted to Flux, and warns where Flux would not apply it", async () => {
      const changes = stackWith(...encrypted);
      for (const objects of [await inCluster(changes), await ownOf(changes)])
        expect(objects.filter(({ kind }) => kind === "Secret")).toEqual([]);
      expect(parseStack(config("capd", changes)).warnings).toEqual([
        expect.stringContaining("encrypted a.env, token.yaml"),
        expect.stringContaining("seems to be inside sync.path"),
      ]);
    }, 120_000);

    test("may give a service account an encrypted pull secret, without which a pod still starts", async () => {
      const patch = toYaml([{ op: "add", path: "/imagePullSecrets", value: [{ name: "hook" }] }]);
      const changes = stackWith(
        { ...encrypted[0], patches: [{ target: { kind: "ServiceAccount" }, patch }] },
        encrypted[1],
      );
      expect(find(await inCluster(changes), "ServiceAccount", "source-controller").imagePullSecrets).toHaveLength(1);
    }, 120_000);

    test.each([
      [withEnvFrom({ secretRef: { name: "hook" } }), "needs Secret/flux-system/hook, which is encrypted"],
      [{ hostname: CIPHER }, "gets an encrypted patch"],
    ])(
      "is refused if a controller gets %j",
      async (spec, reason) => {
        const changes = stackWith({ ...encrypted[0], patches: [patchOf("helm", spec)] }, encrypted[1]);
        await expect(inCluster(changes)).rejects.toThrow(`Deployment helm-controller ${reason}`);
      },
      120_000,
    );

    const required = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [] } };
    test.each([
      [
        { volumes: [{ name: "cache", persistentVolumeClaim: { claimName: "cache" } }] },
        { affinity: { nodeAffinity: required } },
      ],
      [{ nodeSelector: { role: "infra" } }, withEnvFrom({ secretRef: { name: "made-by-hand" } })],
    ])(
      "gives the bootstrap cluster nothing of a controller with %j or %j, and all of another",
      async (source, helm) => {
        const changes = stackWith(
          {
            resources: ["claim.yaml"],
            configMapGenerator: [{ name: "tuning", namespace: "flux-system", literals: ["a=b"] }],
            images: ["source", "kustomize"].map((name) => ({
              name: `ghcr.io/fluxcd/${name}-controller`,
              newName: "own",
            })),
            patches: [
              patchOf("source", source),
              patchOf("helm", helm),
              patchOf("kustomize", withEnvFrom({ configMapRef: { name: "tuning" } })),
              patchOf("notification", { hostname: "n" }),
            ],
          },
          { "claim.yaml": inFlux("PersistentVolumeClaim", "cache") },
        );
        const [objects, plainly] = [await inBootstrap(changes), await inBootstrap()];
        for (const name of ["source", "helm"]) expect(pod(objects, name)).toEqual(pod(plainly, name));
        const { image, envFrom } = container(objects, "kustomize");
        expect(image).toMatch(/^own:/);
        expect(objects.map(idOf)).toEqual([
          ...plainly.map(idOf),
          `ConfigMap/flux-system/${envFrom[0].configMapRef.name}`,
        ]);
      },
      120_000,
    );
  });

  test("the exported folder builds to what up installs, and has no Secret", async () => {
    const flux = {
      sync: { ...sync, token: { secret: "t" } },
      managedBy: "git",
      directory: "test/fixtures/flux-system",
      patches: [noPrune],
    };
    const changes = { flux, extraCaCerts: CA, secrets: secretsNamed("t") };
    const { generated, initial } = await fluxFiles(fluxContextOf(stackOf("capd", changes), placeholders), upstream);
    const folder = scratchFolder();
    writeTree(folder, { ...initial, ...generated });
    const byId = (objects) => Object.fromEntries(objects.map((item) => [idOf(item), item]));
    expect(byId(parseDocuments(await run("kubectl", ["kustomize", folder]), "build"))).toEqual(
      byId((await inCluster(changes)).filter(({ kind }) => kind !== "Secret")),
    );
  });
});
