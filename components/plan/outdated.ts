// Which live Machines a stack replaces. A live object is never compared whole with a rendering: templates are known by
// their names, which are hashes, and a control plane's configuration only by the fields that no server fills in.
import { isData, mapValues, nonEmpty, unique, when } from "../../lib/data";
import { asKind, conditionOf, isObserved, type KubeObject } from "../../lib/objects";
import { distributionOf } from "../cluster/distribution";
import { asPool, wantedBy } from "../cluster/machines";
import { isControlPlane } from "../model/kinds";
import { appliedPartOf } from "./ownership";
import { hasCause, isDueAgain, leavesOf, type PoolState, reasonFor, rollingDifferences } from "./rolling";
import type { RunningPool } from "./running";

export const versionOf = (machine: KubeObject): string => String(asKind(machine, "Machine")?.spec?.version);

/** A machine's infrastructure and its bootstrap configuration, in the order of `wantedBy`'s templates. */
function clonesOf(machine: KubeObject, { objects }: RunningPool): (KubeObject | undefined)[] {
  const spec = asKind(machine, "Machine")?.spec;
  return [spec?.infrastructureRef, spec?.bootstrap?.configRef].map((part) =>
    objects.find(({ kind, metadata }) => kind === part?.kind && metadata.name === part.name),
  );
}

/** The pool's object with the node configuration that it had when it made a machine. */
export function poolThatMade(machine: KubeObject, running: RunningPool): KubeObject {
  const { pool } = running;
  if (isObserved(pool) && conditionOf(machine, "UpToDate")?.status === "True") return pool;
  if (!isControlPlane(pool)) {
    const failureDomain = asKind(machine, "Machine")?.spec?.failureDomain;
    const spec = asPool(pool)?.spec;
    return { ...pool, spec: { ...spec, template: { spec: { ...spec?.template?.spec, failureDomain } } } };
  }
  const [, config] = clonesOf(machine, running);
  return (config && distributionOf([pool])?.comparison.asMade?.(pool, machine, config)) ?? pool;
}

/** What a machine was made from. A template is read from a rendering where one has it. */
function originOf(machine: KubeObject, running: RunningPool, objects: readonly KubeObject[]): PoolState {
  const clones = clonesOf(machine, running);
  const templates = wantedBy(running.pool).templates.map((reference, index) => ({
    ...reference,
    name: clones[index]?.metadata.annotations?.["cluster.x-k8s.io/cloned-from-name"] ?? reference.name,
  }));
  return { pool: poolThatMade(machine, running), templates, objects };
}

/** A pass through a webhook's Go types adds some of these values, and drops others. */
function withoutZeros(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutZeros(item) ?? null);
  if (isData(value)) return nonEmpty(mapValues(value, withoutZeros));
  return value || undefined;
}

/** What others have added to a control plane's configuration, such as with kubectl. An update leaves it in place. */
function foreignPaths({ pool }: RunningPool, now: PoolState): string[] {
  if (!isControlPlane(pool)) return [];
  const read = (item: KubeObject): Map<string, string> => leavesOf({ ...now, pool: item, templates: [] }, now.pool);
  const applied = read(appliedPartOf(pool));
  return [...read(pool).keys()].filter((path) => !applied.has(path));
}

/** The paths at which a machine's origin differs from a rendering. `other` shows more fields that a stack sets. */
function differences(origin: PoolState, rendered: PoolState, other: PoolState, foreign: readonly string[]): string[] {
  const read = (state: PoolState): Map<string, string> => leavesOf(state, other.pool, withoutZeros);
  const [made, wanted, alsoSet] = [read(origin), read(rendered), read(other)];
  const rewritten = distributionOf(rendered.objects)?.comparison.rewritten;
  const paths = unique([...made.keys(), ...wanted.keys()]).filter(
    (path) => made.get(path) !== wanted.get(path) && !path.endsWith("#order") && !rewritten?.test(path),
  );
  const inTemplates = wantedBy(rendered.pool).templates.flatMap(({ name }, index) => {
    const [part, from] = [index === 0 ? "machine" : "config", origin.templates?.[index]];
    if (from?.name === name) return [];
    const isKept = origin.objects.some(({ kind, metadata }) => kind === from?.kind && metadata.name === from.name);
    const inside = paths.filter((path) => isKept && path.startsWith(`${part}.`));
    return inside.length > 0 ? inside : [`the ${part} template`];
  });
  const isStray = (path: string): boolean => !wanted.has(path) && foreign.includes(path);
  const isNoDefault = (path: string): boolean =>
    wanted.has(path) ||
    alsoSet.has(path) ||
    made.get(path)?.startsWith("[") === true ||
    hasCause(path, rendered.objects);
  const isOwn = (path: string): boolean =>
    isControlPlane(rendered.pool)
      ? path.startsWith("config.") && isNoDefault(path) && !isStray(path)
      : path === "config.failureDomain";
  return unique([...inTemplates, ...paths.filter(isOwn)]);
}

/** Cluster API holds `rolloutAfter` against the age of a worker's MachineSet, and not against the worker's own. */
function madeAt(machine: KubeObject, { objects }: RunningPool): number {
  const owner = machine.metadata.ownerReferences?.find(({ kind }) => kind === "MachineSet");
  const set = owner && objects.find(({ kind, metadata }) => kind === owner.kind && metadata.name === owner.name);
  return Date.parse((set ?? machine).metadata.creationTimestamp ?? "");
}

export interface Outdated {
  readonly machine: KubeObject;
  readonly reasons: string[];
}

/** A pool's machines that were not made from what the stack wants, with the reasons. `was` is what is deployed. */
export function outdatedMachines(running: RunningPool, was: PoolState | undefined, now: PoolState): Outdated[] {
  const { version, rolloutAfter = "" } = wantedBy(now.pool);
  const due = Date.parse(rolloutAfter);
  const isDue = due <= Date.now() || (was && isDueAgain(wantedBy(was.pool).rolloutAfter, rolloutAfter));
  const edits = was ? rollingDifferences(was, now) : [];
  const foreign = foreignPaths(running, now);
  const objects = [...now.objects, ...(was?.objects ?? []), ...running.objects];
  return running.machines
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map((machine) => {
      const origin = originOf(machine, running, objects);
      // Two renderings can be compared exactly, so they speak for a machine that is as deployed.
      const paths =
        was && differences(origin, was, now, foreign).length === 0
          ? edits
          : differences(origin, now, was ?? now, foreign);
      const reasons = unique([
        ...when(versionOf(machine) !== version, `version changed from ${versionOf(machine)} to ${version}`),
        ...when(isDue && madeAt(machine, running) < due, `rolloutAfter changed to ${rolloutAfter}`),
        ...paths.map((path) => reasonFor(path, now.objects)),
      ]);
      return { machine, reasons };
    })
    .filter(({ reasons }) => reasons.length > 0);
}
