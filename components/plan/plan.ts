import { count, fingerprint, unique, when } from "../../lib/data";
import type { Field } from "../../lib/kinds";
import { idOf, type KubeObject, type Strings } from "../../lib/objects";
import { placeholders } from "../../lib/secrets";
import { distributionOf } from "../cluster/distribution";
import { infrastructureOf } from "../cluster/infrastructure";
import { asPool, wantedBy } from "../cluster/machines";
import { clustersAmong, successorOf } from "../cluster/view";
import type { ClusterView } from "../model/cluster";
import type { ClusterChange } from "../model/infrastructure";
import { isControlPlane } from "../model/kinds";
import { clusterChanges, reviewOf } from "./clusters";
import { type Change, changesBetween } from "./diff";
import type { Uninstall } from "./losses";
import type { ClusterRecord } from "./record";
import { isLeftBehind, refusalsOf } from "./refusals";
import { causeOf, replacementReasons, rollingDifferences } from "./rolling";
import { safeguardWarnings } from "./safeguards";
import { lossesOf } from "./uninstalls";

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
}

export interface Plan {
  /** Changes that `pulumi preview` refuses. */
  readonly refusals: string[];
  readonly uninstalls: Uninstall[];
  readonly replacements: Consequence[];
  readonly deletions: Consequence[];
  readonly creations: Consequence[];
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

/** The change in each pool's size, from the side that has more. */
function shrinkage(larger: ClusterView, smaller: ClusterView | undefined, words: Strings): Consequence[] {
  return [...larger.pools].flatMap(([pool, object]) => {
    const other = smaller?.pools.get(pool);
    const machines = replicasOf(object) - replicasOf(other);
    const reason = (smaller ? (other ? words.replicas : words.pool) : words.cluster) ?? "";
    return when(machines > 0, { cluster: larger.name, pool, machines, reasons: [reason] });
  });
}

/** The Secrets whose content is written to a node once, when its machine is made. */
function secretsOnNodes({ name, objects }: ClusterView, pool: KubeObject): KubeObject[] {
  const names = [
    `${pool.metadata.name}-files`,
    ...(distributionOf(objects)?.comparison.secretsOnNodes?.(name, isControlPlane(pool)) ?? []),
  ];
  return objects.filter(({ kind, metadata }) => kind === "Secret" && names.includes(metadata.name));
}

function comparePools(
  was: ClusterView,
  now: ClusterView,
  rotated: readonly string[],
): Pick<Plan, "replacements" | "warnings"> {
  const replacements: Consequence[] = [];
  const warnings: string[] = [];
  for (const [name, pool] of now.pools) {
    const old = was.pools.get(name);
    const machines = Math.min(replicasOf(old), replicasOf(pool));
    if (!old || machines === 0) continue;
    const states = [
      { pool: old, objects: was.objects },
      { pool, objects: now.objects },
    ] as const;
    const reasons = replacementReasons(...states);
    const where = `${now.name}/${name}`;
    if (reasons.length > 0) replacements.push({ cluster: now.name, pool: name, machines, reasons, pace: paceOf(pool) });

    if (
      wantedBy(old).version !== wantedBy(pool).version &&
      !rollingDifferences(...states).some((path) => /^(\w+\.)?image$/.test(causeOf(path, now.objects)))
    )
      warnings.push(
        `${where}: version changes, but the machine image does not. Unless its nodes download Kubernetes, they would start the old version.`,
      );
    const isDisposable = infrastructureOf(now.objects)?.defaults.disposable;
    if (reasons.length > 0 && isControlPlane(pool) && replicasOf(pool) === 1 && !isDisposable)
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
    if (reasons.length === 0 && stale.length > 0)
      warnings.push(
        `${where}: the new content of ${stale.map(({ metadata }) => metadata.name).join(", ")} will not reach its ${count(machines, "running node")}. Set rolloutAfter to replace them.`,
      );
  }
  return { replacements, warnings };
}

function consequencesOf(
  change: ClusterChange,
  rotated: readonly string[],
  known: ClusterRecord,
): Pick<Plan, "uninstalls" | "replacements" | "deletions" | "warnings"> {
  const { was } = change;
  const now = change.now?.name === was.name ? change.now : undefined;
  const review = reviewOf(change);
  const losses = lossesOf(change, known);
  const { replacements = [], warnings = [] } = now ? comparePools(was, now, rotated) : {};
  const shrunk = shrinkage(was, now, {
    cluster: "the cluster is removed or renamed",
    pool: "the pool is removed or renamed",
    replicas: "replicas is lowered",
  });
  const deletions = [...shrunk, ...(review.deletions ?? []).map((item) => ({ cluster: was.name, ...item }))];
  const withData = (list: readonly Consequence[], fate: "replaced" | "deleted"): Consequence[] =>
    list.map((item) => ({ ...item, data: infrastructureOf(was.objects)?.fateOfData?.(change, item.pool, fate) }));
  return {
    uninstalls: losses.uninstalls,
    replacements: withData(replacements, "replaced"),
    deletions: withData(deletions, "deleted"),
    warnings: [
      ...safeguardWarnings(change, known, rotated),
      ...losses.warnings,
      ...warnings,
      ...(review.warnings ?? []),
    ],
  };
}

/**
 * Compares two renderings of a stack. `rotated` names the secrets whose values differ between them, and `known` gives
 * what an earlier Coppice did not record of a cluster in `before`.
 */
export function planBetween(
  before: readonly KubeObject[],
  after: readonly KubeObject[],
  rotated: readonly string[] = [],
  known: (cluster: string) => ClusterRecord = () => ({}),
): Plan {
  const old = clustersAmong(before);
  const namesake = (cluster: ClusterView): ClusterView | undefined => {
    const found = successorOf(cluster, old);
    return found?.name === cluster.name ? found : undefined;
  };
  const consequences = clusterChanges(before, after).map((change) =>
    consequencesOf(change, rotated, known(change.was.name)),
  );
  return {
    refusals: refusalsOf(before, after, known),
    uninstalls: consequences.flatMap(({ uninstalls }) => uninstalls),
    replacements: consequences.flatMap(({ replacements }) => replacements),
    deletions: consequences.flatMap(({ deletions }) => deletions),
    creations: clustersAmong(after).flatMap((now) =>
      shrinkage(now, namesake(now), {
        cluster: "the cluster is new",
        pool: "the pool is new",
        replicas: "replicas is raised",
      }),
    ),
    warnings: unique(consequences.flatMap(({ warnings }) => warnings)),
    changes: changesBetween(before, after),
  };
}
