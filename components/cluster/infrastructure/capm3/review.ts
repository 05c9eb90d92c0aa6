// What an edit does to servers. A plan cannot see which hosts are in use, so it speaks of any machine that may be on one.
import { count, type Data, fingerprint, pick, when } from "../../../../lib/data";
import { asKind, idOf, type KubeObject } from "../../../../lib/objects";
import type { ClusterChange, Review } from "../../../model/infrastructure";
import { wantedBy } from "../../machines";
import {
  bmcOf,
  type Fleet,
  fleetOf,
  type HostPool,
  includesHost,
  isHost,
  isInMaintenance,
  macOf,
  nodesOf,
  poolNamed,
  serverFinder,
  skipsCleaning,
  vitalPools,
} from "./fleet";
import { reviewAddresses } from "./review-addresses";

interface Edit {
  /** The cluster's place in the stack. */
  readonly path: string;
  readonly was: Fleet;
  readonly now: Fleet;
}

const editOf = ({ was, now }: ClusterChange): Edit => ({
  path: was.path,
  was: fleetOf(was.objects),
  now: fleetOf(now?.objects ?? []),
});

const pathOf = ({ path }: Edit, host: KubeObject): string => `${path}.capm3.hosts.${host.metadata.name}`;

const namesOf = (hosts: readonly KubeObject[]): string => hosts.map(({ metadata }) => metadata.name).join(", ");

/** The hosts that could have one of a pool's machines, and no longer can. */
const leaving = ({ now }: Edit, pool: HostPool): KubeObject[] =>
  pool.inService.filter((host) => !includesHost(poolNamed(now, pool.name)?.inService, host));

/** A control plane has its nodes' configuration in its own spec, and not in a template. */
const nodeConfigOf = ({ isControlPlane, object }: HostPool): Data =>
  pick<unknown>(
    object.spec ?? {},
    (key) => isControlPlane && !/^(replicas|rollout|machineTemplate|remediation|strategy)/.test(key),
  );

/** Whether a pool's machines are replaced. */
function rolls({ was }: Edit, pool: HostPool): boolean {
  const old = poolNamed(was, pool.name);
  if (!old || old.replicas === 0 || pool.replicas === 0) return false;
  const [from, to] = [wantedBy(old.object), wantedBy(pool.object)];
  return (
    fingerprint([from.version, from.templates, nodeConfigOf(old)]) !==
      fingerprint([to.version, to.templates, nodeConfigOf(pool)]) ||
    (to.rolloutAfter !== undefined && to.rolloutAfter !== from.rolloutAfter)
  );
}

/** Hosts whose entry is gone, although their server may still be in the stack. */
function reviewRemovals(edit: Edit, { after }: ClusterChange): Review[] {
  const successorOf = serverFinder(after.filter(isHost));
  return [...edit.was.hosts.values()]
    .filter(({ metadata }) => !edit.now.hosts.has(metadata.name))
    .map((host) => {
      const { name, namespace } = host.metadata;
      const successor = successorOf(host);
      if (!successor) {
        const fate = skipsCleaning(host) ? "keeps its data" : "is wiped";
        return { warnings: when(edit.now.pools.length > 0, `${pathOf(edit, host)}: leaves the stack, and ${fate}.`) };
      }
      const same = `${pathOf(edit, host)}: is the same server as ${successor.metadata.name}`;
      if (successor.metadata.namespace !== namespace)
        return {
          refusals: [
            `${same} of the cluster ${successor.metadata.namespace ?? ""}. Remove it and run pulumi up, and only then add it there.`,
          ],
        };
      if (isInMaintenance(host) && !edit.was.hosts.has(successor.metadata.name))
        return { warnings: [`${same}, and is registered and inspected again under that name.`] };
      return {
        refusals: [
          `${same}, and renaming a host would take it from under its machine. Keep the name ${name}, or first set maintenance: true on it and run pulumi up.`,
        ],
      };
    });
}

/** Hosts that keep their names. */
function reviewEntries(edit: Edit, { before }: ClusterChange): Review[] {
  const formerOf = serverFinder(before.filter(isHost));
  return [...edit.now.hosts.values()].flatMap((host) => {
    const old = edit.was.hosts.get(host.metadata.name);
    if (!old) return [];
    const at = pathOf(edit, host);
    const former = formerOf(host);
    const way =
      former && idOf(former) !== idOf(old)
        ? `That is the server ${former.metadata.name}, which must keep its name.`
        : "To replace a board or readdress a BMC, set maintenance: true on the host and run pulumi up; then give its entry a new name with the new value.";
    const fixed = Object.entries({ bootMac: macOf, "bmc.address": bmcOf }).filter(
      ([, read]) => read(old) !== read(host),
    );
    const late = (["rootDeviceHints", "bootMode"] as const).filter(
      (key) =>
        fingerprint(asKind(old, "BareMetalHost")?.spec?.[key]) !==
        fingerprint(asKind(host, "BareMetalHost")?.spec?.[key]),
    );
    return {
      refusals: fixed.map(
        ([key, read]) =>
          `${at}.${key}: cannot change from ${read(old)} to ${read(host)}, which the Bare Metal Operator forbids. ${way}`,
      ),
      warnings: late.map(
        (key) =>
          `${at}.${key}: a machine that runs there keeps the old value until it is replaced${key === "rootDeviceHints" ? ", and then the disk that now matches is overwritten" : ""}.`,
      ),
    };
  });
}

function reasonFor({ now }: Edit, { metadata: { name } }: KubeObject): string {
  const host = now.hosts.get(name);
  const event = !host ? "is removed" : isInMaintenance(host) ? "goes into maintenance" : "moves to another pool";
  return `the host ${name} ${event} after a drain`;
}

function reviewOldPool(edit: Edit, old: HostPool): Review {
  const pool = poolNamed(edit.now, old.name);
  const hosts = leaving(edit, old);
  const machines = Math.min(hosts.length, old.replicas) - Math.max(old.replicas - (pool?.replicas ?? 0), 0);
  const moved = old.hosts.flatMap((host) =>
    includesHost(pool?.hosts, host) ? [] : (edit.now.hosts.get(host.metadata.name) ?? []),
  );
  return {
    deletions: when(machines > 0, { pool: old.name, machines, reasons: hosts.map((host) => reasonFor(edit, host)) }),
    warnings: moved.map(
      (host) =>
        `${pathOf(edit, host)}: leaves the pool ${old.name} for another, and ${skipsCleaning(host) ? "keeps its data" : "is wiped"}.`,
    ),
  };
}

/** Hosts that a pool cannot count on: the control plane rolls out before any worker goes, and a removed pool goes last. */
const heldBack = ({ was, now }: Edit, pool: HostPool): KubeObject[] =>
  was.pools
    .filter((old) => old.name !== pool.name && old.replicas > 0 && (pool.isControlPlane || !poolNamed(now, old.name)))
    .flatMap((old) => old.inService.filter((host) => includesHost(pool.inService, host)));

/** How many nodes that can run Ironic stay all through the workers' rollouts. The control plane is done by then. */
const steadyIronicNodes = (edit: Edit): number =>
  edit.now.pools
    .filter(({ runsIronic }) => runsIronic)
    .map((pool) => {
      if (pool.isControlPlane) return nodesOf([pool]);
      const unavailable = Number(pool.object.spec?.rollout?.strategy?.rollingUpdate?.maxUnavailable ?? 0);
      const floor = rolls(edit, pool) ? Math.max(pool.replicas - unavailable, 0) : nodesOf([pool]);
      return Math.min(floor, poolNamed(edit.was, pool.name)?.replicas ?? 0);
    })
    .reduce((sum, nodes) => sum + nodes, 0);

function reviewPool(edit: Edit, pool: HostPool): Review {
  const { name, replicas, inService, isControlPlane } = pool;
  const at = `${edit.path}.${isControlPlane ? "controlPlane" : `workers.${name}`}`;
  const late = heldBack(edit, pool);
  const isRolling = rolls(edit, pool);
  return {
    refusals: [
      ...when(
        late.length > 0 && inService.length - late.length < replicas,
        `${at}: needs ${namesOf(late)}, which another pool gives up only later in the update. First lower that pool's replicas to 0, or set maintenance: true on those hosts, and run pulumi up.`,
      ),
      ...when(
        isRolling && inService.length < replicas,
        `${at}: cannot finish a rollout with ${count(inService.length, "host")} in service for ${count(replicas, "machine")}. End the maintenance first, or add a host.`,
      ),
      ...when(
        isRolling && pool.runsIronic && !isControlPlane && steadyIronicNodes(edit) === 0,
        `${at}: this rollout would leave Ironic no node to run on, and no host is provisioned without it. Add a node with no taint, set controlPlane.schedulable, or give the pool a spare host and maxSurge 1.`,
      ),
    ],
    warnings: when(
      poolNamed(edit.was, name)?.keepsDisks && !pool.keepsDisks,
      `${at}: keepDisks is now off, so each host's data disks are wiped when its machine is next replaced.`,
    ),
  };
}

/** The last node of etcd, or the last that can run Ironic. */
function reviewVital(edit: Edit): Review[] {
  return vitalPools(edit.now).flatMap(({ pools, loss }) => {
    const old = pools.flatMap(({ name }) => poolNamed(edit.was, name) ?? []).filter(({ replicas }) => replicas > 0);
    const hosts = old.flatMap((pool) => leaving(edit, pool));
    if (nodesOf(pools) > 1 || hosts.length === 0) return [];
    const at = `${edit.path}.capm3.hosts: taking out ${namesOf(hosts)}`;
    if (old.every((pool) => leaving(edit, pool).length === pool.inService.length))
      return { refusals: [`${at} ${loss}.`] };
    return {
      warnings: when(
        hosts.length >= nodesOf(old),
        `${at} is refused by pulumi up if the only machine is there, since that ${loss}.`,
      ),
    };
  });
}

export function review(change: ClusterChange): Review {
  const edit = editOf(change);
  const parts = [
    ...reviewRemovals(edit, change),
    ...reviewEntries(edit, change),
    ...when(change.now, ...edit.was.pools).map((pool) => reviewOldPool(edit, pool)),
    ...edit.now.pools.map((pool) => reviewPool(edit, pool)),
    ...reviewVital(edit),
    ...reviewAddresses(change, edit.was),
  ];
  return {
    refusals: parts.flatMap(({ refusals = [] }) => refusals),
    warnings: parts.flatMap(({ warnings = [] }) => warnings),
    deletions: parts.flatMap(({ deletions = [] }) => deletions),
  };
}

export function fateOfData(change: ClusterChange, name: string, fate: "replaced" | "deleted"): string {
  const { was, now } = editOf(change);
  const pool = poolNamed(now, name);
  const hosts = (fate === "replaced" ? pool : poolNamed(was, name))?.hosts ?? [];
  const wiped = hosts.filter(
    (host) =>
      !skipsCleaning(now.hosts.get(host.metadata.name) ?? host) &&
      !(pool?.keepsDisks && includesHost(pool.hosts, host)),
  );
  if (wiped.length === 0) return "data disks are kept, and each drain waits for any PodDisruptionBudget";
  return wiped.length === hosts.length
    ? "data disks are wiped"
    : `data disks are wiped on ${namesOf(wiped)}, and kept on the others`;
}
