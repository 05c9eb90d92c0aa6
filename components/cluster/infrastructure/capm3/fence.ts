// The operator turns a host that has a Machine back on, whoever turned it off, until that Machine is gone.
import { setTimeout as pause } from "node:timers/promises";
import { messageOf } from "../../../../lib/errors";
import type { Kube } from "../../../../lib/kube/types";
import { nameOf, type ObjectOf, ofKind } from "../../../../lib/objects";
import { log, phase, waitFor } from "../../../../lib/progress";
import type { Inventory } from "../../../model/infrastructure";
import { MACHINE_TYPE } from "../../../model/kinds";
import { hostsIn, PAUSED } from "./lifecycle";

type Host = ObjectOf<"BareMetalHost">;

/**
 * Holds a host off, and the operator removes it once it has deprovisioned the host. `spec.online` would not do: CAPM3
 * sets it again for as long as the Metal3Machine is not being deleted.
 */
const FENCE = "reboot.metal3.io/coppice-restore";

/** The operator looks at a host's power once a minute, and says "off" of one that it has just asked to turn on. */
const NEXT_LOOK_MS = 75_000;
const POWER_OFF = { seconds: 120 };

const has = ({ metadata }: Host, annotation: string): boolean => annotation in (metadata.annotations ?? {});

const isHostOf = (host: Host, machines: readonly ObjectOf<"Machine">[]): boolean =>
  machines.some(({ spec }) => spec?.infrastructureRef && spec.infrastructureRef.name === host.spec?.consumerRef?.name);

export const fence: Inventory["fence"] = async (kube, name, { dead = [], reached = [] }) => {
  const machines = ofKind(await kube.list(MACHINE_TYPE, { namespace: name }), "Machine");
  const alive = machines.filter(({ status }) => reached.includes(status?.nodeRef?.name ?? ""));
  for (const host of await hostsIn(kube, name)) {
    const set = (value: string | null): Promise<void> =>
      kube.patch(host, { metadata: { annotations: { [FENCE]: value } } });
    if (has(host, FENCE) && isHostOf(host, alive)) await set(null);
    if (has(host, FENCE) || !isHostOf(host, dead)) continue;
    log(`${nameOf(host)} is held off until it has lost its Machine, by the annotation ${FENCE}.`);
    await set('{"mode":"hard"}');
  }
};

/** The operator does nothing to a host that is paused. */
const goingOff = async (kube: Kube, name: string): Promise<Host[]> =>
  (await hostsIn(kube, name)).filter((host) => has(host, FENCE) && !has(host, PAUSED));

export const awaitFenced: Inventory["awaitFenced"] = async (kube, name) => {
  if ((await goingOff(kube, name)).length === 0) return;
  await phase("Turning off the dead Machines' hosts", async () => {
    await pause(NEXT_LOOK_MS);
    // A dead server's BMC may be dead too, and then its last known state never changes.
    await waitFor("the hosts to go off", POWER_OFF, async () =>
      (await goingOff(kube, name))
        .filter(({ status }) => status?.poweredOn)
        .map((host) => `${nameOf(host)} is still on`),
    ).catch((error: unknown) => log(`warning: ${messageOf(error)}\nMake sure that no such server runs, or boots.`));
  });
};
