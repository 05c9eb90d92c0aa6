// A restore of a kubeadm cluster that has no API: etcd has lost its quorum, or its data. The members that can be reached
// become a new etcd cluster, and Cluster API replaces the others.
import path from "node:path";
import { unique } from "../../lib/data";
import { CoppiceError, explained, messageOf } from "../../lib/errors";
import { scratchFolder } from "../../lib/files";
import type { Kube } from "../../lib/kube/types";
import { answers } from "../../lib/network";
import { type KubeObject, object, type ObjectOf, ofKind, unmet } from "../../lib/objects";
import { log, phase, retry, type Timeout, waitFor } from "../../lib/progress";
import { fenceHosts } from "../cluster/inventory";
import { shellWord } from "../cluster/node-text";
import { awaitCluster, rolloutObstacles } from "../cluster/rollout";
import { MACHINE_KEYS, presentKeys, replaceKeys } from "../etcd-backup/graft";
import { entryOf, type Etcdctl, putEntries, type Reading, readKeys, readObjects } from "../etcd-backup/keys";
import { restoreCommand, WORK } from "../etcd-backup/members";
import { ETCD_CLIENT } from "../etcd-backup/objects";
import { copyOwnData, runProgram, unpackPrograms, withScratch } from "../etcd-backup/on-node";
import { conclude } from "../etcd-backup/conclude";
import { pauseClusters, resumeClusters } from "../etcd-backup/pause";
import { awaitMembersReady, byHand } from "../etcd-backup/restore";
import { type Reached, switchAll } from "../etcd-backup/shells";
import { awaitStaticPods } from "../etcd-backup/static-pods";
import { deleteRecord, isRestored, newAttemptId, RECORD_KEY, recordWithoutApi } from "../etcd-backup/switch";
import { CLEAR_ATTEMPT, RECORD, switchScript, WRITE_SCRIPT } from "../etcd-backup/switch-script";
import { objectsIn } from "../management-cluster/holdings";
import type { Cluster } from "../model/cluster";
import { CLUSTER_TYPE, CONTROL_PLANE_LABEL, isControlPlane } from "../model/kinds";
import { agreeOnData } from "./agreement";
import { type Census, resumeMatching } from "./census";
import { namesUnder, nodesIn } from "./contents";
import { deleteDeadMachines } from "./dead-machines";
import { holdInData, release } from "./hold";
import { endProvidersInData } from "./providers";
import { addressesOf, KUBELET_PORT, stillRuns } from "./survivors";

const ETCD_PEER_PORT = 2380;
const [OWN, SOURCE, EDITED] = [`${WORK}/own.db`, `${WORK}/original.db`, `${WORK}/grafted.db`];

export interface Rescue {
  readonly cluster: Cluster;
  readonly kube: Kube;
  /** The cluster that holds its Cluster. */
  readonly management: Kube;
  readonly members: readonly [Reached, ...Reached[]];
  /** Whether `members` are known to be all that run. Otherwise the others' addresses are tried. */
  readonly areAll: boolean;
  /** A snapshot's file that has been verified, or the member whose data is used. */
  readonly source: string | Reached;
  /** The stack's objects. */
  readonly wanted: readonly KubeObject[];
  readonly timeouts: Readonly<Record<"ready" | "machines", Timeout>>;
  /** Is given the Machines that will be deleted. It throws to call the restore off. */
  readonly confirm: (dead: readonly KubeObject[]) => Promise<void>;
}

interface Present extends Reading {
  readonly keys: string[];
}

/** What one member's own data says of the machines, if it can still be read. */
async function presentOn({ cluster, timeouts }: Rescue, member: Reached): Promise<Present[]> {
  try {
    await copyOwnData(member, OWN);
    return await withScratch(member, OWN, timeouts.ready, async (etcd) => {
      const clusters = cluster.isManagement ? await namesUnder(etcd, "/registry/cluster.x-k8s.io/clusters/") : [];
      const keys = presentKeys(unique(clusters.map((name) => path.posix.dirname(name))));
      return [{ keys, ...(await readKeys(etcd, keys)) }];
    });
  } catch (error) {
    log(`The old data of ${member.node} cannot be read: ${messageOf(error).slice(0, 300)}`);
    return [];
  }
}

const nodeOf = (machine: ObjectOf<"Machine">): string | undefined => machine.status?.nodeRef?.name;

/** The control plane's Machines that no member is. It fails for a member that the data does not know. */
export function deadAmong(
  machines: readonly ObjectOf<"Machine">[],
  nodes: readonly string[],
  members: readonly Pick<Reached, "node">[],
): ObjectOf<"Machine">[] {
  const plane = machines.filter(({ metadata }) => CONTROL_PLANE_LABEL in (metadata.labels ?? {}));
  const unknown = members.filter(
    ({ node }) => !nodes.includes(node) || !plane.some((machine) => nodeOf(machine) === node),
  );
  if (unknown.length > 0)
    throw new CoppiceError(
      `The data does not know ${unknown.map(({ node }) => node).join(", ")} as a machine of the control plane, so nothing was changed. ` +
        "Choose newer data, or delete all the cluster's machines and use `coppice recover`.",
    );
  return plane.filter((machine) => !members.some(({ node }) => node === nodeOf(machine)));
}

/**
 * Two members that were only left out, or are cut off from these, would keep a quorum on the old data, and their
 * Machines would be deleted.
 */
async function refuseRunning(
  { members }: Rescue,
  dead: readonly ObjectOf<"Machine">[],
  objects: readonly KubeObject[],
): Promise<void> {
  const ports = [ETCD_PEER_PORT, KUBELET_PORT];
  async function isOpen(address: string): Promise<boolean> {
    const probe = `timeout 3 bash -c ': </dev/tcp/$0/$1' ${shellWord(address)} $port 2>/dev/null`;
    const script = `bash -c :; for port in ${ports.join(" ")}; do if ${probe}; then echo $port; fi; done`;
    const fromNodes = members.map(async ({ shell }) => (await shell.run(script)).trim() !== "");
    return (await Promise.all([...fromNodes, ...ports.map((port) => answers(address, port))])).includes(true);
  }
  for (const machine of dead)
    for (const address of addressesOf(machine, objects))
      if (await isOpen(address)) throw stillRuns(machine, `at ${address}`);
}

interface Prepared {
  readonly file: string;
  /** No client has seen a later one. */
  readonly revision: number;
  /** Those of the cluster's namespace in its management cluster. */
  readonly objects: KubeObject[];
  /** Whether its Nodes, and any Machines in it, are as they were when the API went away. */
  readonly isCurrent: boolean;
  readonly nodes: string[];
}

/** Makes the data that every member will get. It changes nothing that runs. */
async function prepare(rescue: Rescue, id: string): Promise<Prepared> {
  const { cluster, management, members, source, timeouts } = rescue;
  for (const member of members) {
    await member.shell.run(`mkdir -p -m 700 ${WORK}`);
    await unpackPrograms(member);
  }
  const isSnapshot = typeof source === "string";
  const worker = isSnapshot ? members[0] : source;
  await (isSnapshot ? worker.shell.run(`cat >${SOURCE}`, { inputFile: source }) : copyOwnData(worker, SOURCE));
  const readings = isSnapshot ? await Promise.all(members.map((member) => presentOn(rescue, member))) : [];
  const [present] = readings.flat().sort((a, b) => b.revision - a.revision);

  const objectsOf = async (etcd: Etcdctl): Promise<KubeObject[]> =>
    cluster.isManagement ? [...(await readObjects(etcd, MACHINE_KEYS)).values()] : objectsIn(management, cluster.name);
  return withScratch(worker, SOURCE, timeouts.ready, async (etcd) => {
    const { revision } = await readKeys(etcd, [RECORD_KEY]);
    // A member that died long ago knows less than the snapshot.
    const isGrafted = present !== undefined && present.revision >= revision;
    if (isGrafted) await replaceKeys(etcd, present.keys, present.entries);
    else if (isSnapshot)
      log(
        `warning: no member has later data that can be read, so the Nodes and Machines are the snapshot's too${cluster.isManagement ? ", and a Cluster is paused only if it was then" : ""}.`,
      );
    // Then the data is an unfinished restore's, whose Machines may be a snapshot's however late its revision is.
    const isSecondHand = cluster.isManagement && (await holdInData(etcd, cluster.name)).wasHeld;
    const isCurrent = (isGrafted || !isSnapshot) && !isSecondHand;
    if (cluster.isManagement && !isCurrent) await endProvidersInData(etcd);
    await putEntries(etcd, [entryOf(RECORD_KEY, recordWithoutApi(id))]);
    const file = path.join(scratchFolder(), "grafted.db");
    await etcd(["snapshot", "save", EDITED]);
    await worker.shell.run(`cat ${EDITED}`, { outputFile: file });
    return {
      file,
      // With no data to say how far the cluster came, the time in milliseconds is beyond what any cluster counts to.
      revision: isGrafted ? present.revision : Date.now(),
      objects: (await objectsOf(etcd)).filter(({ metadata }) => metadata.namespace === cluster.name),
      isCurrent,
      nodes: await nodesIn(etcd),
    };
  });
}

async function stage({ members }: Rescue, id: string, { file, revision }: Prepared): Promise<void> {
  for (const member of members) {
    // An earlier attempt's unit would switch the data once more.
    await member.shell.run(`systemctl stop '${RECORD}-*'; ${CLEAR_ATTEMPT}`);
    await member.shell.run(`cat >${WORK}/snapshot.db`, { inputFile: file });
    await runProgram(member, restoreCommand(member, members, id, revision));
    await member.shell.run(WRITE_SCRIPT, { input: switchScript(id, members.length) });
  }
}

const fenceDead = (
  { management, cluster, members, timeouts }: Rescue,
  dead: readonly ObjectOf<"Machine">[],
): Promise<void> => fenceHosts(management, cluster, { dead, reached: members.map(({ node }) => node) }, timeouts.ready);

/** Leaves the cluster fit for Cluster API to act on. */
async function settle(
  rescue: Rescue,
  id: string,
  { objects }: Prepared,
  dead: readonly ObjectOf<"Machine">[],
): Promise<void> {
  const { cluster, kube, management, members, timeouts } = rescue;
  await waitFor("the restored cluster", timeouts.ready, async () =>
    (await isRestored(kube, id)) ? [] : ["the old data is being served"],
  );
  // The API may be served by some of them alone.
  for (const member of members)
    await retry(`etcd on ${member.node}`, timeouts.ready, () =>
      runProgram(member, ["etcdctl", ...ETCD_CLIENT, "endpoint", "health"]),
    );
  // Their pods, which may be the providers', then start elsewhere at once.
  const gone = dead.flatMap((machine) => nodeOf(machine) ?? []).map((name) => object("v1", "Node", { name }));
  await retry("the dead nodes to be deleted", timeouts.ready, () => kube.delete(gone));
  await awaitMembersReady(kube, members, timeouts.ready);
  await awaitStaticPods(kube, members, timeouts.ready);
  // A health check replaces a Machine whose Node is missing at once.
  await waitFor("every Machine to have its Node", timeouts.ready, async () => {
    const nodes = (await kube.list("nodes")).map(({ metadata }) => metadata.name);
    const wanted = ofKind(objects, "Machine")
      .filter((item) => !dead.includes(item) && !item.metadata.deletionTimestamp)
      .flatMap((item) => nodeOf(item) ?? []);
    return wanted
      .filter((name) => !nodes.includes(name))
      .map((name) => `${name} is newer than the data; restart its kubelet`);
  });
  if (cluster.isManagement) await fenceDead(rescue, dead);
  await retry("the dead Machines to be deleted", timeouts.ready, () => deleteDeadMachines(management, dead));
}

function awaitWhole({ cluster: { name, distribution }, management, timeouts }: Rescue): Promise<void> {
  const types = `${CLUSTER_TYPE},${distribution.controlPlaneKind}.controlplane.cluster.x-k8s.io`;
  return awaitCluster(management, name, "the restored cluster", timeouts.machines, async () => {
    const objects = await management.list(types, { namespace: name });
    const obstacles = await rolloutObstacles(management, objects.filter(isControlPlane), true);
    return [...obstacles, ...ofKind(objects, "Cluster").flatMap((item) => unmet(item, "Available"))];
  });
}

/** Returns the workload clusters that stay held, because they differ from a management cluster's restored data. */
export async function restoreWithoutApi(rescue: Rescue): Promise<Census[]> {
  const { cluster, kube, management, members, timeouts, wanted } = rescue;
  const { name } = cluster;
  const id = newAttemptId();
  const { dead, ...prepared } = await agreeOnData({
    async prepare() {
      const data = await phase("Preparing the data", () => prepare(rescue, id));
      const leftOut = deadAmong(ofKind(data.objects, "Machine"), data.nodes, members);
      if (!rescue.areAll) await refuseRunning(rescue, leftOut, data.objects);
      return { ...data, dead: leftOut };
    },
    witness: rescue.areAll ? undefined : kube,
    confirm: rescue.confirm,
  });

  if (!cluster.isManagement) {
    // A server that was shut down may be booting again already, and nothing turns a paused Cluster's off.
    await fenceDead(rescue, dead);
    await cluster.infrastructure.inventory?.awaitFenced(management, name);
    await pauseClusters(management, cluster);
  }
  await phase("Switching to the restored data", async () => {
    await stage(rescue, id, prepared);
    await switchAll(members, id, "restored");
    await settle(rescue, id, prepared, dead);
  }).catch((error: unknown) => {
    throw explained(
      error,
      "Cluster API stays paused, and each node keeps its old data. Run the same command again.",
      ...byHand(members).slice(0, -1),
    );
  });

  // A host that got a machine after the snapshot would pass for a free one.
  const isSafe = !cluster.isManagement || prepared.isCurrent || !cluster.infrastructure.inventory;
  // Either also lifts the pause of a restore through the API that was cut short.
  if (!cluster.isManagement) await resumeClusters(management, cluster, timeouts.ready);
  else if (isSafe) await release(management, { name, namespace: name }, timeouts.ready);
  const held = cluster.isManagement
    ? await resumeMatching({ management, own: name, wanted, timeout: timeouts.ready })
    : [];
  if (!isSafe) return deleteRecord(kube).then(() => held);
  for (const item of held) log(`warning: ${item.cluster.metadata.name} stays paused.`);
  await conclude(rescue, members, timeouts.ready, "Waiting for the control plane to be whole", () =>
    awaitWhole(rescue),
  );
  return held;
}
