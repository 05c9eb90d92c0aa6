// Whether the control plane has started on restored data. That data has the pods' statuses as they were in the snapshot,
// so a status counts only once it names the containers that run now.
import type { Kube } from "../../lib/kube/types";
import { ofKind, type ObjectOf, unmet } from "../../lib/objects";
import { type Timeout, waitFor } from "../../lib/progress";
import { type Member, remaining, SYSTEM } from "./members";
import type { Reached } from "./shells";

/** Those that Cluster API requires of a kubeadm control plane's machine. */
const STATIC_PODS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
/** Those that serve no data. */
const CONTROLLERS = ["kube-controller-manager", "kube-scheduler"];

const podsOf = ({ node }: Member, names = STATIC_PODS): string[] => names.map((name) => `${name}-${node}`);

const listPods = async (kube: Kube): Promise<ObjectOf<"Pod">[]> =>
  ofKind(await kube.list("pods", { namespace: SYSTEM, selector: "tier=control-plane" }), "Pod");

function podObstacles(name: string, pods: readonly ObjectOf<"Pod">[], running: readonly string[]): string[] {
  const pod = pods.find(({ metadata }) => metadata.name === name);
  if (!pod) return [`Pod ${name} does not exist`];
  const notReady = unmet(pod, "Ready");
  if (notReady.length > 0) return notReady;
  const containers = pod.status?.containerStatuses ?? [];
  const isCurrent = containers.some(({ containerID }) => running.some((id) => containerID?.endsWith(`://${id}`)));
  return isCurrent ? [] : [`Pod ${name} has not been Ready since its node changed its data`];
}

/** The controllers that are not Ready on the live data. Other data may not cure them, and a rollout needs Cluster API. */
export async function failingPods(kube: Kube, members: readonly Member[]): Promise<string[]> {
  const pods = await listPods(kube);
  const ready = pods.filter((pod) => unmet(pod, "Ready").length === 0).map(({ metadata }) => metadata.name);
  return members.flatMap((member) => podsOf(member, CONTROLLERS)).filter((name) => !ready.includes(name));
}

async function obstaclesOf(
  kube: Kube,
  members: readonly Reached[],
  counts: (pod: string) => boolean,
): Promise<string[]> {
  const pods = await listPods(kube);
  const obstacles: string[] = [];
  for (const member of members) {
    const names = podsOf(member).filter(counts);
    if (names.length === 0) continue;
    const running = (await member.shell.run("crictl ps --quiet")).trim().split(/\s+/);
    obstacles.push(...names.flatMap((name) => podObstacles(name, pods, running)));
  }
  return obstacles;
}

/** Comes before Cluster API is resumed, which would act on the snapshot's statuses, and may remove a member. */
export const awaitStaticPods = (
  kube: Kube,
  members: readonly Reached[],
  timeout: Timeout,
  failing: readonly string[] = [],
): Promise<void> =>
  waitFor("the control plane's pods", timeout, () => obstaclesOf(kube, members, (pod) => !failing.includes(pod)));

/** Comes after the resume. Each pod that was failing must be Ready, or have gone with its node. */
export async function awaitFailingPods(
  kube: Kube,
  members: readonly Reached[],
  timeout: Timeout,
  failing: readonly string[],
): Promise<void> {
  if (failing.length === 0) return;
  await waitFor("the pods that were failing before the restore", timeout, async () =>
    obstaclesOf(kube, await remaining(kube, members), (pod) => failing.includes(pod)),
  );
}
