import { when } from "../../lib/data";
import type { Cluster, Pool } from "../model/cluster";
import type { Disk } from "../model/settings/node";
import { needsPreparation, sparedIn, stateFoldersOn } from "./node-state";
import { shellWord } from "./node-text";
import { inPlaceCommand } from "./templates";

function mountCommand({ device, mountPath, filesystem }: Disk): string {
  const [disk, folder] = [shellWord(device), shellWord(mountPath)];
  return [
    // blkid exits with 2 when it finds neither a file system nor a partition table.
    `{ blkid -p ${disk} || { [ $? -eq 2 ] && mkfs.${filesystem} ${disk}; }; }`,
    `mkdir -p ${folder}`,
    `echo "UUID=$(blkid -p -s UUID -o value ${disk}) ${mountPath} ${filesystem} defaults 0 2" >>/etc/fstab`,
    // Without its disk the node must not join, or its data would land on the root disk.
    `mount ${folder} || exit 1`,
  ].join(" && ");
}

function emptyCommand(folder: string): string {
  const spared = sparedIn(folder).map((pattern) => ` ! -path ${shellWord(pattern)}`);
  return `mkdir -p ${shellWord(folder)} && find ${shellWord(folder)} -xdev -mindepth 1${spared.join("")} -delete || exit 1`;
}

function commandsFor(cluster: Cluster, pool: Pool, disk: Disk): string[] {
  const mayBeUsed = cluster.infrastructure.reusesDisks?.(cluster, pool);
  const empty = when(mayBeUsed || needsPreparation(cluster, pool, disk), ...stateFoldersOn(disk)).map(emptyCommand);
  const ready = [mountCommand(disk), ...(pool.isControlPlane ? empty : empty.map(inPlaceCommand))];
  return cluster.distribution.state.aroundMount?.(pool, disk, ready) ?? ready;
}

/** The commands that make a pool's extra disks ready, before Kubernetes starts. */
export const diskCommands = (cluster: Cluster, pool: Pool): string[] =>
  (pool.disks ?? []).flatMap((disk) => commandsFor(cluster, pool, disk));
