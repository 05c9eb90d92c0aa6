import { dig, when } from "../../lib/data";
import type { Kube } from "../../lib/kube/types";
import { asKind, componentOf, isAppliedByPulumi, type KubeObject, object, type Strings } from "../../lib/objects";
import type { Patch } from "../../lib/kustomize";
import { parseDocuments } from "../../lib/yaml";
import { type Cluster, type Pool, poolsOf } from "../model/cluster";
import { CONTROL_PLANE_LABEL, DEPLOYMENT_LABEL, HEALTH_CHECK_TYPE } from "../model/kinds";
import { CONTROL_PLANE } from "../model/settings/cluster";

const CAPI = "cluster.x-k8s.io/v1beta2";

/** With fewer members, etcd has no majority to remove one with. */
export const MIN_CHECKED_MEMBERS = 3;

/** A pool's MachineHealthCheck, if it has one. `lacksHosts` says that a machine has to wait for a host's repair. */
export function healthCheckOf(cluster: Cluster, pool: Pool, lacksHosts = false): KubeObject[] {
  const { nodeStartupSeconds, unhealthySeconds } = cluster.infrastructure.defaults;
  const matchLabels: Strings = pool.isControlPlane
    ? { [CONTROL_PLANE_LABEL]: "" }
    : { [DEPLOYMENT_LABEL]: pool.objectName };
  return when(
    pool.healthCheck,
    object(
      CAPI,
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

/** Whether a patch is meant for this very check. One for all of its kind was written for the workers. */
export function isNamedBy({ metadata: { name } }: KubeObject, { target, patch = "" }: Patch): boolean {
  const [document] = parseDocuments(patch, "a patch");
  const aim = target ?? { kind: dig(document, "kind"), name: dig(document, "metadata", "name") };
  return aim.kind === "MachineHealthCheck" && aim.name === name;
}

/** The Machines among these objects that a check may replace. */
export function coveredBy(check: KubeObject, objects: readonly KubeObject[]): KubeObject[] {
  const { matchLabels = {}, matchExpressions = [] } = asKind(check, "MachineHealthCheck")?.spec?.selector ?? {};
  return objects.filter(
    ({ kind, metadata: { namespace, labels = {} } }) =>
      kind === "Machine" &&
      namespace === check.metadata.namespace &&
      Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
      matchExpressions.every(
        ({ key = "", operator = "", values }) =>
          (key in labels && (values?.includes(labels[key] ?? "") ?? true)) === ["In", "Exists"].includes(operator),
      ),
  );
}

/** A user may have made a check of the same name, or copied one of Coppice's with its labels under another. */
export const isOwnCheck = (live: KubeObject): boolean => componentOf(live) === "cluster" && isAppliedByPulumi(live);

/** The checks that a cluster would have without `healthCheck: false`. */
export const checksTurnedOff = (cluster: Cluster): KubeObject[] =>
  poolsOf(cluster)
    .filter((pool) => !pool.healthCheck && (!pool.isControlPlane || pool.replicas >= MIN_CHECKED_MEMBERS))
    .map(({ objectName: name }) => ({
      apiVersion: CAPI,
      kind: "MachineHealthCheck",
      metadata: { name, namespace: cluster.name },
    }));

export async function deleteOwnChecks(kube: Kube, checks: readonly KubeObject[]): Promise<void> {
  await kube.delete((await kube.live(checks)).filter(isOwnCheck));
}

/** For a cluster that is moved in order to be deleted. A machine that was replaced now would only hold up the move. */
export async function dropHealthChecks(kube: Kube, cluster: string): Promise<void> {
  await kube.delete(await kube.list(HEALTH_CHECK_TYPE, { namespace: cluster }));
}
