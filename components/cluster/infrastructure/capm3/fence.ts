// The operator turns a host that has a Machine back on, whoever turned it off, until that Machine is gone.
import { nameOf } from "../../../../lib/objects";
import type { Inventory } from "../../../model/infrastructure";
import { hostsIn, PAUSED } from "./lifecycle";

/**
 * Holds a host off, and the operator removes it once it has deprovisioned the host. `spec.online` would not do: CAPM3
 * sets it again for as long as the Metal3Machine is not being deleted.
 */
const FENCE = "reboot.metal3.io/coppice-restore";

export const fence: Inventory["fence"] = async (kube, name, machines) => {
  const consumers = machines.flatMap(({ spec }) => spec?.infrastructureRef?.name ?? []);
  const running: string[] = [];
  for (const host of await hostsIn(kube, name)) {
    const { annotations = {} } = host.metadata;
    const isDead = consumers.includes(host.spec?.consumerRef?.name ?? "");
    if (isDead !== FENCE in annotations)
      await kube.patch(host, { metadata: { annotations: { [FENCE]: isDead ? '{"mode":"hard"}' : null } } });
    if (isDead && host.status?.poweredOn && !(PAUSED in annotations)) running.push(`${nameOf(host)} is still on`);
  }
  return running;
};
