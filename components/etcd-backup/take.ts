import type { JobSpec } from "../../lib/core-kinds";
import { CoppiceError } from "../../lib/errors";
import type { Body, Field, Observed } from "../../lib/kinds";
import type { Kube } from "../../lib/kube/types";
import { conditionOf, type KubeObject, object, ofKind } from "../../lib/objects";
import { PermanentError, waitFor } from "../../lib/progress";
import { distributionNamed } from "../cluster/distribution";
import { hostPod } from "./host-pod";
import { BACKUP_JOB, DEADLINE_SECONDS } from "./objects";

const containersOf = (pods: readonly KubeObject[]): Observed<Field<"Pod", "status.containerStatuses">> =>
  ofKind(pods, "Pod").flatMap(({ status }) => [
    ...(status?.initContainerStatuses ?? []),
    ...(status?.containerStatuses ?? []),
  ]);

/** Runs a Job once, and returns its last container's termination message. A failure names the step and its cause. */
async function runJob(kube: Kube, name: string, spec: JobSpec): Promise<string> {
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
      const failed = containers.find(({ state }) => state?.terminated?.exitCode);
      const cause = failed
        ? `its step ${failed.name ?? ""} said: ${failed.state?.terminated?.message ?? failed.state?.terminated?.reason ?? ""}`
        : failure.message;
      throw new PermanentError(`The backup failed (Job ${namespace}/${name}); ${cause?.trim() ?? ""}`);
    }
    result = containers.at(-1)?.state?.terminated?.message?.trim() ?? "";
    if (job && conditionOf(job, "Complete")?.status === "True") return [];
    return [containers.find(({ state }) => state?.waiting?.message)?.state?.waiting?.message ?? "it has not finished"];
  });
  return result;
}

async function scheduledJob(kube: Kube, name: string): Promise<string> {
  const cronJob = await kube.get<KubeObject & Body<"CronJob">>("cronjob", BACKUP_JOB.name, BACKUP_JOB.namespace);
  if (!cronJob) throw new CoppiceError(`${kube.name} has no backup job yet. Run pulumi up.`);
  return runJob(kube, name, cronJob.spec.jobTemplate.spec);
}

/** Takes a snapshot now, in the way that the schedule does, and says what was uploaded. */
export function takeSnapshot(kube: Kube, distribution: string): Promise<string> {
  const name = `${BACKUP_JOB.name}-now-${Date.now().toString(36)}`;
  const { backups } = distributionNamed(distribution);
  if (backups?.by !== "distribution") return scheduledJob(kube, name);
  return backups.take(kube, name, async (command, nodeSelector) => {
    const pod = { ...hostPod(["nsenter", "-t", "1", "-m", "--", ...command]), nodeSelector };
    await runJob(kube, name, { activeDeadlineSeconds: DEADLINE_SECONDS, template: { spec: pod } });
  });
}
