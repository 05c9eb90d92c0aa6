import { unique } from "../../lib/data";
import type { Kube } from "../../lib/kube/types";
import { conditionsOf, idOf, type KubeObject, nameOf } from "../../lib/objects";
import { log, type Timeout, waitFor } from "../../lib/progress";
import { CLUSTER_TYPE, isControlPlane, MACHINE_TYPE } from "../model/kinds";
import { hasNode, hasProviderId, isOutdated, machinesOf, poolObstacles, typesFor } from "./machines";

export const providerDeployments = (kube: Kube): Promise<KubeObject[]> =>
  kube.list("deployments", { namespace: "*", selector: "cluster.x-k8s.io/provider" });

/** The conditions that say something about a cluster and its machines, and the providers' latest errors for it. */
async function explainCluster(kube: Kube, name: string): Promise<string> {
  const objects = await kube.list(`${CLUSTER_TYPE},${MACHINE_TYPE}`, { namespace: name });
  const conditions = objects.flatMap((item) =>
    conditionsOf(item)
      .filter(({ type, message }) => message && ["Available", "Ready", "Deleting"].includes(type))
      .map(({ type, status, message = "" }) => `  ${nameOf(item)}: ${type}=${status}: ${message.replace(/\s+/g, " ")}`),
  );
  const errors: string[] = [];
  for (const deployment of await providerDeployments(kube)) {
    const lines = (await kube.logs(deployment, 300).catch(() => ""))
      .split("\n")
      .filter((line) => /^E\d|"error"/.test(line) && line.includes(name));
    errors.push(
      ...unique(lines)
        .slice(-3)
        .map((line) => `  ${deployment.metadata.name}: ${line.slice(0, 600)}`),
    );
  }
  return ["Conditions:", ...conditions, "Controller errors:", ...errors].join("\n");
}

/**
 * A control plane does not replace a machine while another is unhealthy, so one that never came up would block the
 * very change that corrects it. A machine with no provider ID has never been a node, and holds nothing.
 */
const failedMachines = (pool: KubeObject, live: readonly KubeObject[]): KubeObject[] =>
  machinesOf(pool, live).filter(
    (machine) =>
      isControlPlane(pool) &&
      !hasNode(machine) &&
      !hasProviderId(machine) &&
      !machine.metadata.deletionTimestamp &&
      isOutdated(machine, pool, live),
  );

/** Some pools of one cluster as they are now, with their machines and their Cluster. */
export const livePools = (kube: Kube, pools: readonly KubeObject[]): Promise<KubeObject[]> =>
  kube.list(`${CLUSTER_TYPE},${typesFor(pools)}`, { namespace: pools[0]?.metadata.namespace });

/** Says what some pools of one cluster still lack. Without `seen`, it looks at them once. */
export async function rolloutObstacles(
  kube: Kube,
  pools: readonly KubeObject[],
  ready: boolean,
  seen?: readonly KubeObject[],
  excused?: readonly string[],
): Promise<string[]> {
  if (pools.length === 0) return [];
  const live = seen ?? (await livePools(kube, pools));
  const obstacles: string[] = [];
  for (const wanted of pools) {
    const pool = live.find((item) => idOf(item) === idOf(wanted));
    const failed = pool ? failedMachines(pool, live) : [];
    for (const machine of failed) log(`Deleting ${nameOf(machine)}, which never came up and is out of date.`);
    await kube.delete(failed);
    obstacles.push(...(pool ? poolObstacles(pool, live, ready, excused) : [`${nameOf(wanted)} does not exist`]));
  }
  return obstacles;
}

export const awaitCluster = (
  kube: Kube,
  name: string,
  goal: string,
  timeout: Timeout,
  obstacles: () => Promise<string[]>,
): Promise<void> => waitFor(goal, { ...timeout, explain: () => explainCluster(kube, name) }, obstacles);
