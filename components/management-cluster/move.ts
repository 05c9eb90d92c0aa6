import { randomUUID } from "node:crypto";
import { CoppiceError, messageOf, required } from "../../lib/errors";
import { scratchFolder } from "../../lib/files";
import type { Kube } from "../../lib/kube/types";
import { nameOf } from "../../lib/objects";
import { attempt } from "../../lib/process";
import { log, phase, retry, type Timeout, waitFor } from "../../lib/progress";
import { CLUSTERCTL_QUIET, tool } from "../../lib/tools";
import { awaitCluster } from "../cluster/rollout";
import type { Cluster } from "../model/cluster";
import { CLUSTER_TYPE, isPaused } from "../model/kinds";
import type { Side } from "../model/lifecycle";
import { decide, type Decision, type Observation, type Unreachable } from "./decide";
import { DELETE_FOR_MOVE } from "./guard";
import { type Holdings, holdingsOf, movableIn } from "./holdings";
import { type MoveRecord, readRecord, writeRecord } from "./record";
import { runServicesOn } from "./services";

/** One direction of the pivot. The source is undefined when kind is not on this machine. */
export interface Move {
  readonly direction: MoveRecord["direction"];
  readonly cluster: Cluster;
  /** Identifies the cluster in records. */
  readonly authority: string;
  readonly source: Side | undefined;
  readonly target: Side;
  readonly timeout: Timeout;
}

/** How long an API may be silent before that is reported. */
const BRIEFLY: Timeout = { seconds: 30 };
/** clusterctl itself waits over six minutes for an object that blocks a move, and then names it. */
const MIN_MOVE_SECONDS = 600;

export const recordOn = (
  side: Side,
  { cluster, authority }: Pick<Move, "cluster" | "authority">,
): Promise<MoveRecord | undefined> => readRecord(side.kube, cluster.name, authority);

async function observe(move: Move): Promise<Observation> {
  const { direction, cluster, source, target, timeout } = move;
  const look = <T>({ kube }: Side, read: () => Promise<T>): Promise<T | Unreachable> =>
    retry(kube.name, { seconds: Math.min(BRIEFLY.seconds, timeout.seconds) }, read).catch((error: unknown) => ({
      unreachable: messageOf(error),
    }));
  const holdings = async ({ kube }: Side): Promise<Holdings> => holdingsOf(await movableIn(kube, cluster.name));
  const [there, here] = await Promise.all([
    look(target, async () => ({ ...(await holdings(target)), record: await recordOn(target, move) })),
    source ? look(source, () => holdings(source)) : ("absent" as const),
  ]);
  return { direction, record: "record" in there ? there.record : undefined, source: here, target: there };
}

async function nextAction(move: Move): Promise<Exclude<Decision, { action: "stop" }>> {
  const decision = decide(await observe(move));
  if (decision.action !== "stop") return decision;
  const between = `from ${move.source?.kube.name ?? "the bootstrap cluster"} to ${move.target.kube.name}`;
  throw new CoppiceError(`Stopped the move ${between} without deleting anything: ${decision.reason}.`);
}

async function unpause({ kube }: Side, { cluster, timeout }: Move): Promise<void> {
  await retry(`${kube.name} to unpause the Cluster`, timeout, async () => {
    const live = required(await kube.get(CLUSTER_TYPE, cluster.name, cluster.name), "The Cluster");
    if (isPaused(live)) await kube.patch(live, { spec: { paused: null } });
  });
}

/** Removes a paused copy's objects without any controller acting on them. The Cluster holds the pause, so it goes last. */
function discardCopy(kube: Kube, { cluster, timeout }: Move): Promise<void> {
  return waitFor(`the copy in ${kube.name} to go`, timeout, async () => {
    const objects = await movableIn(kube, cluster.name);
    const others = objects.filter(({ kind }) => kind !== "Cluster");
    for (const item of (others.length > 0 ? others : objects).toReversed()) {
      await kube.patch(item, { metadata: { annotations: { [DELETE_FOR_MOVE]: "" }, finalizers: null } });
      await kube.delete([item]);
      // A controller puts its finalizer back even while paused. Once the owner is gone, nothing would find this object,
      // and the next move would deliver a machine into it that is already being deleted.
      for (const held of await kube.live([item])) await kube.patch(held, { metadata: { finalizers: null } });
    }
    return objects.map((item) => `${nameOf(item)} is left`);
  });
}

async function setRecordState(side: Side, move: Move, state: MoveRecord["state"]): Promise<void> {
  const record = await recordOn(side, move);
  if (record && record.state !== state) await writeRecord(side.kube, move.cluster.name, { ...record, state });
}

/** The source is never unpaused here: it may already have lost objects, and would make new machines for them. */
async function rollForward(move: Move): Promise<void> {
  if (move.source) await discardCopy(move.source.kube, move);
  await runServicesOn(move.cluster, move.target, move.source, move.timeout);
  await unpause(move.target, move);
  await move.cluster.infrastructure.lifecycle.afterMove?.(move.cluster, move.target);
  await setRecordState(move.target, move, "committed");
}

/** Puts a whole source back in charge, and clears what an interrupted move left on the target. */
async function rollBack(move: Move, source: Side): Promise<void> {
  await unpause(source, move);
  if ((await recordOn(move.target, move))?.state === "started") {
    log("An earlier move was interrupted before its copy was complete, so that copy is removed.");
    await discardCopy(move.target.kube, move);
    await setRecordState(move.target, move, "revoked");
  }
  await runServicesOn(move.cluster, source, move.target, move.timeout);
  await move.cluster.infrastructure.lifecycle.afterMove?.(move.cluster, source);
}

/** Ends a move that is under way, in whichever direction is safe, so that the opposite move can start. */
export async function settle(move: Move): Promise<void> {
  if ((await recordOn(move.target, move))?.state !== "started") return;
  const { action } = await nextAction(move);
  await (action === "move" ? rollBack(move, required(move.source, "The source")) : rollForward(move));
}

async function runClusterctl({ cluster, target, timeout }: Move, source: Side): Promise<string> {
  const direct = `${source.kube.env.NO_PROXY ?? ""},${target.kube.env.NO_PROXY ?? ""}`;
  const args = [
    "move",
    "--namespace",
    cluster.name,
    "--kubeconfig",
    source.kube.kubeconfig,
    "--to-kubeconfig",
    target.kube.kubeconfig,
  ];
  const env = { ...CLUSTERCTL_QUIET, NO_PROXY: direct, no_proxy: direct, XDG_CONFIG_HOME: scratchFolder() };
  const timeoutSeconds = Math.max(timeout.seconds, MIN_MOVE_SECONDS);
  const { code, stderr } = await attempt(await tool("clusterctl"), args, { env, timeoutSeconds });
  return `clusterctl move exited with ${code}:\n${stderr.trim()}`;
}

async function copy(move: Move, source: Side, prepare: () => Promise<void>): Promise<void> {
  const { direction, cluster, authority, target, timeout } = move;
  await rollBack(move, source);
  await prepare();
  let objects: readonly string[] = [];
  await awaitCluster(source.kube, cluster.name, "the cluster to be fit to move", timeout, async () => {
    const holdings = holdingsOf(await movableIn(source.kube, cluster.name));
    const decision = decide({ direction, source: holdings, target: holdingsOf([]) });
    objects = holdings.ids;
    return decision.action === "move"
      ? [...decision.obstacles]
      : ["reason" in decision ? decision.reason : decision.action];
  });
  await move.cluster.infrastructure.lifecycle.beforeMove?.(cluster, source, timeout);
  await runServicesOn(cluster, target, source, timeout);

  // Otherwise a later run could take the source's old record to mean that the source is still the one to keep.
  await setRecordState(source, move, "revoked");
  await writeRecord(target.kube, cluster.name, {
    format: 1,
    id: randomUUID(),
    direction,
    state: "started",
    authority,
    objects: [...objects],
  });
  const report = await phase(`Moving the cluster's objects to ${target.kube.name}`, () => runClusterctl(move, source));
  // clusterctl can exit with 0 having moved nothing, and with 1 having moved everything.
  if ((await nextAction(move)).action === "move")
    throw new CoppiceError(
      `The move did not deliver the cluster, which is still whole in ${source.kube.name}. Run the same command again.\n${report}`,
    );
}

/** Leaves the target in sole charge of the cluster, from wherever an earlier run stopped. `prepare` runs before a copy. */
export async function completeMove(move: Move, prepare: () => Promise<void>): Promise<void> {
  const { action } = await nextAction(move);
  if (action === "move") await copy(move, required(move.source, "The source"), prepare);
  if (action !== "finish") await rollForward(move);
  else if (move.direction === "forward" && move.source) await discardCopy(move.source.kube, move);
}
