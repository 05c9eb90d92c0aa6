import { type Data, sortedEntries } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import type { Host } from "../cluster/infrastructure/types";
import type { Cluster } from "../cluster/model";
import { resolveCluster } from "../cluster/resolve";
import { protectedRefusal } from "../plan/protect";
import type { StackSettings } from "./settings";

/** One environment, with every default filled in. */
export interface Stack {
  /** The configuration as written, with the content of the files that it names, and without `secrets`. */
  readonly config: Data;
  readonly settings: StackSettings;
  readonly management: Cluster;
  /** In the order in which they roll. */
  readonly workloads: readonly Cluster[];
}

export function resolveStack({ secrets, ...config }: Data, settings: StackSettings): Stack {
  return {
    config,
    settings,
    management: resolveCluster(settings.cluster, settings),
    workloads: sortedEntries(settings.workloadClusters).map(([name, cluster]) =>
      resolveCluster(cluster, settings, name),
    ),
  };
}

export const clustersOf = ({ management, workloads }: Stack): Cluster[] => [management, ...workloads];

export const protectedNamesOf = (stack: Stack): string[] =>
  clustersOf(stack).flatMap(({ name, protect }) => (protect ? [name] : []));

export function refuseProtected(names: readonly string[]): void {
  if (names.length > 0) throw new CoppiceError(protectedRefusal(names));
}

export const bootstrapHostOf = ({ settings }: Stack): Host => (settings.bootstrap.kubeconfig ? "existing" : "kind");
