import { ensureBootstrap, findBootstrap, identityOf } from "../../components/bootstrap-cluster/access";
import { pivot } from "../../components/management-cluster/pivot";
import { provision, type Provisioned, refuseSecondCluster } from "../../components/management-cluster/provision";
import {
  cleanup,
  isAbandoned,
  refuseOtherClusters,
  requireBootstrap,
  teardown,
  vacateWorkloads,
} from "../../components/management-cluster/teardown";
import type { StackInput } from "../../components/model/session";
import { clustersOf, protectedNamesOf } from "../../components/model/stack";
import { refuseProtected } from "../../components/plan/protect";
import { openSession } from "../../components/platform/session";
import type { Credentials } from "../../lib/credentials";

type WithCredentials = StackInput & { readonly credentials: Credentials };

export async function bootstrapStep(input: StackInput): Promise<string> {
  const session = openSession(input);
  const found = await findBootstrap(session);
  await refuseSecondCluster(session, found);
  return identityOf(found ?? (await ensureBootstrap(session)));
}

export const provisionStep = (input: StackInput & { readonly bootstrap: string }): Promise<Provisioned> =>
  provision(openSession(input), input.bootstrap);

export const pivotStep = (input: WithCredentials): Promise<void> => pivot(openSession(input), input.credentials);

export async function gateStep(input: WithCredentials): Promise<void> {
  const session = openSession(input);
  if (!isAbandoned(session)) refuseProtected(protectedNamesOf(session.stack));
  await refuseOtherClusters(
    session,
    input.credentials,
    clustersOf(session.stack).map(({ name }) => name),
  );
  await vacateWorkloads(session, input.credentials);
}

export const teardownStep = (input: WithCredentials): Promise<void> => teardown(openSession(input), input.credentials);

export const findBootstrapStep = (input: StackInput): Promise<void> => requireBootstrap(openSession(input));

export const cleanupStep = (input: StackInput): Promise<void> => cleanup(openSession(input));
