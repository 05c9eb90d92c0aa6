// Takes hosts out of use in order: no new claim, the Machine's drain and deletion, the cleaning, and only then the host.
import { type Data, dig, merge, when } from "../../../../lib/data";
import { messageOf, required } from "../../../../lib/errors";
import type { Kube } from "../../../../lib/kube/types";
import { componentOf, idOf, type KubeObject, nameOf } from "../../../../lib/objects";
import { log, PermanentError, waitFor } from "../../../../lib/progress";
import { INFRASTRUCTURE_GROUP, type Inventory } from "../../../model/infrastructure";
import { CLUSTER_TYPE, MACHINE_TYPE } from "../../../model/kinds";
import { isPool, poolObstacles, typesFor } from "../../machines";
import { departureObstacles, hasJoined, liveRefusals, nextToVacate, stranded } from "./departures";
import { awaitFenced, fence } from "./fence";
import { type Fleet, fleetOf, isHost, serverFinder } from "./fleet";
import { assess } from "./health";
import { type Patch, patchesFor, wipePatchesFor, WIPING } from "./host-patches";
import { type LiveHost, liveHostsOf } from "./live-hosts";

/** Has the operator forget a host without touching it. */
const DETACHED = "baremetalhost.metal3.io/detached";

const TYPES = [
  CLUSTER_TYPE,
  MACHINE_TYPE,
  "machinedeployments.cluster.x-k8s.io",
  "baremetalhosts.metal3.io",
  "ippools.ipam.metal3.io",
  `metal3machines.${INFRASTRUCTURE_GROUP}`,
  `metal3machinetemplates.${INFRASTRUCTURE_GROUP}`,
];

const namespaceOf = (wanted: readonly KubeObject[]): string =>
  required(
    wanted.find(({ kind }) => kind === "Cluster"),
    "The Cluster",
  ).metadata.name;

async function observe(
  kube: Kube,
  namespace: string,
  fleet: Fleet,
): Promise<{ live: KubeObject[]; hosts: LiveHost[] }> {
  const found = await kube.list([...TYPES, typesFor(fleet.pools.map(({ object }) => object))].join(","), {
    namespace,
    managedFields: true,
  });
  // A type that is named in two ways is listed twice.
  const live = [...new Map(found.map((item) => [idOf(item), item])).values()];
  return { live, hosts: liveHostsOf(fleet, live) };
}

/** Returns them as obstacles: a controller may undo one, so only a later look shows that they hold. */
async function applyPatches(kube: Kube, patches: readonly Patch[]): Promise<string[]> {
  for (const { target, patch } of patches) {
    if (dig(patch, "metadata", "annotations", WIPING) === "") log(`Wiping the idle host ${target.metadata.name}.`);
    // CAPM3 may have claimed a host since it was seen, and then this must not apply.
    const seen = isHost(target) ? { metadata: { resourceVersion: target.metadata.resourceVersion } } : {};
    // CAPM3 also writes to a host as soon as its machine is patched, and undoes both unless the template follows.
    await kube.patch(target, merge(patch, seen) as Data).catch((error: unknown) => {
      if (!isHost(target) || !messageOf(error).includes("the object has been modified")) throw error;
    });
  }
  return patches.map(({ target }) => `${nameOf(target)} is being updated`);
}

async function vacate(kube: Kube, hosts: readonly LiveHost[]): Promise<void> {
  for (const { name, machine } of hosts) {
    if (!machine || machine.metadata.deletionTimestamp) continue;
    log(`Deleting ${nameOf(machine)}, to free the host ${name}.`);
    await kube.delete([machine]);
  }
}

export const inventory: Inventory = {
  assess,
  fence,
  awaitFenced,

  concerns: (item) =>
    isPool(item) || /^(Cluster|Metal3Cluster|Metal3MachineTemplate|BareMetalHost|IPPool)$/.test(item.kind),

  prepare(kube, wanted, timeout) {
    const fleet = fleetOf(wanted);
    return waitFor("the hosts to be ready for the change", timeout, async () => {
      const { live, hosts } = await observe(kube, namespaceOf(wanted), fleet);
      const refusals = liveRefusals(fleet, hosts, wanted, live);
      if (refusals.length > 0) throw new PermanentError([...refusals, "No machine was touched."].join("\n"));
      const pending = await applyPatches(kube, patchesFor(fleet, hosts, live));
      if (pending.length > 0) return pending;
      // A first machine that never came up would otherwise keep the very edit that gives up its host from ending.
      await vacate(
        kube,
        hosts.filter(
          ({ fate, machine }) => ["removed", "maintenance"].includes(fate) && machine && !hasJoined(machine),
        ),
      );
      // Ironic takes a server only once, so its old name goes before its new one comes.
      const renamed = hosts.filter(({ fate }) => fate === "renamed").map(({ host }) => host);
      await kube.delete(renamed);
      // The rollout that comes next would take such a host first.
      const staying = hosts.filter(({ fate }) => fate === "stays");
      return [
        ...renamed.map((host) => `${nameOf(host)} still exists`),
        ...(await applyPatches(kube, wipePatchesFor(staying, live))),
        ...staying.flatMap(departureObstacles),
      ];
    });
  },

  async advance(kube, wanted, part) {
    const fleet = fleetOf(wanted);
    const { live, hosts } = await observe(kube, namespaceOf(wanted), fleet);
    const pools = fleet.pools.filter(({ isControlPlane }) => isControlPlane || part === "workers");
    const excused = pools.flatMap((pool) => stranded(pool, hosts, live)).map(({ metadata }) => metadata.name);
    const pending = await applyPatches(kube, patchesFor(fleet, hosts, live));
    if (pending.length > 0) return { obstacles: pending, excused };

    const wiping = await applyPatches(kube, wipePatchesFor(hosts, live));
    await vacate(kube, pools.flatMap((pool) => nextToVacate(pool, hosts, live) ?? []).slice(0, 1));
    const awaited = hosts.filter(({ user }) => part === "workers" || user?.isControlPlane);
    const obstacles = [...wiping, ...awaited.flatMap(departureObstacles)];

    // A removed pool goes once the others can take its pods, and before Pulumi comes to its hosts.
    const removed = live.filter(
      (item) =>
        part === "workers" &&
        isPool(item) &&
        componentOf(item) === "cluster" &&
        !wanted.some((other) => idOf(other) === idOf(item)),
    );
    const isSettled = ({ object }: (typeof pools)[number]): boolean =>
      live.some((item) => idOf(item) === idOf(object) && poolObstacles(item, live, true, excused).length === 0);
    await kube.delete(when(removed.length > 0 && pools.every(isSettled), ...removed));
    return { obstacles: [...obstacles, ...removed.map((pool) => `${nameOf(pool)} is yet to go`)], excused };
  },

  moved(objects, wanted) {
    const successorOf = serverFinder(wanted.filter(isHost));
    return objects.filter(isHost).flatMap((host) => {
      const to = successorOf(host)?.metadata.namespace;
      return to === undefined || to === host.metadata.namespace
        ? []
        : { host, to, isInUse: host.spec?.consumerRef !== undefined };
    });
  },

  abandon(kube, wanted, timeout) {
    const fleet = fleetOf(wanted);
    return waitFor("the hosts to be ready for losing their machines", timeout, async () => {
      const { live, hosts } = await observe(kube, namespaceOf(wanted), fleet);
      // CAPM3 lets a machine go only once Ironic has deprovisioned its host, or the host's object is gone.
      const broken = hosts.filter(({ isClaimed, host }) => isClaimed && host.status?.errorMessage);
      const refusals = broken
        .filter(({ fate }) => fate !== "removed")
        .map(
          ({ name, host }) =>
            `The host ${name} cannot be provisioned again: ${host.status?.errorMessage ?? ""}. Mend it, or take it out of the stack.`,
        );
      if (refusals.length > 0) throw new PermanentError(refusals.join("\n"));
      for (const { host } of broken) {
        await kube.patch(host, { metadata: { annotations: { [DETACHED]: "" } } });
        await kube.delete([host]);
      }
      const others = hosts.filter((item) => !broken.includes(item));
      return [
        ...broken.map(({ host }) => `${nameOf(host)} still exists`),
        ...(await applyPatches(kube, patchesFor(fleet, others, live))),
      ];
    });
  },

  retire(kube, name, timeout) {
    const nothing = fleetOf([]);
    return waitFor("the hosts to be ready for wiping", timeout, async () => {
      const { live, hosts } = await observe(kube, name, nothing);
      const pending = await applyPatches(kube, patchesFor(nothing, hosts, live));
      if (pending.length > 0) return pending;
      // A host that Ironic cannot drive, as in a repair, must not block a destroy.
      const hasImage = live.some(({ kind }) => kind === "Metal3MachineTemplate");
      const idle = hosts.filter(({ isClaimed, host }) => hasImage && !isClaimed && !host.status?.errorMessage);
      const obstacles = [
        ...(await applyPatches(kube, wipePatchesFor(idle, live))),
        ...idle.flatMap(departureObstacles),
      ];
      if (obstacles.length === 0)
        for (const item of hosts.filter((other) => !other.isClaimed))
          for (const text of departureObstacles(item)) log(`warning: ${text}; it keeps its data.`);
      return obstacles;
    });
  },
};
