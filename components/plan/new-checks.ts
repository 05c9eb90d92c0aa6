// A health check acts at once on a machine that has been sick for long, so a cluster that runs gets its control plane's
// only while there is no such machine.
import { type KubeObject, nameOf, ofKind, unmet } from "../../lib/objects";
import { coveredBy, isControlPlaneCheck, isOwnCheck } from "../cluster/health-checks";
import { infrastructureOf } from "../cluster/infrastructure";
import { wantedBy } from "../cluster/machines";
import type { ClusterChange } from "../model/infrastructure";
import { isPaused } from "../model/kinds";
import { CONTROL_PLANE } from "../model/settings/cluster";
import { clusterChanges } from "./clusters";
import type { Running, RunningCluster } from "./running";

export interface NewChecks {
  /** The clusters that do not get theirs yet. */
  readonly withheld: string[];
  readonly warnings: string[];
}

/** Why a control plane is not known to be healthy. */
function doubtAbout(live: RunningCluster | undefined): string | undefined {
  const plane = live?.pools.get(CONTROL_PLANE);
  if (!live || !plane) return "its machines could not be seen";
  if (isPaused(live.cluster)) return "the Cluster is paused";
  const { replicas } = wantedBy(plane.pool);
  const sick = plane.machines.filter((item) => item.metadata.deletionTimestamp ?? unmet(item, "Ready").length > 0);
  if (sick.length > 0) return `${sick.map(nameOf).join(", ")} ${sick.length === 1 ? "is" : "are"} not Ready`;
  return plane.machines.length < replicas ? `it has ${plane.machines.length} of ${replicas} machines` : undefined;
}

/** A check of the user's own, which may only reboot a machine that Coppice's would delete. */
function rivalIn(live: RunningCluster | undefined): KubeObject | undefined {
  const machines = live?.pools.get(CONTROL_PLANE)?.machines ?? [];
  return ofKind(live?.objects ?? [], "MachineHealthCheck").find((check) =>
    isControlPlaneCheck(check) ? !isOwnCheck(check) : coveredBy(check, machines).length > 0,
  );
}

function announcement(change: ClusterChange): string {
  const data = infrastructureOf(change.was.objects)?.fateOfData?.(change, CONTROL_PLANE, "replaced");
  return `its health check is new: a machine whose node stays unhealthy will be replaced${data ? ` (${data})` : ""}. controlPlane.healthCheck: false turns it off.`;
}

/** Decides on each control plane's health check that `before` lacks. An `offline` plan cannot know what `up` will see. */
export function newChecks(
  before: readonly KubeObject[],
  after: readonly KubeObject[],
  running: Running | "offline" | undefined,
): NewChecks {
  const decisions = clusterChanges(before, after).flatMap((change) => {
    const { was, now } = change;
    if (was.objects.some(isControlPlaneCheck) || !now?.objects.some(isControlPlaneCheck)) return [];
    const { name } = now;
    if (running === "offline")
      return { name, text: `${announcement(change)} pulumi up adds it only when all its machines are Ready.` };
    const live = running?.get(name);
    // A failed update may have applied it.
    if (live?.objects.some((item) => isControlPlaneCheck(item) && isOwnCheck(item)))
      return { name, text: announcement(change) };
    const rival = rivalIn(live);
    if (rival) {
      const doubt = `${nameOf(rival)} is not Coppice's`;
      const choice = "Delete that one to get Coppice's, or keep it and set controlPlane.healthCheck: false.";
      return { name, doubt, text: `its health check is withheld, because ${doubt}. ${choice}` };
    }
    const doubt = doubtAbout(live);
    const waits = `its health check is withheld, because ${doubt ?? ""}. The first pulumi up that finds all its machines Ready adds it.`;
    return { name, doubt, text: doubt ? waits : announcement(change) };
  });
  return {
    withheld: decisions.filter((decision) => "doubt" in decision && decision.doubt).map(({ name }) => name),
    warnings: decisions.map(({ name, text }) => `${name}/${CONTROL_PLANE}: ${text}`),
  };
}
