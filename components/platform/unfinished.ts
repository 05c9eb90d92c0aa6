// A Command that fails keeps its last good input, so Pulumi would skip it once the edit is reverted. This file works
// out from the running cluster which steps must run again.
import { fingerprint, fromBase64 } from "../../lib/data";
import { messageOf } from "../../lib/errors";
import { openKube, QUICK } from "../../lib/kube";
import { asKind, type KubeObject, secret } from "../../lib/objects";
import { retry } from "../../lib/progress";
import { clustersDroppingKeys } from "../plan/encryption";
import { observeLive } from "../plan/live";
import type { Plan } from "../plan/plan";
import { unsettledClusters } from "../plan/unsettled";
import type { Deployed } from "./deployed";

const MARKER = { name: "coppice-update", namespace: "kube-system" };

/** It is applied as an update begins, and `deployed` is written as it ends. The hash covers the stack's secrets. */
export const updateMarker = (deployed: Deployed): KubeObject => secret(MARKER, { stack: fingerprint(deployed) });

export interface Observed {
  readonly live?: KubeObject[];
  readonly unreachable?: string;
  /** Whether the last update that began is known to have ended. */
  readonly isFinished: boolean;
}

export const nextRevision = (previous: Deployed | undefined, observed: Observed | undefined): number | undefined =>
  !previous || observed?.isFinished ? previous?.revision : (previous.revision ?? 0) + 1;

/** Asks again for `seconds`, since an API is often away for a moment while its control plane rolls. */
export async function observeUpdate(kubeconfig: string, previous: Deployed, seconds = 0): Promise<Observed> {
  try {
    const kube = openKube("the management cluster", kubeconfig, QUICK);
    const read = (): Promise<[KubeObject[], KubeObject | undefined]> =>
      Promise.all([observeLive(kube, previous.objects), kube.get("secret", MARKER.name, MARKER.namespace)]);
    const [live, marker] = await (seconds > 0 ? retry("the management cluster", { seconds }, read) : read());
    return { live, isFinished: fromBase64(asKind(marker, "Secret")?.data?.stack ?? "") === fingerprint(previous) };
  } catch (error) {
    return { unreachable: messageOf(error), isFinished: false };
  }
}

/** What an update must do again, although its input is as the state has it. */
export interface Unfinished {
  /** Every step but the rollouts and the backups. */
  readonly steps: boolean;
  /** The clusters whose machines have yet to change. One that is only unhealthy must not hold up those after it. */
  readonly rollouts: readonly string[];
  readonly check: boolean;
  /** The step that rewrites a cluster's Secrets before it loses a key. */
  readonly keys: boolean;
}

export function unfinishedOf(observed: Observed | undefined, plan: Plan, objects: readonly KubeObject[]): Unfinished {
  const steps = !observed?.isFinished;
  const rollouts = [...plan.replacements, ...plan.creations, ...plan.deletions].map(({ cluster }) => cluster);
  const live = observed?.live ?? [];
  return {
    steps,
    rollouts,
    check: steps || unsettledClusters(objects, live).length > 0,
    keys: steps || clustersDroppingKeys(live, objects).length > 0,
  };
}

export function isRepeated({ steps, rollouts, check, keys }: Unfinished, step: string): boolean {
  const cluster = /^([^/]+)\/(rollout\/|snapshot$|turn$)/.exec(step)?.[1];
  if (cluster !== undefined) return rollouts.includes(cluster);
  // Each snapshot prunes the oldest, so a pipeline that kept failing would lose those from before the trouble.
  if (step.endsWith("/first-backup")) return false;
  if (step === "keys") return keys;
  return step === "check" ? check : steps;
}
