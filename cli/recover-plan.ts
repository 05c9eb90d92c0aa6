// What `recover` checks and says before it changes anything.
import { accessAt, kindOf, serverOf } from "../components/cluster/credentials";
import { clusterObjects } from "../components/cluster/objects";
import type { Snapshot } from "../components/etcd-backup/snapshots";
import { withThrowAway } from "../components/etcd-backup/throw-away";
import { objectsIn } from "../components/management-cluster/holdings";
import { type Cluster, poolsOf } from "../components/model/cluster";
import type { Session } from "../components/model/session";
import { ownObjects } from "../components/platform/objects";
import { kindIn, quickly, takeCensus } from "../components/recovery/census";
import {
  absentFrom,
  clusterIn,
  type Contents,
  faultsOf,
  misfitsOf,
  readContents,
} from "../components/recovery/contents";
import { isAnswering, refuseConnected, refuseSurvivors, stillAnswers } from "../components/recovery/survivors";
import { count, fromBase64, when } from "../lib/data";
import { CoppiceError, required } from "../lib/errors";
import type { Kube } from "../lib/kube";
import { type KubeObject, ofKind } from "../lib/objects";
import { phase } from "../lib/progress";
import type { Recovery } from "./recovery-file";

export interface Case {
  readonly session: Session;
  readonly cluster: Cluster;
  readonly recovery: Recovery;
  readonly snapshot: Snapshot & { readonly file: string };
  /** For a workload cluster. */
  readonly management?: Kube;
  /** An earlier run has made the machines that there are. */
  readonly hasBegun: boolean;
}

async function refuseLiving({ session, cluster, recovery }: Case, objects: readonly KubeObject[]): Promise<void> {
  const old = clusterIn(objects, cluster.name);
  const server = old && (await serverOf(old, kindOf(cluster)).catch(() => undefined));
  const access = server === undefined ? undefined : accessAt(server, kindOf(cluster), recovery[cluster.name] ?? {});
  if (access && (await isAnswering(access))) throw stillAnswers(access);
  await refuseSurvivors(cluster, objects, session.reveal);
  if (!cluster.isManagement) refuseConnected(old);
}

async function workloadLines({ session, cluster, recovery }: Case, contents: Contents): Promise<string[]> {
  const others = ofKind(contents.objects, "Cluster").filter(
    (item) => item !== clusterIn(contents.objects, cluster.name),
  );
  const known = others.filter((item) => kindIn(item) && recovery[item.metadata.name]);
  const census = await takeCensus(known, contents.objects, await ownObjects(session.stack), async (item) => {
    const kind = required(kindIn(item), "The cluster's providers");
    return quickly(accessAt(await serverOf(item, kind), kind, recovery[kind.name] ?? {}));
  });
  return [
    ...census.flatMap(({ cluster: { metadata }, machines, differences }) =>
      differences.length === 0
        ? `- It takes back ${metadata.name}, whose ${count(machines, "Machine")} and Nodes agree, and replaces none of them.`
        : [
            `- It leaves ${metadata.name} paused, because it differs from the snapshot:`,
            ...differences.map(({ text }) => `    ${text}`),
          ],
    ),
    ...others
      .filter((item) => !known.includes(item))
      .map(
        ({ metadata }) =>
          `- The snapshot also has ${metadata.name}, which the stack has not. It is resumed only if its Machines and Nodes agree.`,
      ),
    ...absentFrom(contents, session.stack).map(
      (name) => `- ${name} is not in the snapshot. If it exists, it runs on with nothing to manage it.`,
    ),
  ];
}

/** Fails if the recovery cannot work or must not run, and otherwise says what it will do. */
export async function planRecovery(subject: Case): Promise<string> {
  const { session, cluster, recovery, snapshot, management, hasBegun } = subject;
  const { name } = cluster;
  const contents = await phase("Reading the snapshot", () => withThrowAway(snapshot.file, readContents));
  const faults = faultsOf(contents, cluster, fromBase64(recovery[name]?.[`${name}-ca`]?.["tls.crt"] ?? ""));
  if (faults.length > 0)
    throw new CoppiceError(`${name} cannot be recovered from ${snapshot.id}: ${faults.join("; ")}.`);
  const old = management ? await objectsIn(management, name) : contents.objects;
  if (!hasBegun) await refuseLiving(subject, old);
  const misfits = clusterIn(old, name) ? misfitsOf(old, cluster, await clusterObjects(cluster, session.reveal)) : [];
  if (misfits.length > 0) throw new CoppiceError(`Nothing was changed:\n${misfits.join("\n")}`);

  const machines = poolsOf(cluster).reduce((sum, { replicas }) => sum + replicas, 0);
  return [
    `This ${hasBegun ? "carries on with the recovery of" : "recovers"} ${name} from ${snapshot.id}, without what changed after ${snapshot.time.toISOString()}.`,
    `- It builds ${count(machines, "new machine")} for ${name}, under its old CA.`,
    ...when(
      cluster.settings.hold || cluster.settings.maintenanceWindow,
      "- They are as today's stack says, with any change that a hold or a window has left pending.",
    ),
    ...when(
      cluster.infrastructure.inventory,
      `- The hosts of ${name} are provisioned again, as the stack says of their disks.`,
    ),
    ...(cluster.isManagement ? await workloadLines(subject, contents) : []),
    "- It then updates the stack, unless that would change a machine, and takes a new snapshot.",
  ].join("\n");
}
