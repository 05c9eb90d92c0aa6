import { unique } from "../../lib/data";
import type { Kube } from "../../lib/kube/types";
import { COMPONENT_LABEL, componentOf, type KubeObject, typeOf } from "../../lib/objects";
import { DISTRIBUTIONS } from "../cluster/distribution";
import { isPool, typesFor } from "../cluster/machines";
import { isTemplate } from "../cluster/templates";
import { CLUSTER_TYPE, HEALTH_CHECK_TYPE, MACHINE_TYPE } from "../model/kinds";

const CORE_TYPES = [CLUSTER_TYPE, MACHINE_TYPE, HEALTH_CHECK_TYPE, "machinedeployments.cluster.x-k8s.io"];

/**
 * Every cluster's Cluster, pools, templates, Machines with their clones, MachineHealthChecks, Secrets and units'
 * inventories. `rendered` says which providers' kinds to list. It throws if the API does not answer, or does not serve
 * Cluster API. One cluster's `namespace` has all of these but the management cluster's inventories.
 */
export async function observeLive(kube: Kube, rendered: readonly KubeObject[], namespace = "*"): Promise<KubeObject[]> {
  const own = rendered.filter((item) => componentOf(item) === "cluster");
  const types = [
    "MachineSet.cluster.x-k8s.io",
    // A cluster that the stack has lost may be of another distribution.
    ...Object.values(DISTRIBUTIONS).map(({ controlPlaneKind }) => `${controlPlaneKind}.controlplane.cluster.x-k8s.io`),
    ...typesFor(own.filter(isPool)).split(","),
    ...own.filter(isTemplate).map(typeOf),
  ];
  // The provider of a new cluster may not be installed yet.
  const served = (await kube.discover()).map(({ kind, group }) => `${kind}.${group}`);
  // A control plane names no template for its machines' configurations.
  const wanted = served.filter((type) => types.includes(type) || type.endsWith("Config.bootstrap.cluster.x-k8s.io"));
  const [objects, secrets, inventories] = await Promise.all([
    kube.list(unique([...CORE_TYPES, ...wanted]).join(","), { namespace, managedFields: true }),
    kube.list("secrets", { namespace, selector: `${COMPONENT_LABEL}=cluster` }),
    kube.list("configmaps", { namespace, selector: `${COMPONENT_LABEL}=units` }),
  ]);
  return [...objects, ...secrets, ...inventories];
}
