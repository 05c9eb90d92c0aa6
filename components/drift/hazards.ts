// Why a drifted object must not be put back, or not yet.
import { dig } from "../../lib/data";
import { componentOf, idOf, isCrd, isKind, type KubeObject, nameOf, unmet } from "../../lib/objects";
import { CLUSTERCTL_LABEL } from "../cluster-api/objects";
import { coveredBy } from "../cluster/health-checks";
import { infrastructureOf, traitsOfKind } from "../cluster/infrastructure";
import { inventoryIn } from "../cluster/inventory";
import { isPool } from "../cluster/machines";
import { isControlPlane, isPaused } from "../model/kinds";
import { refusalsOf } from "../plan/refusals";
import type { Finding } from "./detect";
import { withValues } from "./differences";
import type { Seen } from "./observe";
import { changesAny, subjectOf } from "./intent";

export interface Context {
  readonly management: Seen | undefined;
  /** What `pulumi up` would apply today, by cluster and ID. Undefined if the stack cannot be rendered. */
  readonly today: ((cluster: string, id: string) => readonly KubeObject[]) | undefined;
  /** Today's stack, as `render --own` prints it. */
  readonly own: readonly KubeObject[];
  /** What `observeLive` found, if the management cluster answered it. */
  readonly live: readonly KubeObject[] | undefined;
}

const RESTORE = "restore the management cluster's backup (docs/recovery.md)";

/** Why an object that is gone must not simply be made again. */
export function dangerOf(finding: Finding, { management }: Context): string | undefined {
  const { object } = finding;
  // A move carries the kinds that have this label, so their objects are the record of machines and addresses.
  if (isCrd(object) && dig(object.metadata.labels, CLUSTERCTL_LABEL) !== undefined)
    return dig(object.metadata.labels, `${CLUSTERCTL_LABEL}/core`) === undefined
      ? `Its objects went with it. If there were any, ${RESTORE}; if not, apply the CRD from the output of coppice render`
      : undefined;
  const subject = subjectOf(finding);
  if (subject === undefined) return undefined;
  if (traitsOfKind(object.kind).deletesSlowly)
    return `A new one would wipe the host's disks. To keep them, ${RESTORE}; otherwise take the host out of the stack, run coppice start, and add it again`;
  if (!/^(Cluster|Namespace)$/.test(object.kind) && !isControlPlane(object) && !infrastructureOf([object]))
    return undefined;
  const otherwise = ", or take the cluster out of the stack once its machines are gone";
  return `A new one would build a second cluster. To get it back, ${RESTORE}${subject === management?.cluster ? "" : otherwise}`;
}

/** Putting an edit back is a change like any other, from the edited object to the stack's. */
export function refusalOf(finding: Finding, { own, management }: Context): string | undefined {
  const { object, differences } = finding;
  if (!componentOf(object) || object.kind === "Secret" || finding.cluster !== management?.cluster) return undefined;
  const namespaces = [management.cluster, object.metadata.namespace];
  const after = own.filter((item) => componentOf(item) !== "cluster" || namespaces.includes(item.metadata.namespace));
  const before = after.map((item) => (idOf(item) === idOf(object) ? withValues(item, differences) : item));
  const refusals = refusalsOf(before, after, () => ({}));
  return refusals.length > 0 ? `Make the stack agree with the cluster, because ${refusals.join("; ")}` : undefined;
}

/** A move and a restore pause the Cluster, and nothing may change under them. */
export function pauseOf({ cluster, object, release }: Finding, { management }: Context): string | undefined {
  const concerned = [management?.cluster, cluster, (release ?? object).metadata.namespace];
  const paused = management?.objects.find(
    ({ live }) => isKind(live, "Cluster") && isPaused(live) && concerned.includes(live.metadata.name),
  );
  return paused && `It is left as it is while ${nameOf(paused.object)} is paused, as in a restore or a move`;
}

/** A check replaces a machine that has long been sick at once, and may have been removed for that very reason. */
export function sicknessUnder({ object, release }: Finding, { live }: Context): string | undefined {
  if (release || object.kind !== "MachineHealthCheck") return undefined;
  const sick = coveredBy(object, live ?? []).filter((machine) => unmet(machine, "Ready").length > 0);
  if (live && sick.length === 0) return undefined;
  return `It is put back once its machines are Ready, since it could replace ${sick.map(nameOf).join(", ") || "one"} at once`;
}

/** A pool takes and leaves hosts by the disk settings that are live, and only the update applies today's. */
export function staleHostsUnder(finding: Finding, { own, management }: Context): string | undefined {
  if (finding.release || !isPool(finding.object)) return undefined;
  const inventory = inventoryIn(own.filter((object) => subjectOf({ object }) === subjectOf(finding))) ?? [];
  const hosts = inventory.filter((item) => !isPool(item));
  return changesAny(hosts, management?.objects ?? [])
    ? "Today's stack changes its hosts or their disks, which must come first. Run coppice start again once this update has applied that and stopped"
    : undefined;
}
