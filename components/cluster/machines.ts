import { numberOr, unique } from "../../lib/data";
import { asKind, conditionOf, isKind, isObserved, type KubeObject, nameOf, typeOf, unmet } from "../../lib/objects";
import {
  CLUSTER_LABEL,
  CONTROL_PLANE_LABEL,
  DEPLOYMENT_LABEL,
  isControlPlane,
  MACHINE_TYPE,
  type PoolObject,
} from "../model/kinds";

interface Reference {
  readonly kind?: string;
  readonly name?: string;
  readonly apiGroup?: string;
  readonly apiVersion?: string;
}

/** What a control plane or a MachineDeployment asks of its machines. */
export interface Wanted {
  readonly replicas: number;
  readonly version: string;
  readonly templates: Reference[];
  readonly rolloutAfter?: string;
}

export const isPool = (item: KubeObject): item is PoolObject =>
  isControlPlane(item) || isKind(item, "MachineDeployment");

export const asPool = (item: KubeObject): PoolObject | undefined => (isPool(item) ? item : undefined);

export function wantedBy(pool: KubeObject): Wanted {
  const spec = asPool(pool)?.spec;
  const machine = spec?.template?.spec;
  const templates = [
    machine?.infrastructureRef ??
      spec?.machineTemplate?.spec?.infrastructureRef ??
      spec?.machineTemplate?.infrastructureTemplate,
    machine?.bootstrap?.configRef,
  ];
  return {
    replicas: numberOr(spec?.replicas, 1),
    version: String((machine ?? spec)?.version),
    templates: templates.filter((item) => item !== undefined),
    rolloutAfter: spec?.rollout?.after ?? spec?.rolloutAfter,
  };
}

const AUTOSCALER_LIMIT = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";

/** Whether a pool's size is not the stack's to say: a patch takes `replicas` out, or Cluster Autoscaler has the pool. */
export const isAutoscaled = (wanted: KubeObject, live: KubeObject): boolean =>
  asPool(wanted)?.spec?.replicas === undefined || live.metadata.annotations?.[AUTOSCALER_LIMIT] !== undefined;

/** How many machines a pool of the stack should have. */
export const replicasFor = (wanted: KubeObject, live: KubeObject | undefined): number =>
  wantedBy(live && isAutoscaled(wanted, live) ? live : wanted).replicas;

/** Where a live pool asks for something else than the stack, so that no controller will close the gap. */
export function poolEdits(wanted: KubeObject, live: KubeObject): string[] {
  const [stack, pool] = [wantedBy(wanted), wantedBy(live)];
  const namesIn = ({ templates }: Wanted): string => templates.map(({ name }) => name).join(" and ");
  return [
    ["replicas", pool.replicas, replicasFor(wanted, live)],
    ["version", pool.version, stack.version],
    ["template", namesIn(pool), namesIn(stack)],
  ]
    .filter(([, found, asked]) => found !== asked)
    .map(([what, found, asked]) => `${nameOf(live)} has ${what} ${found}, and the stack has ${asked}`);
}

/** The types to list in order to judge these pools. */
export function typesFor(pools: readonly KubeObject[]): string {
  const clones = pools
    .flatMap((pool) => wantedBy(pool).templates)
    .map(
      ({ kind = "", apiGroup, apiVersion }) =>
        `${kind.replace(/Template$/, "")}.${apiGroup ?? apiVersion?.split("/")[0] ?? ""}`,
    );
  return unique([MACHINE_TYPE, ...pools.map(typeOf), ...clones]).join(",");
}

export const machinesOf = (pool: KubeObject, live: readonly KubeObject[]): KubeObject[] =>
  live.filter(
    ({ kind, metadata: { labels = {} } }) =>
      kind === "Machine" &&
      labels[CLUSTER_LABEL] === pool.metadata.namespace &&
      (isControlPlane(pool) ? CONTROL_PLANE_LABEL in labels : labels[DEPLOYMENT_LABEL] === pool.metadata.name),
  );

export const hasNode = (machine: KubeObject): boolean =>
  asKind(machine, "Machine")?.status?.nodeRef?.name !== undefined;

export const hasProviderId = (machine: KubeObject): boolean => Boolean(asKind(machine, "Machine")?.spec?.providerID);

/** On bare metal, a machine that has not been given a host. */
export const isHostless = (machine: KubeObject): boolean => !hasNode(machine) && !hasProviderId(machine);

/** Whether a machine differs from what its pool now asks for. */
export function isOutdated(
  machine: KubeObject,
  pool: KubeObject,
  live: readonly KubeObject[],
  now = new Date(),
): boolean {
  const { version, templates, rolloutAfter } = wantedBy(pool);
  const spec = asKind(machine, "Machine")?.spec;
  const parts = [spec?.infrastructureRef, spec?.bootstrap?.configRef];
  const origins = parts.map(
    (part) =>
      live.find(({ kind, metadata }) => kind === part?.kind && metadata.name === part.name)?.metadata.annotations,
  );
  const due = Date.parse(rolloutAfter ?? "");
  return (
    spec?.version !== version ||
    templates.some(({ name }, index) => (origins[index]?.["cluster.x-k8s.io/cloned-from-name"] ?? name) !== name) ||
    conditionOf(machine, "UpToDate")?.status === "False" ||
    (Date.parse(machine.metadata.creationTimestamp ?? "") < due && due <= now.getTime())
  );
}

function deletionOf(machine: KubeObject): string {
  const message = conditionOf(machine, "Deleting")?.message?.replace(/\s+/g, " ") ?? "";
  const state = message.includes("disruption budget") ? "waits for a PodDisruptionBudget" : "is being deleted";
  return `${nameOf(machine)} ${state}${message && `: ${message}`}`;
}

/**
 * What keeps a pool from being as it should. It looks at the Machines themselves, because a pool's own status can
 * still describe its previous spec. `ready` also asks for health; a move needs only that each has a Node. Nothing is
 * asked of the machines named in `excused`.
 */
export function poolObstacles(
  pool: KubeObject,
  live: readonly KubeObject[],
  ready: boolean,
  excused: readonly string[] = [],
): string[] {
  const status = asPool(pool)?.status;
  if (status?.observedGeneration === undefined || !isObserved(pool))
    return [`${nameOf(pool)} has not been reconciled yet`];
  const machines = machinesOf(pool, live);
  const { replicas } = wantedBy(pool);
  const upToDate = status.upToDateReplicas ?? status.updatedReplicas ?? 0;
  const obstacles = machines.flatMap((machine) => {
    if (excused.includes(machine.metadata.name)) return [];
    if (machine.metadata.deletionTimestamp) return [deletionOf(machine)];
    if (!hasNode(machine)) return [`${nameOf(machine)} has no Node yet`, ...unmet(machine, "InfrastructureReady")];
    if (isOutdated(machine, pool, live)) return [`${nameOf(machine)} is yet to be replaced`];
    return ready ? unmet(machine, "Ready") : [];
  });
  if (machines.length !== replicas) obstacles.push(`${nameOf(pool)} has ${machines.length} of ${replicas} machines`);
  if (obstacles.length === 0 && ready && upToDate !== replicas)
    obstacles.push(`${nameOf(pool)} does not count all its machines as up to date`);
  return obstacles;
}
