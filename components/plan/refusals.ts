import { fingerprint, unique, when } from "../../lib/data";
import { componentOf, idOf, type KubeObject, nameOf, ofKind } from "../../lib/objects";
import { clusterIdentity, identityChanges } from "../cluster/identity";
import { clustersAmong, successorOf } from "../cluster/view";
import { SOURCES_CLAIM } from "../flux/components";
import type { ClusterView } from "../model/cluster";
import type { ClusterChange } from "../model/infrastructure";
import { admissionRefusals } from "./admission";
import { clusterChanges, reviewOf } from "./clusters";
import { moveRefusals } from "./moves";
import { protectedRefusal } from "./protect";
import { type ClusterRecord, recordOf } from "./record";
import type { Running } from "./running";
import { memberRefusals, versionRefusals } from "./versions";

/** A patch can delete or rename any object, but a cluster cannot change or lose these two. */
function referenceRefusals(was: ClusterView | undefined, now: ClusterView): string[] {
  return (["infrastructureRef", "controlPlaneRef"] as const).flatMap((key) => {
    const targetIn = (cluster: ClusterView): string => {
      const reference = ofKind(cluster.objects, "Cluster")[0]?.spec?.[key];
      return `${String(reference?.kind)} ${String(reference?.name)}`;
    };
    const target = targetIn(was ?? now);
    return when(
      targetIn(now) !== target || !now.objects.some((item) => nameOf(item) === target),
      `${now.path}.patches: the cluster cannot do without its ${target}, which would be deleted or renamed`,
    );
  });
}

function ownRefusals(was: ClusterView | undefined, now: ClusterView, running: Running | undefined): string[] {
  const sides = { name: now.name, was, now, running };
  const versions = versionRefusals(sides);
  // What follows from a refused version, such as an older etcd, would point at a setting that is not at fault.
  return [
    ...referenceRefusals(was, now),
    ...(versions.length > 0 ? versions : [...admissionRefusals(was, now), ...memberRefusals(sides)]),
  ];
}

function changeRefusals(change: ClusterChange, running: Running | undefined): string[] {
  const { was, now } = change;
  if (was.isManagement && !now) return ["cluster.patches: the management cluster's Cluster cannot be deleted"];
  const changes = now ? identityChanges(now.path, clusterIdentity(was.objects), clusterIdentity(now.objects)) : [];
  if (changes.length > 0) return changes;
  return [
    ...(now ? ownRefusals(was, now, running) : []),
    ...moveRefusals(change, running),
    ...(reviewOf(change).refusals ?? []),
  ];
}

function bytesOf(size: string): number {
  const [, amount, prefix = "", binary] = /^([\d.]+)([kKMGT]?)(i?)$/.exec(size) ?? [];
  return Number(amount) * (binary ? 1024 : 1000) ** (prefix ? "KMGT".indexOf(prefix.toUpperCase()) + 1 : 0);
}

/** The API server lets a claim neither shrink nor change its class, and keeps it while source-controller uses it. */
function volumeRefusals(before: readonly KubeObject[], after: readonly KubeObject[]): string[] {
  const [was, now] = [before, after].map((objects) =>
    ofKind(objects, "PersistentVolumeClaim").find(({ metadata }) => metadata.name === SOURCES_CLAIM.name),
  );
  if (!was || !now || recordOf(after).flux.managedBy === "git") return [];
  const classOf = ({ spec }: typeof was): string => String(spec?.storageClassName);
  const sizeOf = ({ spec }: typeof was): string => String(spec?.resources?.requests?.storage);
  const advice = "Remove flux.persistentSources and run pulumi up first.";
  return [
    ...when(
      classOf(was) !== classOf(now),
      `flux.persistentSources.storageClass: the volume is of ${classOf(was)} and cannot change, found ${classOf(now)}. ${advice}`,
    ),
    ...when(
      bytesOf(sizeOf(now)) < bytesOf(sizeOf(was)),
      `flux.persistentSources.size: the volume has ${sizeOf(was)} and cannot shrink, found ${sizeOf(now)}. ${advice}`,
    ),
  ];
}

/** Pulumi refuses two resources of one name in a component, and across components each would overwrite the other. */
function duplicateRefusals(objects: readonly KubeObject[]): string[] {
  const seen = new Map<string, KubeObject>();
  const contentOf = (item: KubeObject): string => fingerprint({ ...item, metadata: undefined });
  return objects.flatMap((item) => {
    const other = seen.get(idOf(item));
    seen.set(idOf(item), item);
    return when(
      other && (componentOf(other) === componentOf(item) || contentOf(other) !== contentOf(item)),
      `The stack makes ${idOf(item)} twice. Rename the unit, pool or host that it is named after.`,
    );
  });
}

/** Every change between two renderings that cannot be carried out. `known` adds to what `before` records. */
export function refusalsOf(
  before: readonly KubeObject[],
  after: readonly KubeObject[],
  known: (cluster: string) => ClusterRecord,
  running?: Running,
): string[] {
  const changes = clusterChanges(before, after);
  const guarded = changes
    .filter(({ was, now }) => !now && (recordOf(before).cluster(was.name).protect ?? known(was.name).protect))
    .map(({ was }) => was.name);
  const old = changes.map(({ was }) => was);
  return unique([
    ...when(guarded.length > 0, protectedRefusal(guarded)),
    ...changes.flatMap((change) => changeRefusals(change, running)),
    ...clustersAmong(after).flatMap((now) => (successorOf(now, old) ? [] : ownRefusals(undefined, now, running))),
    ...volumeRefusals(before, after),
    ...duplicateRefusals(after),
  ]);
}
