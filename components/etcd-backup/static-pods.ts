// Whether the control plane has started on restored data. That data has the pods' statuses as they were in the snapshot,
// so a status counts only once it names the containers that run now.
import type { Kube } from "../../lib/kube/types";
import { ofKind, type ObjectOf, unmet } from "../../lib/objects";
import { type Timeout, waitFor } from "../../lib/progress";
import { SYSTEM } from "./members";
import type { Reached } from "./shells";

/** Those that Cluster API requires of a kubeadm control plane's machine. */
const STATIC_PODS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

function podObstacles(name: string, pods: readonly ObjectOf<"Pod">[], running: readonly string[]): string[] {
  const pod = pods.find(({ metadata }) => metadata.name === name);
  if (!pod) return [`Pod ${name} does not exist`];
  const notReady = unmet(pod, "Ready");
  if (notReady.length > 0) return notReady;
  const containers = pod.status?.containerStatuses ?? [];
  const isCurrent = containers.some(({ containerID }) => running.some((id) => containerID?.endsWith(`://${id}`)));
  return isCurrent ? [] : [`Pod ${name} has not been Ready since its node changed its data`];
}

/** Comes before Cluster API is resumed, which would act on the snapshot's statuses, and may remove a member. */
export const awaitStaticPods = (kube: Kube, members: readonly Reached[], timeout: Timeout): Promise<void> =>
  waitFor("the control plane's pods", timeout, async () => {
    const pods = ofKind(await kube.list("pods", { namespace: SYSTEM, selector: "tier=control-plane" }), "Pod");
    const obstacles: string[] = [];
    for (const { node, shell } of members) {
      const running = (await shell.run("crictl ps --quiet")).trim().split(/\s+/);
      obstacles.push(...STATIC_PODS.flatMap((name) => podObstacles(`${name}-${node}`, pods, running)));
    }
    return obstacles;
  });
