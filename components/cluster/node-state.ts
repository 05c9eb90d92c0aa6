// Which of a pool's disks hold what Kubernetes keeps about the node itself, and not users' data.
import { posix } from "node:path";
import { when } from "../../lib/data";
import { isWithin } from "../../lib/files";
import type { Cluster, Pool } from "../model/cluster";
import type { Disk } from "../model/settings/node";
import { DISTRIBUTIONS } from "./distribution";

const STATES = Object.values(DISTRIBUTIONS).map(({ state }) => state);
const FOLDERS = STATES.flatMap(({ folders }) => Object.entries(folders));
const VOLUMES = STATES.flatMap(({ volumes }) => volumes ?? []);

/** The folders on a disk that a new node must find empty. */
export const stateFoldersOn = ({ mountPath }: Disk): string[] =>
  FOLDERS.flatMap(([folder, parts]) => {
    if (VOLUMES.some((volumes) => isWithin(mountPath, volumes))) return [];
    if (isWithin(folder, mountPath)) return [folder];
    return parts.some((part) => isWithin(mountPath, folder + part)) ? [mountPath] : [];
  });

/** Patterns for `find -path` of what must stay when a state folder is emptied. */
export const sparedIn = (folder: string): string[] =>
  VOLUMES.flatMap((volumes) => when(isWithin(volumes, folder), posix.dirname(volumes), volumes, `${volumes}/*`));

/** Whether a disk may hold anything but the node's state. */
export const holdsData = (disk: Disk): boolean =>
  !stateFoldersOn(disk).includes(disk.mountPath) || sparedIn(disk.mountPath).length > 0;

/** Whether Kubernetes cannot start on this disk as mkfs and mount leave it. */
export const needsPreparation = (cluster: Cluster, pool: Pool, disk: Disk): boolean =>
  cluster.distribution.state.needsPreparation?.(cluster, pool, disk) ?? false;
