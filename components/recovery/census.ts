// Whether a cluster still has the machines that restored data says it has. Cluster API acts on any difference: it
// replaces a Machine that has no healthy Node, and removes an etcd member that has no Machine.
import { mapConcurrently } from "../../lib/concurrency";
import { type Access, connect } from "../../lib/credentials";
import { unique, when } from "../../lib/data";
import { messageOf, required } from "../../lib/errors";
import { type Kube, QUICK } from "../../lib/kube";
import { conditionOf, type KubeObject, nameOf, type ObjectOf, ofKind, unmet } from "../../lib/objects";
import type { Timeout } from "../../lib/progress";
import { type ClusterKind, readAccess } from "../cluster/credentials";
import { DISTRIBUTIONS } from "../cluster/distribution";
import { infrastructureNamed, INFRASTRUCTURES } from "../cluster/infrastructure";
import { fenceHosts, movedHosts } from "../cluster/inventory";
import { workloadOf } from "../cluster/vacate";
import type { Fates } from "../model/infrastructure";
import { CLUSTER_LABEL, MACHINE_TYPE } from "../model/kinds";
import { companionsIn, heldClusters, release } from "./hold";

const CLUSTERS_AT_ONCE = 20;

export interface Difference {
  readonly text: string;
  /** Cluster API would take a running machine's host, or its etcd member. So the user's word is not enough. */
  readonly isFatal?: boolean;
}

export interface Census {
  readonly cluster: KubeObject;
  readonly machines: number;
  /** Empty if Cluster API would leave every machine as it is. */
  readonly differences: Difference[];
  /** Nothing is known of a cluster that cannot be reached. */
  readonly fates: Fates;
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

function fatesOf(machines: readonly ObjectOf<"Machine">[], live: readonly KubeObject[]): Fates {
  const nodes = ofKind(live, "Node");
  const staying = machines.filter(({ metadata }) => !metadata.deletionTimestamp);
  return {
    dead: machines.filter((machine) => machine.status?.nodeRef && !nodes.some((node) => isNodeOf(node, machine))),
    reached: nodes
      .filter((node) => unmet(node, "Ready").length === 0 && staying.some((machine) => isNodeOf(node, machine)))
      .map(({ metadata }) => metadata.name),
  };
}

export function differencesBetween(
  machines: readonly ObjectOf<"Machine">[],
  live: readonly KubeObject[],
): Difference[] {
  const nodes = ofKind(live, "Node");
  const ofMachines = machines.flatMap((machine) => {
    const node = nodes.find((item) => isNodeOf(item, machine));
    if (!node) return `${nameOf(machine)} has no Node: it was deleted after the snapshot, or had not joined`;
    if (machine.metadata.deletionTimestamp) return `${nameOf(machine)} was being deleted, and still runs`;
    if (conditionOf(machine, "UpToDate")?.status === "False") return `${nameOf(machine)} was about to be replaced`;
    return unmet(node, "Ready");
  });
  const strangers = nodes.filter((node) => !machines.some((machine) => isNodeOf(node, machine)));
  return [
    ...ofMachines.map((text) => ({ text })),
    ...strangers.map((node) => ({
      text: `${nameOf(node)} has no Machine: it joined after the snapshot`,
      isFatal: true,
    })),
  ];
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

/** `objects` are the restored ones, and `wanted` today's for every cluster. */
export function takeCensus(
  clusters: readonly KubeObject[],
  objects: readonly KubeObject[],
  wanted: readonly KubeObject[],
  open: (cluster: KubeObject) => Promise<Kube>,
): Promise<Census[]> {
  const moved = movedHosts(objects, wanted);
  return mapConcurrently(clusters, CLUSTERS_AT_ONCE, async (cluster) => {
    const machines = machinesIn(objects, cluster);
    const { ofNodes, fates } = await open(cluster)
      .then((kube) => kube.list("nodes"))
      .then((nodes) => ({ ofNodes: differencesBetween(machines, nodes), fates: fatesOf(machines, nodes) }))
      .catch((error: unknown) => ({
        ofNodes: [{ text: `it cannot be reached, and may have been deleted after the snapshot: ${messageOf(error)}` }],
        fates: {},
      }));
    const ofHosts = moved
      .filter(({ host }) => host.metadata.namespace === cluster.metadata.namespace)
      .map(({ host, to }) => ({ text: `${nameOf(host)} is a host of ${to} in the stack`, isFatal: true }));
    const deleting = when(cluster.metadata.deletionTimestamp, { text: "it was being deleted" });
    return { cluster, machines: machines.length, differences: [...deleting, ...ofNodes, ...ofHosts], fates };
  });
}

export const quickly = (access: Access): Promise<Kube> => connect(access, QUICK);

async function openFrom(management: Kube, cluster: KubeObject): Promise<Kube> {
  const { name, namespace } = cluster.metadata;
  const kind = kindIn(cluster);
  if (kind) return quickly(await readAccess(management, kind));
  return required(await workloadOf(management, name, namespace), `The Secret ${name}-kubeconfig`);
}

export interface Resumption {
  readonly management: Kube;
  /** The management cluster's name. */
  readonly own: string;
  /** The stack's objects. */
  readonly wanted: readonly KubeObject[];
  /** The clusters that the user wants resumed although they differ. */
  readonly accepted?: readonly string[];
  readonly timeout: Timeout;
  readonly open?: (cluster: KubeObject) => Promise<Kube>;
}

const heldObjectsIn = async (management: Kube, namespace: string): Promise<KubeObject[]> => [
  ...(await management.list(MACHINE_TYPE, { namespace })),
  ...(await companionsIn(management, namespace)),
];

/** Its Nodes come from the same data as its Machines, so comparing them shows nothing. */
const UNCOMPARED: Difference = {
  text: "its own restore has not ended, or could not tell which machines were made after the snapshot",
};

/** Resumes each held cluster that is as its objects say, or that the user accepts. Returns the others. */
export async function resumeMatching(resumption: Resumption): Promise<Census[]> {
  const {
    management,
    own,
    wanted,
    accepted = [],
    timeout,
    open = (cluster: KubeObject) => openFrom(management, cluster),
  } = resumption;
  const held = await heldClusters(management);
  const objects = await Promise.all(
    unique(held.map(({ metadata }) => metadata.namespace ?? "")).map((name) => heldObjectsIn(management, name)),
  );
  const all = (await takeCensus(held, objects.flat(), wanted, open)).map((item) =>
    item.cluster.metadata.name === own && item.cluster.metadata.namespace === own
      ? { ...item, differences: [UNCOMPARED] }
      : item,
  );
  const left = all.filter(({ cluster, differences }) =>
    differences.some(({ isFatal }) => isFatal ?? !accepted.includes(cluster.metadata.name)),
  );
  for (const { cluster, fates } of all.filter((item) => !left.includes(item))) {
    const kind = kindIn(cluster);
    // A host that was released after the snapshot may still have its node on its disk.
    if (kind)
      await fenceHosts(
        management,
        { name: kind.name, infrastructure: infrastructureNamed(kind.infrastructure) },
        fates,
        timeout,
      );
    await release(management, cluster.metadata, timeout);
  }
  return left;
}

export const heldText = (left: readonly Census[], stack: string): string =>
  [
    ...left.flatMap(({ cluster, differences }) => [
      `${cluster.metadata.name} stays paused, and none of its machines was touched:`,
      ...differences.map(({ text }) => `  ${text}`),
    ]),
    `Settle each difference as docs/recovery.md says, and run \`coppice recover ${stack}\` to compare again.`,
  ].join("\n");
