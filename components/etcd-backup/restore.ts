import { CoppiceError, messageOf } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { asKind, nameOf, unmet } from "../../lib/objects";
import { log, phase, retry, type Timeout, waitFor } from "../../lib/progress";
import { MIN_CHECKED_MEMBERS } from "../cluster/health-checks";
import { awaitCluster } from "../cluster/rollout";
import type { Cluster } from "../model/cluster";
import { CONTROL_PLANE_LABEL, CLUSTER_TYPE, MACHINE_TYPE } from "../model/kinds";
import { graft, presentKeys } from "./graft";
import { execIn, type Member, membersOf, onNode, withHelpers, WORK } from "./members";
import { snapshotProgramOf } from "./objects";
import { affectedClusters, pauseClusters, resumeClusters } from "./pause";
import {
  awaitSettled,
  deleteRecord,
  dismissListeners,
  isRestored,
  newAttemptId,
  orderSwitch,
  RECORD_KEY,
  recordForGraft,
  startListeners,
} from "./switch";
import { SCRIPT, switchScript } from "./switch-script";

/** Every watcher must see the revision go forward, or it would keep its newer cache. */
const REVISION_MARGIN = 1_000_000_000;

export interface Restore {
  readonly cluster: Cluster;
  /** The cluster to restore, and the one that holds its Cluster. */
  readonly kube: Kube;
  readonly management: Kube;
  /** A file that has been verified. */
  readonly snapshot: string;
  readonly timeout: Timeout;
}

interface Attempt extends Restore {
  readonly id: string;
  readonly members: readonly [Member, ...Member[]];
}

const explained = (error: unknown, ...advice: string[]): CoppiceError =>
  new CoppiceError([messageOf(error), ...advice].join("\n"), { cause: error });

const byHand = ({ members }: Attempt): string[] => [
  `If the API stays away or a member stays unhealthy, run the same one of these as root on each of ${members.map(({ node }) => node).join(", ")}:`,
  `  sh ${SCRIPT} old        # the data from before the restore`,
  `  sh ${SCRIPT} restored   # the snapshot's data`,
  "Once the API answers and the nodes are Ready, run the restore again. To resume without it, see docs/backups.md.",
];

/** For Cluster API, a member on other data is a broken machine to replace, and with it would go both of its copies. */
const leftPaused = (attempt: Attempt, error: unknown): CoppiceError =>
  explained(error, "Cluster API stays paused, and each node keeps both copies of its data.", ...byHand(attempt));

/** Ends an attempt that has left every member on its old data for good. */
async function abandon({ cluster, kube, management, timeout }: Attempt, error: unknown): Promise<never> {
  // A record that stays does no harm: without the order, the nodes only listen.
  await deleteRecord(kube).catch(() => undefined);
  const outcome = await resumeClusters(management, cluster, timeout).then(
    () => "Cluster API is resumed.",
    (second: unknown) => `Cluster API stays paused until a restore is run again. ${messageOf(second)}`,
  );
  throw explained(error, `The cluster has the data that it had before. ${outcome}`);
}

/** Comes after the pause, since until then a machine can still come or go. */
async function checkControlPlane({ cluster, management, members }: Attempt): Promise<void> {
  const machines = await management.list(MACHINE_TYPE, {
    namespace: cluster.name,
    selector: CONTROL_PLANE_LABEL,
  });
  const moving = machines.filter(
    (item) =>
      item.metadata.deletionTimestamp ||
      !members.some(({ node }) => node === asKind(item, "Machine")?.status?.nodeRef?.name),
  );
  if (moving.length > 0)
    throw new CoppiceError(
      `The control plane is changing (${moving.map(nameOf).join(", ")}). Restore once that has ended.`,
    );
}

/** Puts the restored data beside the live data on every member. */
async function stage({ cluster, kube, management, snapshot, timeout, id, members }: Attempt): Promise<void> {
  // The old data of an earlier attempt stays until a restore has ended healthy. Its script goes first: it would take
  // half-written data for whole.
  for (const member of members)
    await onNode(kube, member, `mkdir -p -m 700 ${WORK}; cd ${WORK}; rm -rf ${SCRIPT} progress restored rejected`);
  const namespaces = cluster.isManagement
    ? (await affectedClusters(management, cluster)).map(({ metadata }) => metadata.namespace ?? "")
    : [];
  await recordForGraft(kube, id);
  const { file, revision } = await graft(kube, members[0], snapshot, [...presentKeys(namespaces), RECORD_KEY], timeout);
  for (const member of members) {
    await onNode(kube, member, `cat >${WORK}/snapshot.db`, { inputFile: file });
    await execIn(kube, `etcd-${member.node}`, [
      ...[
        snapshotProgramOf(member.image),
        "snapshot",
        "restore",
        `${WORK}/snapshot.db`,
        `--data-dir=${WORK}/restored`,
        `--name=${member.name}`,
      ],
      `--initial-advertise-peer-urls=${member.peerUrl}`,
      `--initial-cluster=${members.map(({ name, peerUrl }) => `${name}=${peerUrl}`).join(",")}`,
      `--initial-cluster-token=${id}`,
      ...[`--bump-revision=${revision + REVISION_MARGIN}`, "--mark-compacted"],
    ]);
    await onNode(kube, member, `mkdir -p ${WORK}/progress; cat >${SCRIPT}`, {
      input: switchScript(id, members.length),
    });
  }
}

/** Does all that can still be called off. */
function prepare(attempt: Attempt): Promise<void> {
  const { cluster, kube, management, timeout, id, members } = attempt;
  return withHelpers(kube, members, timeout, async () => {
    // An earlier attempt may still be switching. Until it has ended, its files and its pause must stay.
    await dismissListeners(kube);
    await awaitSettled(kube, members, timeout).catch((error: unknown) => {
      throw explained(
        error,
        "This restore has changed nothing. If an earlier one was cut short, its pause stays.",
        ...byHand(attempt),
      );
    });
    try {
      await pauseClusters(management, cluster);
      await checkControlPlane(attempt);
      await phase("Preparing the restored data beside the live data", () => stage(attempt));
      await startListeners(kube, members, id);
    } catch (error) {
      await abandon(attempt, error);
    }
  });
}

/**
 * A health check counts a node's time from its last change, pause or not. Resumed while the nodes come back one by one,
 * it would replace the last of them at once.
 */
const awaitMembersReady = ({ kube, members, timeout }: Attempt): Promise<void> =>
  waitFor("the control plane's nodes to be Ready", timeout, async () => {
    const nodes = await kube.list("nodes");
    return members.flatMap(({ node }) => {
      const live = nodes.find(({ metadata }) => metadata.name === node);
      return live ? unmet(live, "Ready") : [`Node ${node} does not exist`];
    });
  });

async function finish({ cluster, kube, management, timeout, members }: Attempt): Promise<void> {
  await resumeClusters(management, cluster, timeout).catch((error: unknown) => {
    throw explained(error, "The data is restored, but Cluster API stays paused. To resume it, see docs/backups.md.");
  });
  await phase("Waiting for the cluster to be healthy", () =>
    awaitCluster(management, cluster.name, "the restored cluster", timeout, async () => {
      const objects = await management.list(`${CLUSTER_TYPE},${MACHINE_TYPE}`, { namespace: cluster.name });
      return objects.flatMap((item) => unmet(item, item.kind === "Cluster" ? "Available" : "Ready"));
    }),
  );
  log("The cluster is healthy, so the old data is removed.");
  // The script goes first: it would put half-deleted data in place.
  for (const member of members) await onNode(kube, member, `rm -f ${SCRIPT}; rm -rf ${WORK}`);
  await deleteRecord(kube);
}

/** Puts a kubeadm cluster back to a snapshot, on the machines that it has now. */
export async function restoreCluster(restore: Restore): Promise<void> {
  const { kube, timeout } = restore;
  const [first, ...others] = await membersOf(kube);
  if (!first) throw new CoppiceError(`${kube.name} has no control plane node.`);
  const attempt: Attempt = { ...restore, id: newAttemptId(), members: [first, ...others] };
  const { id, members } = attempt;
  await prepare(attempt);

  const stayPaused = (error: unknown): never => {
    throw leftPaused(attempt, error);
  };
  await phase("Switching to the restored data", () => orderSwitch(kube, members, id)).catch((error: unknown) => {
    if (members.length > 1) stayPaused(error);
    log(`${messageOf(error)}\nWaiting for ${first.node} to go back to its old data.`);
  });
  let hasSettled = false;
  await withHelpers(kube, members, timeout, async () => {
    // That the API serves the restored data is not enough: a node may lag behind, or be just about to give up.
    await awaitSettled(kube, members, timeout);
    const restored = await retry("the API to answer", timeout, () => isRestored(kube, id));
    if (members.length >= MIN_CHECKED_MEMBERS) await awaitMembersReady(attempt);
    hasSettled = true;
    if (restored) return finish(attempt);
    return abandon(
      attempt,
      `The restored data did not come up. For the cause, see journalctl -u ${id} and etcd's log on ${first.node}.`,
    );
  }).catch((error: unknown) => {
    if (hasSettled) throw error;
    stayPaused(error);
  });
}
