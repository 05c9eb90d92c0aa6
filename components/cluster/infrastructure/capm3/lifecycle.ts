import type { Kube } from "../../../../lib/kube/types";
import { nameOf, type ObjectOf } from "../../../../lib/objects";
import { waitFor } from "../../../../lib/progress";
import type { Lifecycle } from "../../../model/lifecycle";
import { isInMaintenance } from "./fleet";
import type { Machine, Own } from "./settings";
import { survey } from "./survey";

export const PAUSED = "baremetalhost.metal3.io/paused";
const STATUS = "baremetalhost.metal3.io/status";
/** CAPM3 lifts only its own pause, so this one lasts until Coppice lifts it. */
const OUR_PAUSE = "coppice.dev/move";

export const hostsIn = (kube: Kube, namespace: string): Promise<ObjectOf<"BareMetalHost">[]> =>
  kube.list("baremetalhosts.metal3.io", { namespace });

/** Why a host cannot move yet. `errorCount` is no reason: it outlives the error that it counted. */
export function hostObstacles(host: ObjectOf<"BareMetalHost">): string[] {
  const { provisioning, errorMessage } = host.status ?? {};
  const state = provisioning?.state ?? "new";
  const isAtRest = ["provisioned", "available", "externally provisioned"].includes(state);
  const isOut = isInMaintenance(host) && !host.spec?.consumerRef;
  return isAtRest || isOut || host.metadata.annotations?.[PAUSED] === OUR_PAUSE
    ? []
    : [`${nameOf(host)} is ${state}${errorMessage ? `: ${errorMessage}` : ""}`];
}

export const lifecycle: Lifecycle<Own, Machine> = {
  survey,

  /**
   * A move drops each object's status, and a host without one is inspected again. CAPM3 saves it only for hosts in
   * use, and races the copy to do so. Here every host is paused with its status saved before the move starts.
   */
  async beforeMove({ name }, { kube, host: holder }, timeout) {
    // On the way back the hosts are about to be wiped, and a broken one must not block that.
    if (holder !== "management")
      await waitFor("the hosts to come to rest", timeout, async () =>
        (await hostsIn(kube, name)).flatMap(hostObstacles),
      );
    for (const host of await hostsIn(kube, name)) {
      // The inventory travels in the host's HardwareData, and may be too large for an annotation.
      const { hardware, ...status } = host.status ?? {};
      await kube.patch(host, { metadata: { annotations: { [PAUSED]: OUR_PAUSE, [STATUS]: JSON.stringify(status) } } });
    }
  },

  async afterMove({ name }, { kube }) {
    for (const host of await hostsIn(kube, name))
      if (host.metadata.annotations?.[PAUSED] === OUR_PAUSE)
        await kube.patch(host, { metadata: { annotations: { [PAUSED]: null } } });
  },

  // The hosts go while their credentials and Ironic still exist, so that they are wiped and powered off.
  afterDelete: (name, kube, timeout) =>
    waitFor("the hosts to be released", timeout, async () => {
      const hosts = await hostsIn(kube, name);
      await kube.delete(hosts);
      return hosts.map((host) => `${nameOf(host)} is ${String(host.status?.provisioning?.state)}`);
    }),
};
