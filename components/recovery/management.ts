// A lost management cluster is built as the first one was, from a bootstrap cluster. The snapshot then brings back all
// that ran in it, with every workload cluster held, and the pivot hands it its new machines' objects.
import path from "node:path";
import { type Access, connect } from "../../lib/credentials";
import { fromBase64, merge } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import type { KubeObject } from "../../lib/objects";
import { phase, retry } from "../../lib/progress";
import { claimNamespace, clustersIn, ensureBootstrap, findBootstrap } from "../bootstrap-cluster/access";
import { installFlux, installProviders } from "../bootstrap-cluster/install";
import { clusterObjects } from "../cluster/objects";
import { MACHINE_KEYS } from "../etcd-backup/graft";
import { deleteKeys, type Entry, type Etcdctl, isEncrypted, readKeys, readObjects } from "../etcd-backup/keys";
import { BACKUP_JOB, backupObjects } from "../etcd-backup/objects";
import { pivot, releaseBootstrap } from "../management-cluster/pivot";
import { RECORD_NAME } from "../management-cluster/record";
import { runServicesOn } from "../management-cluster/services";
import { type Session, timeoutOf } from "../model/session";
import { holdInData } from "./hold";
import { closeJournal, type Journal, readJournal, writeJournal } from "./journal";
import { accessAfter, type Loss, rebuild } from "./rebuild";

/** How far an earlier run came. It fails if the bootstrap cluster is in the middle of anything else. */
export async function managementJournal(session: Session): Promise<Journal | undefined> {
  const { name } = session.stack.management;
  const side = await findBootstrap(session);
  const journal = side && (await readJournal(side.kube, name));
  const isHeld = side !== undefined && (await clustersIn(side.kube, name)).length > 0;
  if (isHeld && !journal)
    throw new CoppiceError(
      `The bootstrap cluster holds ${name}, so an update or a destroy has not ended. Run that again.`,
    );
  // Until the new Cluster exists, the old one may have come back, so all the checks are due again.
  return journal?.stage === "building" && !isHeld ? undefined : journal;
}

/**
 * Takes the old machines' objects out of the data, with the Secrets and ConfigMaps that they own. Garbage collection would
 * not do: a Secret with a finalizer would still be going when the move delivers its namesake.
 */
export async function forgetInData(etcd: Etcdctl, name: string): Promise<void> {
  const own = [...(await readObjects(etcd, MACHINE_KEYS))].filter(([, { metadata }]) => metadata.namespace === name);
  const uids = own.flatMap(([, { metadata }]) => metadata.uid ?? []);
  const names = [
    JSON.stringify(own),
    ...["ca", "etcd", "proxy", "sa", "kubeconfig"].map((suffix) => `"${name}-${suffix}"`),
  ].join();
  // Encryption at rest hides an object's owners, which leaves its name to go by.
  const isOwned = (entry: Entry): boolean =>
    isEncrypted(entry)
      ? names.includes(`"${path.posix.basename(entry.key)}"`)
      : uids.some((uid) => fromBase64(entry.value).includes(uid));
  const { entries } = await readKeys(etcd, [`/registry/secrets/${name}/`, `/registry/configmaps/${name}/`]);
  const keys = [...own.map(([key]) => key), ...entries.filter(isOwned).map(({ key }) => key)];
  await deleteKeys(etcd, [...keys, `/registry/configmaps/${name}/${RECORD_NAME}`]);
}

/** The restored Deployments say that they are Available before any of their pods has started. */
async function awaitProviders({ session, cluster }: Loss, access: Access): Promise<void> {
  const kube = await connect(access);
  const objects = (await clusterObjects(cluster, session.reveal)).map((item) =>
    item.kind === "Cluster" ? (merge(item, { spec: { paused: true } }) as KubeObject) : item,
  );
  await phase("Waiting for the restored providers", () =>
    retry("the providers' webhooks", timeoutOf(session.stack, "ready"), () => kube.apply(objects, { dryRun: true })),
  );
}

/** Ends with a cluster that manages itself. Its workload clusters are still held, and it has the open journal too. */
export async function recoverManagement(loss: Loss, from: Journal): Promise<Access> {
  const { session, cluster } = loss;
  const side = await ensureBootstrap(session);
  await claimNamespace(side, session);
  await writeJournal(side.kube, cluster.name, from);
  if (from.stage === "building") {
    await installProviders(side, session, [cluster]);
    await runServicesOn(cluster, side, undefined, timeoutOf(session.stack, "machines"));
  }
  const journal = await rebuild(loss, side.kube, from, {
    meanwhile: () => installFlux(side, session),
    async edit(etcd) {
      await forgetInData(etcd, cluster.name);
      await holdInData(etcd, cluster.name);
      // It would catch up on a run that it missed, and make the newest snapshot one that lacks the cluster's own objects.
      await deleteKeys(etcd, [`/registry/cronjobs/${BACKUP_JOB.namespace}/${BACKUP_JOB.name}`]);
    },
  });
  const access = accessAfter(loss, journal);
  await awaitProviders(loss, access);
  await pivot(session, access);
  const kube = await connect(access);
  await kube.apply(backupObjects(cluster, session.reveal));
  await writeJournal(kube, cluster.name, journal);
  return access;
}

/** The bootstrap cluster's journal has the new address, so it must stay until the state has that too. */
export async function letBootstrapGo(session: Session): Promise<void> {
  const side = await findBootstrap(session);
  if (!side) return;
  const { management, settings } = session.stack;
  if (!(await readJournal(side.kube, management.name))) return;
  await (settings.bootstrap.keep ? closeJournal(side.kube, management.name) : releaseBootstrap(session, side));
}
