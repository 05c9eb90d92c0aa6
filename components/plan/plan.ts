import { count, fingerprint, unique } from "../../lib/data";
import type { Field } from "../../lib/kinds";
import { idOf, isAppliedByPulumi, type KubeObject, type Strings } from "../../lib/objects";
import { placeholders } from "../../lib/secrets";
import { distributionOf } from "../cluster/distribution";
import { infrastructureOf } from "../cluster/infrastructure";
import { asPool, wantedBy } from "../cluster/machines";
import { clustersAmong, successorOf } from "../cluster/view";
import type { ClusterView } from "../model/cluster";
import type { ClusterChange } from "../model/infrastructure";
import { isControlPlane } from "../model/kinds";
import type { Pending } from "../model/pending";
import { clusterChanges, reviewOf } from "./clusters";
import { type Change, changesBetween } from "./diff";
import type { Uninstall } from "./losses";
import { manifestLosses } from "./manifest-losses";
import { newDriftDetection } from "./new-drift-detection";
import { type ClusterRecord, recordOf } from "./record";
import { refusalsOf } from "./refusals";
import { causeOf, leavesOf, rollingDifferences } from "./rolling";
import type { Running } from "./running";
import { safeguardWarnings } from "./safeguards";
import { poolNamesOf, type Sides, type Tally, turnoverOf } from "./turnover";
import { lossesOf } from "./uninstalls";
import { isLeftBehind } from "./versions";

/** Machines of one pool that are replaced, deleted or created. */
export interface Consequence {
  readonly cluster: string;
  readonly pool: string;
  readonly machines: number;
  readonly reasons: string[];
  /** For a replacement, how many at a time. */
  readonly pace?: string;
  /** For a replacement or a deletion, what becomes of the data on the machines. */
  readonly data?: string;
  /** For a replacement in a stack that has waves. */
  readonly wave?: number;
}

export interface Plan {
  /** Changes that `pulumi preview` refuses. */
  readonly refusals: string[];
  readonly uninstalls: Uninstall[];
  readonly replacements: Consequence[];
  readonly deletions: Consequence[];
  readonly creations: Consequence[];
  /** What the stack asks for beyond those three, and this update leaves for later. */
  readonly pending: Pending[];
  /** The clusters whose hold is released, in a plan against a rendering. That cannot see what was pending. */
  readonly released?: string[];
  readonly warnings: string[];
  readonly changes: Change[];
}

type Pace = Field<"MachineDeployment", "spec.rollout.strategy.rollingUpdate">;

function paceOf(pool: KubeObject): string {
  const spec = asPool(pool)?.spec;
  const pace: Pace | undefined = (spec?.rollout?.strategy ?? spec?.rolloutStrategy)?.rollingUpdate;
  const amount = (key: keyof Pace, round: (share: number) => number): number | undefined => {
    const value = pace?.[key];
    return typeof value === "string" ? round((parseInt(value) * wantedBy(pool).replicas) / 100) : value;
  };
  const [surge = 1, unavailable = 0] = [amount("maxSurge", Math.ceil), amount("maxUnavailable", Math.floor)];
  const atOnce = isControlPlane(pool) ? 1 : Math.max(1, surge + unavailable);
  return `${atOnce === 1 ? "one" : `up to ${atOnce}`} at a time${surge === 0 ? ", each removed before its successor exists" : ""}`;
}

const replicasOf = (pool: KubeObject | undefined): number => (pool ? wantedBy(pool).replicas : 0);

type Machines = Pick<Plan, "replacements" | "deletions" | "creations" | "warnings">;

/** What becomes of one cluster's machines. */
function machinesIn(sides: Sides): Machines {
  const all: Machines = { replacements: [], deletions: [], creations: [], warnings: [] };
  for (const pool of poolNamesOf(sides)) {
    const { replaced, deleted, created, surplus } = turnoverOf(sides, pool);
    const here = (tally: Tally): Consequence => ({ cluster: sides.name, pool, ...tally });
    const wanted = sides.now?.pools.get(pool);
    if (replaced && wanted) all.replacements.push({ ...here(replaced), pace: paceOf(wanted) });
    if (deleted) all.deletions.push(here(deleted));
    if (created) all.creations.push(here(created));
    if (!surplus) continue;
    const { machines, nodes, reasons } = surplus;
    if (nodes > 0)
      all.deletions.push(here({ machines: nodes, reasons: ["left by an unfinished rollout", ...reasons] }));
    if (machines > nodes)
      all.warnings.push(
        `${sides.name}/${pool}: this removes ${count(machines - nodes, "machine")} that an unfinished rollout left without a node (${reasons.join(", ")}).`,
      );
  }
  return all;
}

/** The Secrets whose content is written to a node once, when its machine is made. */
function secretsOnNodes({ name, objects }: ClusterView, pool: KubeObject): KubeObject[] {
  const names = [
    `${pool.metadata.name}-files`,
    ...(distributionOf(objects)?.comparison.secretsOnNodes?.(name, isControlPlane(pool)) ?? []),
  ];
  return objects.filter(({ kind, metadata }) => kind === "Secret" && names.includes(metadata.name));
}

function poolWarnings(
  was: ClusterView,
  now: ClusterView,
  replacements: readonly Consequence[],
  rotated: readonly string[],
): string[] {
  const warnings: string[] = [];
  for (const [name, pool] of now.pools) {
    const old = was.pools.get(name);
    const machines = Math.min(replicasOf(old), replicasOf(pool));
    if (!old || machines === 0) continue;
    const states = [
      { pool: old, objects: was.objects },
      { pool, objects: now.objects },
    ] as const;
    const isReplaced = replacements.some((item) => item.pool === name);
    const where = `${now.name}/${name}`;
    const { airGap } = distributionOf(now.objects)?.comparison ?? {};
    const outcome = (): string =>
      airGap && leavesOf(states[1], old).get(airGap.path) === "true"
        ? `With ${airGap.setting} its new nodes start the version in the image, so change that too.`
        : "Unless its nodes download Kubernetes, they would start the old version.";
    if (
      wantedBy(old).version !== wantedBy(pool).version &&
      !rollingDifferences(...states).some((path) => /^(\w+\.)?image$/.test(causeOf(path, now.objects)))
    )
      warnings.push(`${where}: version changes, but the machine image does not. ${outcome()}`);
    const isDisposable = infrastructureOf(now.objects)?.defaults.disposable;
    if (isReplaced && isControlPlane(pool) && replicasOf(pool) === 1 && !isDisposable)
      warnings.push(
        `${where}: it has one machine, so the API is away until its endpoint has found the new one. Three machines avoid that.`,
      );
    if (isLeftBehind(now, pool) && !isLeftBehind(was, old))
      warnings.push(
        `${where}: it stays a minor version behind the control plane, so kubeadm can add or replace none of its machines until it follows.`,
      );
    const stale = secretsOnNodes(now, pool).filter((secret) => {
      const previous = was.objects.find((item) => idOf(item) === idOf(secret));
      const values = Object.values(secret.stringData as Strings);
      return (
        rotated.some((key) => values.includes(placeholders({ secret: key }))) ||
        (previous && fingerprint(previous) !== fingerprint(secret))
      );
    });
    if (!isReplaced && stale.length > 0)
      warnings.push(
        `${where}: the new content of ${stale.map(({ metadata }) => metadata.name).join(", ")} will not reach its ${count(machines, "running node")}. Set rolloutAfter to replace them.`,
      );
  }
  return warnings;
}

function consequencesOf(
  change: ClusterChange,
  rotated: readonly string[],
  known: ClusterRecord,
  running: Running | undefined,
): Machines & Pick<Plan, "uninstalls"> {
  const { was } = change;
  const now = change.now?.name === was.name ? change.now : undefined;
  const review = reviewOf(change);
  const losses = lossesOf(change, known, running);
  const machines = machinesIn({ name: was.name, was, now, running });
  const { replacements, creations } = machines;
  const deletions = [
    ...machines.deletions,
    ...(review.deletions ?? []).map((item) => ({ cluster: was.name, ...item })),
  ];
  const withData = (list: readonly Consequence[], fate: "replaced" | "deleted"): Consequence[] =>
    list.map((item) => ({
      ...item,
      data: was.pools.has(item.pool) ? infrastructureOf(was.objects)?.fateOfData?.(change, item.pool, fate) : undefined,
    }));
  return {
    uninstalls: losses.uninstalls,
    replacements: withData(replacements, "replaced"),
    deletions: withData(deletions, "deleted"),
    creations,
    warnings: [
      ...safeguardWarnings(change, known, rotated),
      ...losses.warnings,
      ...machines.warnings,
      ...(now ? poolWarnings(was, now, replacements, rotated) : []),
      ...(review.warnings ?? []),
    ],
  };
}

/**
 * Compares two renderings of a stack. `rotated` names the secrets whose values differ between them, and `known` gives
 * what an earlier Coppice did not record of a cluster in `before`. With `running`, machines and their versions are
 * taken from there.
 */
export function planBetween(
  before: readonly KubeObject[],
  after: readonly KubeObject[],
  rotated: readonly string[] = [],
  known: (cluster: string) => ClusterRecord = () => ({}),
  running?: Running,
): Plan {
  const deployed = clusterChanges(before, after).map((change) =>
    consequencesOf(change, rotated, known(change.was.name), running),
  );
  const [old, wanted] = [clustersAmong(before), clustersAmong(after)];
  const fresh = wanted.filter((now) => successorOf(now, old)?.name !== now.name);
  const named = new Set([...old, ...wanted].map(({ name }) => name));
  // Only a failed update has applied these, and the stack no longer has them.
  const withdrawn = [...(running ?? [])].filter(
    ([name, { cluster }]) => !named.has(name) && isAppliedByPulumi(cluster),
  );
  const all = [
    ...deployed,
    ...fresh.map((now) => machinesIn({ name: now.name, now, running })),
    ...withdrawn.map(([name]) => machinesIn({ name, running })),
  ];
  const rank = new Map(wanted.map(({ name }, index) => [name, index]));
  const inTurn = (list: Consequence[]): Consequence[] =>
    list.sort((a, b) => (rank.get(a.cluster) ?? 0) - (rank.get(b.cluster) ?? 0));
  const withWave = (item: Consequence): Consequence => {
    const { wave } = recordOf(after).cluster(item.cluster);
    return wave === undefined ? item : { ...item, wave };
  };
  return {
    refusals: refusalsOf(before, after, known, running),
    uninstalls: [
      ...deployed.flatMap(({ uninstalls }) => uninstalls),
      ...fresh.flatMap((now) => manifestLosses({ was: now, now, before: [], after }, running).uninstalls ?? []),
    ],
    replacements: inTurn(all.flatMap(({ replacements }) => replacements)).map(withWave),
    deletions: all.flatMap(({ deletions }) => deletions),
    creations: inTurn(all.flatMap(({ creations }) => creations)),
    pending: [],
    warnings: unique([...all.flatMap(({ warnings }) => warnings), ...newDriftDetection(before, after)]),
    changes: changesBetween(before, after),
  };
}
