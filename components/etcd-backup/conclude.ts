// The last step of a restore, with or without the API: the old data goes only once the cluster is known to be healthy.
import { explained, messageOf } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { log, phase, retry, type Timeout } from "../../lib/progress";
import type { Cluster } from "../model/cluster";
import { remaining, WORK } from "./members";
import { pauseOf } from "./pause";
import type { Reached } from "./shells";
import { deleteRecord } from "./switch";
import { PROGRAMS, REMOVE_ALL } from "./switch-script";

interface Restored {
  readonly cluster: Cluster;
  readonly kube: Kube;
  readonly management: Kube;
  readonly ifUnhealthy?: string;
}

const FINISH_BY_HAND =
  "Restoring a snapshot again would undo what has been written since. To finish by hand, see docs/recovery.md.";

const CLEAN_UP = { seconds: 30 };

/** The restore has succeeded, and a rollout that went on after the resume may be draining a member. */
async function removeOldData(kube: Kube, members: readonly Reached[]): Promise<void> {
  log("The cluster is healthy, so the old data is removed.");
  for (const member of members)
    await retry("the old data to be removed", CLEAN_UP, async () => {
      for (const { shell } of await remaining(kube, [member])) await shell.run(REMOVE_ALL);
    }).catch((error: unknown) =>
      log(
        `warning: unless ${member.node} is being replaced, delete ${WORK} and ${PROGRAMS} there. ${messageOf(error)}`,
      ),
    );
}

/** Comes after the resume. `awaitHealth` waits for Cluster API's conditions, which it does not keep for a paused Cluster. */
export async function conclude(
  { cluster, kube, management, ifUnhealthy = FINISH_BY_HAND }: Restored,
  members: readonly Reached[],
  timeout: Timeout,
  title: string,
  awaitHealth: () => Promise<void>,
): Promise<void> {
  let isPaused: boolean | undefined;
  try {
    isPaused = (await retry("the Cluster to be read", timeout, () => pauseOf(management, cluster))) !== "none";
    if (!isPaused) await phase(title, awaitHealth);
    // The conditions may date from before the pause. And a load balancer can take out an API server that has just
    // restarted, while the connections that it has already made still work.
    await retry("the API to take new connections", timeout, () => kube.checkReady());
  } catch (error) {
    throw explained(
      error,
      `The data is restored${isPaused === false ? ", and Cluster API is resumed" : ""}. The nodes keep their old data in ${WORK}.`,
      ifUnhealthy,
    );
  }
  if (isPaused)
    log(
      `warning: ${cluster.name} stays paused, since this restore did not set that pause, so its health is unknown. Once it is resumed and healthy, delete ${WORK} and ${PROGRAMS} on its control plane nodes.`,
    );
  else await removeOldData(kube, members);
  await deleteRecord(kube);
}
