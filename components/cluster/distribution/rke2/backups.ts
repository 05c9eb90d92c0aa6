import { dig } from "../../../../lib/data";
import { Kube } from "../../../../lib/kube/types";
import type { KubeObject } from "../../../../lib/objects";
import { CONTROL_PLANE_ROLE } from "../../../../lib/pods";
import { PermanentError, waitFor } from "../../../../lib/progress";
import type { OwnBackups, RunOnNode, ShownBackups } from "../../../model/backup";
import { rke2RestoreSteps } from "./restore";

const DEFAULTS = { schedule: "0 */12 * * *", retention: 5 };

function shownIn(plane: KubeObject): ShownBackups | undefined {
  const config = dig(plane, "spec", "serverConfig", "etcd", "backupConfig");
  const s3 = dig(config, "s3") as Record<string, string | boolean | undefined> | undefined;
  if (dig(config, "disableAutomaticSnapshots") === true) return undefined;
  return {
    place: s3 && [s3.endpoint, s3.bucket, s3.folder].filter(Boolean).join("/"),
    retention: Number(dig(config, "retention") ?? DEFAULTS.retention),
    verifiesTls: s3?.enforceSslVerify === true,
  };
}

/** RKE2 can report success when only its local copy was made, so its own record of the upload is what counts. */
async function take(kube: Kube, name: string, run: RunOnNode): Promise<string> {
  const save = ["rke2", "etcd-snapshot", "save", "--name", name];
  await run(["env", "PATH=/usr/local/bin:/opt/rke2/bin:/usr/bin:/bin", ...save], { [CONTROL_PLANE_ROLE]: "true" });
  let result = "";
  await waitFor("RKE2's record of the upload", { seconds: 120 }, async () => {
    const files = await kube.list("etcdsnapshotfiles.k3s.cattle.io");
    const upload = files.find(
      (file) => String(dig(file, "spec", "snapshotName")).startsWith(name) && dig(file, "spec", "s3"),
    );
    const error = dig(upload, "status", "error", "message") as string | undefined;
    if (error !== undefined) throw new PermanentError(`The backup failed; RKE2 said: ${error}`);
    result = `uploaded ${String(dig(upload, "spec", "snapshotName"))}`;
    return dig(upload, "status", "readyToUse") ? [] : ["there is none"];
  });
  return result;
}

export const backups: OwnBackups = {
  by: "distribution",
  defaults: DEFAULTS,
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
