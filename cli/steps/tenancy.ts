import { claim, deleteAndSweep, type Tenant, tenancyOf, vacate } from "../../components/cluster/tenancy";
import { connect, type Credentials } from "../../lib/credentials";
import type { Strings } from "../../lib/objects";
import { type Patience, phase } from "../../lib/progress";

export interface TenantInput {
  readonly tenant: Tenant;
  /** Of the management cluster, except for `vacate`. */
  readonly credentials: Credentials;
}

export const claimStep = async ({ tenant, credentials }: TenantInput): Promise<void> =>
  claim(tenant, await connect(credentials));

export const lookUpStep = ({ tenant }: Pick<TenantInput, "tenant">): Promise<Strings> =>
  tenancyOf(tenant).lookUp(tenant.site);

export const attachStep = async ({ tenant, credentials }: TenantInput): Promise<void> =>
  tenancyOf(tenant).attach(tenant.site, await connect(credentials));

export const vacateStep = ({ tenant, credentials }: TenantInput): Promise<void> => vacate(tenant, credentials);

export const releaseStep = ({ tenant, credentials, timeout }: TenantInput & { timeout: Patience }): Promise<void> =>
  phase(`Deleting ${tenant.cluster}`, async () =>
    deleteAndSweep(await connect(credentials), tenant.cluster, tenant, timeout),
  );
