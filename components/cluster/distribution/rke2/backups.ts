import { Kube } from "../../../../lib/kube/types";
import { asKind, type KubeObject } from "../../../../lib/objects";
import { CONTROL_PLANE_ROLE } from "../../../../lib/pods";
import { PermanentError, waitFor } from "../../../../lib/progress";
import type { OwnBackups, RunOnNode, ShownBackups } from "../../../model/backup";
import { records, type SnapshotFile } from "./records";
import { rke2RestoreSteps } from "./restore";

const DEFAULTS = { schedule: "0 */12 * * *", retention: 5 };

function shownIn(plane: KubeObject): ShownBackups | undefined {
  const config = asKind(plane, "RKE2ControlPlane")?.spec?.serverConfig?.etcd?.backupConfig;
  const s3 = config?.s3;
  if (config?.disableAutomaticSnapshots === true) return undefined;
  return {
    place: s3 && [s3.endpoint, s3.bucket, s3.folder].filter(Boolean).join("/"),
    retention: Number(config?.retention ?? DEFAULTS.retention),
    verifiesTls: s3?.enforceSslVerify === true,
  };
}

/** RKE2 can report success when only its local copy was made, so its own record of the upload is what counts. */
async function take(kube: Kube, name: string, run: RunOnNode): Promise<string> {
  const save = ["rke2", "etcd-snapshot", "save", "--name", name];
  await run(["env", "PATH=/usr/local/bin:/opt/rke2/bin:/usr/bin:/bin", ...save], { [CONTROL_PLANE_ROLE]: "true" });
  let result = "";
  await waitFor("RKE2's record of the upload", { seconds: 120 }, async () => {
    const files = await kube.list<SnapshotFile>("etcdsnapshotfiles.k3s.cattle.io");
    const upload = files.find((file) => String(file.spec?.snapshotName).startsWith(name) && file.spec?.s3);
    const error = upload?.status?.error?.message;
    if (error !== undefined) throw new PermanentError(`The backup failed; RKE2 said: ${error}`);
    result = `uploaded ${String(upload?.spec?.snapshotName)}`;
    return upload?.status?.readyToUse ? [] : ["there is none"];
  });
  return result;
}

export const backups: OwnBackups = {
  by: "distribution",
  defaults: DEFAULTS,
  records,
  shownIn,
  take,
  restoreSteps: rke2RestoreSteps,

  storeIn({ settings }) {
    const { scheduleCron: schedule, retention, s3 } = settings.rke2?.backupConfig ?? {};
    return { ...s3, schedule, retention, verifyTls: s3?.enforceSslVerify };
  },

  timeOf(name) {
    const seconds = /-(\d{10})$/.exec(name)?.[1];
    return seconds === undefined ? undefined : new Date(Number(seconds) * 1000);
  },
};
