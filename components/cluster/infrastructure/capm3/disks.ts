import { dig, unique } from "../../../../lib/data";
import { type Problem, problemIf, warningIf } from "../../../../lib/schema";
import type { Pool } from "../../model";
import { needsPreparation, stateFoldersOn } from "../../node-state";
import { type BareHost, type Capm3, hostsFor, type Machine, pathOf } from "./settings";

/**
 * A control plane whose disks hold only the nodes' own state has nothing to keep, and the command that would empty
 * them in Ironic's place would replace its machines.
 */
const hasDisksToKeep = (cluster: Capm3, pool: Pool): boolean =>
  (pool.disks ?? []).some(
    (disk) => !pool.isControlPlane || stateFoldersOn(disk).length === 0 || needsPreparation(cluster, pool, disk),
  );

export const keepsDisks = (cluster: Capm3, pool: Pool<Machine>): boolean =>
  pool.machine.keepDisks ?? (pool.maxSurge === 0 && hasDisksToKeep(cluster, pool));

/** Workers are always ready for a used disk: their commands change in place, so `keepDisks` replaces none of them. */
export const reusesDisks = (cluster: Capm3, pool: Pool<Machine>): boolean =>
  !pool.isControlPlane || keepsDisks(cluster, pool) || hostsFor(cluster, pool).some(({ wipe }) => wipe === false);

/** Without any hint, the operator writes the image to /dev/sda. */
const rootDeviceOf = ({ rootDeviceHints: hints }: BareHost): string | undefined =>
  hints ? hints.deviceName : "/dev/sda";

const namesOneDisk = ({ rootDeviceHints: hints }: BareHost): boolean =>
  !hints || [hints.deviceName, hints.hctl, hints.serialNumber, hints.wwn].some(Boolean);

export function checkDisks(cluster: Capm3, pool: Pool<Machine>, hosts: readonly BareHost[]): Problem[] {
  const { name, disks = [], maxSurge, machine } = pool;
  const at = dig(cluster.settings, ...pool.path, "disks") === undefined ? ["disks"] : [...pool.path, "disks"];
  const setting = pathOf(cluster, pool, "keepDisks");
  const isKept = keepsDisks(cluster, pool);
  const vague = isKept && hosts.find((host) => !namesOneDisk(host));
  return [
    ...(["device", "mountPath"] as const).flatMap((key) =>
      problemIf(unique(disks.map((disk) => disk[key])).length < disks.length, at, `names a ${key} twice`),
    ),
    ...disks.flatMap(({ device }, index) => {
      const host = hosts.find((item) => rootDeviceOf(item) === device);
      return [
        ...problemIf(!device.startsWith("/dev/"), [...at, index, "device"], `must be under /dev, found ${device}`),
        ...problemIf(
          host,
          [...at, index, "device"],
          `${device} is where the host ${host?.name ?? ""} gets its image; name another disk here, or in its rootDeviceHints`,
        ),
      ];
    }),
    ...problemIf(
      machine.keepDisks && maxSurge > 0,
      setting,
      `needs maxSurge 0, and the pool ${name} has ${maxSurge}: a new machine would take a spare host, which has none of the data`,
    ),
    ...warningIf(
      machine.keepDisks === undefined && maxSurge > 0 && disks.some((disk) => stateFoldersOn(disk).length === 0),
      [...pool.path, "maxSurge"],
      `with a surge, a rollout wipes the data disks of the pool ${name}. Set it to 0 to keep them, or capm3.keepDisks to false to accept that`,
    ),
    ...warningIf(
      isKept && pool.drainTimeout && !pool.isControlPlane,
      [...pool.path, "drainTimeout"],
      "lets a rollout go on although a storage driver's PodDisruptionBudget says that the node holds the last copy of a volume",
    ),
    ...(vague
      ? warningIf(
          true,
          ["capm3", "hosts", vague.name, "rootDeviceHints"],
          `may match a data disk of the pool ${name}, which the image would overwrite; add serialNumber, wwn, hctl or deviceName`,
        )
      : []),
  ];
}
