// The live hosts of one cluster, each set against what the stack now says of it.
import { asKind, componentOf, type KubeObject, type ObjectOf, ofKind } from "../../../../lib/objects";
import { machinesOf } from "../../machines";
import { type Fleet, type HostPool, includesHost, isHost, isInMaintenance, serverFinder, skipsCleaning } from "./fleet";

/** CAPM3 puts this on a host that a pool has released with its data, and gives that host to no other pool. */
export const REUSE_LABEL = "infrastructure.cluster.x-k8s.io/node-reuse";
/** Records `wipe` on the live host: once the host's entry is gone, nothing else has it. */
export const WIPE_ON_REMOVAL = "coppice.dev/wipe-on-removal";

export interface LiveHost {
  readonly name: string;
  readonly host: ObjectOf<"BareMetalHost">;
  readonly wanted: KubeObject | undefined;
  /** The pool that the stack now puts it in. */
  readonly pool: HostPool | undefined;
  readonly metal3Machine: ObjectOf<"Metal3Machine"> | undefined;
  readonly machine: ObjectOf<"Machine"> | undefined;
  /** The pool of its machine, unless that pool is removed. */
  readonly user: HostPool | undefined;
  readonly isClaimed: boolean;
  /** `moves`: its machine, or the data that it waits with, is another pool's. */
  readonly fate: "stays" | "maintenance" | "moves" | "removed" | "renamed";
}

export const stateOf = (host: KubeObject): string =>
  asKind(host, "BareMetalHost")?.status?.provisioning?.state ?? "new";

const reuseValueOf = ({ isControlPlane, object }: HostPool): string =>
  `${isControlPlane ? "cp" : "md"}-${object.metadata.name}`;

export function liveHostsOf(fleet: Fleet, live: readonly KubeObject[]): LiveHost[] {
  const metal3Machines = new Map(ofKind(live, "Metal3Machine").map((item) => [item.metadata.name, item]));
  const machines = new Map(ofKind(live, "Machine").map((item) => [item.spec?.infrastructureRef?.name, item]));
  const users = new Map(
    fleet.pools.flatMap((pool) => machinesOf(pool.object, live).map((machine) => [machine, pool] as const)),
  );
  const successorOf = serverFinder([...fleet.hosts.values()]);

  return live
    .filter(isHost)
    .filter((item) => componentOf(item) === "cluster")
    .map((host) => {
      const { name, labels } = host.metadata;
      const consumer = host.spec?.consumerRef?.name;
      const [wanted, machine] = [fleet.hosts.get(name), machines.get(consumer)];
      const user = machine && users.get(machine);
      // A patch can make several pools select a host, and then the one that has it keeps it.
      const pools = fleet.pools.filter(({ hosts }) => includesHost(hosts, host));
      const holder = pools.find((pool) => (machine ? pool === user : reuseValueOf(pool) === labels?.[REUSE_LABEL]));
      const isForeign = !holder && (machine !== undefined || labels?.[REUSE_LABEL] !== undefined);
      const gone = successorOf(host) ? "renamed" : "removed";
      const fate = !wanted ? gone : isForeign ? "moves" : isInMaintenance(wanted) ? "maintenance" : "stays";
      const metal3Machine = consumer === undefined ? undefined : metal3Machines.get(consumer);
      return {
        name,
        host,
        wanted,
        pool: holder ?? pools[0],
        metal3Machine,
        machine,
        user,
        isClaimed: consumer !== undefined,
        fate,
      };
    });
}

/** Whether a host's data disks must outlive its machine. */
export function keepsData({ host, wanted, pool, fate }: LiveHost): boolean {
  if (wanted) return skipsCleaning(wanted) || (fate !== "moves" && (pool?.keepsDisks ?? false));
  const record = host.metadata.annotations?.[WIPE_ON_REMOVAL];
  return record === undefined || fate === "renamed" ? skipsCleaning(host) : record === "false";
}
