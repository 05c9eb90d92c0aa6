import { connect } from "../../lib/credentials";
import { CoppiceError, messageOf } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import type { KubeObject } from "../../lib/objects";
import { isListedIn } from "../../lib/process";
import { log, phase } from "../../lib/progress";
import { type ClusterKind, readAccess } from "../cluster/credentials";
import { distributionNamed } from "../cluster/distribution";
import { takeSnapshot } from "./take";

const OVERRIDE = "COPPICE_SKIP_SNAPSHOT";

/** `plane` is the control plane as it runs, and `job` what this update would apply for backups. */
export async function snapshotBeforeRollout(
  management: Kube,
  cluster: ClusterKind,
  plane: KubeObject,
  job: readonly KubeObject[],
): Promise<void> {
  const { name, distribution } = cluster;
  const skip = (why: string): void =>
    log(`warning: the control plane of ${name} is replaced with no snapshot, because ${why}.`);
  if (isListedIn(OVERRIDE, name)) return skip(`${OVERRIDE} names it`);
  const { backups } = distributionNamed(distribution);
  if (backups?.by === "distribution" && backups.shownIn(plane)?.place === undefined)
    return skip("only its new machines will have the bucket");
  const take = async (): Promise<string> => {
    const kube = await connect(await readAccess(management, cluster));
    // The update that turns backups on applies the job only after the rollout.
    if ((await kube.live(job)).length < job.length) await kube.apply(job);
    return takeSnapshot(kube, distribution);
  };
  log(
    await phase(`Taking a snapshot of ${name} before its control plane is replaced`, take).catch((error: unknown) => {
      throw new CoppiceError(
        `The control plane of ${name} was left as it is, because no snapshot could be taken first. ${messageOf(error)}\n` +
          `Mend the backups or, to go on without a snapshot, set ${OVERRIDE}=${name}.`,
      );
    }),
  );
}
