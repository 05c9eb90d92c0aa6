import { dig } from "./data";
import type { Kube } from "./kube/types";
import { conditionOf, idOf, isKind, isObserved, type KubeObject, nameOf, type ObjectOf, unmet } from "./objects";
import { PermanentError, type Timeout, waitFor } from "./progress";
import { isCustom } from "./waves";

function deploymentObstacles(deployment: ObjectOf<"Deployment">): string[] {
  const wanted = deployment.spec?.replicas;
  const counts = (["replicas", "updatedReplicas", "availableReplicas"] as const).map(
    (field) => deployment.status?.[field] ?? 0,
  );
  return isObserved(deployment) && counts.every((count) => count === wanted)
    ? []
    : [`${nameOf(deployment)} has not rolled out`];
}

/** Why an object is not ready, in its controller's words. An object that has no such notion is ready once it exists. */
export function obstaclesOf(item: KubeObject): string[] {
  if (isKind(item, "Deployment")) return deploymentObstacles(item);
  if (item.kind === "MutatingPolicy") {
    const status = dig(item, "status", "conditionStatus") as { ready?: boolean; conditions?: unknown } | undefined;
    return status?.ready ? [] : [`${nameOf(item)} is not ready: ${JSON.stringify(status?.conditions ?? "no status")}`];
  }
  // Flux gives neither a suspended object nor an OCI chart repository a status.
  const hasStatus = isCustom(item) && !dig(item, "spec", "suspend") && dig(item, "spec", "type") !== "oci";
  return hasStatus ? unmet(item, "Ready") : [];
}

/** Flux marks an object Stalled when it will not try again. */
const isStalled = (item: KubeObject): boolean => isObserved(item) && conditionOf(item, "Stalled")?.status === "True";

/** What stops the pods of some Deployments, with their last log lines. */
async function explainPods(kube: Kube, objects: readonly KubeObject[]): Promise<string> {
  const report: string[] = [];
  for (const deployment of (await kube.live(objects.filter(({ kind }) => kind === "Deployment"))).filter(
    (item) => obstaclesOf(item).length > 0,
  )) {
    const { name, namespace = "" } = deployment.metadata;
    const events = await kube.warningEvents(namespace);
    const logs = await kube.logs(deployment, 5).catch(() => "");
    report.push(`${name}:`, ...events.slice(-3), logs);
  }
  return report.join("\n");
}

export function awaitReady(kube: Kube, goal: string, objects: readonly KubeObject[], timeout: Timeout): Promise<void> {
  const wanted = objects.filter(({ kind }) => kind !== "Secret");
  return waitFor(goal, { explain: () => explainPods(kube, wanted), ...timeout }, async () => {
    const live = await kube.live(wanted);
    const stalled = live.filter(isStalled).flatMap(obstaclesOf);
    if (stalled.length > 0) throw new PermanentError(`${goal} failed: ${stalled.join("\n")}`);
    const missing = wanted.filter((item) => !live.some((other) => idOf(other) === idOf(item)));
    return [...missing.map((item) => `${nameOf(item)} does not exist`), ...live.flatMap(obstaclesOf)];
  });
}

export function awaitGone(kube: Kube, goal: string, objects: readonly KubeObject[], timeout: Timeout): Promise<void> {
  return waitFor(goal, timeout, async () => (await kube.live(objects)).map((item) => `${nameOf(item)} still exists`));
}
