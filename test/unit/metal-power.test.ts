// A host that boots the node of a lost cluster has that cluster's CA, its address and its controllers.
import { forRecovery } from "../../components/cluster/controller-fields";
import { fenceHosts } from "../../components/cluster/inventory";
import { clusterObjects } from "../../components/cluster/objects";
import { applyCluster } from "../../components/management-cluster/provision";
import { merge } from "../../lib/data";
import { namespace, object } from "../../lib/objects";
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
    object("cluster.x-k8s.io/v1beta2", "Machine", metadataOf(`machine-${name}`), {
      spec: { infrastructureRef: { name: `metal-${name}` } },
    });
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
    await fenceHosts(kube, cluster, names.map(machine), { seconds: 600 });
    await cluster.infrastructure.inventory.awaitFenced(kube, cluster.name);
  }
  const fenced = () => namesOf(hosts().filter(({ metadata }) => metadata.annotations?.[FENCE] === '{"mode":"hard"}'));
  const ON = { status: { poweredOn: true } };

  test("are held off, and let go by a rerun that has reached them", async () => {
    for (const name of ["a", "b", "c"]) addHost(name);
    addHost("idle", { spec: { consumerRef: undefined } });
    await fence("b", "c");
    expect(fenced()).toEqual(["b", "c"]);
    await fence("c");
    expect(fenced()).toEqual(["c"]);
    await fence();
    expect([fenced(), warnings]).toEqual([[], []]);
  });

  test("stay held once their Machines are being deleted, though no other such host is", async () => {
    for (const name of ["a", "b"]) addHost(name);
    await fence("a");
    for (const name of ["a", "b"])
      kube.store.delete(kube.store.create(merge(machine(name), { metadata: { finalizers: ["machine"] } })));
    await fence();
    expect(fenced()).toEqual(["a"]);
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
