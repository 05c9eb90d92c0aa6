import { clustersIn } from "../components/bootstrap-cluster/access";
import { hasNode } from "../components/cluster/machines";
import { BACKUP_JOB } from "../components/etcd-backup/objects";
import { FLUX_NAMESPACE } from "../components/flux/components";
import { readRecord } from "../components/management-cluster/record";
import type { Cluster } from "../components/model/cluster";
import { isPaused, MACHINE_TYPE } from "../components/model/kinds";
import { connect, type Credentials } from "../lib/credentials";
import { fingerprint, when } from "../lib/data";
import { messageOf } from "../lib/errors";
import type { Kube } from "../lib/kube/types";
import { asKind, conditionOf, type KubeObject, unmet } from "../lib/objects";
import { obstaclesOf } from "../lib/readiness";
import { clusterOf, type ClusterOption, credentialsOf, openTarget, readState, type State } from "./target";

interface Report {
  readonly phase: string;
  readonly details?: string[];
  readonly problems: string[];
}

const RESUME = "run pulumi up to carry on, or pulumi destroy";

const machineLine = (machine: KubeObject): string =>
  `${machine.metadata.name}  ${String(asKind(machine, "Machine")?.spec?.version)}  ${hasNode(machine) && conditionOf(machine, "Ready")?.status === "True" ? "Ready" : "not Ready"}`;

async function fluxProblems(kube: Kube, cluster: Cluster): Promise<string[]> {
  const types = (await kube.crdNames("app.kubernetes.io/part-of=flux")).filter((type) =>
    /^(kustomizations|helmreleases|gitrepositories|ocirepositories)\./.test(type),
  );
  const namespace = cluster.isManagement ? FLUX_NAMESPACE : cluster.name;
  return (await kube.list(["deployments", ...types].join(","), { namespace })).flatMap(obstaclesOf);
}

async function backupReport(credentials: Credentials): Promise<Required<Omit<Report, "phase">>> {
  const job = await (await connect(credentials)).get("cronjob", BACKUP_JOB.name, BACKUP_JOB.namespace);
  const { lastScheduleTime: due, lastSuccessfulTime: done, active } = asKind(job, "CronJob")?.status ?? {};
  return {
    details: [`last backup: ${done ?? "none"}`],
    problems: [
      ...when(!job, "the backup job does not exist"),
      ...when(due && !active && due > (done ?? ""), `the backup that was due at ${due ?? ""} failed`),
    ],
  };
}

async function observe(cluster: Cluster, management: Cluster, state: State): Promise<Report> {
  const credentials = state.credentials[management.name];
  if (!credentials)
    return state.steps.includes("bootstrap")
      ? { phase: "being built from the bootstrap cluster", problems: [`its API has not answered yet; ${RESUME}`] }
      : { phase: "not deployed", problems: ["run pulumi up"] };

  const kube = await connect(credentials);
  const record = await readRecord(kube, management.name, fingerprint(credentials.serverCa));
  if (record?.state !== "committed") {
    const phase = record
      ? { started: "being moved to itself", revoked: "being moved back for a destroy" }[record.state]
      : "managed by the bootstrap cluster";
    return { phase, problems: [`the pivot is not complete; ${RESUME}`] };
  }
  const [live] = await clustersIn(kube, cluster.name);
  if (!live) return { phase: "not deployed", problems: ["run pulumi up"] };
  const machines = await kube.list(MACHINE_TYPE, { namespace: cluster.name });
  const hasJob = cluster.settings.backup && cluster.distribution.backups?.by === "job";
  const backup = hasJob ? await backupReport(credentialsOf(state, cluster)) : undefined;
  return {
    phase: cluster.isManagement ? "self-managed" : `managed by ${management.name}`,
    details: [...machines.map(machineLine), ...(backup?.details ?? [])],
    problems: [
      ...when(isPaused(live), "the Cluster is paused"),
      ...unmet(live, "Available"),
      ...machines.flatMap((machine) => unmet(machine, "Ready")),
      ...(await fluxProblems(kube, cluster)),
      ...(backup?.problems ?? []),
    ],
  };
}

export async function status(argument: string, options: ClusterOption): Promise<void> {
  const target = openTarget(argument);
  const cluster = clusterOf(target, options);
  const {
    phase,
    details = [],
    problems,
  } = await observe(cluster, target.stack.management, await readState(target)).catch((error: unknown): Report => ({
    phase: "unknown",
    problems: [`it cannot be observed: ${messageOf(error)}`],
  }));
  const indented = (items: string[]): string[] => items.map((item) => `  ${item}`);
  console.log(
    [
      `${cluster.name}: ${phase}`,
      ...indented(details),
      problems.length === 0 ? "Healthy." : "Not healthy:",
      ...indented(problems),
    ].join("\n"),
  );
  if (problems.length > 0) process.exitCode = 1;
}
