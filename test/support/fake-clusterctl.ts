// `clusterctl move`, request by request, in the order of Cluster API v1.13's cmd/clusterctl/client/cluster/mover.go.
// The real one retries each object for a while. Here a failure stands for one that outlasts those retries.
import { forEachThenReport } from "../../lib/kube/errors";
import { MOVE_LABEL, nameOf, namespace } from "../../lib/objects";

export const DELETE_FOR_MOVE = "clusterctl.cluster.x-k8s.io/delete-for-move";
export const CLUSTERCTL_LABEL = "clusterctl.cluster.x-k8s.io";

/** Owners come in an earlier group than what they own. A Secret named after a Cluster counts as owned by it. */
function moveSequence(objects) {
  const clusters = objects.filter(({ kind }) => kind === "Cluster");
  const ownersOf = ({ kind, metadata }) =>
    metadata.ownerReferences?.map(({ uid }) => uid) ??
    clusters
      .filter((cluster) => kind === "Secret" && metadata.name.startsWith(`${cluster.metadata.name}-`))
      .map((cluster) => cluster.metadata.uid);
  const placed = new Set();
  const isNext = (item) =>
    ownersOf(item).length > 0
      ? ownersOf(item).every((uid) => placed.has(uid))
      : item.kind === "Cluster" || MOVE_LABEL in (item.metadata.labels ?? {});
  const groups = [];
  for (;;) {
    const group = objects.filter((item) => !placed.has(item.metadata.uid) && isNext(item));
    if (group.length === 0) return groups;
    groups.push(group);
    for (const { metadata } of group) placed.add(metadata.uid);
  }
}

function checkProvisioningCompleted(objects) {
  for (const item of objects)
    if (
      (item.kind === "Cluster" && !item.status?.initialization?.controlPlaneInitialized) ||
      (item.kind === "Machine" && !item.status?.nodeRef)
    )
      throw new Error(`cannot start the move operation while ${nameOf(item)} is still provisioning`);
}

async function createTargetObject(source, target, item, newUids) {
  const [found] = await source.live([item]);
  if (!found) throw new Error(`error reading ${nameOf(item)}`);
  const copy = { ...found, status: undefined };
  const owners = item.metadata.ownerReferences?.map((owner) => ({ ...owner, uid: newUids.get(owner.uid) }));
  const metadata = { ...copy.metadata, ownerReferences: owners };
  const made = await target.request("create", nameOf(item), () => {
    const existing = target.store.find(item);
    if (!existing) return target.store.create({ ...copy, metadata });
    // An update cannot take back a deletion.
    const { uid, deletionTimestamp } = existing.metadata;
    return target.store.put({ ...copy, metadata: { ...metadata, uid, deletionTimestamp }, status: existing.status });
  });
  newUids.set(item.metadata.uid, made.metadata.uid);
}

async function deleteSourceObject(source, item) {
  const [found] = await source.live([item]);
  if (!found) return;
  await source.patch(found, { metadata: { annotations: { [DELETE_FOR_MOVE]: "" } } });
  await source.delete([found]);
  if (found.metadata.finalizers?.length) await source.patch(found, { metadata: { finalizers: [] } });
}

export async function clusterctlMove(source, target, name) {
  const [types, installed] = [await source.crdNames(CLUSTERCTL_LABEL), await target.crdNames(CLUSTERCTL_LABEL)];
  if (types.some((type) => !installed.includes(type))) throw new Error("failed to check providers in target cluster");
  const objects = await source.list([...types, "secrets", "configmaps"].join(","), { namespace: name });
  checkProvisioningCompleted(objects);
  const clusters = objects.filter(({ kind }) => kind === "Cluster");
  if (clusters.some(({ spec }) => spec.paused)) throw new Error("cannot start operation while a Cluster is paused");

  for (const cluster of clusters) await source.patch(cluster, { spec: { paused: true } });
  const groups = moveSequence(objects);
  const newUids = new Map();
  if ((await target.live([namespace(name)])).length === 0) await target.apply([namespace(name)]);
  for (const group of groups)
    await forEachThenReport(group, (item) => createTargetObject(source, target, item, newUids));
  for (const group of groups.toReversed()) await forEachThenReport(group, (item) => deleteSourceObject(source, item));
  for (const cluster of clusters) await target.patch(cluster, { spec: { paused: null } });
}
