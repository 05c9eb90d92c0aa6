// The commands that findings recommend.
import { type KubeObject, typeOf } from "../../lib/objects";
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

export const start = ({ stack }: Subject): string => `coppice start ${stack}`;

/** For what `start` would replace machines for, or may refuse to make again. */
export const planThenStart = (subject: Subject): string =>
  `see what coppice plan ${subject.stack} says of it, then run ${start(subject)}`;

export const coppice = (verb: string, { stack, cluster }: Subject): string =>
  `coppice ${verb} ${stack}${cluster.isManagement ? "" : ` --cluster ${cluster.name}`}`;

/** `home` is the cluster that holds the object, which is also the context's name in its kubeconfig. */
export function kubectl(verb: string, home: string, item: KubeObject): string {
  const { name, namespace } = item.metadata;
  return `kubectl --context ${home}${namespace ? ` -n ${namespace}` : ""} ${verb} ${typeOf(item).toLowerCase()}/${name}`;
}

export const describe = (home: string, item: KubeObject): string => `see ${kubectl("describe", home, item)}`;
