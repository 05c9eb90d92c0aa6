import fs from "node:fs";
import path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { PLUGINS } from "../../cli/plugins";
import { lines } from "../../lib/data";
import { scratchFolder, writeTree } from "../../lib/files";
import { forApply, namespace, withLabels } from "../../lib/objects";
import { noUpstream } from "../../lib/upstream";
import { dependencies } from "../../package.json";
import { registerPlatform } from "../support/mock-monitor";
import { BACKUP, config, secretsNamed, stackOf } from "../support/stacks";

process.env.COPPICE_CACHE = scratchFolder();
const units = {
  first: { kustomization: { url: "https://example.net/x" } },
  second: { helm: { repository: "https://example.net", chart: "c", version: "1" }, dependsOn: ["first"] },
};
const edge = { infrastructure: "capd", workers: { default: {} } };
const changes = {
  cluster: { protect: true, backup: BACKUP, nodeAnnotations: { a: "b" }, units },
  workloadClusters: {
    "edge-1": { ...edge, protect: true, units },
    "edge-2": {
      ...edge,
      workers: { default: {}, off: { healthCheck: false } },
      encryptSecrets: { key: { secret: "a" } },
    },
    metal: { ...config("capm3-ck8s").cluster, wave: 1 },
  },
  flux: { sync: { url: "https://example.net/fleet" }, managedBy: "git" },
  secrets: secretsNamed("a", "b", "bmc"),
};

/** Every registration, as the engine would get it. */
const registered = [];
const named = (name, type = "") => {
  const found = registered.find((item) => item.name === name && item.type.endsWith(type));
  if (!found) throw new Error(`no resource ${name}`);
  return found;
};
const ancestorsOf = (item, seen = new Set()) => {
  for (const other of registered.filter(({ urn }) => item.needs.includes(urn) && !seen.has(urn)))
    ancestorsOf(other, seen.add(other.urn));
  return seen;
};
const comesAfter = (a, b) => ancestorsOf(a).has(b.urn);

beforeAll(() => registerPlatform(registered, stackOf("capd", changes), noUpstream));

// A renamed resource is deleted and created again, and here that can mean a teardown. UPDATE_GOLDEN=1 rewrites the file.
test("resources keep their names, their parents' types and their commands", () => {
  const typeChain = (item) =>
    (item.parent ? `${typeChain(registered.find(({ urn }) => urn === item.parent) ?? { type: "" })}$` : "") + item.type;
  const text = lines(
    ...registered
      .map((item) =>
        [typeChain(item).replace(/^.*?(coppice:)/, "$1"), item.name, item.inputs.create, item.inputs.delete]
          .filter(Boolean)
          .join("  "),
      )
      .sort(),
  );
  const file = path.join(__dirname, "golden", "resources.txt");
  if (process.env.UPDATE_GOLDEN) writeTree(path.dirname(file), { "resources.txt": text });
  expect(text).toBe(fs.readFileSync(file, "utf8"));
});

test("each undo is recorded before its action", () => {
  const order = ["cleanup", "bootstrap", "provision", "teardown", "pivot"].map((name) => named(name, "Command"));
  expect(order.slice(1).map((step, index) => comesAfter(step, order[index]))).toEqual([true, true, true, true]);
});

test("only the steps that must run once are frozen, none has triggers, and all their input is secret", () => {
  const steps = registered.filter(({ type }) => type === "command:local:Command");
  expect(
    steps
      .filter(({ ignorechangesList }) => ignorechangesList.includes("stdin"))
      .map(({ name }) => name)
      .sort(),
  ).toEqual(["bootstrap", "edge-1/access", "edge-2/access", "let-go", "metal/access", "pivot", "provision"]);
  for (const { inputs } of steps)
    expect([inputs.triggers, inputs.stdin[pulumi.runtime.specialSigKey]]).toEqual([
      undefined,
      pulumi.runtime.specialSecretSig,
    ]);
});

test("the gate comes after every other resource, and only markers that depend on nothing carry protect", () => {
  const before = ancestorsOf(named("gate"));
  expect(
    registered.filter(({ custom, urn, name }) => custom && name !== "gate" && !before.has(urn)).map(({ name }) => name),
  ).toEqual([]);
  expect(
    registered
      .filter(({ protect }) => protect)
      .map(({ name }) => name)
      .sort(),
  ).toEqual(["edge-1/protection", "management/protection", "metal/protection"]);
  expect(ancestorsOf(named("management/protection")).size).toBe(0);
});

test("a health check that is turned off goes after the pivot, and waits for no machine", () => {
  const drop = named("drop-checks");
  expect([comesAfter(drop, named("pivot")), comesAfter(drop, named("management/rollout/control-plane"))]).toEqual([
    true,
    false,
  ]);
});

test("the management Cluster is adopted after the pivot and is never deleted by Pulumi", () => {
  const cluster = named("management/management/management", ":Cluster");
  expect([comesAfter(cluster, named("pivot")), cluster.retainondelete, cluster.deletedwith]).toEqual([
    true,
    true,
    named("teardown").urn,
  ]);
  expect(cluster.aliasesList.map(({ spec }) => spec.type)).toContain("kubernetes:cluster.x-k8s.io/v1beta1:Cluster");
});

test("a workload Cluster is really deleted, in the background, after its units and before its namespace", () => {
  const cluster = named("management/edge-1/edge-1", ":Cluster");
  expect([
    cluster.deletedwith,
    cluster.retainondelete ?? false,
    cluster.inputs.metadata.annotations["pulumi.com/deletionPropagationPolicy"],
  ]).toEqual(["", false, "background"]);
  expect([
    comesAfter(cluster, named("management/edge-1")),
    comesAfter(named("management/edge-1/second", "HelmRelease"), cluster),
  ]).toEqual([true, true]);
  expect(named("management/edge-1/edge-1-control-plane").deletedwith).toBe(cluster.urn);
});

test("pools roll after their control plane, clusters one at a time, and a unit after the one it depends on", () => {
  expect(
    comesAfter(
      named("management/management/management-default", "MachineDeployment"),
      named("management/rollout/control-plane"),
    ),
  ).toBe(true);
  expect(comesAfter(named("management/edge-1/edge-1-control-plane"), named("management/rollout/workers"))).toBe(true);
  expect(comesAfter(named("management/edge-2/edge-2-control-plane"), named("edge-1/rollout/workers"))).toBe(true);
  expect(
    comesAfter(
      named("management/flux-system/second", "HelmRelease"),
      named("management/ready/the unit first of management"),
    ),
  ).toBe(true);
});

test("a wave comes after the units of the one before, and keys are checked before a rollout and used after it", () => {
  const pairs = [
    ["metal/turn", "management/ready/the unit second of edge-1"],
    ["metal/turn", "edge-2/rollout/workers"],
    ["management/metal/metal-control-plane", "metal/turn"],
    ["management/management/management-control-plane", "keys"],
    ["edge-2/rewrite-secrets", "edge-2/rollout/control-plane"],
  ];
  expect(pairs.filter(([later, earlier]) => !comesAfter(named(later), named(earlier)))).toEqual([]);
});

test("hosts are prepared before any of their cluster's objects, and readied for wiping before it is deleted", () => {
  const [prepare, retire] = [named("metal/hosts/prepare"), named("metal/hosts/retire")];
  expect([
    comesAfter(named("management/metal/server-1", "BareMetalHost"), prepare),
    comesAfter(retire, named("management/metal/metal", ":Cluster")),
    comesAfter(named("management/metal/metal-control-plane", "ControlPlane"), retire),
  ]).toEqual([true, true, true]);
});

test("nothing goes through a webhook before that has answered", () => {
  const webhooks = (name) => named(`management/webhooks/${name}`);
  expect(comesAfter(named("pivot"), webhooks("providers"))).toBe(true);
  expect(comesAfter(webhooks("providers"), webhooks("cert-manager"))).toBe(true);
  const policy = registered.find(({ type }) => type.endsWith(":MutatingPolicy"));
  expect(comesAfter(policy, webhooks("kyverno"))).toBe(true);
});

test("a Secret's data is secret, and Flux's objects are left to Git", () => {
  expect(named("management/kube-system/backup-etcd", "Secret").inputs.data[pulumi.runtime.specialSigKey]).toBe(
    pulumi.runtime.specialSecretSig,
  );
  expect(named("management/flux-system/flux-system", "Kustomization")).toMatchObject({
    ignorechangesList: ["*"],
    retainondelete: true,
  });
});

test("the plugins match the SDKs, and the Kubernetes one still adopts existing objects", () => {
  expect(PLUGINS).toEqual({ kubernetes: dependencies["@pulumi/kubernetes"], command: dependencies["@pulumi/command"] });
  // From 4.29 on, the provider needs upsertExistingObjects, or it fails on everything that the pivot delivered.
  expect(Number(PLUGINS.kubernetes.split(".")[1])).toBeLessThan(29);
});

test("an object with no label is sent without the empty map, which every preview would show as a change", () => {
  expect(JSON.stringify(forApply(withLabels(namespace("a"), {})).metadata)).toBe('{"name":"a"}');
  expect(forApply(withLabels(namespace("a"), { b: "" })).metadata.labels).toEqual({ b: "" });
});
