// A Command that fails keeps its last good input, so Pulumi would skip it once the edit is reverted. This file works
// out from the running cluster which steps must run again.
import { fingerprint, fromBase64 } from "../../lib/data";
import { messageOf } from "../../lib/errors";
import { openKube } from "../../lib/kube";
import { asKind, type KubeObject, secret } from "../../lib/objects";
import { observeLive } from "../plan/live";
import type { Plan } from "../plan/plan";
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

export async function observeUpdate(kubeconfig: string, previous: Deployed): Promise<Observed> {
  try {
    const kube = openKube("the management cluster", kubeconfig);
    const [live, marker] = await Promise.all([
      observeLive(kube, previous.objects),
      kube.get("secret", MARKER.name, MARKER.namespace),
    ]);
    return { live, isFinished: fromBase64(asKind(marker, "Secret")?.data?.stack ?? "") === fingerprint(previous) };
  } catch (error) {
    return { unreachable: messageOf(error), isFinished: false };
  }
}

/** What an update must do again, although its input is as the state has it. */
export interface Unfinished {
  /** Every step but the rollouts. */
  readonly steps: boolean;
  /** The clusters whose machines have yet to change. One that is only unhealthy must not hold up those after it. */
  readonly rollouts: readonly string[];
  readonly check: boolean;
}

export function unfinishedOf(observed: Observed | undefined, plan: Plan, unsettled: readonly string[]): Unfinished {
  const steps = !observed?.isFinished;
  const rollouts = [...plan.replacements, ...plan.creations, ...plan.deletions].map(({ cluster }) => cluster);
  return { steps, rollouts, check: steps || unsettled.length > 0 };
}

export function isRepeated({ steps, rollouts, check }: Unfinished, step: string): boolean {
  const cluster = /^([^/]+)\/rollout\//.exec(step)?.[1];
  if (cluster !== undefined) return rollouts.includes(cluster);
  return step === "check" ? check : steps;
}
