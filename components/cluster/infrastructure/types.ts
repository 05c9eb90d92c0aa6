import type { z } from "zod";
import type { Data } from "../../../lib/data";
import type { Kube } from "../../../lib/kube";
import type { KubeObject } from "../../../lib/objects";
import type { Patience } from "../../../lib/progress";
import type { ReleaseName } from "../../../lib/releases";
import type { Problem } from "../../../lib/schema";
import type { Reveal } from "../../../lib/secrets";
import type { Upstream } from "../../../lib/upstream";
import type { Cluster, Pool } from "../model";
import type { NodeIdentity } from "../node-setup";

export const INFRASTRUCTURE_GROUP = "infrastructure.cluster.x-k8s.io";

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

/** Where machines come from. `Own` is its block on the cluster, and `Machine` the part that a pool may override. */
export interface Infrastructure<Own = unknown, Machine = unknown> {
  /** In the order in which they are installed. */
  readonly releases: readonly ReleaseName[];
  readonly settings: z.ZodType<Own>;
  readonly machineSettings: z.ZodType<Machine>;
  readonly defaults: {
    /** Not for production: small, unprotected, and content with a default version. */
    readonly disposable: boolean;
    readonly maxSurge: number;
    readonly nodeStartupSeconds: number;
    readonly unhealthySeconds: number;
  };
  readonly runsCloudInit: boolean;
  readonly nodeIdentity: NodeIdentity;
  readonly extraSans?: readonly string[];
  readonly lifecycle: Lifecycle<Own, Machine>;
  /** The networks that its machines are on, as far as the stack says. */
  subnets(own: Own): string[];
  check(cluster: Cluster<Own, Machine>): Problem[];
  /** Checks across all the stack's clusters of this infrastructure. Paths start at the stack. */
  checkTogether?(clusters: readonly Cluster<Own, Machine>[], management: Cluster, bootstrap: Host): Problem[];
  cluster(cluster: Cluster<Own, Machine>, reveal: Reveal): { object: KubeObject; support?: KubeObject[] };
  machineTemplate(
    cluster: Cluster<Own, Machine>,
    pool: Pool<Machine>,
  ): { template: KubeObject; support?: KubeObject[] };
  failureDomain?(pool: Pool<Machine>): string | undefined;
  cloudController?(cluster: Cluster<Own, Machine>, upstream: Upstream, reveal: Reveal): Promise<KubeObject[]>;
  /** Adapts one of its releases. */
  adapt?(release: ReleaseName, objects: KubeObject[]): KubeObject[];
  /** Services beside its providers that may run in one cluster at a time, and so follow the Cluster when it moves. */
  services?(clusters: readonly Cluster<Own, Machine>[], host: Host): KubeObject[];
  /** Additions to the kind node's configuration. */
  kindNode?(cluster: Cluster<Own, Machine>): { extraMounts?: Data[]; extraPortMappings?: Data[] };
  /** What its machines and services download, other than the images in its objects. */
  downloads(cluster: Cluster<Own, Machine>): { images?: string[]; other?: string[] };
}
