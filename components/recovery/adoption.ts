// Whether a stack describes a running cluster, so that an update can take its objects into a new state.
import { mapConcurrently } from "../../lib/concurrency";
import { type Access, connect } from "../../lib/credentials";
import { count, fingerprint, pick, unique, when } from "../../lib/data";
import { CoppiceError, messageOf } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import {
  asKind,
  COMPONENT_LABEL,
  componentOf,
  idOf,
  isAppliedByPulumi,
  isCrd,
  type KubeObject,
  nameOf,
  type Strings,
  unmet,
} from "../../lib/objects";
import { clustersIn } from "../bootstrap-cluster/access";
import { withLookUps } from "../cluster/addons";
import { controllerValues } from "../cluster/controller-fields";
import { kindOf, readAccess } from "../cluster/credentials";
import { coveredBy, isControlPlaneCheck, isOwnCheck } from "../cluster/health-checks";
import { clusterIdentity, identityMismatches } from "../cluster/identity";
import { traitsOfKind } from "../cluster/infrastructure";
import { asPool, isPool } from "../cluster/machines";
import { isTemplate } from "../cluster/templates";
import { differencesOf } from "../drift/differences";
import { resourceOf } from "../drift/observe";
import { objectsIn } from "../management-cluster/holdings";
import { readRecord } from "../management-cluster/record";
import { isPaused } from "../model/kinds";
import type { Session } from "../model/session";
import { observeLive } from "../plan/live";
import { reasonsToRoll } from "../plan/pending-rollout";
import type { Plan } from "../plan/plan";
import { isRecord } from "../plan/record";
import type { Adoption } from "../platform/adoption";
import { managementObjects, objectsInside, ownObjects } from "../platform/objects";
import { reviewStack } from "../platform/review";
import { kindIn } from "./census";

const REQUESTS_AT_ONCE = 8;
/** The kinds that only some stacks have, and that would be left with no owner if this one lacks them. */
const OPTIONAL_KINDS = [
  "CronJob",
  "HelmRelease",
  "Kustomization",
  "Cluster",
  "MachineDeployment",
  "MachineHealthCheck",
];

const refusal = (reasons: readonly string[]): CoppiceError =>
  new CoppiceError(
    [
      "Nothing was changed, because the stack does not describe this cluster:",
      ...reasons.map((text) => `  ${text}`),
    ].join("\n"),
  );

/** The way into the cluster, if it is a management cluster that Coppice made, and this stack's. */
export async function identify(kube: Kube, { stack: { management } }: Session): Promise<Access> {
  const { name } = management;
  const own = (await clustersIn(kube)).filter(componentOf);
  const cluster = own.find(({ metadata }) => metadata.name === name && metadata.namespace === name);
  if (own.length === 0)
    throw new CoppiceError(
      "The kubeconfig leads to no management cluster that Coppice made: it has no Cluster of Coppice's.",
    );
  if (!cluster) throw refusal([`cluster.name: is ${name}, and the cluster has only ${own.map(nameOf).join(", ")}`]);
  const access = await readAccess(kube, kindIn(cluster) ?? kindOf(management));
  const rootCa = asKind(await kube.get("configmap", "kube-root-ca.crt", "kube-system"), "ConfigMap")?.data?.["ca.crt"];
  const record = await readRecord(kube, name, fingerprint(access.serverCa));
  if (!rootCa?.includes(access.serverCa.trim()) || record?.state !== "committed")
    throw new CoppiceError(
      `The kubeconfig leads to a cluster that has the Cluster ${name}, but is not ${name} after its pivot.`,
    );
  const busy = own.filter((item) => isPaused(item) || item.metadata.deletionTimestamp);
  if (busy.length > 0)
    throw new CoppiceError(`Nothing was changed, because ${busy.map(nameOf).join(", ")} is paused or being deleted.`);
  return access;
}

interface Change {
  readonly cluster: string;
  readonly item: KubeObject;
  /** Undefined for an object that is created. */
  readonly paths?: readonly string[];
}

/** What applying some objects would do, going by the server's own dry run. */
async function changesIn(cluster: string, kube: Kube, objects: readonly KubeObject[]): Promise<Change[]> {
  const served = await kube.discover();
  const changes = await mapConcurrently(
    objects.filter((item) => !isCrd(item)),
    REQUESTS_AT_ONCE,
    async (item): Promise<Change[]> => {
      const [live] = resourceOf(served, item) ? await kube.live([item]) : [];
      if (!live) return [{ cluster, item }];
      const next = await kube.preview(item).catch((error: unknown) => {
        throw refusal([messageOf(error)]);
      });
      const owned = traitsOfKind(item.kind).controllerFields ?? [];
      const paths = unique([...differencesOf(next, live), ...differencesOf(live, next)].map(({ path }) => path)).filter(
        (path) => !owned.includes(path),
      );
      return when(paths.length > 0, { cluster, item, paths });
    },
  );
  return changes.flat();
}

/** What an earlier update applied, and the stack lacks. No later one would know of it. */
async function straysIn(cluster: string, kube: Kube, objects: readonly KubeObject[]): Promise<string[]> {
  const kinds = new Set([
    ...OPTIONAL_KINDS,
    ...objects.filter((item) => componentOf(item) && !isTemplate(item)).map(({ kind }) => kind),
  ]);
  const types = (await kube.discover())
    .filter(({ kind }) => kinds.has(kind))
    .map(({ plural, group }) => [plural, group].filter(Boolean).join("."));
  const wanted = new Set(objects.map(idOf));
  return (await kube.list(unique(types).join(","), { namespace: "*", selector: COMPONENT_LABEL }))
    .filter((item) => isAppliedByPulumi(item) && !wanted.has(idOf(item)))
    .map((item) => `${cluster} has ${idOf(item)}, which the stack lacks`);
}

export const machineChanges = (plan: Plan): string[] =>
  Object.entries({ replace: plan.replacements, delete: plan.deletions, create: plan.creations }).flatMap(
    ([verb, list]) =>
      list.map(
        ({ cluster, pool, machines, reasons }) =>
          `it would ${verb} ${count(machines, "machine")} of ${cluster}/${pool}: ${reasons.join(", ")}`,
      ),
  );

/** What the plan cannot see with no earlier rendering to go by. */
async function hazardsOf(
  kube: Kube,
  { item, paths }: Change,
  objects: readonly KubeObject[],
  live: readonly KubeObject[],
): Promise<string[]> {
  if (traitsOfKind(item.kind).deletesSlowly) return [`it would ${paths ? "change" : "add"} ${nameOf(item)}`];
  if (item.kind === "MachineHealthCheck")
    return coveredBy(item, live)
      .flatMap((machine) => unmet(machine, "Ready"))
      .map((text) => `${nameOf(item)} could replace a machine: ${text}`);
  if (!isPool(item) || !paths) return [];
  const resized = when(paths.includes("spec.replicas"), `replicas becomes ${String(asPool(item)?.spec?.replicas)}`);
  return [...resized, ...(await reasonsToRoll(kube, item, objects))].map(
    (reason) => `it would change the machines of ${nameOf(item)}: ${reason}`,
  );
}

const liveContents = async (kube: Kube, objects: readonly KubeObject[]): Promise<Adoption["kept"]> =>
  Object.fromEntries(
    (await kube.live(objects)).map((item) => [
      idOf(item),
      pick(item, (key) => ["spec", "data", "rules", "subjects"].includes(key)),
    ]),
  );

export interface Proposal {
  readonly adoption: Adoption;
  readonly clusters: number;
  /** A line for each object that the adoption creates or changes, and for each thing that it uninstalls. */
  readonly changes: string[];
}

/** Compares the stack with what runs. It fails unless an update would leave every machine as it is. */
export async function propose(session: Session, credentials: Access, secrets: Strings): Promise<Proposal> {
  const { stack, upstream, reveal } = session;
  const kube = await connect(credentials);
  const own = await ownObjects(stack);
  const [live, records] = [await observeLive(kube, own), await kube.live(own.filter(isRecord))];
  const isMissing = (check: KubeObject): boolean =>
    !live.some((item) => idOf(item) === idOf(check) && isOwnCheck(item));
  const before = own.flatMap((item) =>
    isRecord(item) ? records : when(!(isControlPlaneCheck(item) && isMissing(item)), item),
  );
  const baseline = { objects: before, live };
  const { plan, rendered } = await reviewStack(stack, baseline, upstream, secrets);
  if (!rendered) throw refusal(plan.refusals);
  const clusters = [rendered.management, ...rendered.workloads];
  const mismatches = await mapConcurrently(clusters, REQUESTS_AT_ONCE, async ({ cluster, objects }) => {
    const found = await objectsIn(kube, cluster.name);
    return found.some(({ kind }) => kind === "Cluster")
      ? identityMismatches(cluster.path.join("."), found, objects)
      : [];
  });
  const refusals = [...mismatches.flat(), ...plan.refusals, ...machineChanges(plan)];
  if (refusals.length > 0) throw refusal(unique(refusals));

  const leavesFlux = stack.settings.flux.managedBy === "git";
  const ofGit = leavesFlux ? rendered.flux.filter((item) => item.kind !== "Secret" && !isCrd(item)) : [];
  const changes: Change[] = [];
  for (const item of clusters) {
    const { name, isManagement } = item.cluster;
    const inside = isManagement ? kube : await connect(await readAccess(kube, kindOf(item.cluster)));
    const objects = await withLookUps(
      isManagement ? managementObjects(rendered) : objectsInside(item),
      item.cluster,
      reveal,
    );
    changes.push(
      ...(await changesIn(name, inside, objects)).filter(({ item, paths }) => !paths || !ofGit.includes(item)),
    );
    refusals.push(...(await straysIn(name, inside, objects)));
  }
  for (const change of changes.filter(({ item }) => componentOf(item) === "cluster")) {
    const objects = clusters.find(({ cluster }) => cluster.name === change.item.metadata.namespace)?.objects ?? [];
    refusals.push(...(await hazardsOf(kube, change, objects, live)));
  }
  if (refusals.length > 0) throw refusal(refusals);
  return {
    adoption: {
      provisioned: { credentials, identity: clusterIdentity(rendered.management.objects) },
      kept: {
        ...(await controllerValues(
          kube,
          clusters.flatMap(({ objects }) => objects),
        )),
        ...(await liveContents(kube, ofGit)),
      },
      baseline,
      leavesFlux,
    },
    clusters: clusters.length,
    changes: [
      ...changes.map(
        ({ cluster, item, paths }) =>
          `${cluster}: ${paths ? "updates" : "creates"} ${idOf(item)}${paths ? ` (${paths.join(", ")})` : ""}`,
      ),
      ...plan.warnings.map((text) => `warning: ${text}`),
      ...plan.uninstalls.map(({ cluster, name }) => `${cluster}: leaves ${name} installed, and no longer manages it`),
    ],
  };
}
