import { unique } from "../../lib/data";
import type { Kube } from "../../lib/kube/types";
import { componentOf, type KubeObject, typeOf } from "../../lib/objects";
import { isPool, typesFor } from "../cluster/machines";
import { isTemplate } from "../cluster/templates";
import { CLUSTER_TYPE, MACHINE_TYPE } from "../model/kinds";

const CORE_TYPES = [
  CLUSTER_TYPE,
  MACHINE_TYPE,
  "machinedeployments.cluster.x-k8s.io",
  "machinehealthchecks.cluster.x-k8s.io",
];

/**
 * Every cluster's Cluster, pools, templates, Machines with their clones, and MachineHealthChecks. `rendered` says which
 * providers' kinds to list. It throws if the API does not answer, or does not serve Cluster API.
 */
export async function observeLive(kube: Kube, rendered: readonly KubeObject[]): Promise<KubeObject[]> {
  const own = rendered.filter((item) => componentOf(item) === "cluster");
  const types = [...typesFor(own.filter(isPool)).split(","), ...own.filter(isTemplate).map(typeOf)];
  // The provider of a new cluster may not be installed yet.
  const served = new Set((await kube.discover()).map(({ kind, group }) => `${kind}.${group}`));
  return kube.list(unique([...CORE_TYPES, ...types.filter((type) => served.has(type))]).join(","), { namespace: "*" });
}
