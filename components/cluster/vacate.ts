// What happens inside a cluster before it is deleted. One that is broken must still be deletable.
import path from "node:path";
import { count, fromBase64, lines } from "../../lib/data";
import { messageOf } from "../../lib/errors";
import { writeAtomically } from "../../lib/files";
import { openKube } from "../../lib/kube";
import type { Kube } from "../../lib/kube/types";
import { asKind, COMPONENT_LABEL, ofKind } from "../../lib/objects";
import { log, retry } from "../../lib/progress";
import { CLUSTER_TYPE } from "../model/kinds";
import type { Tenancy } from "../model/lifecycle";
import { abandonUnits } from "./deletion";
import { INFRASTRUCTURES } from "./infrastructure";
import { tenancyOf, type Tenant } from "./tenancy";

const BRIEFLY = { seconds: 20 };

/** Pulumi shows a step's lines only while it runs, so the list is also kept in the project's private folder. */
function reportVolumes(cluster: string, volumes: readonly string[]): void {
  if (volumes.length === 0) return;
  const file = path.resolve(".coppice", `volumes-of-${cluster}.txt`);
  writeAtomically(file, lines(...volumes));
  log(
    `${count(volumes.length, "volume")} of ${cluster} will stay in the cloud, as ${file} lists: ${volumes.join("; ")}`,
  );
}

/** Resolves to whether the cluster answered. */
export async function keepVolumes(tenancy: Tenancy, name: string, inside: Kube): Promise<boolean> {
  try {
    reportVolumes(name, await retry("its volumes", BRIEFLY, () => tenancy.retainVolumes(inside)));
    return true;
  } catch (error) {
    log(`warning: the volumes of ${name} stay in the cloud, and cannot be listed. ${messageOf(error)}`);
    return false;
  }
}

export async function deleteLoadBalancers(tenant: Tenant, inside: Kube): Promise<void> {
  try {
    await inside.checkReady();
    await tenancyOf(tenant).deleteLoadBalancers(tenant.site, inside);
  } catch (error) {
    log(`warning: the load balancers of ${tenant.cluster} are deleted once its machines are gone. ${messageOf(error)}`);
  }
}

/** A workload cluster, through the kubeconfig that Cluster API keeps for it, if it has got that far. */
export async function workloadOf(management: Kube, name: string, namespace = name): Promise<Kube | undefined> {
  const kubeconfig = asKind(await management.get("secret", `${name}-kubeconfig`, namespace), "Secret")?.data?.value;
  return typeof kubeconfig === "string" ? openKube(`the cluster ${name}`, fromBase64(kubeconfig)) : undefined;
}

/**
 * Keeps the volumes and addresses of the stack's clusters that are not `staying`. It runs before Pulumi deletes their
 * units, whose claims would take the volumes with them.
 */
export async function keepData(management: Kube, staying: readonly string[]): Promise<void> {
  const clusters = await management.list(CLUSTER_TYPE, { namespace: "*", selector: COMPONENT_LABEL });
  for (const { metadata, spec } of ofKind(clusters, "Cluster").filter(
    (item) => !staying.includes(item.metadata.name),
  )) {
    const { name } = metadata;
    const kind = spec?.infrastructureRef?.kind;
    const tenancy = Object.values(INFRASTRUCTURES).find(({ clusterKind }) => clusterKind === kind)?.lifecycle.tenancy;
    if (!tenancy) continue;
    await tenancy.keepAddresses(name, management);
    const inside = await workloadOf(management, name);
    if (inside && !(await keepVolumes(tenancy, name, inside))) await abandonUnits(management, [name]);
  }
}
