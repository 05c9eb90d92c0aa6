import { readRecoveryFile } from "../../cli/recovery-file";
import { clusterObjects } from "../../components/cluster/objects";
import { HELD } from "../../components/etcd-backup/pause";
import { differencesBetween, resumeMatching } from "../../components/recovery/census";
import { absentFrom, faultsOf, misfitsOf } from "../../components/recovery/contents";
import { holdUnits, release, releaseStrayUnits } from "../../components/recovery/hold";
import { writeJournal } from "../../components/recovery/journal";
import { base64, merge } from "../../lib/data";
import { privateFile } from "../../lib/files";
import { namespace, object } from "../../lib/objects";
import { placeholders } from "../../lib/secrets";
import { CAPI, conditions, machine, node } from "../support/census";
import { useFakeClock } from "../support/fake-clock";
import { FakeKube, resource } from "../support/fake-kube";
import { CA, find, stackOf } from "../support/stacks";

jest.mock("node:timers/promises");
useFakeClock();

const TIMEOUT = { seconds: 10 };

describe("the comparison of a snapshot's Machines with the live Nodes", () => {
  test.each([
    ["nothing, when they agree", [machine("a")], [node("a")], []],
    ["nothing, for a Node that has only a name", [machine("a")], [node("a", { spec: { providerID: "" } })], []],
    ["a machine that was made since", [machine("a")], [node("a"), node("b")], [/Node b has no Machine/]],
    ["a machine that was deleted since", [machine("a"), machine("b")], [node("a")], [/Machine b has no Node/]],
    [
      "a host that has another machine under the same name",
      [machine("a")],
      [node("a", { spec: { providerID: "id://later" } })],
      [/Machine a has no Node/, /Node a has no Machine/],
    ],
    [
      "a node that a health check would replace",
      [machine("a")],
      [node("a", { status: conditions("Ready", "Unknown") })],
      [/not Ready/],
    ],
    [
      "a rollout under way",
      [machine("a", { status: conditions("UpToDate", "False") })],
      [node("a")],
      [/about to be replaced/],
    ],
    [
      "a deletion under way",
      [machine("a", { metadata: { deletionTimestamp: "now" } })],
      [node("a")],
      [/being deleted/],
    ],
  ])("finds %s", (_, machines, nodes, expected) =>
    expect(differencesBetween(machines, nodes).map(({ text }) => text)).toEqual(
      expected.map((pattern) => expect.stringMatching(pattern)),
    ),
  );
});

describe("held clusters", () => {
  const HOST_PAUSE = "baremetalhost.metal3.io/paused";
  const TYPES = {
    Cluster: CAPI,
    Machine: CAPI,
    BareMetalHost: "metal3.io/v1alpha1",
    Kustomization: "kustomize.toolkit.fluxcd.io/v1",
  };
  let hub, nodes;

  const add = (kind, name, cluster, annotations, spec = {}) =>
    hub.store.create(object(TYPES[kind], kind, { name, namespace: cluster, annotations }, { spec }));
  const paused = () =>
    hub.store
      .all()
      .filter(({ spec, metadata }) => spec?.paused ?? spec?.suspend ?? metadata.annotations?.[HOST_PAUSE])
      .map(({ metadata }) => metadata.name);
  async function open({ metadata: { name } }) {
    if (!nodes[name]) throw new Error("connection refused");
    return { list: async () => nodes[name] };
  }
  const resume = (more = {}) =>
    resumeMatching({ management: hub, own: "hub", wanted: [], timeout: TIMEOUT, open, ...more });

  function start() {
    hub = new FakeKube("hub");
    for (const [kind, apiVersion] of Object.entries(TYPES)) hub.define(resource(apiVersion, kind));
    for (const name of ["same", "grown", "gone", "users"]) {
      hub.store.create(namespace(name));
      add("Cluster", name, name, { [HELD]: name === "users" ? "was-paused" : "paused" }, { paused: true });
      hub.store.create(machine("a", {}, name));
    }
    for (const name of ["same", "grown"]) {
      add(
        "BareMetalHost",
        `${name}-host`,
        name,
        { [HELD]: "paused", [HOST_PAUSE]: HELD },
        { bootMACAddress: `mac-${name}`, bmc: { address: `ipmi://${name}` } },
      );
      add("Kustomization", `${name}-unit`, name, { [HELD]: "paused" }, { suspend: true });
    }
    nodes = { same: [node("a")], users: [node("a")], grown: [node("a"), node("b")] };
  }
  beforeEach(start);

  const STILL = ["grown", "gone", "users", "grown-host", "grown-unit"];

  test("are resumed with their hosts and units only where nothing differs, and a user's own pause stays", async () => {
    const left = await resume();
    expect(
      left.map(({ cluster, differences }) => [cluster.metadata.name, ...differences.map(({ text }) => text)]),
    ).toEqual([
      ["grown", expect.stringContaining("Node b has no Machine")],
      ["gone", expect.stringContaining("cannot be reached")],
    ]);
    expect(paused()).toEqual(STILL);
    expect(hub.store.all("Machine")).toHaveLength(4);
  });

  test("are resumed on the user's word, unless a node has no Machine", async () => {
    await resume({ accepted: ["grown", "gone"] });
    expect(paused()).toEqual(STILL.filter((name) => name !== "gone"));
  });

  test("stay held while they have a host that is now another cluster's", async () => {
    const [host] = hub.store.all("BareMetalHost");
    const wanted = [merge(host, { metadata: { name: "renamed", namespace: "other" } })];
    const [same] = await resume({ wanted, accepted: ["same"] });
    expect(same.differences).toMatchObject([{ text: "BareMetalHost same-host is a host of other in the stack" }]);
    expect(paused()).toContain("same-host");
  });

  test("include the management cluster until the user accepts it", async () => {
    await resume({ own: "same" });
    expect(paused()).toContain("same");
    await resume({ own: "same", accepted: ["same"] });
    expect(paused()).toEqual(STILL);
  });

  test("end the same after a kill at any call and a rerun", async () => {
    await hub.calls.run(resume);
    for (const fault of hub.calls.faults(["kill"])) {
      start();
      await hub.calls.run(resume, fault);
      await resume();
      expect([fault.text, paused()]).toEqual([fault.text, STILL]);
    }
  });

  test("a unit that a snapshot has as held is resumed, unless its cluster is held or being recovered", async () => {
    for (const name of ["free", "rebuilt"]) {
      hub.store.create(namespace(name));
      add("Cluster", name, name, {});
      add("Kustomization", `${name}-unit`, name, { [HELD]: "paused" }, { suspend: true });
    }
    add("Kustomization", "suspended", "free", { [HELD]: "was-paused" }, { suspend: true });
    await writeJournal(hub, "rebuilt", { format: 1, snapshot: "a", stage: "building" });
    const before = paused();
    await releaseStrayUnits(hub);
    expect(before.filter((name) => !paused().includes(name))).toEqual(["free-unit"]);
  });

  test("what was resumed by hand, and so still has its mark, can be held again", async () => {
    add("Kustomization", "by-hand", "users", { [HELD]: "paused" }, { suspend: false });
    await holdUnits(hub, "users");
    expect(paused()).toContain("by-hand");
  });

  test("a unit that the user suspended stays so after its cluster is rebuilt", async () => {
    add("Kustomization", "running", "users", {});
    add("Kustomization", "suspended", "users", {}, { suspend: true });
    await holdUnits(hub, "users");
    await holdUnits(hub, "users");
    expect(paused()).toEqual(expect.arrayContaining(["running", "suspended"]));
    await release(hub, { name: "users", namespace: "users" }, TIMEOUT);
    expect(paused().filter((name) => /running|suspended/.test(name))).toEqual(["suspended"]);
  });
});

describe("a snapshot", () => {
  const stack = stackOf("capd", { workloadClusters: { edge: { infrastructure: "capd" } } });
  const { management } = stack;
  let objects, whole;
  const without = (kind) => ({ ...whole, objects: objects.filter((item) => item.kind !== kind) });

  beforeAll(async () => {
    const status = { initialization: { controlPlaneInitialized: true } };
    const filledIn = { spec: { controlPlaneEndpoint: { host: "172.18.0.3" } } };
    objects = (await clusterObjects(management, placeholders)).map((item) =>
      merge(item, { Cluster: { status }, DevCluster: filledIn }[item.kind]),
    );
    whole = { objects, nodes: ["a"], secrets: ["management/management-ca"], rootCa: { value: base64(`k8s\0${CA}`) } };
  });

  test("that is whole has no fault, and names the workload clusters that it lacks", () =>
    expect([faultsOf(whole, management, CA), absentFrom(whole, stack)]).toEqual([[], ["edge"]]));

  test.each([
    ["of an empty etcd", () => ({ objects: [], nodes: [], secrets: [] }), /holds no Kubernetes cluster/],
    ["of another cluster", () => ({ ...whole, rootCa: { value: base64("k8s\0another") } }), /with another CA/],
    ["from before the pivot", () => without("Cluster"), /has no Cluster management/],
    ["that lacks a control plane", () => without("KubeadmControlPlane"), /lacks KubeadmControlPlane/],
    ["that lacks a CA", () => ({ ...whole, secrets: [] }), /lacks Secret management-ca/],
  ])("%s is refused", (_, contents, fault) =>
    expect(faultsOf(contents(), management, CA)).toEqual([expect.stringMatching(fault)]),
  );

  const misfits = async (changes, more = []) => {
    const cluster = stackOf("capd", { cluster: changes }).management;
    return misfitsOf([...objects, ...more], cluster, await clusterObjects(cluster, placeholders));
  };

  test("fits its stack although the provider filled in the endpoint", async () =>
    expect(await misfits({})).toEqual([]));

  test("does not fit another network, an older Kubernetes or newer providers", async () => {
    const provider = object(
      "clusterctl.cluster.x-k8s.io/v1alpha3",
      "Provider",
      { name: "cluster-api" },
      { version: "v1.12.0" },
    );
    expect(find(objects, "KubeadmControlPlane").spec.version).toMatch(/^v1\.34/);
    expect(await misfits({ version: "v1.33.4", network: { services: ["10.99.0.0/16"] } }, [provider])).toEqual([
      expect.stringContaining("cluster.network.services: cannot change"),
      expect.stringContaining("cluster.version: must be of the minor version"),
      expect.stringContaining("the snapshot has cluster-api v1.12.0"),
    ]);
  });
});

describe("the saved recovery output", () => {
  const recovery = { hub: { "hub-ca": { "tls.crt": base64(CA) } } };
  const read = (text) => readRecoveryFile(privateFile("recovery.json", text));

  test("reads the same as Windows saves it", () =>
    expect(read(`\uFEFF${JSON.stringify(recovery, null, 2).replaceAll("\n", "\r\n")}\r\n`)).toEqual(recovery));

  test("says when it was saved without its secrets", () =>
    expect(() => read('{"hub": "[secret]"}')).toThrow("saved without --show-secrets"));

  test.each(["", "[]", "hub: x"])("refuses %j", (text) => expect(() => read(text)).toThrow("must be the output of"));
});
