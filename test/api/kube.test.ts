// The client against a real API server, with kubectl as the reference.
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { json } from "node:stream/consumers";
import { webhooksStep } from "../../cli/steps/webhooks";
import { PACKAGE_ROOT } from "../../lib/files";
import { configMap, namespace, object, secret } from "../../lib/objects";
import { run } from "../../lib/process";
import { retry } from "../../lib/progress";
import { ApiServer } from "./api-server";

jest.mock("../../lib/credentials", () => ({ connect: async (credentials) => credentials.kube }));

const server = new ApiServer();
const BRIEFLY = { seconds: 20 };
let kube;

beforeAll(async () => {
  ({ kube } = await server.start("client"));
  await kube.apply([namespace("default"), namespace("a")]);
});
afterAll(() => server.stop());

const viaKubectl = async (...args) => JSON.parse(await kube.kubectl(["get", ...args, "--output=json"]));
const thing = (name, spec = {}) => object("example.net/v1", "Thing", { name, namespace: "a" }, { spec });
const spec = { type: "object", properties: { size: { type: "integer" } } };
const crd = object(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
  { name: "things.example.net", labels: { ours: "" } },
  {
    spec: {
      group: "example.net",
      scope: "Namespaced",
      names: { plural: "things", kind: "Thing", shortNames: ["th"] },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          subresources: { status: {} },
          schema: { openAPIV3Schema: { type: "object", properties: { spec, status: spec } } },
        },
      ],
    },
  },
);

test("a type is an error until its CRD is installed, and is found while an aggregated API is down", async () => {
  await expect(kube.get("things.example.net", "x", "a")).rejects.toThrow("doesn't have a resource type");
  await expect(kube.live([thing("x")])).rejects.toThrow("doesn't have a resource type");
  const service = { name: "none", namespace: "a" };
  const down = { group: "down.example.net", version: "v1", groupPriorityMinimum: 1, versionPriority: 1, service };
  await kube.apply([
    object("apiregistration.k8s.io/v1", "APIService", { name: "v1.down.example.net" }, { spec: down }),
    crd,
  ]);
  await retry("the CRD", BRIEFLY, () => kube.apply([thing("x", { size: 1 })]));
  expect(await kube.crdNames("ours")).toEqual(["things.example.net"]);
});

test("reads give what kubectl gives", async () => {
  const text = "a \u2028 b\u0085\u007f é";
  await kube.apply([configMap({ name: "c" }, { text }), secret({ name: "s", namespace: "a" }, { key: "value" })]);
  expect(await kube.get("configmap", "c")).toMatchObject({ metadata: { namespace: "default" }, data: { text } });
  expect(await kube.get("configmap", "c")).toEqual(await viaKubectl("configmap", "c"));
  for (const types of ["Thing.example.net,secrets", "th,things.v1.example.net,namespaces"])
    expect(await kube.list(types, { namespace: "*" })).toEqual((await viaKubectl(types, "--all-namespaces")).items);
  expect(await kube.live([thing("none"), thing("x")])).toMatchObject([thing("x")]);
  expect(await kube.get("job", "none", "nowhere")).toBeUndefined();
});

test("an apply is recorded under the manager that existing clusters have, and a patch under one that Pulumi leaves alone", async () => {
  await kube.patch(thing("x"), { spec: { size: 2 }, metadata: { labels: { a: "b" } } });
  await kube.patch(thing("x"), { status: { size: 3 } }, { subresource: "status" });
  await kube.apply([thing("x", { size: 4 })]);
  await kube.apply([thing("x", { size: 5 })], { dryRun: true });
  await kube.patch(thing("x"), { spec: { size: 6 } }, { dryRun: true });
  const live = await viaKubectl("thing", "x", "--namespace=a", "--show-managed-fields");
  expect(live).toMatchObject({ metadata: { labels: { a: "b" } }, spec: { size: 4 }, status: { size: 3 } });
  expect(new Set(live.metadata.managedFields.map(({ manager }) => manager))).toEqual(
    new Set(["coppice", "patch.coppice.dev"]),
  );
});

test("a failure has the server's words, and nothing of a Secret", async () => {
  await expect(kube.apply([thing("y", { colour: 1 }), thing("B"), thing("z")])).rejects.toThrow(
    /not declared in schema[^]*is invalid/,
  );
  expect(await kube.get("th", "z", "a")).toBeDefined();
  const stored = secret({ name: "s", namespace: "a" }, {});
  const { message } = await kube.patch(stored, { type: 1 }).catch((error) => error);
  expect(message).toMatch(/cannot unmarshal/);
  expect(message).not.toContain(btoa("value"));
});

test("a deletion passes over what is missing, and cascades as asked", async () => {
  await kube.delete([thing("none"), thing("z")]);
  await kube.delete([thing("x")], { cascade: "foreground" });
  expect(await kube.list("things", { namespace: "a" })).toMatchObject([
    { metadata: { name: "x", finalizers: ["foregroundDeletion"] } },
  ]);
});

test("events are read, and logs are asked of a Deployment's pod", async () => {
  const metadata = { name: "p", namespace: "a", labels: { app: "p" } };
  const involvedObject = { kind: "Pod", name: "p", namespace: "a" };
  await kube.apply([
    object("v1", "Event", metadata, { type: "Warning", reason: "Failed", message: "no image", involvedObject }),
    object("v1", "ServiceAccount", { name: "default", namespace: "a" }),
    object("v1", "Pod", metadata, { spec: { containers: [{ name: "main", image: "none" }] } }),
  ]);
  expect(await kube.warningEvents("a")).toEqual(["Failed Pod/p: no image"]);
  const deployment = object("apps/v1", "Deployment", metadata, { spec: { selector: { matchLabels: { app: "p" } } } });
  expect(await kube.logs(deployment, 5)).toBe("");
});

test("the webhooks step ends at any answer from the webhook, and not while that is down", async () => {
  let answer;
  const hook = https.createServer(
    { cert: server.pair.certificate, key: server.pair.key },
    async (request, response) => {
      const { request: review, ...envelope } = await json(request);
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ ...envelope, response: { uid: review.uid, ...answer } }));
    },
  );
  await new Promise((resolve) => hook.listen(0, "127.0.0.1", resolve));
  const webhook = {
    name: "things.example.net",
    clientConfig: { url: `https://127.0.0.1:${hook.address().port}`, caBundle: btoa(server.pair.certificate) },
    rules: [{ apiGroups: ["example.net"], apiVersions: ["v1"], resources: ["things"], operations: ["CREATE"] }],
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
  };
  const probe = object("example.net/v1", "Thing", { name: "probe", namespace: "a" });
  const step = () => webhooksStep({ credentials: { kube }, probes: [probe], timeout: { seconds: 0 } });
  const patching = (change) => ({ allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify([change])) });
  try {
    await kube.apply([
      object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", { name: "a" }, { webhooks: [webhook] }),
    ]);
    for (answer of [
      { allowed: false },
      { allowed: false, status: { code: 500, message: "panic" } },
      patching({ op: "add", path: "/spec", value: { size: "large" } }),
      ...["add", "replace", "remove"].map((op) => patching({ op, path: "/spec/size", value: 1 })),
      patching({ op: "remove", path: "/spec" }),
    ]) {
      await retry("a refusal", BRIEFLY, () => expect(kube.apply([probe], { dryRun: true })).rejects.toThrow());
      await step();
    }
  } finally {
    hook.close().closeAllConnections();
  }
  await expect(step()).rejects.toThrow("failed calling webhook");
});

test("a process ignores the shell's proxy, and ends as soon as its work does", async () => {
  const script = `require(process.argv[1]).openKube("c", fs.readFileSync(0, "utf8")).list("namespaces").then(() => {
    const done = Date.now();
    process.on("exit", () => console.log(Date.now() - done));
  })`;
  const lingered = await run(process.execPath, ["--eval", script, path.join(PACKAGE_ROOT, "dist/lib/kube/index.js")], {
    input: fs.readFileSync(kube.kubeconfig, "utf8"),
    env: { HTTPS_PROXY: "not a proxy", https_proxy: "not a proxy", NO_PROXY: "", no_proxy: "" },
  });
  expect(parseInt(lingered)).toBeLessThan(2000);
});
