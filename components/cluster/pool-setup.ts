import { when } from "../../lib/data";
import { CONTROL_PLANE_ROLE } from "../../lib/pods";
import type { Reveal } from "../../lib/secrets";
import type { Cluster, Pool } from "../model/cluster";
import type { NodeSetup } from "../model/node";
import type { Taint } from "../model/settings/node";
import { nodeSetup } from "./node-setup";

export const taintId = ({ key, effect }: Taint): string => `${key}:${effect}`;

/** The taints that a pool's nodes register with. Kubernetes refuses a Node that has one twice. */
export function taintsOf({ schedulable }: Cluster, { isControlPlane, taints = [] }: Pool): Taint[] {
  const standard = when<Taint>(isControlPlane && !schedulable, { key: CONTROL_PLANE_ROLE, effect: "NoSchedule" });
  return [...new Map([...standard, ...taints].map((taint) => [taintId(taint), taint])).values()];
}

/** All that a pool's nodes are given, in the form that its distribution's CRDs take. */
export function poolSetup(cluster: Cluster, pool: Pool, reveal: Reveal): NodeSetup {
  const { nodeIdentity: identity, runsCloudInit: jinja } = cluster.infrastructure;
  const { distribution } = cluster;
  const setup = nodeSetup(cluster, pool, {
    identity,
    labels: pool.metadata.kubeletLabels,
    taints: taintsOf(cluster, pool),
    steps: distribution.steps(cluster, pool),
    jinja,
    reveal,
  });
  return distribution.fit?.(setup, { cluster, pool, jinja }) ?? setup;
}
