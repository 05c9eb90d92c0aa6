import fs from "node:fs";
import path from "node:path";
import { GATEWAY } from "../../lab/paths";
import { selfSigned } from "../../lib/certificates";
import { merge } from "../../lib/data";
import { docker } from "../../lib/docker";
import { configMap, object } from "../../lib/objects";
import { toYaml } from "../../lib/yaml";
import { gitServer, proxyServer, until } from "../support/servers";
import { machineNames, TestStack } from "./stack";

// Only the proxy can resolve this name, so a sync that succeeds has gone through it.
const GIT_HOST = "git.localhost.test";
const stack = new TestStack("flux", {
  flux: { directory: "test/fixtures/flux-system" },
});
const FLUX = "flux-system";
const TOKEN = "token-never-shown";
const env = { GIT_TOKEN: TOKEN };
let git, proxy, kube, settings, machines;

beforeAll(async () => {
  await stack.remove();
  const pair = await selfSigned([GIT_HOST], [], 2);
  git = await gitServer("127.0.0.1", 8443, pair, TOKEN);
  git.commit({
    "clusters/test/hello.yaml": toYaml(configMap({ name: "hello", namespace: "default" }, { from: "git" })),
  });
  proxy = await proxyServer(GATEWAY, 3128, [GIT_HOST]);
  settings = {
    proxies: { httpProxy: `http://${GATEWAY}:3128`, httpsProxy: `http://${GATEWAY}:3128` },
    extraCaCerts: pair.certificate,
    flux: {
      sync: { url: `https://${GIT_HOST}:8443/fleet`, path: "clusters/test", token: { secret: "git" }, interval: "5s" },
    },
    secrets: { git: { env: "GIT_TOKEN" } },
  };
  Object.assign(stack.env, env);
  await stack.up(settings);
  kube = await stack.kube();
  machines = await machineNames(kube, "flux");
});

afterAll(async () => {
  git.stop();
  await proxy.stop();
  await stack.remove();
});

test("a cluster with no workers manages itself", async () => {
  expect(machines).toEqual([expect.stringContaining("control-plane")]);
  expect(await stack.coppice("status")).toMatch(/self-managed[^]*Healthy/);
});

test.each(["source-controller", "kustomize-controller"])(
  "the first ReplicaSet of %s already has the patch",
  async (name) => {
    const sets = await kube.list("replicasets", { namespace: FLUX, selector: `app=${name}` });
    expect(sets.map(({ metadata }) => metadata.annotations["deployment.kubernetes.io/revision"])).toEqual(["1"]);
    expect(sets[0].spec.template.metadata).toMatchObject({
      annotations: { custom: "annotation" },
      labels: { custom: "label" },
    });
  },
);

test("Flux syncs over https with a private CA and a token, and only the Git requests go through the proxy", async () => {
  expect((await kube.get("configmap", "hello", "default")).data).toEqual({ from: "git" });
  expect(proxy.requests()).toEqual([`CONNECT ${GIT_HOST}:8443`]);
  expect(fs.readFileSync(stack.stateFile(), "utf8")).not.toMatch(new RegExp(`${TOKEN}|${btoa(TOKEN)}`));
});

test("each node's container runtime has the proxy, and the node trusts the CA", async () => {
  for (const name of machines) {
    expect(await docker("exec", name, "sh", "-c", "cat /proc/$(pidof containerd)/environ")).toContain(
      `HTTPS_PROXY=http://${GATEWAY}:3128`,
    );
    expect(await docker("exec", name, "cat", "/etc/ssl/certs/ca-certificates.crt")).toContain(
      settings.extraCaCerts.split("\n")[3],
    );
  }
});

test("a sync that fails makes up fail with Flux's own message", async () => {
  const { code, output } = await stack.tryUp(merge(settings, { flux: { sync: { branch: "no-such-branch" } } }), {
    COPPICE_TIMEOUT: "15s",
  });
  expect(code).not.toBe(0);
  expect(output).toMatch(
    /GitRepository flux-system is not Ready: .*couldn't find remote ref "refs\/heads\/no-such-branch"/,
  );
});

test("with persistentSources the volume is bound, and the artifact survives a restart of the pod", async () => {
  // The storage class arrives through the sync, so Flux has to work before its volume can exist.
  const [node] = machines;
  await docker("exec", node, "install", "-d", "-m", "777", "/var/flux-sources");
  const nodeAffinity = {
    required: {
      nodeSelectorTerms: [{ matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: [node] }] }],
    },
  };
  const volume = {
    storageClassName: "local",
    capacity: { storage: "1Gi" },
    accessModes: ["ReadWriteOnce"],
    local: { path: "/var/flux-sources" },
    nodeAffinity,
  };
  git.commit({
    "clusters/test/class.yaml": toYaml(
      object(
        "storage.k8s.io/v1",
        "StorageClass",
        { name: "local" },
        { provisioner: "kubernetes.io/no-provisioner", volumeBindingMode: "WaitForFirstConsumer" },
      ),
    ),
    "clusters/test/volume.yaml": toYaml(object("v1", "PersistentVolume", { name: "flux-sources" }, { spec: volume })),
  });
  settings = merge(settings, { flux: { persistentSources: { storageClass: "local" } } });
  await stack.up(settings);
  expect((await kube.get("pvc", "flux-sources-pvc", FLUX)).status.phase).toBe("Bound");

  const source = () => kube.get("gitrepository", FLUX, FLUX);
  // The status has no artifact while the controller writes the first one to its new volume.
  const identity = async () =>
    docker("exec", node, "stat", "--format=%i %y", `/var/flux-sources/${(await source()).status.artifact.path}`);
  await until("the artifact", () => identity());
  const before = await identity();
  await kube.kubectl(["delete", "pod", "--namespace", FLUX, "--selector", "app=source-controller"], {
    timeoutSeconds: 90,
  });
  await kube.kubectl(["rollout", "status", "--namespace", FLUX, "deployment/source-controller"], {
    timeoutSeconds: 120,
  });
  // A controller that did not find the artifact would write it again when it next reconciles.
  await kube.patch(await source(), { metadata: { annotations: { "reconcile.fluxcd.io/requestedAt": "restarted" } } });
  await until("the new pod to reconcile", async () => (await source()).status.lastHandledReconcileAt === "restarted");
  expect(await identity()).toBe(before);
});

test("with managedBy git, a pushed patch takes effect with no up, and the next preview is empty", async () => {
  settings = merge(settings, { flux: { managedBy: "git" } });
  const folder = path.join(git.work, "clusters/test/flux-system");
  await stack.configure(settings);
  expect((await stack.tryCoppice("flux export", folder, "--check")).code).toBe(1);
  await stack.coppice("flux export", folder);
  await stack.coppice("flux export", folder, "--check");
  git.commit();
  await stack.up(settings);

  const template = async (name) => (await kube.get("deployment", name, FLUX)).spec.template;
  await until("Flux to manage itself", async () =>
    (await template("kustomize-controller")).spec.containers[0].args.includes("--override-manager=coppice"),
  );
  await kube.kubectl(["rollout", "status", "--namespace", FLUX, "deployment/kustomize-controller"], {
    timeoutSeconds: 120,
  });
  const patches = path.join(folder, "gotk-patches.yaml");
  fs.writeFileSync(patches, fs.readFileSync(patches, "utf8").replace("{custom: annotation}", "{pushed: later}"));
  git.commit();
  await until(
    "the pushed patch",
    async () => (await template("source-controller")).metadata.annotations.pushed === "later",
    180,
  );

  // A field that Pulumi once set goes when Git drops it.
  expect((await template("source-controller")).metadata.annotations.custom).toBeUndefined();
  await kube.kubectl(["rollout", "status", "--namespace", FLUX, "deployment/source-controller"], {
    timeoutSeconds: 120,
  });
  await stack.pulumi(["preview", "--expect-no-changes"]);
  await stack.pulumi(["up", "--yes", "--refresh", "--skip-preview"]);
  expect((await template("source-controller")).metadata.annotations.pushed).toBe("later");
  expect(await machineNames(kube, "flux")).toEqual(machines);
});
