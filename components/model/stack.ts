import type { Data } from "../../lib/data";
import type { Cluster } from "./cluster";
import type { Host } from "./lifecycle";
import type { StackSettings } from "./settings/stack";

/** One environment, with every default filled in. */
export interface Stack {
  /** The configuration as written, with the content of the files that it names, and without `secrets`. */
  readonly config: Data;
  readonly settings: StackSettings;
  readonly management: Cluster;
  /** In the order in which they roll. */
  readonly workloads: readonly Cluster[];
}

export const clustersOf = ({ management, workloads }: Stack): Cluster[] => [management, ...workloads];

export const protectedNamesOf = (stack: Stack): string[] =>
  clustersOf(stack).flatMap(({ name, protect }) => (protect ? [name] : []));

export const bootstrapHostOf = ({ settings }: Stack): Host => (settings.bootstrap.kubeconfig ? "existing" : "kind");
