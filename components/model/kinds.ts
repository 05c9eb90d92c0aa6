import type { KindInGroup } from "../../lib/kinds";
import { asKind, groupOf, type KubeObject, type ObjectOf } from "../../lib/objects";

export const CLUSTER_TYPE = "clusters.cluster.x-k8s.io";
export const MACHINE_TYPE = "machines.cluster.x-k8s.io";
export const CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name";
export const CONTROL_PLANE_LABEL = "cluster.x-k8s.io/control-plane";
export const DEPLOYMENT_LABEL = "cluster.x-k8s.io/deployment-name";

export type ControlPlaneKind = KindInGroup<"controlplane.cluster.x-k8s.io">;

/** A control plane of any distribution, or a MachineDeployment. */
export type PoolObject = ObjectOf<ControlPlaneKind | "MachineDeployment">;

export const isPaused = (cluster: KubeObject | undefined): boolean => asKind(cluster, "Cluster")?.spec?.paused === true;

export const isControlPlane = (item: KubeObject): item is ObjectOf<ControlPlaneKind> =>
  groupOf(item) === "controlplane.cluster.x-k8s.io";
