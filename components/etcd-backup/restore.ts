import { unique, when } from "../../lib/data";
import { CoppiceError, explained, messageOf } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { asKind, nameOf, unmet } from "../../lib/objects";
import { log, phase, retry, type Timeout, waitFor } from "../../lib/progress";
import { fenceHosts } from "../cluster/inventory";
import { MIN_CHECKED_MEMBERS } from "../cluster/health-checks";
import { awaitCluster } from "../cluster/rollout";
import type { Cluster } from "../model/cluster";
import { CONTROL_PLANE_LABEL, CLUSTER_TYPE, MACHINE_TYPE } from "../model/kinds";
import { conclude } from "./conclude";
import { type Edit, graft, presentKeys } from "./graft";
import { type Member, membersOf, onNode, restoreCommand, withHelpers, WORK } from "./members";
import { runSnapshotProgram, throughHelper } from "./on-node";
import { affectedClusters, isHeldElsewhere, type Pause, pauseClusters, pauseOf, resumeClusters } from "./pause";
import { type Reached, switchAll } from "./shells";
import { awaitFailingPods, awaitStaticPods, failingPods } from "./static-pods";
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
import { CLEAR_ATTEMPT, SCRIPT, switchScript, WRITE_SCRIPT } from "./switch-script";

export interface Restore {
  readonly cluster: Cluster;
  /** The cluster to restore, and the one that holds its Cluster. */
  readonly kube: Kube;
  readonly management: Kube;
  /** A file that has been verified. */
  readonly snapshot: string;
  readonly timeout: Timeout;
  /** The members that can be reached without the API. With all of them, a restore that fails is taken back. */
  readonly reached?: readonly Reached[];
  /** More keys that keep their live values, and a last change to the snapshot's copy. */
  readonly liveKeys?: readonly string[];
  readonly edit?: Edit;
  /** What to do if the cluster stays unhealthy on the restored data, where more must follow the restore. */
  readonly ifUnhealthy?: string;
}

interface Attempt extends Restore {
  readonly id: string;
  readonly members: readonly [Member, ...Member[]];
  /** The pause that it found. Under one, the live data may be an earlier restore's, and the very cause of a fault. */
  readonly pause: Pause;
}

const throughHelpers = (kube: Kube, members: readonly Member[]): Reached[] =>
  members.map((member) => throughHelper(kube, member));

export const byHand = (members: readonly Member[]): string[] => [
  `If the API stays away or a member stays unhealthy, run the same one of these as root on each of ${members.map(({ node }) => node).join(", ")}:`,
  `  sh ${SCRIPT} old        # the data from before the restore`,
  `  sh ${SCRIPT} restored   # the snapshot's data`,
  "Once the API answers and the nodes are Ready, run the restore again. To resume without it, see docs/recovery.md.",
];

/** For Cluster API, a member on other data is a broken machine to replace, and with it would go both of its copies. */
const leftPaused = (attempt: Attempt, error: unknown): CoppiceError =>
  explained(
    error,
    "Cluster API stays paused, and each node keeps both copies of its data.",
    ...byHand(attempt.members),
  );

/** Ends an attempt that has left every member on its old data for good. */
async function abandon({ cluster, kube, management, timeout, pause }: Attempt, error: unknown): Promise<never> {
  // A record that stays does no harm: without the order, the nodes only listen.
  await deleteRecord(kube).catch(() => undefined);
  const unchanged = "The cluster has the data that it had before.";
  if (pause === "restore")
    throw explained(
      error,
      `${unchanged} Cluster API stays paused, as an earlier restore left it. See docs/recovery.md.`,
    );
  const outcome = await resumeClusters(management, cluster, timeout).then(
    () => (pause === "none" ? "Cluster API is resumed." : "Its Cluster stays paused, as it was."),
    (second: unknown) => `Cluster API stays paused until a restore is run again. ${messageOf(second)}`,
  );
  throw explained(error, `${unchanged} ${outcome}`);
}

/** Comes after the pause, since until then a machine can still come or go. */
async function checkControlPlane({ cluster, management, members, pause }: Attempt): Promise<void> {
  const machines = await management.list(MACHINE_TYPE, {
    namespace: cluster.name,
    selector: CONTROL_PLANE_LABEL,
  });
  const moving = machines.filter(
    (item) =>
      item.metadata.deletionTimestamp ||
      !members.some(({ node }) => node === asKind(item, "Machine")?.status?.nodeRef?.name),
  );
  if (moving.length === 0) return;
  const names = moving.map(nameOf).join(", ");
  if (await isHeldElsewhere(management, cluster))
    throw new CoppiceError(
      `The control plane's Machines differ from its nodes (${names}). Do not resume the Cluster: a recovery or another cluster's restore has paused it. Finish that first; see docs/recovery.md.`,
    );
  const first = pause === "none" ? "" : " It cannot end until you resume the Cluster; see docs/recovery.md.";
  throw new CoppiceError(`The control plane is changing (${names}). Restore once that has ended.${first}`);
}

/** Puts the restored data beside the live data on every member. */
async function stage(attempt: Attempt): Promise<void> {
  const { cluster, kube, management, snapshot, timeout, id, members, liveKeys = [], edit } = attempt;
  for (const member of members) await onNode(kube, member, CLEAR_ATTEMPT);
  const namespaces = cluster.isManagement
    ? (await affectedClusters(management, cluster)).map(({ metadata }) => metadata.namespace ?? "")
    : [];
  await recordForGraft(kube, id);
  const keys = [...presentKeys(unique(namespaces)), RECORD_KEY, ...liveKeys];
  const { file, revision } = await graft(kube, members[0], snapshot, keys, timeout, edit);
  for (const member of members) {
    await onNode(kube, member, `cat >${WORK}/snapshot.db`, { inputFile: file });
    await runSnapshotProgram(kube, member, restoreCommand(member, members, id, revision));
    await onNode(kube, member, WRITE_SCRIPT, { input: switchScript(id, members.length) });
  }
}

/** Does all that can still be called off. Returns the failing pods that need not hold up the resume. */
function prepare(attempt: Attempt): Promise<string[]> {
  const { cluster, kube, management, timeout, id, members, pause } = attempt;
  return withHelpers(kube, members, timeout, async () => {
    // An earlier attempt may still be switching. Until it has ended, its files and its pause must stay.
    await dismissListeners(kube);
    await awaitSettled(kube, members, timeout).catch((error: unknown) => {
      throw explained(
        error,
        "This restore has changed nothing. If an earlier one was cut short, its pause stays.",
        ...when(pause !== "none", ...byHand(members)),
      );
    });
    try {
      // A restore without the API that was given up may have taken members for dead that are back.
      await fenceHosts(management, cluster, { reached: members.map(({ node }) => node) }, timeout);
      await pauseClusters(management, cluster);
      await checkControlPlane(attempt);
      await phase("Preparing the restored data beside the live data", () => stage(attempt));
      const failing = await failingPods(kube, members);
      for (const pod of failing)
        log(`warning: Pod ${pod} is not Ready already. Repair it: the restore ends only once it is Ready.`);
      await startListeners(kube, members, id);
      return pause === "none" ? failing : [];
    } catch (error) {
      return abandon(attempt, error);
    }
  });
}

/**
 * A health check counts a node's time from its last change, pause or not. Resumed while the nodes come back one by one,
 * it would replace the last of them at once.
 */
export const awaitMembersReady = (kube: Kube, members: readonly Member[], timeout: Timeout): Promise<void> =>
  waitFor("the control plane's nodes to be Ready", timeout, async () => {
    const nodes = await kube.list("nodes");
    return members.flatMap(({ node }) => {
      const live = nodes.find(({ metadata }) => metadata.name === node);
      return live ? unmet(live, "Ready") : [`Node ${node} does not exist`];
    });
  });

async function finish(attempt: Attempt, failing: readonly string[]): Promise<void> {
  const { cluster, kube, management, timeout, members } = attempt;
  const reached = throughHelpers(kube, members);
  await resumeClusters(management, cluster, timeout).catch((error: unknown) => {
    throw explained(
      error,
      "The data is restored, but Cluster API stays paused. To resume it, see docs/recovery.md.",
      ...when(failing.length > 0, `First repair ${failing.join(", ")}, which Cluster API's own pods may need.`),
    );
  });
  await conclude(attempt, reached, timeout, "Waiting for the cluster to be healthy", async () => {
    await awaitFailingPods(kube, reached, timeout, failing);
    await awaitCluster(management, cluster.name, "the restored cluster", timeout, async () => {
      const objects = await management.list(`${CLUSTER_TYPE},${MACHINE_TYPE}`, { namespace: cluster.name });
      return objects.flatMap((item) => unmet(item, item.kind === "Cluster" ? "Available" : "Ready"));
    });
  });
}

/** A lone member goes back by itself. Several go back together or not at all, or they would differ. */
async function goBack({ id, members, reached = [] }: Attempt, error: unknown): Promise<void> {
  if (members.length === 1) {
    log(`${messageOf(error)}\nWaiting for ${members[0].node} to go back to its old data.`);
    return;
  }
  const own = reached.filter(({ name }) => members.some((member) => member.name === name));
  if (own.length < members.length) throw error;
  log(messageOf(error));
  await phase("Going back to the old data", () => switchAll(own, id, "old"));
}

/** Puts a kubeadm cluster back to a snapshot, on the machines that it has now. */
export async function restoreCluster(restore: Restore): Promise<void> {
  const { cluster, kube, management, timeout } = restore;
  const [first, ...others] = await membersOf(kube, "To restore on those that are left, add --without-api.");
  if (!first) throw new CoppiceError(`${kube.name} has no control plane node.`);
  const pause = await pauseOf(management, cluster);
  const attempt: Attempt = { ...restore, id: newAttemptId(), members: [first, ...others], pause };
  const { id, members } = attempt;
  const failing = await prepare(attempt);

  const stayPaused = (error: unknown): never => {
    throw leftPaused(attempt, error);
  };
  await phase("Switching to the restored data", () => orderSwitch(kube, members, id, timeout))
    .catch((error: unknown) => goBack(attempt, error))
    .catch(stayPaused);
  let hasSettled = false;
  await withHelpers(kube, members, timeout, async () => {
    // That the API serves the restored data is not enough: a node may lag behind, or be just about to give up.
    await awaitSettled(kube, members, timeout);
    const restored = await retry("the API to answer", timeout, () => isRestored(kube, id));
    if (members.length >= MIN_CHECKED_MEMBERS) await awaitMembersReady(kube, members, timeout);
    if (restored) await awaitStaticPods(kube, throughHelpers(kube, members), timeout, failing);
    hasSettled = true;
    if (restored) return finish(attempt, failing);
    return abandon(
      attempt,
      `The restored data did not come up. For the cause, see journalctl -u ${id} and etcd's log on ${first.node}.`,
    );
  }).catch((error: unknown) => {
    if (hasSettled) throw error;
    stayPaused(error);
  });
}
