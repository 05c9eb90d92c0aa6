// What a recovery reads from a snapshot and changes in it, on a real API server's data and with a real etcd.
import fs from "node:fs";
import path from "node:path";
import { entryOf, listKeys, putEntries, readObjects } from "../../components/etcd-backup/keys";
import { HELD, PAUSED_BY_RESTORE } from "../../components/etcd-backup/pause";
import { withThrowAway } from "../../components/etcd-backup/throw-away";
import { readContents } from "../../components/recovery/contents";
import { holdInData } from "../../components/recovery/hold";
import { forgetInData } from "../../components/recovery/management";
import { endProvidersInData } from "../../components/recovery/providers";
import { privateFile, scratchFolder } from "../../lib/files";
import { isCrd, MOVE_LABEL, namespace, nameOf, object, secret } from "../../lib/objects";
import { run } from "../../lib/process";
import { rendered, upstream } from "../support/stacks";
import { ApiServer } from "./api-server";

const server = new ApiServer();
const snapshot = path.join(scratchFolder(), "snapshot.db");
const HOST_PAUSE = "baremetalhost.metal3.io/paused";

const cluster = (name, spec, annotations?) =>
  object("cluster.x-k8s.io/v1beta2", "Cluster", { name, namespace: name, annotations }, { spec });
const host = (name, cluster, annotations, use = {}) =>
  object(
    "metal3.io/v1alpha1",
    "BareMetalHost",
    { name, namespace: cluster, annotations },
    { spec: { online: true, ...use } },
  );
const unit = (name, cluster) =>
  object(
    "kustomize.toolkit.fluxcd.io/v1",
    "Kustomization",
    { name, namespace: cluster },
    { spec: { interval: "1h", prune: true, sourceRef: { kind: "GitRepository", name } } },
  );

beforeAll(async () => {
  const { kube } = await server.start("snapshots");
  const kinds = ["Cluster", "BareMetalHost", "Kustomization"];
  await server.install(
    (await rendered("capm3-kubeadm", {}, upstream)).filter(
      (item) => isCrd(item) && kinds.includes(item.spec.names.kind),
    ),
  );
  await kube.apply(["hub", "edge", "flux-system"].map(namespace));
  await kube.apply([
    ...[cluster("hub", { paused: false }), host("own", "hub"), unit("own-unit", "flux-system")],
    ...[
      cluster("edge", { paused: false }),
      host("free", "edge"),
      host("repair", "edge", { [HOST_PAUSE]: "ops" }),
      host("used", "edge", undefined, { consumerRef: { name: "machine" } }),
      unit("apps", "edge"),
    ],
  ]);
  const [{ apiVersion, kind, metadata }] = await kube.live([host("own", "hub")]);
  await kube.apply([
    secret(
      { name: "bmc", namespace: "hub", ownerReferences: [{ apiVersion, kind, name: "own", uid: metadata.uid }] },
      { a: "b" },
    ),
    secret({ name: "users", namespace: "hub", labels: { [MOVE_LABEL]: "" } }, { a: "b" }),
    secret({ name: "edge-ca", namespace: "edge" }, { a: "b" }),
  ]);
  await run("etcdctl", [`--endpoints=${server.etcd}`, "snapshot", "save", snapshot]);
});
afterAll(() => server.stop());

test("the management cluster's own machines are forgotten, and all of a workload cluster is held, with its idle hosts off", () =>
  withThrowAway(snapshot, async (etcd) => {
    await forgetInData(etcd, "hub");
    await holdInData(etcd, "hub");
    await holdInData(etcd, "hub");
    const objects = await readObjects(
      etcd,
      ["cluster.x-k8s.io", "metal3.io", "kustomize.toolkit.fluxcd.io"].map((group) => `/registry/${group}/`),
    );
    const pauseOf = ({ spec, metadata: { annotations = {} } }) => [
      spec.paused ?? spec.suspend ?? annotations[HOST_PAUSE],
      annotations[HELD],
    ];
    expect(Object.fromEntries([...objects.values()].map((item) => [nameOf(item), pauseOf(item)]))).toEqual({
      "Cluster edge": [true, "paused"],
      "BareMetalHost free": [HELD, "paused"],
      "BareMetalHost repair": ["ops", "was-paused"],
      "BareMetalHost used": [HELD, "paused"],
      "Kustomization apps": [true, "paused"],
      "Kustomization own-unit": [undefined, undefined],
    });
    expect([...objects.values()].filter(({ spec }) => spec.online).map(nameOf)).toEqual(["BareMetalHost used"]);
    expect(await listKeys(etcd, ["/registry/secrets/"])).toEqual(
      ["edge/edge-ca", "hub/users"].map((name) => `/registry/secrets/${name}`),
    );
  }));

test("the hold takes over the pause of the management cluster's restore, and of no other", () =>
  withThrowAway(snapshot, async (etcd) => {
    const folder = "/registry/cluster.x-k8s.io/clusters/";
    const pausedFor = (name, restored, more = {}) =>
      entryOf(`${folder}${name}/${name}`, cluster(name, { paused: true }, { [PAUSED_BY_RESTORE]: restored, ...more }));
    await putEntries(etcd, [
      ...[pausedFor("edge", "hub"), pausedFor("hub", "true")],
      ...[pausedFor("twice", "hub", { [HELD]: "was-paused" }), pausedFor("own", "own")],
    ]);
    await holdInData(etcd, "hub");
    const clusters = [...(await readObjects(etcd, [folder])).values()];
    expect(clusters.map(({ metadata: { name, annotations }, spec }) => [name, spec.paused, annotations])).toEqual([
      ["edge", true, { [HELD]: "paused" }],
      ["hub", true, { [HELD]: "paused" }],
      ["own", true, { [HELD]: "was-paused", [PAUSED_BY_RESTORE]: "own" }],
      ["twice", true, { [HELD]: "paused" }],
    ]);
  }));

test("the hold says whether an earlier restore had left the management cluster held", () =>
  withThrowAway(snapshot, async (etcd) =>
    expect([await holdInData(etcd, "hub"), await holdInData(etcd, "hub")]).toEqual([
      { wasHeld: false },
      { wasHeld: true },
    ]),
  ));

test("older Machines end the pods of the providers and Ironic, and no others", () =>
  withThrowAway(snapshot, async (etcd) => {
    const others = ["capi-system-of-mine", "cert-manager", "default", "flux-system", "kube-system"];
    const ended = ["capi-system", "capi-kubeadm-control-plane-system", "capm3-system", "baremetal-operator-system"];
    const keyOf = (name) => `/registry/pods/${name}/pod`;
    await putEntries(
      etcd,
      [...others, ...ended].map((name) => entryOf(keyOf(name), object("v1", "Pod", { name: "pod" }))),
    );
    await endProvidersInData(etcd);
    expect(await listKeys(etcd, ["/registry/pods/"])).toEqual(others.map(keyOf));
  }));

test("a snapshot is read whatever the shell has set for etcdctl, and is left as it was", async () => {
  const before = fs.readFileSync(snapshot);
  process.env.ETCDCTL_ENDPOINTS = server.etcd;
  const { objects, secrets } = await withThrowAway(snapshot, readContents).finally(
    () => delete process.env.ETCDCTL_ENDPOINTS,
  );
  expect([objects.length, secrets.length, fs.readFileSync(snapshot).equals(before)]).toEqual([6, 3, true]);
});

test("a file that is no snapshot does not open", () =>
  expect(withThrowAway(privateFile("snapshot.db", "x".repeat(4128)), readContents)).rejects.toThrow(
    "cannot be restored",
  ));
