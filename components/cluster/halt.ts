// A cluster that its infrastructure has stopped, as Docker does with all containers when it restarts.
import { connect, type Credentials } from "../../lib/credentials";
import { QUICK } from "../../lib/kube";
import type { Cluster } from "../model/cluster";

export const isSilent = async (credentials: Credentials): Promise<boolean> =>
  (await connect(credentials, QUICK)).checkReady().then(
    () => false,
    () => true,
  );

/** What the infrastructure says of a cluster whose API is silent. One that cannot be asked says nothing. */
export const explainSilence = async (cluster: Cluster, credentials: Credentials): Promise<string | undefined> =>
  cluster.infrastructure.lifecycle.halt?.(credentials, cluster.distribution).catch(() => undefined);

/** Why the cluster has stopped, if it has. Silence alone is no reason, and nor is a restart that it has survived. */
export async function haltOf(cluster: Cluster, credentials: Credentials): Promise<string | undefined> {
  const reason = await explainSilence(cluster, credentials);
  return reason !== undefined && (await isSilent(credentials)) ? reason : undefined;
}
