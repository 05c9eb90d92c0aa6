import { type Data, dig } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import type { Kube } from "../../lib/kube";
import { conditionOf, type KubeObject, object } from "../../lib/objects";
import { CONTROL_PLANE_ROLE } from "../../lib/pods";
import { Hopeless, waitFor } from "../../lib/progress";
import { hostPod } from "./host-pod";
import { BACKUP_JOB, DEADLINE_SECONDS } from "./objects";

interface ContainerStatus {
  readonly name: string;
  readonly state: {
    terminated?: { exitCode: number; message?: string; reason?: string };
    waiting?: { reason?: string; message?: string };
  };
}

const containersOf = (pods: readonly KubeObject[]): ContainerStatus[] =>
  pods.flatMap((pod) =>
    ["initContainerStatuses", "containerStatuses"].flatMap(
      (key) => (dig(pod, "status", key) ?? []) as ContainerStatus[],
    ),
  );

/** Runs a Job once, and returns its last container's termination message. A failure names the step and its cause. */
async function runJob(kube: Kube, name: string, spec: Data): Promise<string> {
  const { namespace } = BACKUP_JOB;
  await kube.apply([
    object(
      "batch/v1",
      "Job",
      { name, namespace },
      { spec: { ...spec, backoffLimit: 0, ttlSecondsAfterFinished: 3600 } },
    ),
  ]);
  let result = "";
  await waitFor(`the Job ${namespace}/${name}`, { seconds: DEADLINE_SECONDS + 60 }, async () => {
    const job = await kube.get("job", name, namespace);
    const containers = containersOf(
      await kube.list("pods", { namespace, selector: `batch.kubernetes.io/job-name=${name}` }),
    );
    const failure = job && conditionOf(job, "Failed");
    if (failure?.status === "True") {
      const failed = containers.find(({ state }) => state.terminated?.exitCode);
      const cause = failed
        ? `its step ${failed.name} said: ${failed.state.terminated?.message ?? failed.state.terminated?.reason ?? ""}`
        : failure.message;
      throw new Hopeless(`The backup failed (Job ${namespace}/${name}); ${cause?.trim() ?? ""}`);
    }
    result = containers.at(-1)?.state.terminated?.message?.trim() ?? "";
    if (job && conditionOf(job, "Complete")?.status === "True") return [];
    return [containers.find(({ state }) => state.waiting?.message)?.state.waiting?.message ?? "it has not finished"];
  });
  return result;
}

async function kubeadmSnapshot(kube: Kube, name: string): Promise<string> {
  const cronJob = await kube.get("cronjob", BACKUP_JOB.name, BACKUP_JOB.namespace);
  if (!cronJob) throw new CoppiceError(`${kube.name} has no backup job yet. Run pulumi up.`);
  return runJob(kube, name, dig(cronJob, "spec", "jobTemplate", "spec") as Data);
}

/** RKE2 can report success when only its local copy was made, so its own record of the upload is what counts. */
async function rke2Snapshot(kube: Kube, name: string): Promise<string> {
  const save = [
    "env",
    "PATH=/usr/local/bin:/opt/rke2/bin:/usr/bin:/bin",
    "rke2",
    "etcd-snapshot",
    "save",
    "--name",
    name,
  ];
  const pod = {
    ...hostPod(["nsenter", "-t", "1", "-m", "--", ...save]),
    nodeSelector: { [CONTROL_PLANE_ROLE]: "true" },
  };
  await runJob(kube, name, { activeDeadlineSeconds: DEADLINE_SECONDS, template: { spec: pod } });
  let result = "";
  await waitFor("RKE2's record of the upload", { seconds: 120 }, async () => {
    const files = await kube.list("etcdsnapshotfiles.k3s.cattle.io");
    const upload = files.find(
      (file) => String(dig(file, "spec", "snapshotName")).startsWith(name) && dig(file, "spec", "s3"),
    );
    const error = dig(upload, "status", "error", "message") as string | undefined;
    if (error !== undefined) throw new Hopeless(`The backup failed; RKE2 said: ${error}`);
    result = `uploaded ${String(dig(upload, "spec", "snapshotName"))}`;
    return dig(upload, "status", "readyToUse") ? [] : ["there is none"];
  });
  return result;
}

/** Takes a snapshot now, in the way that the schedule does, and says what was uploaded. */
export function takeSnapshot(kube: Kube, distribution: string): Promise<string> {
  const name = `${BACKUP_JOB.name}-now-${Date.now().toString(36)}`;
  return distribution === "rke2" ? rke2Snapshot(kube, name) : kubeadmSnapshot(kube, name);
}
