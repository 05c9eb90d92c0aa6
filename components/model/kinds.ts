import { groupOf, type KubeObject } from "../../lib/objects";

export const CLUSTER_TYPE = "clusters.cluster.x-k8s.io";
export const MACHINE_TYPE = "machines.cluster.x-k8s.io";
export const CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name";
export const DEPLOYMENT_LABEL = "cluster.x-k8s.io/deployment-name";

export const isControlPlane = (item: KubeObject): boolean => groupOf(item) === "controlplane.cluster.x-k8s.io";
