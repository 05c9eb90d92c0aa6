// A cluster in a cloud that it shares: it takes nothing that is another's, and leaves nothing but users' data.
import { CoppiceError, required } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { componentOf } from "../../lib/objects";
import type { Timeout } from "../../lib/progress";
import type { Reveal } from "../../lib/secrets";
import type { Cluster } from "../model/cluster";
import { INFRASTRUCTURE_GROUP } from "../model/infrastructure";
import { CLUSTER_TYPE } from "../model/kinds";
import type { Tenancy } from "../model/lifecycle";
import { infrastructureNamed } from "./infrastructure";

/** One cluster's place in its cloud, as steps get it. It holds credentials. This is a stored format. */
export interface Tenant {
  readonly infrastructure: string;
  readonly cluster: string;
  readonly site: unknown;
}

/** Undefined for an infrastructure that has no such notion. */
export function tenantOf(cluster: Cluster, reveal: Reveal): Tenant | undefined {
  const { infrastructure } = cluster.settings;
  const { tenancy } = cluster.infrastructure.lifecycle;
  return tenancy && { infrastructure, cluster: cluster.name, site: tenancy.siteOf(cluster, reveal) };
}

export const tenancyOf = ({ infrastructure }: Tenant): Tenancy =>
  required(infrastructureNamed(infrastructure).lifecycle.tenancy, `The cloud of ${infrastructure}`);

export const nameTaken = (name: string, traces: readonly string[]): CoppiceError =>
  new CoppiceError(
    `A cluster named ${name} already exists (${traces.join(", ")}), and this stack's state does not have it. Nothing was changed.\n` +
      "Select the stack or backend that made it. If that state is lost, rebuild it with `coppice adopt --kubeconfig FILE`; if the machines are lost too, see `coppice recover`. " +
      "For a second cluster, choose another name and address.",
  );

async function refuseTraces(tenant: Tenant, withSupport: boolean): Promise<void> {
  const traces = await tenancyOf(tenant).traces(tenant.site, withSupport);
  if (traces.length > 0) throw nameTaken(tenant.cluster, traces);
}

/** Refuses a workload cluster whose names something else has. `kube` is the management cluster. */
export async function claim(tenant: Tenant, kube: Kube): Promise<void> {
  const { cluster: name } = tenant;
  const held = await kube.get(CLUSTER_TYPE, name, name);
  if (held && !componentOf(held)) throw nameTaken(name, [`${kube.name} has a Cluster ${name}/${name}`]);
  // The namespace comes after a claim, and the support objects after that.
  if (!held) await refuseTraces(tenant, (await kube.get("namespace", name)) === undefined);
}

/** The last step before the provider gets the cluster. The claim may be from a run of long ago. */
export async function attach(tenant: Tenant, kube: Kube, timeout: Timeout): Promise<void> {
  const type = `${infrastructureNamed(tenant.infrastructure).clusterKind}.${INFRASTRUCTURE_GROUP}`;
  if (!(await kube.get(type, tenant.cluster, tenant.cluster))) await refuseTraces(tenant, false);
  await infrastructureNamed(tenant.infrastructure).lifecycle.awaitSupport?.(tenant.cluster, kube, timeout);
  await tenancyOf(tenant).keepAddresses(tenant.cluster, kube);
  await tenancyOf(tenant).attach(tenant.site);
}
