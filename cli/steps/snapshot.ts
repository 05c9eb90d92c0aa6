import type { ClusterKind } from "../../components/cluster/credentials";
import { snapshotBeforeRollout } from "../../components/etcd-backup/before-rollout";
import { isControlPlane } from "../../components/model/kinds";
import { reasonsToRoll } from "../../components/plan/pending-rollout";
import { connect, type Credentials } from "../../lib/credentials";
import { messageOf } from "../../lib/errors";
import { isRefusal } from "../../lib/kube/errors";
import type { KubeObject } from "../../lib/objects";
import { PermanentError, retry, type Timeout } from "../../lib/progress";

interface Input {
  readonly credentials: Credentials;
  readonly cluster: ClusterKind;
  /** The control plane as it is about to be applied, with its templates. */
  readonly objects: readonly KubeObject[];
  readonly job: readonly KubeObject[];
  readonly timeout: Timeout;
}

export async function snapshotStep({ credentials, cluster, objects, job, timeout }: Input): Promise<void> {
  const kube = await connect(credentials);
  for (const pool of objects.filter(isControlPlane)) {
    const reasons = await retry("a dry run of the control plane", timeout, () =>
      reasonsToRoll(kube, pool, objects).catch((error: unknown) => {
        throw isRefusal(error) ? new PermanentError(messageOf(error)) : error;
      }),
    );
    for (const live of reasons.length > 0 ? await kube.live([pool]) : [])
      await snapshotBeforeRollout(kube, cluster, live, job);
  }
}
