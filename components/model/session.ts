import type { Data } from "../../lib/data";
import type { Strings } from "../../lib/objects";
import type { Timeout } from "../../lib/progress";
import type { Reveal } from "../../lib/secrets";
import type { Upstream } from "../../lib/upstream";
import { type Cluster, poolsOf } from "./cluster";
import type { Stack } from "./stack";

/** A whole stack, as a Command keeps it in Pulumi's state: `destroy` runs no program. This is a stored format. */
export interface StackInput {
  readonly format: 1;
  /** `<project>/<stack>`, and the platform's `id` if it has one. */
  readonly id: string;
  readonly config: Data;
  readonly secrets: Strings;
}

/** All that a step needs in order to act for a stack. */
export interface Session {
  readonly id: string;
  readonly stack: Stack;
  readonly reveal: Reveal;
  readonly upstream: Upstream;
  /** In a delete, the clusters whose infrastructure's credentials are known to be today's. */
  readonly renewed?: readonly string[];
}

const READY_SECONDS = 600;

/** How long a wait of this kind may take for a cluster. */
export function timeoutOf(stack: Stack, kind: "ready" | "machines", cluster: Cluster = stack.management): Timeout {
  const machines = poolsOf(cluster).reduce((sum, { replicas }) => sum + replicas, 0);
  const fallback = kind === "ready" ? READY_SECONDS : machines * cluster.infrastructure.defaults.nodeStartupSeconds;
  return { seconds: stack.settings.timeouts[kind] ?? fallback, setting: `coppice:timeouts.${kind}` };
}
