// Whether a cluster still has the machines that restored data says it has. Cluster API acts on any difference: it
// replaces a Machine that has no healthy Node, and removes an etcd member that has no Machine.
import { mapConcurrently } from "../../lib/concurrency";
import { type Access, connect } from "../../lib/credentials";
import { required, messageOf } from "../../lib/errors";
import { type Kube, QUICK } from "../../lib/kube";
import { conditionOf, type KubeObject, nameOf, type ObjectOf, ofKind, unmet } from "../../lib/objects";
import type { Timeout } from "../../lib/progress";
import { type ClusterKind, readAccess } from "../cluster/credentials";
import { DISTRIBUTIONS } from "../cluster/distribution";
import { INFRASTRUCTURES } from "../cluster/infrastructure";
import { workloadOf } from "../cluster/vacate";
import { CLUSTER_LABEL, MACHINE_TYPE } from "../model/kinds";
import { heldClusters, release } from "./hold";

const CLUSTERS_AT_ONCE = 20;

export interface Census {
  readonly cluster: KubeObject;
  readonly machines: number;
  /** Empty if Cluster API would leave every machine as it is. */
  readonly differences: string[];
}

export const machinesIn = (objects: readonly KubeObject[], { metadata }: KubeObject): ObjectOf<"Machine">[] =>
  ofKind(objects, "Machine").filter(
    (item) => item.metadata.namespace === metadata.namespace && item.metadata.labels?.[CLUSTER_LABEL] === metadata.name,
  );

/** A host's next machine may have the same node name, but not the same provider ID. */
const isNodeOf = (node: ObjectOf<"Node">, machine: ObjectOf<"Machine">): boolean =>
  node.spec?.providerID
    ? node.spec.providerID === machine.spec?.providerID
    : node.metadata.name === machine.status?.nodeRef?.name;

export function differencesBetween(machines: readonly ObjectOf<"Machine">[], live: readonly KubeObject[]): string[] {
  const nodes = ofKind(live, "Node");
  const ofMachines = machines.flatMap((machine) => {
    const node = nodes.find((item) => isNodeOf(item, machine));
    if (!node) return `${nameOf(machine)} has no Node: it was deleted after the snapshot, or had not joined`;
    if (machine.metadata.deletionTimestamp) return `${nameOf(machine)} was being deleted, and still runs`;
    if (conditionOf(machine, "UpToDate")?.status === "False") return `${nameOf(machine)} was about to be replaced`;
    return unmet(node, "Ready");
  });
  const strangers = nodes.filter((node) => !machines.some((machine) => isNodeOf(node, machine)));
  return [...ofMachines, ...strangers.map((node) => `${nameOf(node)} has no Machine: it joined after the snapshot`)];
}

/** Undefined for a Cluster that is not laid out as Coppice's are, or whose providers it does not know. */
export function kindIn(cluster: KubeObject): ClusterKind | undefined {
  const { name, namespace } = cluster.metadata;
  const spec = ofKind([cluster], "Cluster")[0]?.spec;
  const [infrastructure] =
    Object.entries(INFRASTRUCTURES).find(([, item]) => item.clusterKind === spec?.infrastructureRef?.kind) ?? [];
  const [distribution] =
    Object.entries(DISTRIBUTIONS).find(([, item]) => item.controlPlaneKind === spec?.controlPlaneRef?.kind) ?? [];
  return infrastructure && distribution && name === namespace ? { name, infrastructure, distribution } : undefined;
}

export const takeCensus = (
  clusters: readonly KubeObject[],
  objects: readonly KubeObject[],
  open: (cluster: KubeObject) => Promise<Kube>,
): Promise<Census[]> =>
  mapConcurrently(clusters, CLUSTERS_AT_ONCE, async (cluster) => {
    const machines = machinesIn(objects, cluster);
    const differences = await open(cluster)
      .then(async (kube) => differencesBetween(machines, await kube.list("nodes")))
      .catch((error: unknown) => [
        `it cannot be reached, and may have been deleted after the snapshot: ${messageOf(error)}`,
      ]);
    const deleting = cluster.metadata.deletionTimestamp ? ["it was being deleted"] : [];
    return { cluster, machines: machines.length, differences: [...deleting, ...differences] };
  });

export const quickly = (access: Access): Promise<Kube> => connect(access, QUICK);

async function openFrom(management: Kube, cluster: KubeObject): Promise<Kube> {
  const { name, namespace } = cluster.metadata;
  const kind = kindIn(cluster);
  if (kind) return quickly(await readAccess(management, kind));
  return required(await workloadOf(management, name, namespace), `The Secret ${name}-kubeconfig`);
}

/** Resumes each held workload cluster that is as its objects say, or that the user accepts. Returns the others. */
export async function resumeMatching(
  management: Kube,
  own: string,
  accepted: readonly string[],
  timeout: Timeout,
  open = (cluster: KubeObject): Promise<Kube> => openFrom(management, cluster),
): Promise<Census[]> {
  const held = (await heldClusters(management)).filter(
    ({ metadata }) => metadata.name !== own || metadata.namespace !== own,
  );
  const all = await takeCensus(held, await management.list(MACHINE_TYPE, { namespace: "*" }), open);
  const left = all.filter(
    ({ cluster, differences }) => differences.length > 0 && !accepted.includes(cluster.metadata.name),
  );
  for (const { cluster } of all.filter((item) => !left.includes(item)))
    await release(management, cluster.metadata, timeout);
  return left;
}

export const heldText = (left: readonly Census[], stack: string): string =>
  [
    ...left.flatMap(({ cluster, differences }) => [
      `${cluster.metadata.name} stays paused, and none of its machines was touched:`,
      ...differences.map((text) => `  ${text}`),
    ]),
    `Settle each difference as docs/recovery.md says, and run \`coppice recover ${stack}\` to compare again.`,
  ].join("\n");
