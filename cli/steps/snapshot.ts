import type { ClusterKind } from "../../components/cluster/credentials";
import { snapshotBeforeRollout } from "../../components/etcd-backup/before-rollout";
import { isControlPlane } from "../../components/model/kinds";
import { willRoll } from "../../components/plan/pending-rollout";
import { connect, type Credentials } from "../../lib/credentials";
import type { KubeObject } from "../../lib/objects";
import type { Timeout } from "../../lib/progress";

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
  for (const pool of objects.filter(isControlPlane))
    for (const live of (await willRoll(kube, pool, objects, timeout)) ? await kube.live([pool]) : [])
      await snapshotBeforeRollout(kube, cluster, live, job);
}
