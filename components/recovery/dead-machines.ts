import { messageOf } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import type { KubeObject, ObjectOf } from "../../lib/objects";
import { log, retry, type Timeout, waitFor } from "../../lib/progress";
import type { Cluster } from "../model/cluster";

const NO_WAITING = {
  "machine.cluster.x-k8s.io/exclude-node-draining": "",
  "machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach": "",
};

/** Deletes Machines whose nodes are gone, and so can be neither drained nor asked about their volumes. */
export async function deleteDeadMachines(kube: Kube, machines: readonly KubeObject[]): Promise<void> {
  for (const machine of await kube.live(machines)) await kube.patch(machine, { metadata: { annotations: NO_WAITING } });
  await kube.delete(machines);
}

const POWER_OFF = { seconds: 120 };

/**
 * Keeps the servers of a control plane's dead Machines from booting. Two that did would have a quorum on the old data,
 * take the API's address, and run the old cluster's controllers.
 */
export async function fenceHosts(
  management: Kube,
  { name, infrastructure: { inventory } }: Cluster,
  dead: readonly ObjectOf<"Machine">[],
  timeout: Timeout,
): Promise<void> {
  if (!inventory) return;
  const fence = (): Promise<string[]> => inventory.fence(management, name, dead);
  await retry("the dead Machines' hosts to be held off", timeout, fence);
  // A dead server's BMC may be dead too, and then its last known state never changes.
  await waitFor("the dead Machines' hosts to go off", POWER_OFF, fence).catch((error: unknown) =>
    log(`warning: ${messageOf(error)}\nMake sure that no such server runs, or boots.`),
  );
}
