import { dig, unique, when } from "../../lib/data";
import { messageOf } from "../../lib/errors";
import { isRefusal } from "../../lib/kube/errors";
import { PATCH_MANAGERS } from "../../lib/kube/managers";
import type { Kube } from "../../lib/kube/types";
import { conditionOf, groupOf, isObserved, type KubeObject, nameOf, unmet } from "../../lib/objects";
import { PermanentError, type Timeout, waitFor } from "../../lib/progress";
import { awaitReady } from "../../lib/readiness";
import { isCustom, WAVE, waveOf } from "../../lib/waves";
import { isPool } from "../cluster/machines";
import type { Decision } from "./decide";
import { withValues } from "./differences";

const REQUESTED_AT = "reconcile.fluxcd.io/requestedAt";

export const objectOf = ({ finding, successor }: Decision): KubeObject => successor ?? finding.object;

/** In their order. Controllers come with all that they need to start, and Flux's objects need nodes to run on. */
export type Stage = "controllers" | "resources" | "pools" | "units" | "charts";

export function stageOf({ finding: { object, release } }: Decision): Stage {
  if (release) return "charts";
  if (!isCustom(object) || waveOf(object) === WAVE.certificate) return "controllers";
  if (isPool(object)) return "pools";
  return groupOf(object).endsWith(".fluxcd.io") ? "units" : "resources";
}

/** The object as it is applied over one that exists. The UID makes sure that this apply cannot create it. */
function over(live: KubeObject, { finding: { object, controllerFields = [] } }: Decision): KubeObject {
  const current = controllerFields.map((path) => ({ steps: path.split("."), found: dig(live, ...path.split(".")) }));
  const { uid, resourceVersion } = live.metadata;
  const metadata = { ...object.metadata, uid, ...(current.length > 0 && { resourceVersion }) };
  return withValues({ ...object, metadata }, current);
}

/** Says what is in the way, if anything is. */
async function putBack(kube: Kube, decision: Decision): Promise<string[]> {
  const item = objectOf(decision);
  const [live] = await kube.live([item]);
  if (decision.finding.state !== "changed") {
    if (live?.metadata.deletionTimestamp)
      return [
        `${nameOf(item)} is being deleted, and waits for ${live.metadata.finalizers?.join(", ") ?? "its content"}`,
      ];
    await kube.apply([item]);
    return [];
  }
  if (!live) throw new PermanentError(`${nameOf(item)} has just been deleted. Run the same command again.`);
  const wanted = over(live, decision);
  await kube.apply([wanted]).catch(async (error: unknown) => {
    if (!messageOf(error).includes("is invalid") || item.spec === undefined) throw error;
    // An edit to a list item's key leaves that item beside the applied one. A merge patch replaces the whole list.
    const { uid, resourceVersion } = wanted.metadata;
    const patch = { metadata: { uid, resourceVersion }, spec: wanted.spec };
    await kube.patch(live, patch, { fieldManager: PATCH_MANAGERS.untilUpdate });
    await kube.apply([over((await kube.live([item]))[0] ?? live, decision)]);
  });
  return [];
}

/** Each round tries all that is left, since one object may need a webhook whose server is a later one. */
export async function putAllBack(kube: Kube, decisions: readonly Decision[], timeout: Timeout): Promise<void> {
  const left = new Set(decisions.toSorted((a, b) => waveOf(objectOf(a)) - waveOf(objectOf(b))));
  await waitFor(`the objects in ${kube.name} to be put back`, timeout, async () => {
    const obstacles: string[] = [];
    for (const decision of left) {
      // A namespace that is being deleted would take the object with it.
      const { namespace } = objectOf(decision).metadata;
      if ([...left].some(({ drift }) => drift.id === `Namespace/${namespace ?? ""}`)) continue;
      const found = await putBack(kube, decision).catch((error: unknown) => {
        if (error instanceof PermanentError) throw error;
        if (!isRefusal(error)) return [messageOf(error)];
        throw new PermanentError(`${messageOf(error)}\nUndo the edit with kubectl, or make the stack agree with it.`);
      });
      if (found.length === 0) left.delete(decision);
      obstacles.push(...found);
    }
    return obstacles;
  });
}

function daemonObstacles(item: KubeObject): string[] {
  const [wanted, ...counts] = ["desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable"].map(
    (field) => dig(item, "status", field) ?? 0,
  );
  const isSeen = dig(item, "status", "observedGeneration") !== undefined && isObserved(item);
  return when(!isSeen || counts.some((amount) => amount !== wanted), `${nameOf(item)} has not rolled out`);
}

/** Puts objects back and waits until they run. A successor is not waited for: it may need what only `pulumi up` brings. */
export async function repairObjects(kube: Kube, decisions: readonly Decision[], timeout: Timeout): Promise<void> {
  await putAllBack(kube, decisions, timeout);
  const objects = decisions.filter(({ successor }) => !successor).map(objectOf);
  const reporting = objects.filter(({ kind }) =>
    /^(Deployment|Certificate|Kustomization|HelmRelease|(Git|Helm|OCI)Repository)$/.test(kind),
  );
  const daemons = objects.filter(({ kind }) => kind === "DaemonSet");
  const goal = `what was put back in ${kube.name}`;
  await awaitReady(kube, goal, reporting, timeout);
  await waitFor(goal, timeout, async () => (await kube.live(daemons)).flatMap(daemonObstacles));
}

/** Has helm-controller correct some releases now, and not at their next interval. */
export async function repairCharts(kube: Kube, decisions: readonly Decision[], timeout: Timeout): Promise<void> {
  const releases = unique(decisions.flatMap(({ finding }) => finding.release ?? []));
  const request = new Date().toISOString();
  for (const release of releases) await kube.patch(release, { metadata: { annotations: { [REQUESTED_AT]: request } } });
  await waitFor("Flux to correct the units", timeout, async () =>
    (await kube.live(releases)).flatMap((live) => {
      if (dig(live, "status", "lastHandledReconcileAt") !== live.metadata.annotations?.[REQUESTED_AT])
        return [`${nameOf(live)} has not been reconciled yet`];
      const drifted = conditionOf(live, "Drifted");
      return drifted?.status === "True" ? [`${nameOf(live)}: ${drifted.message ?? ""}`] : unmet(live, "Ready");
    }),
  );
}
