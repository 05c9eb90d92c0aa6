import type { Holdings } from "./holdings";
import type { MoveRecord } from "./record";

export interface Unreachable {
  readonly unreachable: string;
}

export interface Observation {
  readonly direction: MoveRecord["direction"];
  /** The record on the target. */
  readonly record?: MoveRecord;
  /** `absent` only when Docker has said that kind does not exist. */
  readonly source: Holdings | Unreachable | "absent";
  readonly target: Holdings | Unreachable;
}

export type Decision =
  /** The move is committed, and only clean-up is left. */
  | { readonly action: "finish" }
  /** The target has everything: remove what is left in the source, unpause the target, and commit. */
  | { readonly action: "rollForward" }
  /** The source is whole and stays in charge. It can be moved once there are no obstacles. */
  | { readonly action: "move"; readonly obstacles: readonly string[] }
  | { readonly action: "stop"; readonly reason: string };

const NOTHING: Holdings = { ids: [], deleting: [], unready: [] };

const stop = (reason: string): Decision => ({ action: "stop", reason });

const isActive = ({ cluster }: Holdings): boolean => cluster !== undefined && !cluster.paused;

const lacking = (holdings: Holdings, ids: readonly string[]): string[] =>
  ids.filter((id) => !holdings.ids.includes(id));

/** Picks the next action from what is in the two clusters. No exit code and no Pulumi state has a say. */
export function decide({ direction, record, source: seen, target }: Observation): Decision {
  if ("unreachable" in target) return stop(`the target cannot be reached: ${target.unreachable}`);
  // Once the reverse move is committed, its source is being destroyed.
  if (record?.state === "committed" && direction === "reverse") return { action: "finish" };
  if (seen !== "absent" && "unreachable" in seen) return stop(`the source cannot be reached: ${seen.unreachable}`);
  const source = seen === "absent" ? NOTHING : seen;

  if (source.cluster?.deleting && isActive(source))
    return stop("the Cluster is being deleted; run pulumi destroy to finish that");
  if (isActive(source) && isActive(target)) return stop("both clusters have the Cluster, and neither has it paused");
  if (record?.state === "committed")
    return target.cluster && !isActive(source)
      ? { action: "finish" }
      : stop("the record says that the move is complete, but the target is not in charge of the Cluster");

  const isStarted = record?.state === "started";
  const uncopied = lacking(target, [...(record?.objects ?? []), ...source.ids]);
  if (isStarted && target.cluster && uncopied.length === 0 && !isActive(source)) return { action: "rollForward" };
  // The target has been at work since, so the record's list may no longer be what it holds.
  if (record && isActive(target) && source.ids.length === 0) return { action: "rollForward" };

  if (!source.cluster)
    return stop(
      seen === "absent"
        ? "the bootstrap cluster is not on this machine, and it has the only full record of the machines. Run again where the first run was; bootstrap.kubeconfig avoids this"
        : `the source has no Cluster, and the target lacks ${uncopied.slice(0, 5).join(", ") || "a record of the move"}`,
    );
  if (isActive(target) || (target.cluster && !isStarted))
    return stop("the target has a Cluster that no recorded move is delivering");

  // A broken cluster must be destroyable, so the reverse move does not wait for a machine that is stuck in deletion.
  const deleting = direction === "forward" ? source.deleting : [];
  if (!isActive(source)) {
    const lost = [...(isStarted ? lacking(source, record.objects) : []), ...deleting];
    if (lost.length > 0 || source.cluster.deleting)
      return stop(
        `the copy is incomplete, and the source has lost or is deleting ${lost.slice(0, 5).join(", ") || "the Cluster"}`,
      );
  }
  return { action: "move", obstacles: [...source.unready, ...deleting.map((name) => `${name} is being deleted`)] };
}
