// A lost workload cluster is built again by its management cluster. Cluster API starts a control plane only once in a
// Cluster's life, so the Cluster is made anew. What it had in its cloud stays, and the provider finds that by name.
import type { Access } from "../../lib/credentials";
import type { Kube } from "../../lib/kube/types";
import { groupOf, type KubeObject, nameOf, namespace, ofKind } from "../../lib/objects";
import { phase, type Timeout, waitFor } from "../../lib/progress";
import { kindOf, readAccess } from "../cluster/credentials";
import { fenceHosts } from "../cluster/inventory";
import { isPool } from "../cluster/machines";
import { clusterObjects } from "../cluster/objects";
import { awaitCluster } from "../cluster/rollout";
import { objectsIn } from "../management-cluster/holdings";
import type { Cluster } from "../model/cluster";
import { CLUSTER_TYPE, isPaused, MACHINE_TYPE } from "../model/kinds";
import { timeoutOf } from "../model/session";
import { deleteDeadMachines } from "./dead-machines";
import { holdUnits, release } from "./hold";
import { type Journal, readJournal, writeJournal } from "./journal";
import { accessAfter, type Loss, rebuild } from "./rebuild";
import { isAnswering } from "./survivors";

/** The providers delete the machines in their own way, which frees their ports, addresses and hosts. */
function deletePools(kube: Kube, { name, infrastructure }: Cluster, timeout: Timeout): Promise<void> {
  return awaitCluster(kube, name, "the old Machines to be deleted", timeout, async () => {
    const objects = await objectsIn(kube, name);
    const [pools, machines] = [objects.filter(isPool), objects.filter(({ kind }) => kind === "Machine")];
    if (pools.length + machines.length === 0) return [];
    for (const item of objects) {
      if (isPaused(item)) await kube.patch(item, { spec: { paused: null } });
      // Has the provider look again, and so make a load balancer that was lost too. No machine goes without it.
      if (item.kind === infrastructure.clusterKind)
        await kube.patch(item, { metadata: { annotations: { "coppice.dev/probe": new Date().toISOString() } } });
    }
    await kube.delete(pools);
    // While its pool stands, a Machine that is deleted gets a successor.
    if (pools.every(({ metadata }) => metadata.deletionTimestamp)) await deleteDeadMachines(kube, machines);
    return [...pools, ...machines].map((item) => `${nameOf(item)} still exists`);
  });
}

/** Removes the Cluster and its infrastructure's object with no controller acting on it, as a move does. */
function forgetCluster(kube: Kube, { name, infrastructure }: Cluster, timeout: Timeout): Promise<void> {
  return waitFor("the old Cluster to go", timeout, async () => {
    const [cluster, objects] = [await kube.get(CLUSTER_TYPE, name, name), await objectsIn(kube, name)];
    if (cluster && !isPaused(cluster)) await kube.patch(cluster, { spec: { paused: true } });
    const doomed = objects.find(({ kind }) => kind === infrastructure.clusterKind) ?? cluster;
    if (doomed) {
      // Its own annotation holds its controller even if that has not seen the Cluster's pause yet.
      await kube.patch(doomed, { metadata: { annotations: { "cluster.x-k8s.io/paused": "" }, finalizers: null } });
      await kube.delete([doomed]);
      return [`${nameOf(doomed)} still exists`];
    }
    // The garbage collector would take a template or a Secret away from the new Cluster.
    const uids = new Set(objects.map(({ metadata }) => metadata.uid));
    const isOrphan = ({ metadata }: KubeObject): boolean =>
      (metadata.ownerReferences ?? []).some(
        ({ uid, apiVersion = "" }) => groupOf({ apiVersion }).endsWith("cluster.x-k8s.io") && !uids.has(uid),
      );
    return objects.filter(isOrphan).map((item) => `${nameOf(item)} still exists`);
  });
}

/** How far an earlier run came. If that had restored the cluster, and it does not answer, it has been lost again. */
export async function unfinishedWorkload(management: Kube, cluster: Cluster): Promise<Journal | undefined> {
  const journal = await readJournal(management, cluster.name);
  if (journal?.stage !== "resuming") return journal;
  return (await readAccess(management, kindOf(cluster)).then(isAnswering, () => false)) ? journal : undefined;
}

/** Ends with a cluster that runs on its old data. The journal is still open. */
export async function recoverWorkload(loss: Loss, management: Kube, from: Journal): Promise<Access> {
  const { session, cluster } = loss;
  const { name } = cluster;
  const timeout = timeoutOf(session.stack, "machines", cluster);
  if (!(await management.get("namespace", name))) await management.apply([namespace(name)]);
  let journal = await writeJournal(management, name, from);
  if (journal.stage === "clearing") {
    await cluster.infrastructure.inventory?.abandon(management, await clusterObjects(cluster, session.reveal), timeout);
    const dead = ofKind(await management.list(MACHINE_TYPE, { namespace: name }), "Machine");
    await fenceHosts(management, cluster, { dead }, timeout);
    // The management cluster's own recovery holds a cluster that it could not reach.
    await release(management, { name, namespace: name }, timeout);
    await holdUnits(management, name);
    await phase("Clearing away the old cluster's objects", async () => {
      await deletePools(management, cluster, timeout);
      await forgetCluster(management, cluster, timeout);
    });
    journal = await writeJournal(management, name, { ...journal, stage: "building" });
  }
  journal = await rebuild(loss, management, journal);
  await release(management, { name, namespace: name }, timeout);
  return accessAfter(loss, journal);
}
