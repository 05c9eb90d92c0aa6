import type { Kube } from "../../lib/kube/types";
import type { KubeObject } from "../../lib/objects";

const NO_WAITING = {
  "machine.cluster.x-k8s.io/exclude-node-draining": "",
  "machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach": "",
};

/** Deletes Machines whose nodes are gone, and so can be neither drained nor asked about their volumes. */
export async function deleteDeadMachines(kube: Kube, machines: readonly KubeObject[]): Promise<void> {
  for (const machine of await kube.live(machines)) await kube.patch(machine, { metadata: { annotations: NO_WAITING } });
  await kube.delete(machines);
}
