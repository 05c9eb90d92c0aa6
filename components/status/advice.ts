// The commands that findings recommend.
import { quoted } from "../../lib/commands";
import { type KubeObject, ofKind, typeOf } from "../../lib/objects";
import { HELD, PAUSED_BY_RESTORE } from "../etcd-backup/pause";
import type { Cluster } from "../model/cluster";

/** What every check is told. */
export interface Subject {
  /** As the user named it, so that a command can be copied. */
  readonly stack: string;
  readonly management: string;
  readonly cluster: Cluster;
  readonly now: Date;
  /** Whether `flux.managedBy` is `git`, so that no repair touches Flux. */
  readonly isFluxInGit: boolean;
}

export const start = ({ stack }: Subject): string => `coppice start ${quoted(stack)}`;

/** For what `start` would replace machines for, or may refuse to make again. */
export const planThenStart = (subject: Subject): string =>
  `see what coppice plan ${quoted(subject.stack)} says of it, then run ${start(subject)}`;

export const coppice = (verb: string, { stack, cluster }: Subject): string =>
  `coppice ${verb} ${quoted(stack)}${cluster.isManagement ? "" : ` --cluster ${cluster.name}`}`;

/** For a pause that Coppice has set. Lifting it by hand can make Cluster API replace machines that run. */
export function whenHeld({ metadata: { annotations = {} } }: KubeObject): string | undefined {
  if (HELD in annotations)
    return 'do not resume it by hand: a recovery or a restore holds it. See "A cluster that stays paused" in docs/recovery.md';
  return PAUSED_BY_RESTORE in annotations
    ? 'do not resume it yet: a restore has not ended. See "Restore the data" in docs/recovery.md'
    : undefined;
}

/** `neighbours` share its namespace. A snapshot can bring back the mark of a hold that has since been lifted. */
export function whenSuspended(unit: KubeObject, neighbours: readonly KubeObject[]): string {
  const resume = "set its spec.suspend to false, unless that is meant";
  if (whenHeld(unit) === undefined) return resume;
  return (
    ofKind(neighbours, "Cluster").map(whenHeld).find(Boolean) ??
    `unless a \`coppice recover\` is unfinished, remove its annotation ${HELD}; then ${resume}`
  );
}

/** For an API that does not answer. `halt` is the infrastructure's explanation. */
export const whenSilent = (subject: Subject, halt: string | undefined): string =>
  halt === undefined
    ? "check the route from here to its API, its load balancer or virtual IP, and its control plane machines"
    : `to build the stack anew, run pulumi destroy and then run ${start(subject)}`;

/** `home` is the cluster that holds the object, which is also the context's name in its kubeconfig. */
export function kubectl(verb: string, home: string, item: KubeObject): string {
  const { name, namespace } = item.metadata;
  return `kubectl --context ${home}${namespace ? ` -n ${namespace}` : ""} ${verb} ${typeOf(item).toLowerCase()}/${name}`;
}

export const describe = (home: string, item: KubeObject): string => `see ${kubectl("describe", home, item)}`;
