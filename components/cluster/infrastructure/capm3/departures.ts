// Decides, from what was observed, when a machine may be taken off a host, and what an update must not begin.
import { when } from "../../../../lib/data";
import { toNumber } from "../../../../lib/network";
import { conditionOf, idOf, isObserved, type KubeObject, ofKind } from "../../../../lib/objects";
import { hasNode, hasProviderId, isOutdated, machinesOf } from "../../machines";
import { type Fleet, type HostPool, macOf, nodesOf, vitalPools } from "./fleet";
import { awaitsWipe, WIPING } from "./host-patches";
import { type LiveHost, stateOf } from "./live-hosts";
import { covers, isIpPool, RENUMBER } from "./review-addresses";

const isReady = (machine: KubeObject | undefined): boolean =>
  machine !== undefined && !machine.metadata.deletionTimestamp && conditionOf(machine, "Ready")?.status === "True";

/** A machine that has never been a node holds nothing. Its status is lost in a move, and its provider ID is not. */
export const hasJoined = (machine: KubeObject): boolean => hasNode(machine) || hasProviderId(machine);

/** What a plan refuses too, where it has a deployed stack to compare with and can tell which hosts are in use. */
export function liveRefusals(
  fleet: Fleet,
  hosts: readonly LiveHost[],
  wanted: readonly KubeObject[],
  live: readonly KubeObject[],
): string[] {
  const identities = hosts.flatMap(({ name, host, wanted: entry, fate, isClaimed }) => [
    ...when(
      fate === "renamed" && isClaimed,
      `The host ${name} has a machine, and the stack has the same server under another name. Keep the name, or first set maintenance: true on it.`,
    ),
    ...when(
      entry && macOf(entry) !== macOf(host),
      `The bootMac of the host ${name} cannot change from ${macOf(host)}. Once it has no machine, give its entry a new name.`,
    ),
  ]);
  const lastNodes = vitalPools(fleet).flatMap(({ pools, loss }) => {
    const used = hosts.filter(({ user, machine }) => user && pools.includes(user) && machine && hasJoined(machine));
    const isLost = nodesOf(pools) <= 1 && used.length > 0 && used.every(({ fate }) => fate !== "stays");
    return when(isLost, `Taking out ${used.map(({ name }) => name).join(", ")} ${loss}.`);
  });
  const addresses = wanted.filter(isIpPool).flatMap((pool) => {
    const held = ofKind(live, "IPPool").find((item) => idOf(item) === idOf(pool))?.status?.indexes ?? {};
    const outside = Object.values(held).filter((address) => !covers(pool, [toNumber(address), toNumber(address)]));
    return when(
      outside.length > 0,
      `The new range of ${pool.metadata.name} leaves out ${outside.join(", ")}, which machines hold. ${RENUMBER}`,
    );
  });
  return [...identities, ...lastNodes, ...addresses];
}

/** The machines of a pool that wait for a host which is in maintenance. */
export function stranded(pool: HostPool, hosts: readonly LiveHost[], live: readonly KubeObject[]): KubeObject[] {
  const placed = new Set<KubeObject | undefined>(hosts.map(({ machine }) => machine));
  // While a leaving host still has its machine, a host in service is free for one that waits.
  const unvacated = hosts.filter(({ user, fate }) => user === pool && fate !== "stays").length;
  return machinesOf(pool.object, live)
    .filter((machine) => !placed.has(machine) && !hasJoined(machine) && !machine.metadata.deletionTimestamp)
    .slice(0, Math.max(pool.replicas - pool.inService.length - unvacated, 0));
}

/**
 * The next host to lose its machine: one at a time, and only while its pool can spare it. A pool that is shrinking or
 * rolling takes the marked machines first by itself, and would take a second one beside ours.
 */
export function nextToVacate(
  pool: HostPool,
  hosts: readonly LiveHost[],
  live: readonly KubeObject[],
): LiveHost | undefined {
  const object = live.find((item) => idOf(item) === idOf(pool.object));
  const machines = machinesOf(pool.object, live);
  if (!object || !isObserved(object) || machines.some(({ metadata }) => metadata.deletionTimestamp)) return undefined;
  const leaving = hosts.filter(({ user, fate }) => user === pool && fate !== "stays");
  const broken = leaving.find(({ machine }) => !isReady(machine));
  if (broken) {
    const remaining = machines.filter((machine) => machine !== broken.machine && hasJoined(machine));
    const hasQuorum = remaining.filter(isReady).length > Math.max(remaining.length, pool.replicas) / 2;
    return !pool.isControlPlane || hasQuorum ? broken : undefined;
  }
  const [next] = leaving;
  const waiting = stranded(pool, hosts, live);
  const isSettled =
    machines.length === pool.replicas &&
    machines.every((machine) => waiting.includes(machine) || (isReady(machine) && !isOutdated(machine, object, live)));
  const isLast =
    (pool.isControlPlane && machines.filter(isReady).length < 2) ||
    (pool.runsIronic && !hosts.some((other) => other !== next && other.user?.runsIronic && isReady(other.machine)));
  return isSettled && !isLast ? next : undefined;
}

/** Why a host has not yet left, or is not yet free. */
export function departureObstacles(item: LiveHost): string[] {
  const { name, host, machine, fate, isClaimed } = item;
  const error = host.status?.errorMessage;
  const state = `${stateOf(host)}${error ? ` (${error})` : ""}`;
  if (isClaimed)
    return when(
      fate !== "stays",
      `the host ${name} is ${state}, and is yet to be released by ${machine?.metadata.name ?? "its machine"}`,
    );
  return when(
    awaitsWipe(item) || host.metadata.annotations?.[WIPING] !== undefined,
    `the host ${name} is ${state}, and is yet to be wiped`,
  );
}
