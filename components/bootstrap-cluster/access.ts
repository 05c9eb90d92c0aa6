import { fingerprint } from "../../lib/data";
import { CoppiceError, required } from "../../lib/errors";
import { openKube } from "../../lib/kube";
import type { Kube } from "../../lib/kube/types";
import { type KubeObject, namespace, withLabels } from "../../lib/objects";
import { CLUSTER_TYPE } from "../model/kinds";
import type { Side } from "../model/lifecycle";
import type { Session } from "../model/session";
import { createKind, findKind } from "./kind";

/** Marks a namespace of the bootstrap cluster as one stack's. */
const STACK_LABEL = "coppice.dev/stack";

/** The bootstrap cluster, or undefined if it is kind and this machine does not have it. */
export async function findBootstrap(session: Session): Promise<Side | undefined> {
  const { kubeconfig } = session.stack.settings.bootstrap;
  if (kubeconfig) return { kube: openKube("the bootstrap cluster", session.reveal(kubeconfig)), host: "existing" };
  const kube = await findKind(session);
  return kube && { kube, host: "kind" };
}

export async function ensureBootstrap(session: Session): Promise<Side> {
  if (!session.stack.settings.bootstrap.kubeconfig) await createKind(session);
  return required(await findBootstrap(session), "The bootstrap cluster");
}

/** Tells one cluster from another of the same name. */
export const identityOf = async ({ kube }: Side): Promise<string> =>
  (await kube.get("namespace", "kube-system"))?.metadata.uid ?? "";

/** The Clusters in a namespace, or in all. A cluster that has no Cluster API has none. */
export async function clustersIn(kube: Kube, namespace = "*"): Promise<KubeObject[]> {
  const hasApi = (await kube.crdNames("cluster.x-k8s.io/provider=cluster-api")).includes(CLUSTER_TYPE);
  return hasApi ? kube.list(CLUSTER_TYPE, { namespace }) : [];
}

export const claimedNamespaces = ({ kube }: Side, { id }: Session): Promise<KubeObject[]> =>
  kube.list("namespaces", { selector: `${STACK_LABEL}=${fingerprint(id)}` });

const claimedNamespace = ({ id, stack }: Session): KubeObject =>
  withLabels(namespace(stack.management.name), { [STACK_LABEL]: fingerprint(id) });

/** Fails if the cluster's namespace there is another's, as it may be in a bootstrap cluster that stacks share. */
export async function refuseNamesake({ kube }: Side, session: Session): Promise<void> {
  const wanted = claimedNamespace(session);
  const [found] = await kube.live([wanted]);
  if (found && found.metadata.labels?.[STACK_LABEL] !== fingerprint(session.id))
    throw new CoppiceError(
      `The bootstrap cluster has a namespace ${wanted.metadata.name} that is not this stack's. Use another bootstrap cluster or, for a new stack, choose another cluster.name.`,
    );
}

/** Takes the cluster's namespace for this stack. */
export async function claimNamespace(side: Side, session: Session): Promise<void> {
  await refuseNamesake(side, session);
  // A manager of its own, so that applying the cluster's objects does not drop the label.
  await side.kube.apply([claimedNamespace(session)], { fieldManager: "coppice-claim" });
}
