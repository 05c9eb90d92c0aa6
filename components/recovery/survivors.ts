// A recovery builds a cluster with the old one's authority and address, so nothing of the old one may be left to run.
import { within } from "../../lib/concurrency";
import type { Access } from "../../lib/credentials";
import { dig, unique, when } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { ApiError, type Kube } from "../../lib/kube";
import { answers } from "../../lib/network";
import { conditionOf, type KubeObject, nameOf, type ObjectOf, unmet, withOwned } from "../../lib/objects";
import { waitFor } from "../../lib/progress";
import type { Reveal } from "../../lib/secrets";
import type { Cluster } from "../model/cluster";
import { isPaused } from "../model/kinds";
import { machinesIn, quickly } from "./census";
import { clusterIn } from "./contents";

export const KUBELET_PORT = 10250;

/** Even an error from the API counts. A load balancer with nothing behind it, or another cluster's API, does not. */
export const isAnswering = async (access: Access): Promise<boolean> =>
  (await quickly(access)).checkReady().then(
    () => true,
    (error: unknown) => error instanceof ApiError,
  );

/** A bare-metal Machine lists the addresses that its host had when it was inspected. Its node has one from a pool. */
export function addressesOf(machine: ObjectOf<"Machine">, objects: readonly KubeObject[]): string[] {
  const listed = (machine.status?.addresses ?? []).filter(({ type }) => type === "InternalIP");
  const allocated = withOwned([machine], objects).filter(({ kind }) => kind === "IPAddress");
  const all = [...listed.map(({ address }) => address), ...allocated.map((item) => dig(item, "spec", "address"))];
  return unique(all.filter((address) => typeof address === "string").filter(Boolean));
}

/** A dead node stays Ready for about a minute: from its death, or from the switch of a restore that was cut short. */
const NOTICED = { seconds: 120 };

export const stillRuns = (machine: KubeObject, sign: string): CoppiceError =>
  new CoppiceError(
    `${nameOf(machine)} still runs ${sign}, so nothing was changed. Add it with --ssh, or shut it down.`,
  );

export const stillReady = (machine: KubeObject): CoppiceError => stillRuns(machine, "as a Ready Node");

export async function readyAmong(kube: Kube, machines: readonly ObjectOf<"Machine">[]): Promise<KubeObject[]> {
  const nodes = (await within(10, kube.list("nodes"))).filter((node) => unmet(node, "Ready").length === 0);
  return machines.filter(({ status }) => nodes.some(({ metadata }) => metadata.name === status?.nodeRef?.name));
}

/** If the API answers, this refuses a Machine whose Node stays Ready. */
export async function awaitMissed(
  kube: Kube,
  machines: readonly ObjectOf<"Machine">[],
): Promise<{ hasWaited: boolean }> {
  let ready = await readyAmong(kube, machines).catch((): KubeObject[] => []);
  if (ready.length === 0) return { hasWaited: false };
  await waitFor("the nodes that were left out to be missed", NOTICED, async () => {
    ready = await readyAmong(kube, machines);
    return ready.map((machine) => `${nameOf(machine)} has a Ready Node`);
  }).catch((error: unknown) => {
    throw ready[0] ? stillReady(ready[0]) : error;
  });
  return { hasWaited: true };
}

export const stillAnswers = ({ cluster, server }: Access): CoppiceError =>
  new CoppiceError(
    `${cluster} still answers at ${server}, so nothing was changed. To put its data back, use \`coppice backup restore\`; ` +
      "for a lost state, `coppice adopt`.",
  );

async function kubeletsOf(cluster: KubeObject, objects: readonly KubeObject[]): Promise<string[]> {
  const addresses = machinesIn(objects, cluster).flatMap((machine) => addressesOf(machine, objects));
  const found = addresses.map(async (address) => when(await answers(address, KUBELET_PORT), address));
  return (await Promise.all(found)).flat();
}

/** Where the infrastructure cannot list servers, the machines among the cluster's last known `objects` are asked. */
export async function refuseSurvivors(cluster: Cluster, objects: readonly KubeObject[], reveal: Reveal): Promise<void> {
  const old = clusterIn(objects, cluster.name);
  const servers = await cluster.infrastructure.lifecycle.servers?.(cluster, reveal);
  const left = servers ?? (old ? await kubeletsOf(old, objects) : []);
  // The management cluster would turn a workload cluster's hosts on again.
  const toStop = cluster.isManagement ? "power them off" : "stop and disable their kubelets";
  if (left.length > 0)
    throw new CoppiceError(
      `${cluster.name} still has machines (${left.join(", ")}), so nothing was changed. If one of its control plane runs, use ` +
        `\`coppice backup restore\`. Otherwise ${servers ? "delete them" : toStop}, and run this again.`,
    );
}

/** The management cluster may reach a workload cluster that this machine cannot. A paused Cluster's status is old. */
export function refuseConnected(cluster: KubeObject | undefined): void {
  if (cluster && !isPaused(cluster) && conditionOf(cluster, "RemoteConnectionProbe")?.status === "True")
    throw new CoppiceError(
      `The management cluster says that it still reaches ${cluster.metadata.name}, so nothing was changed. It notices a loss within a minute or two.`,
    );
}
