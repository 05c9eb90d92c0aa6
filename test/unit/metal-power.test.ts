// A host that boots the node of a lost cluster has that cluster's CA, its address and its controllers.
import { forRecovery } from "../../components/cluster/controller-fields";
import { fenceHosts } from "../../components/cluster/inventory";
import { clusterObjects } from "../../components/cluster/objects";
import { HELD } from "../../components/etcd-backup/pause";
import { applyCluster } from "../../components/management-cluster/provision";
import { CLUSTER_LABEL } from "../../components/model/kinds";
import { resumeMatching } from "../../components/recovery/census";
import { recoverWorkload } from "../../components/recovery/workload";
import { merge } from "../../lib/data";
import { namespace, object } from "../../lib/objects";
import { PermanentError } from "../../lib/progress";
import { placeholders } from "../../lib/secrets";
import { useFakeClock } from "../support/fake-clock";
import { FakeKube, resource } from "../support/fake-kube";
import { METAL } from "../support/metal";
import { stackOf } from "../support/stacks";

jest.mock("node:timers/promises");
jest.mock("../../components/cluster/inventory", () => ({
  ...jest.requireActual("../../components/cluster/inventory"),
  prepareHosts: async () => {},
}));
useFakeClock();

const stack = stackOf(METAL);
const cluster = stack.management;
const FENCE = "reboot.metal3.io/coppice-restore";
let kube, objects, warnings;
const hosts = () => kube.store.all("BareMetalHost");
const namesOf = (items) => items.map(({ metadata }) => metadata.name);

beforeEach(async () => {
  objects = await clusterObjects(cluster, placeholders);
  kube = new FakeKube("holder");
  for (const { apiVersion, kind } of objects) if (apiVersion.includes(".")) kube.define(resource(apiVersion, kind));
  kube.define(resource("cluster.x-k8s.io/v1beta2", "Machine"));
  await kube.apply([namespace(cluster.name)]);
  warnings = [];
  jest.spyOn(console, "error").mockImplementation((text) => text.startsWith("warning") && warnings.push(text));
});

describe("applying a cluster", () => {
  const online = () => namesOf(hosts().filter(({ spec }) => spec.online));

  test("for the first time turns its hosts on", async () => {
    await applyCluster({ stack }, kube, objects);
    expect(online()).toEqual(namesOf(objects.filter(({ kind }) => kind === "BareMetalHost")));
  });

  test("in a recovery turns no host on, and neither a rerun nor the pivot changes what CAPM3 has set", async () => {
    await applyCluster({ stack }, kube, objects.map(forRecovery));
    expect([hosts().length > 1, online()]).toEqual([true, []]);
    const [claimed] = hosts();
    await kube.patch(claimed, { spec: { online: true } });
    for (const again of [objects.map(forRecovery), objects]) {
      await applyCluster({ stack }, kube, again);
      expect(online()).toEqual(namesOf([claimed]));
    }
  });
});

test.each([{ consumerRef: { name: "a" } }, { image: { url: "a" } }, { externallyProvisioned: true }])(
  "a recovery leaves a host with %j on",
  (use) => {
    const host = object("metal3.io/v1alpha1", "BareMetalHost", { name: "a" }, { spec: { online: true, ...use } });
    expect(forRecovery(host)).toEqual(host);
  },
);

describe("the hosts of dead Machines", () => {
  const metadataOf = (name) => ({ name, namespace: cluster.name });
  const machine = (name) =>
    object(
      "cluster.x-k8s.io/v1beta2",
      "Machine",
      { ...metadataOf(`machine-${name}`), labels: { [CLUSTER_LABEL]: cluster.name } },
      {
        spec: { infrastructureRef: { name: `metal-${name}` } },
        status: { nodeRef: { name } },
      },
    );
  const addHost = (name, more = {}) =>
    kube.store.create(
      merge(
        object("metal3.io/v1alpha1", "BareMetalHost", metadataOf(name), {
          spec: { consumerRef: { name: `metal-${name}` } },
        }),
        more,
      ),
    );
  async function fence(...names) {
    await fenceHosts(kube, cluster, { dead: names.map(machine) }, { seconds: 600 });
    await cluster.infrastructure.inventory.awaitFenced(kube, cluster.name);
  }
  const fenced = () => namesOf(hosts().filter(({ metadata }) => metadata.annotations?.[FENCE] === '{"mode":"hard"}'));
  const ON = { status: { poweredOn: true } };

  const addMachines = (...names) => names.forEach((name) => (addHost(name), kube.store.create(machine(name))));

  /** Holds the Cluster. The result gets the hosts that are held off at the moment of its release. */
  function hold() {
    const own = objects.find(({ kind }) => kind === "Cluster");
    kube.store.create(merge(own, { metadata: { annotations: { [HELD]: "paused" } }, spec: { paused: true } }));
    const atRelease = [];
    kube.calls.afterWrite = () => {
      if (atRelease.length === 0 && !kube.store.find(own).spec.paused) atRelease.push(fenced());
    };
    return atRelease;
  }

  const accept = (open) =>
    resumeMatching({
      management: kube,
      own: "hub",
      wanted: [],
      accepted: [cluster.name],
      timeout: { seconds: 1 },
      open,
    });

  test("are held off, and only those that a rerun has reached are let go", async () => {
    addMachines("a", "b", "c");
    addHost("idle", { spec: { consumerRef: undefined } });
    await fence("b", "c");
    expect(fenced()).toEqual(["b", "c"]);
    await fenceHosts(kube, cluster, { reached: ["a", "b"] }, { seconds: 1 });
    expect([fenced(), warnings]).toEqual([["c"], []]);
  });

  test.each([
    ["those whose Nodes are gone", async () => ({ list: async () => [object("v1", "Node", { name: "a" })] }), ["b"]],
    ["none, if it cannot be reached", () => Promise.reject(new Error("no route")), []],
  ])("of a cluster that is accepted are %s", async (_, open, expected) => {
    addMachines("a", "b", "joining");
    await kube.patch(machine("joining"), { status: null }, { subresource: "status" });
    const atRelease = hold();
    await accept(open);
    expect(atRelease).toEqual([expected]);
  });

  test("are let go by a rerun that finds their Nodes back", async () => {
    addMachines("a", "b");
    await fence("a", "b");
    const atRelease = hold();
    const node = (name, status) =>
      object("v1", "Node", { name }, { status: { conditions: [{ type: "Ready", status }] } });
    await accept(async () => ({ list: async () => [node("a", "True"), node("b", "Unknown")] }));
    expect(atRelease).toEqual([["b"]]);
  });

  test("are all of a lost workload cluster's, before its hold is lifted", async () => {
    addMachines("a", "b");
    const atRelease = hold();
    jest.spyOn(cluster.infrastructure.inventory, "abandon").mockResolvedValue();
    jest.spyOn(kube, "delete").mockRejectedValue(new PermanentError("far enough"));
    const loss = { session: { stack, reveal: placeholders }, cluster };
    await expect(recoverWorkload(loss, kube, { format: 1, snapshot: "a", stage: "clearing" })).rejects.toThrow(
      "far enough",
    );
    expect(atRelease).toEqual([["a", "b"]]);
  });

  test("are waited for until they are off, even if the operator was only just turning one on", async () => {
    const [host, started] = [addHost("a"), Date.now()];
    const seconds = () => (Date.now() - started) / 1000;
    kube.isUp = () => kube.store.patch(host, { status: { poweredOn: seconds() > 60 && seconds() < 100 } });
    await fence("a");
    expect([seconds() >= 100, warnings]).toEqual([true, []]);
  });

  test("do not stop a restore by staying on", async () => {
    addHost("a", ON);
    await fence("a");
    expect(warnings).toEqual([expect.stringMatching(/BareMetalHost a is still on/)]);
  });

  test("are not waited for while they are paused", async () => {
    addHost("a", { ...ON, metadata: { annotations: { "baremetalhost.metal3.io/paused": "" } } });
    await fence("a");
    expect([fenced(), warnings]).toEqual([["a"], []]);
  });
});
