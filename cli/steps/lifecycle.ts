import { ensureBootstrap, findBootstrap, identityOf } from "../../components/bootstrap-cluster/access";
import { isAbandoned, removeHalted } from "../../components/management-cluster/loss";
import { letGo, pivot } from "../../components/management-cluster/pivot";
import {
  provision,
  type Provisioned,
  refuseRecovering,
  refuseSecondCluster,
} from "../../components/management-cluster/provision";
import {
  abandonWorkloads,
  cleanup,
  refuseOtherClusters,
  renewWorkloadSecrets,
  requireBootstrap,
  teardown,
  vacateWorkloads,
} from "../../components/management-cluster/teardown";
import type { Session, StackInput } from "../../components/model/session";
import { clustersOf, protectedNamesOf } from "../../components/model/stack";
import { refuseProtected } from "../../components/plan/protect";
import { adoptionOf } from "../../components/platform/adoption";
import { openSession } from "../../components/platform/session";
import type { Credentials } from "../../lib/credentials";

type WithCredentials = StackInput & { readonly credentials: Credentials };

const current = async (input: StackInput): Promise<Session> => (await import("./today.js")).openCurrentSession(input);

export async function bootstrapStep(input: StackInput): Promise<string> {
  const session = openSession(input);
  if (adoptionOf(session.stack.management.name)) return "adopted";
  const found = await findBootstrap(session);
  await refuseSecondCluster(session, found);
  return identityOf(found ?? (await ensureBootstrap(session)));
}

export async function provisionStep(input: StackInput & { readonly bootstrap: string }): Promise<Provisioned> {
  const session = openSession(input);
  return adoptionOf(session.stack.management.name)?.provisioned ?? provision(session, input.bootstrap);
}

export async function pivotStep(input: WithCredentials): Promise<boolean> {
  const session = openSession(input);
  return !adoptionOf(session.stack.management.name) && pivot(session, input.credentials);
}

/** `due` is what the pivot printed. That of an earlier release printed nothing, and did this itself. */
export async function letGoStep(input: StackInput & { readonly due: string }): Promise<void> {
  if (input.due === "true") await letGo(openSession(input));
}

export async function gateStep(input: WithCredentials): Promise<void> {
  const stored = openSession(input);
  if (!isAbandoned(stored)) refuseProtected(protectedNamesOf(stored.stack));
  const session = await current(input);
  if (!isAbandoned(session)) await refuseRecovering(session, await findBootstrap(session));
  await removeHalted(session, input.credentials);
  await refuseOtherClusters(
    session,
    input.credentials,
    clustersOf(session.stack).map(({ name }) => name),
  );
  await abandonWorkloads(session, input.credentials);
  await renewWorkloadSecrets(session, input.credentials);
  await vacateWorkloads(session, input.credentials);
}

export const teardownStep = async (input: WithCredentials): Promise<void> =>
  teardown(await current(input), input.credentials);

export const findBootstrapStep = async (input: StackInput): Promise<void> => requireBootstrap(await current(input));

export const cleanupStep = async (input: StackInput): Promise<void> => cleanup(await current(input));
