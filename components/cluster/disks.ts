import type { Cluster, Pool } from "./model";
import type { Disk } from "./node-settings";
import { shellWord } from "./node-text";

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

/** The commands that make a pool's extra disks ready, before Kubernetes starts. */
export const diskCommands = (_: Cluster, { disks = [] }: Pool): string[] => disks.map(mountCommand);
