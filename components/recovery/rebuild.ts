// Gives a cluster new machines under its old authority, and then its old data.
import { type Access, connect } from "../../lib/credentials";
import { pick } from "../../lib/data";
import { explained, required } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { type KubeObject, object } from "../../lib/objects";
import { phase, retry } from "../../lib/progress";
import { waveOf } from "../../lib/waves";
import { cloudControllerObjects, cniObjects, withLookUps } from "../cluster/addons";
import { forRecovery } from "../cluster/controller-fields";
import { accessAt, awaitCredentials, kindOf } from "../cluster/credentials";
import { advanceRollout } from "../cluster/inventory";
import { isPool } from "../cluster/machines";
import { clusterObjects } from "../cluster/objects";
import { awaitCluster } from "../cluster/rollout";
import { keysEntryOf } from "../cluster/security/keyring";
import type { Edit } from "../etcd-backup/graft";
import { deleteKeys } from "../etcd-backup/keys";
import { membersOf } from "../etcd-backup/members";
import { restoreCluster } from "../etcd-backup/restore";
import { applyCluster, pruneCluster } from "../management-cluster/provision";
import type { Cluster } from "../model/cluster";
import { CLUSTER_LABEL, CLUSTER_TYPE } from "../model/kinds";
import { type Session, timeoutOf } from "../model/session";
import { type Journal, writeJournal } from "./journal";

export interface Loss {
  readonly session: Session;
  readonly cluster: Cluster;
  /** The Secrets of its authorities. */
  readonly recovery: Access["recovery"];
  /** A file that has been verified. It is not needed once the data is restored. */
  readonly snapshot?: string;
}

/** These name the API's address, which the infrastructure may have chosen anew. */
const ENDPOINT_KEYS = ["kube-public/cluster-info", "kube-system/kube-proxy"].map(
  (name) => `/registry/configmaps/${name}`,
);

const IF_UNHEALTHY =
  "Repair the new cluster, and run the same command again before you use it: that restores the snapshot anew. If a new machine is lost for good, see docs/recovery.md.";

/** Cluster API uses these in place of making its own. */
const authoritiesOf = ({ cluster: { name: namespace }, recovery }: Loss): KubeObject[] =>
  Object.entries(pick(recovery, (name) => name !== keysEntryOf(namespace))).map(([name, data]) =>
    object(
      "v1",
      "Secret",
      { name, namespace, labels: { [CLUSTER_LABEL]: namespace } },
      { type: "cluster.x-k8s.io/secret", data },
    ),
  );

async function applyEssentials({ session: { stack, upstream, reveal }, cluster }: Loss, kube: Kube): Promise<void> {
  const objects = [
    ...(await cniObjects(cluster, upstream)),
    ...(await cloudControllerObjects(cluster, upstream, reveal)),
  ];
  const ordered = (await withLookUps(objects, cluster, reveal)).toSorted((a, b) => waveOf(a) - waveOf(b));
  await retry("the pod network and the cloud controller", timeoutOf(stack, "ready"), () => kube.apply(ordered));
}

/** Returns the new cluster's address, once all its machines are Ready. */
async function build(loss: Loss, holder: Kube, meanwhile?: () => Promise<void>): Promise<string> {
  const { session, cluster } = loss;
  const timeout = timeoutOf(session.stack, "machines", cluster);
  const objects = await clusterObjects(cluster, session.reveal);
  if (!(await holder.get(CLUSTER_TYPE, cluster.name, cluster.name)))
    await cluster.infrastructure.lifecycle.clearRemains?.(cluster, session.reveal, timeout);
  // A manager of its own, since no later apply of the stack's objects is about these.
  await holder.apply(authoritiesOf(loss), { fieldManager: "coppice-recovery" });
  await applyCluster(session, holder, objects.map(forRecovery), cluster);
  await meanwhile?.();
  const access = await phase("Starting the first control plane machine", () =>
    awaitCredentials(holder, kindOf(cluster), objects, timeout),
  );
  await applyEssentials(loss, await connect(access));
  await pruneCluster(holder, cluster.name, objects, ({ kind }) => kind === "MachineDeployment");
  await phase("Waiting for the new machines", () =>
    awaitCluster(holder, cluster.name, "the new machines", timeout, () =>
      advanceRollout(holder, objects, { part: "workers", pools: objects.filter(isPool), ready: true }),
    ),
  );
  return access.server;
}

export const accessAfter = ({ cluster, recovery }: Loss, { server }: Journal): Access =>
  accessAt(required(server, "The new cluster's address"), kindOf(cluster), recovery);

export interface Extras {
  /** Runs while the first machine boots. */
  readonly meanwhile?: () => Promise<void>;
  readonly edit?: Edit;
}

/** Takes a recovery from `building` to `resuming`. `holder` is the cluster that has the new Cluster. */
export async function rebuild(
  loss: Loss,
  holder: Kube,
  from: Journal,
  { meanwhile, edit }: Extras = {},
): Promise<Journal> {
  const { session, cluster } = loss;
  let journal = from;
  if (journal.stage === "building") {
    const server = await build(loss, holder, meanwhile);
    journal = await writeJournal(holder, cluster.name, { ...journal, stage: "restoring", server });
  }
  if (journal.stage !== "restoring") return journal;
  const kube = await connect(accessAfter(loss, journal));
  const timeout = timeoutOf(session.stack, "ready");
  // An earlier run may have been killed in the switch, which the nodes finish by themselves.
  await retry("the new cluster's etcd", timeout, () => membersOf(kube)).catch((error: unknown) => {
    throw explained(error, IF_UNHEALTHY);
  });
  await restoreCluster({
    // Its own Cluster is in the holder, as a workload cluster's is.
    cluster: { ...cluster, isManagement: false },
    kube,
    management: holder,
    snapshot: required(loss.snapshot, "The snapshot"),
    timeout,
    liveKeys: ENDPOINT_KEYS,
    ifUnhealthy: IF_UNHEALTHY,
    async edit(etcd) {
      // Each was on a node that is gone, and would count as running for minutes.
      await deleteKeys(etcd, ["/registry/pods/"]);
      await edit?.(etcd);
    },
  });
  return writeJournal(holder, cluster.name, { ...journal, stage: "resuming" });
}
