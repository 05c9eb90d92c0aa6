import { type ClusterKind, readAccess } from "../../components/cluster/credentials";
import { rewriteSecrets } from "../../components/cluster/security/rewrite";
import { droppedKeys, keysRunningIn, requireSafeKeys, type WantedKeys } from "../../components/plan/encryption";
import { observeLive } from "../../components/plan/live";
import { runningAmong } from "../../components/plan/running";
import { connect, type Credentials } from "../../lib/credentials";
import { phase, retry, type Timeout } from "../../lib/progress";

interface Input {
  readonly credentials: Credentials;
  readonly timeout: Timeout;
}

export async function rewriteSecretsStep({ credentials, timeout }: Input): Promise<void> {
  await phase(`Rewriting the Secrets of ${credentials.cluster}`, async () =>
    rewriteSecrets(await connect(credentials), timeout),
  );
}

export async function keysStep({
  credentials,
  clusters,
  timeout,
}: Input & { clusters: (ClusterKind & WantedKeys)[] }): Promise<void> {
  const kube = await connect(credentials);
  const running = runningAmong(await retry("the control planes", timeout, () => observeLive(kube, [])));
  for (const cluster of clusters) requireSafeKeys(running.get(cluster.name), cluster);
  // A restore, or an update that failed, may have left Secrets under a key that nothing writes with any more.
  for (const cluster of clusters)
    if (droppedKeys(keysRunningIn(running.get(cluster.name)), cluster.keys).length > 0)
      await rewriteSecretsStep({ credentials: await readAccess(kube, cluster), timeout });
}
