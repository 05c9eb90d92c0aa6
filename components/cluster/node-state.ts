// Which of a pool's disks hold what Kubernetes keeps about the node itself, and not users' data.
import { posix } from "node:path";
import { when } from "../../lib/data";
import type { Cluster, Pool } from "./model";
import type { Disk } from "./node-settings";

const ETCD = "/var/lib/etcd";
const RKE2 = "/var/lib/rancher/rke2";
/** Each folder, with the parts of it that are state even on a disk of their own. Other parts may be users' volumes. */
const STATE: Record<string, string[]> = {
  [ETCD]: [""],
  "/var/lib/kubelet": ["/pods", "/pki"],
  "/var/lib/containerd": [""],
  [RKE2]: ["/server", "/agent", "/data"],
  "/var/snap/k8s": ["/common"],
};

/** ck8s keeps the volumes of its default StorageClass among its state. */
const CK8S_VOLUMES = "/var/snap/k8s/common/rawfile-storage";

const isWithin = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`);

/** The folders on a disk that a new node must find empty. */
export const stateFoldersOn = ({ mountPath }: Disk): string[] =>
  Object.entries(STATE).flatMap(([folder, parts]) => {
    if (isWithin(mountPath, CK8S_VOLUMES)) return [];
    if (isWithin(folder, mountPath)) return [folder];
    return parts.some((part) => isWithin(mountPath, folder + part)) ? [mountPath] : [];
  });

/** Patterns for `find -path` of what must stay when a state folder is emptied. */
export const sparedIn = (folder: string): string[] =>
  when(isWithin(CK8S_VOLUMES, folder), posix.dirname(CK8S_VOLUMES), CK8S_VOLUMES, `${CK8S_VOLUMES}/*`);

/** Whether a disk may hold anything but the node's state. */
export const holdsData = (disk: Disk): boolean =>
  !stateFoldersOn(disk).includes(disk.mountPath) || sparedIn(disk.mountPath).length > 0;

/** kubeadm wants etcd's folder empty, and mkfs.ext4 leaves lost+found in it. A stack may deal with that by itself. */
export const blocksKubeadm = ({ settings }: Cluster, pool: Pool, { mountPath, filesystem }: Disk): boolean =>
  settings.distribution === "kubeadm" &&
  pool.isControlPlane &&
  mountPath === ETCD &&
  filesystem === "ext4" &&
  !/lost\+found|\b(rm|find) [^"]*\/var\/lib\/etcd|DirAvailable|ignorePreflightErrors|dataDir/.test(
    JSON.stringify([pool.preCommands, settings.patches]),
  );

/** cloud-init writes RKE2's certificates before any command runs, so a disk mounted above them would hide them. */
export const hidesCertificates = ({ settings }: Cluster, pool: Pool, { mountPath }: Disk): boolean =>
  settings.distribution === "rke2" && pool.isControlPlane && isWithin(`${RKE2}/server/tls`, mountPath);

/** Whether Kubernetes cannot start on this disk as mkfs and mount leave it. */
export const needsPreparation = (cluster: Cluster, pool: Pool, disk: Disk): boolean =>
  blocksKubeadm(cluster, pool, disk) || hidesCertificates(cluster, pool, disk);
