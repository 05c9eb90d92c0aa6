// Gives the deletes today's way to reach what they delete.
import { isDeepStrictEqual } from "node:util";
import { findBootstrap } from "../../components/bootstrap-cluster/access";
import { tenancyOf, type Tenant, tenantOf } from "../../components/cluster/tenancy";
import {
  canReplaceBootstrap,
  isSameSite,
  machinesOf,
  notShown,
  renewSecrets,
} from "../../components/management-cluster/renewal";
import type { Cluster } from "../../components/model/cluster";
import { type Session, type StackInput, timeoutOf } from "../../components/model/session";
import { clustersOf } from "../../components/model/stack";
import { pathText } from "../../components/platform/issues";
import { restoreVersion, sessionOf } from "../../components/platform/session";
import {
  BOOTSTRAP_KUBECONFIG,
  namesake,
  renew,
  renewableSettings,
  type Renewal,
  renewalsOf,
} from "../../components/platform/today";
import { connect, type Credentials } from "../../lib/credentials";
import { plain } from "../../lib/data";
import { required } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { log, type Timeout } from "../../lib/progress";
import { revealFrom, secretNamesIn } from "../../lib/secrets";
import { firstLine, readToday } from "./stack-file";

/** Whether a check of today's credentials passed. If not, says why the stored ones stay. */
async function passes(what: string, cluster: string, check: () => Promise<boolean>): Promise<boolean> {
  const doubt = await check().then(
    (isSame) => (isSame ? undefined : notShown(cluster)),
    (error: unknown) => `today's do not work: ${firstLine(error)}`,
  );
  if (doubt !== undefined) log(`warning: using the stored credentials for ${what}, because ${doubt}.`);
  return doubt === undefined;
}

async function holdersOf(session: Session, credentials: Credentials | undefined): Promise<Kube[]> {
  const bootstrap = await findBootstrap(session);
  return [...(credentials ? [await connect(credentials)] : []), ...(bootstrap ? [bootstrap.kube] : [])];
}

/** The stored session, with what today's stack file says of how to reach things. */
export async function openCurrentSession(input: StackInput & { readonly credentials?: Credentials }): Promise<Session> {
  const { id, credentials } = input;
  const stored = restoreVersion(input);
  const before = sessionOf(id, stored);
  const { name } = stored.stack.management;
  const today = await readToday({ id, management: name }, ({ stack }) => renewableSettings(stored.stack, stack));
  if (!today) return before;

  const renewals = renewalsOf(stored, today);
  let taken = renewals.filter(({ state }) => state === "changed");
  const now = (): Session => sessionOf(id, renew(stored, today, taken));
  const drop = (isDoubtful: (item: Renewal) => boolean): void =>
    void (taken = taken.filter((item) => !isDoubtful(item)));

  const isKubeconfig = ({ path }: Renewal): boolean => path === BOOTSTRAP_KUBECONFIG;
  if (
    taken.some(isKubeconfig) &&
    !(await passes("the bootstrap cluster", name, () => canReplaceBootstrap(before, now(), credentials)))
  )
    drop(isKubeconfig);

  const isAtSameSite = async (cluster: Cluster): Promise<boolean> => {
    const session = now();
    const tenant = tenantOf(required(namesake(session.stack, cluster), cluster.name), session.reveal);
    if (!tenant) return true;
    const machines = await machinesOf(cluster.name, await holdersOf(session, credentials));
    return isSameSite(tenant, { stored: tenantOf(cluster, before.reveal)?.site, machines });
  };
  const renewed: string[] = [];
  for (const cluster of clustersOf(stored.stack)) {
    const isOwn = (item: Renewal): boolean => item.cluster === cluster.name;
    const own = renewals.filter(isOwn);
    // Only a cloud's credentials are tried first, so others must be news before they overwrite a Secret.
    const isNews = tenantOf(cluster, before.reveal) ? own.length > 0 : taken.some(isOwn);
    if (taken.some(isOwn) && !(await passes(cluster.name, cluster.name, () => isAtSameSite(cluster)))) drop(isOwn);
    else if (isNews && own.every(({ state }) => state !== "unreadable")) renewed.push(cluster.name);
  }

  if (taken.length > 0) log(`Using today's ${taken.map(({ path }) => pathText(path)).join(", ")}.`);
  return { ...now(), renewed };
}

interface WorkloadInput {
  /** The stack's. An earlier release stored none. */
  readonly id?: string;
  readonly credentials: Credentials;
  readonly timeout: Timeout;
  readonly tenant?: Tenant;
}

/** The same for a delete that knows only a workload cluster. Its cloud's provider gets today's credentials too. */
export async function withToday<Input extends WorkloadInput>(name: string, input: Input): Promise<Input> {
  const { id, credentials, tenant: stored } = input;
  const clusterIn = ({ workloads }: Session["stack"]): Cluster =>
    required(
      workloads.find((item) => item.name === name),
      name,
    );
  const needs = ({ own, proxy }: Cluster): unknown => [own, proxy];
  const clues = { id, management: credentials.cluster, credentials, workload: name };
  const today = await readToday(clues, ({ stack }) => needs(clusterIn(stack)));
  if (!today) return input;

  const [cluster, reveal] = [clusterIn(today.stack), revealFrom(today.secrets)];
  // The default grows with the number of machines, and the file may now list fewer than there are.
  const timeout = today.stack.settings.timeouts.machines ? timeoutOf(today.stack, "machines", cluster) : input.timeout;
  if (timeout.seconds !== input.timeout.seconds) log("Using today's timeouts.");
  const isReadable = secretNamesIn(needs(cluster)).every((secret) => secret in today.secrets);
  const current = isReadable ? tenantOf(cluster, reveal) : undefined;
  if (!isReadable || current?.infrastructure !== stored?.infrastructure) return { ...input, timeout };

  const kube = await connect(credentials);
  const tenant = stored && {
    ...stored,
    site: tenancyOf(stored).renewal?.withAccessOf(stored.site, current?.site) ?? stored.site,
  };
  if (tenant && !isDeepStrictEqual(plain(tenant), stored)) {
    const check = async (): Promise<boolean> =>
      isSameSite(tenant, { stored: stored.site, machines: await machinesOf(name, [kube]) });
    if (!(await passes(name, name, check))) return { ...input, timeout };
    log(`Using today's way to reach the cloud of ${name}.`);
  }
  if (tenant) await renewSecrets(kube, cluster, reveal);
  return { ...input, timeout, tenant };
}
