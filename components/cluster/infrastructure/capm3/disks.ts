import { dig, unique, when } from "../../../../lib/data";
import { type Problem, problemIf, warningIf } from "../../../../lib/schema";
import type { Pool } from "../../../model/cluster";
import { holdsData, needsPreparation, stateFoldersOn } from "../../node-state";
import { type BareHost, type Capm3, type Machine, pathOf } from "./settings";

/** Whether keeping a pool's disks takes a command that empties one in Ironic's place, and so replaces its machines. */
const needsNewCommand = (cluster: Capm3, pool: Pool): boolean =>
  pool.isControlPlane &&
  (pool.disks ?? []).some((disk) => stateFoldersOn(disk).length > 0 && !needsPreparation(cluster, pool, disk));

/** CAPM3 finds a control plane's template only where the v1beta2 contract has it, and otherwise never sees `nodeReuse`. */
const cannotReuse = ({ distribution }: Capm3, pool: Pool): boolean =>
  pool.isControlPlane && distribution.contract !== "v1beta2";

export const keepsDisks = (cluster: Capm3, pool: Pool<Machine>): boolean =>
  pool.machine.keepDisks ??
  (pool.maxSurge === 0 &&
    (pool.disks ?? []).length > 0 &&
    !needsNewCommand(cluster, pool) &&
    !cannotReuse(cluster, pool));

/** Workers are always ready for a used disk: their commands change in place, so `keepDisks` replaces none of them. */
export const reusesDisks = (cluster: Capm3, pool: Pool<Machine>): boolean =>
  !pool.isControlPlane || keepsDisks(cluster, pool);

/** What a pool that is wiped by default can do about it. */
function wayToKeep(cluster: Capm3, pool: Pool): string {
  if (cannotReuse(cluster, pool)) return "Set wipe: false on its hosts";
  return pool.maxSurge > 0 ? "Set maxSurge to 0" : "Set this to true, which replaces its machines once,";
}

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
  const unwiped = hosts.filter(({ wipe }) => wipe === false);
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
    ...problemIf(
      machine.keepDisks && cannotReuse(cluster, pool),
      setting,
      "cannot be on for a ck8s control plane, whose hosts CAPM3 does not reuse; set wipe: false on its hosts",
    ),
    ...when(!isKept && needsNewCommand(cluster, pool), ...unwiped).flatMap((host) =>
      problemIf(
        true,
        ["capm3", "hosts", host.name, "wipe"],
        "false would leave an old node's state on a disk of the control plane; it needs controlPlane.capm3.keepDisks",
      ),
    ),
    ...warningIf(
      machine.keepDisks === undefined && !isKept && disks.some(holdsData) && unwiped.length < hosts.length,
      [...pool.path, "capm3", "keepDisks"],
      `is off${maxSurge > 0 ? " with a surge" : ""}, so a rollout wipes the data disks of the pool ${name}. ${wayToKeep(cluster, pool)} to keep them, or set this to false to accept that`,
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
