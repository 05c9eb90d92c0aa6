import { abandonUnits, deleteAndSweep } from "../../components/cluster/deletion";
import { attach, claim, tenancyOf, type Tenant } from "../../components/cluster/tenancy";
import { deleteLoadBalancers, keepData, workloadOf } from "../../components/cluster/vacate";
import { givenUp } from "../../components/management-cluster/loss";
import { connect, type Credentials } from "../../lib/credentials";
import type { Strings } from "../../lib/objects";
import { phase, type Timeout } from "../../lib/progress";

export interface TenantInput {
  readonly tenant: Tenant;
  /** Of the management cluster. */
  readonly credentials: Credentials;
}

export const claimStep = async ({ tenant, credentials }: TenantInput): Promise<void> =>
  claim(tenant, await connect(credentials));

export const lookUpStep = ({ tenant }: Pick<TenantInput, "tenant">): Promise<Strings> =>
  tenancyOf(tenant).lookUp(tenant.site);

export const attachStep = async ({ tenant, credentials, timeout }: TenantInput & { timeout: Timeout }): Promise<void> =>
  attach(tenant, await connect(credentials), timeout);

export async function keepDataStep({
  credentials,
  staying,
}: {
  credentials: Credentials;
  staying: string[];
}): Promise<void> {
  const management = await connect(credentials);
  const abandoned = givenUp().filter((name) => !staying.includes(name));
  if (abandoned.length > 0) await abandonUnits(management, abandoned);
  await keepData(management, staying);
}

export async function releaseStep(input: TenantInput & { timeout: Timeout }): Promise<void> {
  const { tenant, credentials, timeout } = await (await import("./today.js")).withToday(input.tenant.cluster, input);
  await phase(`Deleting ${tenant.cluster}`, async () => {
    const management = await connect(credentials);
    const inside = await workloadOf(management, tenant.cluster);
    if (inside) await deleteLoadBalancers(tenant, inside);
    await deleteAndSweep(management, tenant.cluster, tenant, timeout);
  });
}
