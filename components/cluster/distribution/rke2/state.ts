import { isWithin } from "../../../../lib/files";
import type { Pool } from "../../../model/cluster";
import type { NodeState } from "../../../model/distribution";
import type { Disk } from "../../../model/settings/node";

const FOLDER = "/var/lib/rancher/rke2";
const SERVER = `${FOLDER}/server`;
const SAVED = "/run/coppice-rke2";

/** cloud-init writes RKE2's certificates before any command runs, so a disk mounted above them would hide them. */
const hidesCertificates = (pool: Pool, { mountPath }: Disk): boolean =>
  pool.isControlPlane && isWithin(`${SERVER}/tls`, mountPath);

export const state: NodeState = {
  folders: { [FOLDER]: ["/server", "/agent", "/data"] },
  needsPreparation: (_, pool, disk) => hidesCertificates(pool, disk),
  aroundMount: (pool, disk, commands) =>
    hidesCertificates(pool, disk)
      ? [
          `cp -a ${SERVER} ${SAVED} || exit 1`,
          ...commands,
          `mkdir -p ${SERVER} && cp -a ${SAVED}/. ${SERVER} && rm -r ${SAVED} || exit 1`,
        ]
      : commands,
};
