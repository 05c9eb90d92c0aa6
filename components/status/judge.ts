// From what was observed of one cluster to its report.
import { quoted } from "../../lib/commands";
import { when } from "../../lib/data";
import { type KubeObject, nameOf, ofKind, typeOf, unmet } from "../../lib/objects";
import { isPool, typesFor, wantedBy } from "../cluster/machines";
import { isControlPlane, isPaused, MACHINE_TYPE } from "../model/kinds";
import { coppice, describe, kubectl, planThenStart, start, type Subject, whenHeld, whenSilent } from "./advice";
import { judgeBackup } from "./backups";
import { judgeCertificates } from "./certificates";
import { judgeKubeVip, judgeOwnCni, judgeParts, judgeSynced, withUnitsJoined } from "./components";
import { judgeEtcd } from "./etcd";
import { judgeMachines } from "./machines";
import { judgeNodes } from "./nodes";
import { isInfrastructureCluster, type Observation } from "./observe";
import { type ClusterReport, type Finding, isHealthy, problem, skipped, warning } from "./report";
import type { View } from "./view";

/** What Pulumi's state adds to an observation. */
export interface Recorded {
  readonly hasBootstrap: boolean;
  readonly kubeconfig: string | undefined;
}

const RESUME = "run pulumi up to carry on, or run pulumi destroy";

const clusterIn = (view: View, name: string): KubeObject | undefined =>
  ofKind(view.in(name), "Cluster").find(({ metadata }) => metadata.name === name);

/** A phase in which the rest is not yet meant to run. */
function earlyPhase(
  subject: Subject,
  { expected, managed, inside }: Observation,
  { hasBootstrap }: Recorded,
): { phase: string; finding: Finding } | undefined {
  const absent = { phase: "not deployed", finding: problem("cluster", "it does not exist", "run pulumi up") };
  if (!managed)
    return hasBootstrap
      ? {
          phase: "being built from the bootstrap cluster",
          finding: problem("cluster", "its API has not answered yet", RESUME),
        }
      : absent;
  if (!managed.value) return undefined;
  const { view, record } = managed.value;
  if (record?.state !== "committed") {
    const phase = record
      ? { started: "being moved to itself", revoked: "being moved back for a destroy" }[record.state]
      : "managed by the bootstrap cluster";
    return { phase, finding: problem("cluster", "the pivot is not complete", RESUME) };
  }
  if (!view.knows("Cluster.cluster.x-k8s.io") || clusterIn(view, expected.cluster.name)) return undefined;
  // The state has credentials only for a cluster that has run.
  const lost = problem("cluster", "it was deployed, and its Cluster does not exist any more", planThenStart(subject));
  return inside ? { phase: "unknown", finding: lost } : absent;
}

function apiFindings(subject: Subject, { managed, inside, halt }: Observation): Finding[] {
  const { cluster, management } = subject;
  const views = new Set([managed?.value?.view, inside?.value]);
  return [
    ...when(!inside, problem("api", "its API has not answered yet", `run ${start(subject)}`)),
    ...when(
      inside?.error,
      problem("api", `it cannot be observed: ${halt ?? inside?.error ?? ""}`, whenSilent(subject, halt)),
    ),
    ...when(
      managed?.error && !cluster.isManagement,
      problem(
        "api",
        `its Machines and units cannot be observed, since ${management} does not answer`,
        `see coppice status ${quoted(subject.stack)} --cluster ${management}`,
      ),
    ),
    ...[...views]
      .flatMap((view) => [...(view?.failures ?? [])])
      .map(([type, error]) =>
        problem(
          "api",
          `${type} cannot be listed: ${error}`,
          `check the controller that serves it, and run ${coppice("status", subject)} again`,
        ),
      ),
  ];
}

function clusterFindings(subject: Subject, objects: readonly KubeObject[], view: View, isShort: boolean): Finding[] {
  const { cluster, management } = subject;
  const live = clusterIn(view, cluster.name);
  if (!live) return [];
  const resume = `${kubectl("patch", management, live)} --type merge -p '{"spec":{"paused":false}}'`;
  return [
    ...when(
      live.metadata.deletionTimestamp,
      problem("cluster", "the Cluster is being deleted", describe(management, live)),
    ),
    ...when(
      isPaused(live),
      problem(
        "cluster",
        "the Cluster is paused",
        whenHeld(live) ?? `unless a move or a restore is unfinished, run ${resume}`,
      ),
    ),
    // A pool that waits for a host under repair is short by the stack's own word.
    ...unmet(live, "Available").map((text) =>
      (isShort ? warning : problem)("cluster", text, describe(management, live)),
    ),
    ...objects
      .filter((item) => isInfrastructureCluster(cluster, item) && view.knows(typeOf(item)) && !view.find(item))
      .map((item) => problem("cluster", `${nameOf(item)} does not exist`, planThenStart(subject))),
  ];
}

/** All that the management cluster holds of a cluster. */
function judgeManaged(subject: Subject, { expected }: Observation, view: View) {
  const { cluster, objects, units } = expected;
  const home = { name: subject.management, view };
  const hosts = view.knows(...objects.map(typeOf), MACHINE_TYPE)
    ? cluster.infrastructure.inventory?.assess(objects, view.in(cluster.name))
    : undefined;
  const excused = hosts?.excused ?? [];
  const plane = objects.find(isControlPlane);
  const knowsMachines = view.knows(...typesFor(objects.filter(isPool)).split(","));
  const machines = knowsMachines ? judgeMachines(subject, objects, view, excused) : undefined;
  const etcd = knowsMachines && plane ? judgeEtcd(subject, plane, view) : undefined;
  const installed = judgeParts(subject, units, home, "unit/");
  return {
    machines: machines?.value,
    etcd: etcd?.value,
    units: installed.value,
    findings: [
      ...clusterFindings(subject, objects, view, excused.length > 0),
      ...(machines?.findings ?? []),
      ...(hosts?.findings ?? []).map(({ isProblem, text, next }) =>
        (isProblem ? problem : warning)("hosts", text, next),
      ),
      ...(etcd?.findings ?? []),
      ...installed.findings,
      ...judgeSynced(subject, expected, home),
    ],
  };
}

/** All that runs in the cluster itself. */
function judgeInside(subject: Subject, { expected, managed }: Observation, view: View, wantedNodes: number) {
  const { name } = expected.cluster;
  const home = { name, view };
  const machines = managed?.value?.view.knows(MACHINE_TYPE) ? managed.value.view.in(name) : undefined;
  const nodes = view.knows("Node") ? judgeNodes(subject, view, machines, wantedNodes) : undefined;
  const parts = [judgeParts(subject, expected.components, home), judgeOwnCni(subject, expected, home)];
  return {
    nodes: nodes?.value,
    components: parts.flatMap(({ value }) => value),
    findings: [
      ...(nodes?.findings ?? []),
      ...parts.flatMap(({ findings }) => findings),
      ...judgeKubeVip(subject, home),
    ],
  };
}

export function judgeCluster(subject: Subject, observation: Observation, recorded: Recorded): ClusterReport {
  const { expected, managed, inside } = observation;
  const { cluster, objects } = expected;
  const unobserved: ClusterReport = {
    name: cluster.name,
    phase: "unknown",
    healthy: false,
    reachable: inside?.value !== undefined,
    version: objects.filter(isControlPlane).map(wantedBy)[0]?.version ?? cluster.controlPlane.version,
    machines: null,
    nodes: null,
    etcd: null,
    components: [],
    units: [],
    backup: null,
    certificates: [],
    findings: [],
  };
  const early = earlyPhase(subject, observation, recorded);
  if (early) return { ...unobserved, phase: early.phase, findings: [early.finding] };

  const outer = managed?.value && judgeManaged(subject, observation, managed.value.view);
  const size =
    outer?.machines?.wanted ?? objects.filter(isPool).reduce((sum, pool) => sum + wantedBy(pool).replicas, 0);
  const inner = inside?.value && judgeInside(subject, observation, inside.value, size);
  const backup = judgeBackup(subject, observation);
  const certificates = judgeCertificates(subject, observation, recorded.kubeconfig);
  const findings = [
    ...apiFindings(subject, observation),
    ...[inner, outer, backup, certificates].flatMap((part) => part?.findings ?? []),
    ...when(outer && !inner, skipped("api", "its Nodes and all that runs in it")),
  ];
  const phase = cluster.isManagement ? "self-managed" : `managed by ${subject.management}`;
  return {
    ...unobserved,
    phase: outer ? phase : "unknown",
    healthy: isHealthy(findings),
    machines: outer?.machines ?? null,
    nodes: inner?.nodes ?? null,
    etcd: outer?.etcd ?? null,
    ...withUnitsJoined(expected, inner?.components, outer?.units),
    backup: backup.value,
    certificates: certificates.value,
    findings,
  };
}
