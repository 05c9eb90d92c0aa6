import { prefixOf } from "../../lib/network";
import { CONTROL_PLANE_ROLE } from "../../lib/pods";
import { type Problem, problemIf, warningIf } from "../../lib/schema";
import { type Cluster, type Pool, poolsOf, sourceOf } from "../model/cluster";
import type { Taint } from "../model/settings/node";

/** Each node is given a /24 of the pod network. */
const NODE_PREFIX = 24;
/** Calico ignores that range, and gives each node blocks of its own. */
const CALICO_PREFIX = 26;

/** Taints that their controllers remove once a node is ready. */
const PASSING = /(uninitialized|not-ready)$/;

/** Coppice's controllers tolerate the control plane's own taint, and no other. */
const repels = ({ key, effect }: Taint): boolean =>
  effect !== "PreferNoSchedule" && !PASSING.test(key) && !(key === CONTROL_PLANE_ROLE && effect === "NoSchedule");

function checkRoomForControllers(cluster: Cluster): Problem[] {
  const isOpen = ({ replicas, taints = [] }: Pool): boolean => replicas > 0 && !taints.some(repels);
  if (poolsOf(cluster).some(isOpen)) return [];
  const needs = cluster.isManagement
    ? "Cluster API, Flux or cert-manager"
    : cluster.carriedAnnotations.length > 0 && "Kyverno";
  return (needs ? problemIf : warningIf)(
    true,
    sourceOf(cluster, cluster.controlPlane, "taints"),
    `no node is left for ${needs || "pods such as CoreDNS"}, since every node has a taint; leave the control plane or one pool without, or use PreferNoSchedule`,
  );
}

function checkPodNetwork(cluster: Cluster): Problem[] {
  const { network, patches } = cluster.settings;
  const [cidr = ""] = network.pods;
  const isResized = patches.some(({ patch = "" }) => /node-cidr-mask-size|allocate-node-cidrs/.test(patch));
  if (isResized || prefixOf(cidr) > NODE_PREFIX) return [];
  const room = 2 ** (NODE_PREFIX - prefixOf(cidr));
  const pools = poolsOf(cluster).filter(({ replicas }) => replicas > 0);
  const nodes = pools.reduce((sum, { replicas }) => sum + replicas, 0);
  const surge = Math.max(...pools.map(({ maxSurge }) => maxSurge));
  const advice = `use a /${NODE_PREFIX - Math.ceil(Math.log2(nodes + surge))} or larger`;
  const has = `${cidr} has a /${NODE_PREFIX} for ${room} ${room === 1 ? "node" : "nodes"}`;
  // A CNI of the user's own may hand out addresses in any way.
  const most = { cilium: room, calico: 2 ** (CALICO_PREFIX - prefixOf(cidr)), none: Infinity }[cluster.cni];
  return nodes > room
    ? (nodes > most ? problemIf : warningIf)(true, "network.pods", `${has}, and the cluster has ${nodes}; ${advice}`)
    : warningIf(nodes + surge > room, "network.pods", `${has}, and a rollout needs ${nodes + surge}; ${advice}`);
}

/** Whether the cluster has room for what must run in it. */
export const checkCapacity = (cluster: Cluster): Problem[] => [
  ...checkRoomForControllers(cluster),
  ...checkPodNetwork(cluster),
];
