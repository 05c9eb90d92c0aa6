import { when } from "../../lib/data";
import { INFRASTRUCTURES } from "./infrastructure";
import type { Cluster, Pool } from "./model";
import type { Disk } from "./node-settings";
import { hidesCertificates, needsPreparation, sparedIn, stateFoldersOn } from "./node-state";
import { shellWord } from "./node-text";
import { inPlaceCommand } from "./template-names";

const SAVED = "/run/coppice-rke2";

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
  const mayBeUsed = INFRASTRUCTURES[cluster.settings.infrastructure].reusesDisks?.(cluster, pool);
  const empty = when(mayBeUsed || needsPreparation(cluster, pool, disk), ...stateFoldersOn(disk)).map(emptyCommand);
  const ready = [mountCommand(disk), ...(pool.isControlPlane ? empty : empty.map(inPlaceCommand))];
  if (!hidesCertificates(cluster, pool, disk)) return ready;
  const server = "/var/lib/rancher/rke2/server";
  return [
    `cp -a ${server} ${SAVED} || exit 1`,
    ...ready,
    `mkdir -p ${server} && cp -a ${SAVED}/. ${server} && rm -r ${SAVED} || exit 1`,
  ];
}

/** The commands that make a pool's extra disks ready, before Kubernetes starts. */
export const diskCommands = (cluster: Cluster, pool: Pool): string[] =>
  (pool.disks ?? []).flatMap((disk) => commandsFor(cluster, pool, disk));
