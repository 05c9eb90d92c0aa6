// An object that changes hands between a unit of manifests and the rest of Coppice gets another URN. Pulumi applies the
// new resource and then deletes the old one, by the same name.
import { when } from "../../lib/data";
import { componentOf, idOf, isCrd, type KubeObject } from "../../lib/objects";
import type { Upstream } from "../../lib/upstream";
import { RELEASES } from "../cluster/releases";
import { controllerOf } from "../flux/components";
import { DIRECTORY_COMPONENT } from "../flux/directory";
import { outlivesDirectory, RETAIN_ANNOTATION } from "../flux/retain";
import type { ClusterChange } from "../model/infrastructure";
import type { Inventory } from "../units/inventory";
import { isManifest } from "../units/manifests";
import type { Uninstall } from "./losses";
import { inventoriesOf } from "./manifest-losses";
import { recordOf } from "./record";
import type { Running } from "./running";

const unitWith = (inventories: readonly Inventory[], item: KubeObject): string | undefined =>
  inventories.find(({ entries }) => Object.hasOwn(entries, idOf(item)))?.unit;

/** Refuses those that a unit takes from among some objects that Coppice applied. It never deletes its own CRDs. */
function arrivals(change: ClusterChange, applied: readonly KubeObject[]): string[] {
  const { are } = inventoriesOf(change);
  const isHandedOver = recordOf(change.before).flux.managedBy === "git";
  return applied.flatMap((item) => {
    const unit = unitWith(are, item);
    if (unit === undefined || isManifest(item) || isCrd(item)) return [];
    const subject = `${change.was.name}: ${idOf(item)} would be deleted as it moves to the unit ${unit}`;
    if (componentOf(item) !== DIRECTORY_COMPONENT)
      return `${subject} from Coppice's own objects. It cannot be handed over: let one update delete it, and add it in the next.`;
    return when(
      !outlivesDirectory(item) && !(isHandedOver && item.kind !== "Secret"),
      `${subject}. Leave it in flux.directory for one more update, with the annotation ${RETAIN_ANNOTATION}: "true", and then move it.`,
    );
  });
}

/** Refuses those that a unit had among some objects that Coppice is to apply. */
export function departures(change: ClusterChange, wanted: readonly KubeObject[], running?: Running): string[] {
  const { were } = inventoriesOf(change, running);
  return wanted.flatMap((item) => {
    const unit = unitWith(
      were.filter(({ entries }) => !entries[idOf(item)]?.retained),
      item,
    );
    return when(
      unit !== undefined && !isManifest(item),
      `${change.was.name}: ${idOf(item)} would be deleted as Coppice takes it over from the unit ${unit ?? ""}. Leave it in that unit alone for one more update, with the annotation kustomize.toolkit.fluxcd.io/prune: disabled, and then move it.`,
    );
  });
}

/** The moves that show in the two renderings, which have no upstream release and nothing inside a workload cluster. */
export const moveRefusals = (change: ClusterChange, running?: Running): string[] =>
  change.was.isManagement ? [...arrivals(change, change.before), ...departures(change, change.after, running)] : [];

/** The moves out of the releases, and of Flux's controllers, that a plan uninstalls. */
export async function releaseMoveRefusals(
  change: ClusterChange,
  uninstalls: readonly Uninstall[],
  upstream: Upstream,
): Promise<string[]> {
  if (inventoriesOf(change).are.length === 0) return [];
  const objectsOf = ({ name }: Uninstall): Promise<KubeObject[]> =>
    Object.hasOwn(RELEASES, name)
      ? upstream(name, (all) => all)
      : upstream("flux", (all) => all.filter((item) => controllerOf(item) === name));
  const leaving = uninstalls.filter(
    ({ cluster, kind }) => cluster === change.was.name && ["cni", "controller"].includes(kind),
  );
  return arrivals(change, (await Promise.all(leaving.map(objectsOf))).flat());
}
