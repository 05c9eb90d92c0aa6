import { CoppiceError, messageOf, required } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { asKind, type KubeObject, nameOf, object, unmet } from "../../lib/objects";
import { CONTROL_PLANE_ROLE } from "../../lib/pods";
import type { RunOptions } from "../../lib/process";
import { log, retry, type Timeout, waitFor } from "../../lib/progress";
import { awaitGone } from "../../lib/readiness";
import { hostPod } from "./host-pod";
import { ETCD_CLIENT, snapshotProgramOf } from "./objects";

export const SYSTEM = "kube-system";
/** Inside etcd's own folder: its pod sees it, and the swap is a rename within one file system. */
export const WORK = "/var/lib/etcd/coppice-restore";

/** One etcd member of a kubeadm cluster. */
export interface Member {
  readonly node: string;
  readonly name: string;
  readonly peerUrl: string;
  readonly image: string;
}

/** Reads a member from its pod, or from that pod's manifest. kubeadm names each member after its node. */
export function memberIn(pod: KubeObject | undefined, where: string): Member {
  const container = asKind(pod, "Pod")?.spec?.containers?.[0];
  const { command = [], image = "" } = required(container, `The etcd pod of ${where}`);
  const flag = (name: string): string =>
    required(
      command.find((arg) => arg.startsWith(`--${name}=`)),
      `etcd's --${name}`,
    ).slice(name.length + 3);
  if (flag("data-dir") !== "/var/lib/etcd")
    throw new CoppiceError(`A restore needs etcd's data in /var/lib/etcd, found ${flag("data-dir")}`);
  return { node: flag("name"), name: flag("name"), peerUrl: flag("initial-advertise-peer-urls"), image };
}

/** `advice` is for a node that is not Ready. */
export async function membersOf(kube: Kube, ...advice: string[]): Promise<Member[]> {
  const nodes = await kube.list("nodes", { selector: CONTROL_PLANE_ROLE });
  const problems = nodes.flatMap((node) => unmet(node, "Ready"));
  if (problems.length > 0)
    throw new CoppiceError(
      [`A restore through the API needs every control plane node: ${problems.join("; ")}`, ...advice].join("\n"),
    );
  return Promise.all(
    nodes.map(async ({ metadata: { name: node } }) => ({
      ...memberIn(await kube.get("pod", `etcd-${node}`, SYSTEM), node),
      node,
    })),
  );
}

/** Those that still have a Node. Once Cluster API is resumed, it may remove a member. */
export async function remaining<T extends Member>(kube: Kube, members: readonly T[]): Promise<T[]> {
  const nodes = (await kube.list("nodes")).map(({ metadata }) => metadata.name);
  return members.filter(({ node }) => nodes.includes(node));
}

/** Every watcher must see the revision go forward, or it would keep its newer cache. */
const REVISION_MARGIN = 1_000_000_000;

/** Makes a member's data for a new etcd cluster, from the snapshot in its work folder. `revision` is the last one served. */
export const restoreCommand = (member: Member, members: readonly Member[], id: string, revision: number): string[] => [
  ...[snapshotProgramOf(member.image), "snapshot", "restore", `${WORK}/snapshot.db`],
  `--data-dir=${WORK}/restored`,
  `--name=${member.name}`,
  `--initial-advertise-peer-urls=${member.peerUrl}`,
  `--initial-cluster=${members.map(({ name, peerUrl }) => `${name}=${peerUrl}`).join(",")}`,
  `--initial-cluster-token=${id}`,
  ...[`--bump-revision=${revision + REVISION_MARGIN}`, "--mark-compacted"],
];

export const execIn = (
  kube: Kube,
  pod: string,
  command: readonly string[],
  options: RunOptions = {},
): Promise<string> => kube.exec(SYSTEM, pod, command, { timeoutSeconds: 1800, ...options });

export const liveEtcdctl = (kube: Kube, { node }: Member, ...args: string[]): Promise<string> =>
  execIn(kube, `etcd-${node}`, ["etcdctl", ...ETCD_CLIENT, ...args]);

const helperOf = ({ node }: Member): KubeObject =>
  object(
    "v1",
    "Pod",
    { name: `coppice-restore-${node}`, namespace: SYSTEM },
    // A node that switches late stops every container, this one included.
    { spec: { ...hostPod(["tail", "-f", "/dev/null"]), restartPolicy: "Always", nodeName: node } },
  );

/** Runs a shell script as root on a member's node. Its helper pod must be running. */
export const onNode = (kube: Kube, member: Member, script: string, options?: RunOptions): Promise<string> =>
  execIn(kube, helperOf(member).metadata.name, ["nsenter", "-t", "1", "-m", "--", "/bin/sh", "-ec", script], options);

export async function removePods(kube: Kube, pods: readonly KubeObject[], timeout: Timeout): Promise<void> {
  await retry("the restore's pods to be deleted", timeout, () => kube.delete(pods));
  await awaitGone(kube, "the restore's pods to end", pods, timeout);
}

/** Runs pods for as long as some work takes, in place of any that an interrupted restore left. */
export async function withPods<T>(
  kube: Kube,
  pods: readonly KubeObject[],
  timeout: Timeout,
  work: () => Promise<T>,
): Promise<T> {
  await removePods(kube, pods, timeout);
  try {
    await retry("the restore's pods to be created", timeout, () => kube.apply(pods));
    await waitFor("the restore's pods", timeout, async () =>
      (await kube.live(pods)).flatMap((pod) => unmet(pod, "Ready")),
    );
    return await work();
  } finally {
    // A failure here must not hide the work's own. The next restore removes what is left.
    await kube.delete(pods).catch((error: unknown) => log(`Left ${pods.map(nameOf).join(", ")}: ${messageOf(error)}`));
  }
}

/** The pods that were made in one copy of etcd's data are gone once the API serves the other. */
export async function replaceLostHelpers(kube: Kube, members: readonly Member[]): Promise<void> {
  const helpers = members.map(helperOf);
  const found = (await kube.live(helpers)).map(nameOf);
  await kube.apply(helpers.filter((pod) => !found.includes(nameOf(pod))));
}

export const withHelpers = <T>(
  kube: Kube,
  members: readonly Member[],
  timeout: Timeout,
  work: () => Promise<T>,
): Promise<T> => withPods(kube, members.map(helperOf), timeout, work);
