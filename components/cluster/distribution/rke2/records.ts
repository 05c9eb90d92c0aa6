import type { KubeObject } from "../../../../lib/objects";
import type { OwnBackups } from "../../../model/backup";

/** RKE2 itself installs this kind's CRD, so no pinned release has it. */
export interface SnapshotFile extends KubeObject {
  spec?: { snapshotName?: string; s3?: object };
  status?: { creationTime?: string; readyToUse?: boolean; error?: { message?: string } };
}

const isSnapshotFile = (item: KubeObject): item is SnapshotFile => item.kind === "ETCDSnapshotFile";

/** RKE2 makes an object for each copy of a snapshot: one on the node, and one in S3. */
export const records: OwnBackups["records"] = {
  type: "ETCDSnapshotFile.k3s.cattle.io",
  timesIn: (objects, uploaded) =>
    objects
      .filter(isSnapshotFile)
      .filter(({ spec, status }) => status?.readyToUse && (!uploaded || spec?.s3))
      .flatMap(({ status }) => (status?.creationTime ? new Date(status.creationTime) : [])),
};
