import { when } from "../../lib/data";
import type { Kube } from "../../lib/kube/types";
import { type KubeObject, object, type Strings } from "../../lib/objects";
import type { Cluster, Pool } from "../model/cluster";
import { DEPLOYMENT_LABEL, HEALTH_CHECK_TYPE } from "../model/kinds";
import { CONTROL_PLANE } from "../model/settings/cluster";

/** With fewer members, etcd has no majority to remove one with. */
export const MIN_CHECKED_MEMBERS = 3;

/** A pool's MachineHealthCheck, if it has one. `lacksHosts` says that a machine has to wait for a host's repair. */
export function healthCheckOf(cluster: Cluster, pool: Pool, lacksHosts = false): KubeObject[] {
  const { nodeStartupSeconds, unhealthySeconds } = cluster.infrastructure.defaults;
  const matchLabels: Strings = pool.isControlPlane
    ? { "cluster.x-k8s.io/control-plane": "" }
    : { [DEPLOYMENT_LABEL]: pool.objectName };
  return when(
    pool.healthCheck,
    object(
      "cluster.x-k8s.io/v1beta2",
      "MachineHealthCheck",
      { name: pool.objectName, namespace: cluster.name },
      {
        spec: {
          clusterName: cluster.name,
          selector: { matchLabels },
          checks: {
            // 0 is no limit. The machine that waits still counts among the unhealthy ones below.
            nodeStartupTimeoutSeconds: lacksHosts ? 0 : nodeStartupSeconds,
            unhealthyNodeConditions: (["False", "Unknown"] as const).map((status) => ({
              type: "Ready",
              status,
              timeoutSeconds: unhealthySeconds,
            })),
          },
          // Many unhealthy nodes at once mean a fault that new machines would not cure. It is also less than half of
          // etcd's members, which ck8s's provider does not check for itself.
          remediation: { triggerIf: { unhealthyLessThanOrEqualTo: Math.max(1, Math.floor(pool.replicas * 0.4)) } },
        },
      },
    ),
  );
}

export const isControlPlaneCheck = ({ kind, metadata }: KubeObject): boolean =>
  kind === "MachineHealthCheck" && metadata.name === `${metadata.namespace ?? ""}-${CONTROL_PLANE}`;

/** For a cluster that is moved in order to be deleted. A machine that was replaced now would only hold up the move. */
export async function dropHealthChecks(kube: Kube, cluster: string): Promise<void> {
  await kube.delete(await kube.list(HEALTH_CHECK_TYPE, { namespace: cluster }));
}
