// A cluster in a cloud that it shares: it takes nothing that is another's, and leaves nothing but users' data.
import path from "node:path";
import { connect, type Credentials } from "../../lib/credentials";
import { count, lines } from "../../lib/data";
import { CoppiceError, messageOf, required } from "../../lib/errors";
import { writeAtomically } from "../../lib/files";
import type { Kube } from "../../lib/kube";
import { nameOf } from "../../lib/objects";
import { log, type Patience, persevere } from "../../lib/progress";
import type { Reveal } from "../../lib/secrets";
import { type InfrastructureName, INFRASTRUCTURES } from "./infrastructure";
import type { Tenancy } from "./infrastructure/lifecycle";
import type { Cluster } from "./model";
import { CLUSTER_TYPE, MACHINE_TYPE } from "./objects";
import { awaitCluster } from "./rollout";

/** One cluster's place in its cloud, as steps get it. It holds credentials. This is a stored format. */
export interface Tenant {
  readonly infrastructure: InfrastructureName;
  readonly cluster: string;
  readonly site: unknown;
}

/** Undefined for an infrastructure that has no such notion. */
export function tenantOf(cluster: Cluster, reveal: Reveal): Tenant | undefined {
  const { infrastructure } = cluster.settings;
  const { tenancy } = INFRASTRUCTURES[infrastructure].lifecycle;
  return tenancy && { infrastructure, cluster: cluster.name, site: tenancy.siteOf(cluster, reveal) };
}

export const tenancyOf = ({ infrastructure }: Tenant): Tenancy =>
  required(INFRASTRUCTURES[infrastructure].lifecycle.tenancy, `The cloud of ${infrastructure}`);

export const nameTaken = (name: string, traces: readonly string[]): CoppiceError =>
  new CoppiceError(
    `A cluster named ${name} already exists (${traces.join(", ")}), and this stack's state does not have it. Nothing was changed.\n` +
      "Select the stack or backend that made it, or restore that state with `pulumi stack import`. For a second cluster, choose another name and address.",
  );

/** Refuses a workload cluster whose names something else has. `kube` is the management cluster. */
export async function claim(tenant: Tenant, kube: Kube): Promise<void> {
  const { cluster: name, site } = tenant;
  if (await kube.get(CLUSTER_TYPE, name, name)) return;
  // The namespace comes after a claim, and the support objects after that.
  const traces = await tenancyOf(tenant).traces(site, (await kube.get("namespace", name)) === undefined);
  if (traces.length > 0) throw nameTaken(name, traces);
}

/** Pulumi shows a step's lines only while it runs, so the list is also kept in the project's private folder. */
function reportVolumes(cluster: string, volumes: readonly string[]): void {
  if (volumes.length === 0) return;
  const file = path.resolve(".coppice", `volumes-of-${cluster}.txt`);
  writeAtomically(file, lines(...volumes));
  log(
    `${count(volumes.length, "volume")} of ${cluster} will stay in the cloud, as ${file} lists: ${volumes.join("; ")}`,
  );
}

/** Readies a cluster for its deletion, from inside. One that is broken must still be deletable. */
export async function vacate(tenant: Tenant, credentials: Credentials): Promise<void> {
  const tenancy = tenancyOf(tenant);
  const inside = await connect(credentials);
  try {
    reportVolumes(tenant.cluster, await persevere("its volumes", { seconds: 20 }, () => tenancy.retainVolumes(inside)));
  } catch (error) {
    log(`warning: the volumes of ${tenant.cluster} stay in the cloud, and cannot be listed. ${messageOf(error)}`);
    return;
  }
  await tenancy.deleteLoadBalancers(inside).catch((error: unknown) => {
    log(`warning: Coppice will delete what is left. ${messageOf(error)}`);
  });
}

/** Deletes a Cluster and waits until it is gone, with all that its workloads made in the cloud. */
export function deleteAndSweep(kube: Kube, name: string, tenant: Tenant | undefined, timeout: Patience): Promise<void> {
  return awaitCluster(kube, name, "the machines to be deleted", timeout, async () => {
    const left = await kube.list(`${CLUSTER_TYPE},${MACHINE_TYPE}`, { namespace: name });
    await kube.delete(left.filter(({ kind, metadata }) => kind === "Cluster" && !metadata.deletionTimestamp));
    // A cloud controller that still runs would make them again.
    const isEmpty = left.every(({ kind }) => kind === "Cluster");
    const leftovers = tenant && isEmpty ? await tenancyOf(tenant).sweep(tenant.site) : [];
    return [...leftovers, ...left.map((item) => `${nameOf(item)} still exists`)];
  });
}
