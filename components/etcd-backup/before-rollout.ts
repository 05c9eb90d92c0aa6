import { isDeepStrictEqual } from "node:util";
import { connect } from "../../lib/credentials";
import { CoppiceError, messageOf } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import type { KubeObject } from "../../lib/objects";
import { isListedIn } from "../../lib/process";
import { log, phase } from "../../lib/progress";
import { type ClusterKind, readAccess } from "../cluster/credentials";
import { distributionNamed } from "../cluster/distribution";
import { hasNode, machinesOf } from "../cluster/machines";
import { MACHINE_TYPE } from "../model/kinds";
import { takeSnapshot } from "./take";

const OVERRIDE = "COPPICE_SKIP_SNAPSHOT";

async function isOutdated(kube: Kube, item: KubeObject): Promise<boolean> {
  const contentOf = (found: KubeObject | undefined): unknown[] => [found?.spec, found?.data];
  return !isDeepStrictEqual(contentOf((await kube.live([item]))[0]), contentOf(await kube.preview(item)));
}

async function excuseFor(
  management: Kube,
  { name, distribution }: ClusterKind,
  plane: KubeObject,
): Promise<string | undefined> {
  if (isListedIn(OVERRIDE, name)) return `${OVERRIDE} names it`;
  if (!machinesOf(plane, await management.list(MACHINE_TYPE, { namespace: name })).some(hasNode))
    return "it has never come up";
  const { backups } = distributionNamed(distribution);
  const lacksBucket = backups?.by === "distribution" && backups.shownIn(plane)?.place === undefined;
  return lacksBucket ? "only its new machines will have the bucket" : undefined;
}

/** `plane` is the control plane as it runs, and `job` what this update would apply for backups. */
export async function snapshotBeforeRollout(
  management: Kube,
  cluster: ClusterKind,
  plane: KubeObject,
  job: readonly KubeObject[],
): Promise<void> {
  const { name, distribution } = cluster;
  const excuse = await excuseFor(management, cluster, plane);
  if (excuse !== undefined) {
    log(`warning: the control plane of ${name} is replaced with no snapshot, because ${excuse}.`);
    return;
  }
  const take = async (): Promise<string> => {
    const kube = await connect(await readAccess(management, cluster));
    // An update that turns backups on, or mends them, applies the job only after the rollout.
    for (const item of job) if (await isOutdated(kube, item)) await kube.apply([item]);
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
