// The controllers, services and units that should run.
import { dig, numberOr, when } from "../../lib/data";
import { asKind, conditionOf, groupOf, idOf, isKind, isObserved, type KubeObject, typeOf } from "../../lib/objects";
import { obstaclesOf } from "../../lib/readiness";
import { ownServerCommand, renewsThroughService } from "../cluster/kube-vip-lease";
import { isControlPlane } from "../model/kinds";
import { isManifest, reportsReady } from "../units/manifests";
import { describe, start, type Subject, whenSuspended } from "./advice";
import { type Expected, isWorkload, type Part, UNIT_PREFIX } from "./expected";
import { unitNamespaceOf } from "./observe";
import { type ComponentReport, type Finding, isHealthy, type Judged, problem, skipped, warning } from "./report";
import type { View } from "./view";

/** The cluster that holds some objects. */
export interface Home {
  readonly name: string;
  readonly view: View;
}

const ROUTINE_MS = 60_000;

/** Flux sets Ready to Unknown during each periodic run. One that has only just begun, after a success, is no news. */
function isRoutineRun(item: KubeObject, now: Date): boolean {
  const status = asKind(item, "Kustomization")?.status;
  const ready = status?.conditions?.find(({ type }) => type === "Ready");
  return (
    ready?.status === "Unknown" &&
    isObserved(item) &&
    status?.history?.[0]?.lastReconciledStatus === "ReconciliationSucceeded" &&
    now.getTime() - Date.parse(ready.lastTransitionTime ?? "") < ROUTINE_MS
  );
}

const fullNameOf = ({ kind, metadata: { name, namespace } }: KubeObject): string =>
  `${kind} ${name}${namespace ? ` in ${namespace}` : ""}`;

/** A rollout says only that it is not done, so this adds how far it is. */
function obstacles(item: KubeObject, now: Date): string[] {
  if (isRoutineRun(item, now)) return [];
  if (isKind(item, "Deployment")) {
    const pods = `${item.status?.availableReplicas ?? 0} of ${item.spec?.replicas ?? 1} pods are available`;
    const cause = conditionOf(item, "ReplicaFailure")?.message;
    return obstaclesOf(item).map((text) => `${text}: ${pods}${cause ? `; ${cause}` : ""}`);
  }
  if (!isKind(item, "DaemonSet")) return obstaclesOf(item);
  const { desiredNumberScheduled: wanted = 0, numberAvailable = 0, updatedNumberScheduled = 0 } = item.status ?? {};
  if (wanted === 0) return [`${fullNameOf(item)} runs on no node`];
  return when(
    !isObserved(item) || numberAvailable < wanted || updatedNumberScheduled < wanted,
    `${fullNameOf(item)} has not rolled out: ${numberAvailable} of ${wanted} pods are available`,
  );
}

/** A user's object may be of any kind. One that does not say how it is doing is well if it exists. */
function manifestObstacles(item: KubeObject, now: Date): string[] {
  const failure = item.kind === "Job" ? conditionOf(item, "Failed") : undefined;
  if (failure?.status === "True") return [`${fullNameOf(item)} failed: ${failure.message ?? ""}`];
  if (item.kind === "StatefulSet") {
    const [ready, wanted] = [
      numberOr(dig(item, "status", "readyReplicas"), 0),
      numberOr(dig(item, "spec", "replicas"), 1),
    ];
    return when(ready < wanted, `${fullNameOf(item)} has ${ready} of ${wanted} pods ready`);
  }
  if (item.kind === "DaemonSet" && !dig(item, "status", "desiredNumberScheduled")) return [];
  return isWorkload(item) || reportsReady(item) || conditionOf(item, "Ready") ? obstacles(item, now) : [];
}

const replicasOf = (item: KubeObject): number => asKind(item, "Deployment")?.spec?.replicas ?? 1;

/** Flux forces its changes, and drift by Flux is not reported, so nothing else would show this. */
function syncedOver({ isFluxInGit }: Subject, area: string, live: KubeObject): Finding[] {
  const [namespace, name] = ["namespace", "name"].map(
    (key) => live.metadata.labels?.[`kustomize.toolkit.fluxcd.io/${key}`],
  );
  return when(
    area === "flux" && !isFluxInGit && name && live.kind === "Deployment",
    warning(
      area,
      `the Kustomization ${namespace ?? ""}/${name ?? ""} also applies ${fullNameOf(live)}, over the stack's settings`,
      "set flux.managedBy to git and export Flux to that repository; do not remove its files there, or Flux deletes itself",
    ),
  );
}

function objectFindings(subject: Subject, area: string, wanted: KubeObject, home: Home): Finding[] {
  // A custom object that names no namespace is in `default`, if its kind has one.
  const inDefault = { ...wanted, metadata: { namespace: "default", ...wanted.metadata } };
  const live = home.view.find(wanted) ?? home.view.find(inDefault);
  const repair =
    area === "flux" && subject.isFluxInGit
      ? `apply Flux's folder in your Git repository with kubectl --context ${home.name} apply --server-side -k FOLDER`
      : `run ${start(subject)}`;
  if (!live) return [problem(area, `${fullNameOf(wanted)} does not exist`, repair)];
  if (live.metadata.deletionTimestamp)
    return [problem(area, `${fullNameOf(live)} is being deleted`, `once it is gone, ${repair}`)];
  if (replicasOf(live) === 0 && replicasOf(wanted) > 0)
    return [problem(area, `${fullNameOf(live)} is scaled to 0`, repair)];
  return [
    ...(isManifest(wanted) ? manifestObstacles : obstacles)(live, subject.now).map((text) =>
      problem(area, text, describe(home.name, live)),
    ),
    ...when(
      dig(live, "spec", "suspend") && !(isManifest(wanted) && dig(wanted, "spec", "suspend")),
      warning(area, `${fullNameOf(live)} is suspended`, whenSuspended(live, home.view.in(live.metadata.namespace))),
    ),
    ...syncedOver(subject, area, live),
  ];
}

/** `prefix` comes before a part's name in its findings' area. */
export function judgeParts(
  subject: Subject,
  parts: readonly Part[],
  home: Home,
  prefix = "",
): Judged<ComponentReport[]> {
  const judged = parts.map(({ name, objects }) => {
    const known = objects.filter((item) => home.view.knows(typeOf(item)));
    const findings = known.flatMap((item) => objectFindings(subject, prefix + name, item, home));
    return { name, ready: known.length === objects.length && isHealthy(findings), findings };
  });
  return {
    value: judged.map(({ name, ready }) => ({ name, ready })),
    findings: judged.flatMap(({ findings }) => findings),
  };
}

/** Counts what a unit keeps in its own cluster towards that unit. `components` is undefined if they were not seen. */
export function withUnitsJoined(
  { components: parts }: Expected,
  components: readonly ComponentReport[] | undefined,
  units: readonly ComponentReport[] = [],
): Record<"components" | "units", ComponentReport[]> {
  const isWell = (name: string): boolean =>
    !parts.some((part) => part.name === name) || components?.find((item) => item.name === name)?.ready === true;
  return {
    components: (components ?? []).filter(({ name }) => !name.startsWith(UNIT_PREFIX)),
    units: units.map(({ name, ready }) => ({ name, ready: ready && isWell(UNIT_PREFIX + name) })),
  };
}

/** What Flux has beside the stack's own objects, such as those that its sync brings. */
export function judgeSynced(subject: Subject, { cluster, components, units }: Expected, home: Home): Finding[] {
  const own = new Set([...components, ...units].flatMap(({ objects }) => objects.map(idOf)));
  return home.view
    .in(unitNamespaceOf(cluster))
    .filter((item) => groupOf(item).endsWith(".fluxcd.io") || (cluster.isManagement && item.kind === "Deployment"))
    .filter((item) => !own.has(idOf(item)))
    .flatMap((item) => obstacles(item, subject.now).map((text) => problem("flux", text, describe(home.name, item))));
}

/** kube-vip as an earlier Coppice left it. */
export const judgeKubeVip = ({ cluster }: Subject, home: Home): Finding[] =>
  when(
    cluster.endpoint.type === "virtualIp" && home.view.objects.some(renewsThroughService),
    warning(
      "kube-vip",
      "it would keep the API's address on a node whose API server is dead",
      `when the API can be away for some seconds, run ${ownServerCommand(home.name)}`,
    ),
  );

/** The DaemonSet of each CNI. Its namespace depends on who installs it. */
const AGENTS: Readonly<Record<string, string>> = { calico: "calico-node", cilium: "cilium" };

/** The pod network, where the distribution installs it, so that no rendered object stands for it. */
export function judgeOwnCni(subject: Subject, { cluster, objects }: Expected, home: Home): Judged<ComponentReport[]> {
  const plane = objects.find(isControlPlane);
  const name = (plane && cluster.distribution.comparison.cniOf?.(plane)) ?? cluster.cni;
  if (!cluster.distribution.installsCni || name === "none" || !home.view.knows("DaemonSet.apps"))
    return { value: [], findings: [] };
  const agent = AGENTS[name];
  if (agent === undefined) return { value: [], findings: [skipped(name, `the CNI: Coppice does not know ${name}`)] };
  const found = home.view.objects.filter(({ kind, metadata }) => kind === "DaemonSet" && metadata.name === agent);
  if (found.length > 0) return judgeParts(subject, [{ name, objects: found }], home);
  const next = `${cluster.settings.distribution} installs it: read its log on a control plane machine`;
  return { value: [{ name, ready: false }], findings: [problem(name, `DaemonSet ${agent} does not exist`, next)] };
}
