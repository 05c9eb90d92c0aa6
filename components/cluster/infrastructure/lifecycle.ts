import type { Kube } from "../../../lib/kube";
import type { KubeObject } from "../../../lib/objects";
import type { Patience } from "../../../lib/progress";
import type { Problem } from "../../../lib/schema";
import type { Reveal } from "../../../lib/secrets";
import type { Cluster } from "../model";
import type { ClusterView } from "../view";

/** What a look at the site starts from. */
export interface Survey {
  readonly command: "doctor" | "up";
  readonly reveal: Reveal;
  /** The clusters as the last successful update left them. */
  readonly deployed: readonly ClusterView[];
}

/** Which cluster runs the providers. */
export type Host = "kind" | "existing" | "management";

/** One side of a move. */
export interface Side {
  readonly kube: Kube;
  readonly host: Host;
}

/** What an infrastructure does around the pivot and the teardown. Every hook may run again after a kill. */
export interface Lifecycle<Own = unknown, Machine = unknown> {
  /** Fails if this machine cannot build the cluster. */
  preflight?(cluster: Cluster<Own, Machine>): Promise<void>;
  /** Asks the site whether it has what these clusters need, and changes nothing. Paths start at the stack. */
  survey?(clusters: readonly Cluster<Own, Machine>[], survey: Survey): Promise<Problem[]>;
  /** Names the cluster's machines, where the infrastructure can be asked directly. */
  machines?(name: string): Promise<string[]>;
  /** Whether this object is a machine that has run its last start-up command, where the infrastructure knows. */
  hasBooted?(item: KubeObject): boolean;
  /** The URL by which this machine reaches an API that the cluster publishes at `host:port`. */
  server?(name: string, host: string, port: number): Promise<string>;
  /** Waits until what must exist before any machine does. */
  awaitSupport?(cluster: Cluster<Own, Machine>, kube: Kube, patience: Patience): Promise<void>;
  beforeMove?(cluster: Cluster<Own, Machine>, source: Side, patience: Patience): Promise<void>;
  /** Runs on the side that holds the Cluster, once it alone does. */
  afterMove?(cluster: Cluster<Own, Machine>, holder: Side): Promise<void>;
  /** Removes what the Cluster did not own, once its machines are gone. */
  afterDelete?(name: string, kube: Kube, patience: Patience): Promise<void>;
}
