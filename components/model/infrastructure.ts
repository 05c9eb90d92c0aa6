import type { z } from "zod";
import type { Data } from "../../lib/data";
import type { Kube } from "../../lib/kube/types";
import type { KubeObject, ObjectOf, Strings } from "../../lib/objects";
import type { PodAccess } from "../../lib/pod-access";
import type { Timeout } from "../../lib/progress";
import type { Proxy } from "../../lib/proxy";
import type { ReleaseName, Releases } from "../../lib/releases";
import type { Problem } from "../../lib/schema";
import type { Reveal } from "../../lib/secrets";
import type { Upstream } from "../../lib/upstream";
import type { Cluster, ClusterView, Pool } from "./cluster";
import type { Host, Lifecycle } from "./lifecycle";
import type { NodeIdentity } from "./node";

export const INFRASTRUCTURE_GROUP = "infrastructure.cluster.x-k8s.io";

/** The cluster that the providers run in. */
export interface ProviderContext {
  readonly clusters: readonly Cluster[];
  readonly proxy: Proxy | undefined;
  readonly ca: string | undefined;
  readonly reveal: Reveal;
}

/** What Coppice must know about one of an infrastructure's kinds, beyond what it does for all. */
export interface KindTraits {
  /** clusterctl moves it although no Cluster owns it. */
  readonly movesAlone?: boolean;
  /** It is deleted from the bootstrap cluster once the stack no longer has it. */
  readonly isPruned?: boolean;
  /** Its deletion waits for a machine. */
  readonly deletesSlowly?: boolean;
  /** The annotation that stops its controller, which does not heed the Cluster's pause. */
  readonly pausedBy?: string;
  /** The fields that Coppice sets at first, and that a controller owns from then on. */
  readonly controllerFields?: readonly string[];
  /** What a recovery changes in one that it creates or restores, before any controller sees it. */
  readonly inRecovery?: (item: KubeObject) => Data;
}

/** From where a difference is in a pool's objects, to the setting that causes it. `$1` is the pattern's group. */
export type Cause = readonly [path: RegExp, setting: string];

/** One of a stack's clusters before and after a change, as rendered objects. */
export interface ClusterChange {
  readonly was: ClusterView;
  /** Undefined if the cluster is removed. */
  readonly now: ClusterView | undefined;
  /** Every own object of the stack, for what clusters share. */
  readonly before: readonly KubeObject[];
  readonly after: readonly KubeObject[];
}

/** What a change means that only the infrastructure knows. */
export interface Review {
  readonly refusals?: string[];
  readonly warnings?: string[];
  /** Machines that go although their pool does not shrink by as many. */
  readonly deletions?: { pool: string; machines: number; reasons: string[] }[];
}

export type RolloutPart = "control-plane" | "workers";

/** What a rollout has yet to wait for among the hosts. */
export interface HostProgress {
  readonly obstacles: string[];
  /** Machines that can have no host until one is back from repair. */
  readonly excused: string[];
}

export interface HostFinding {
  readonly isProblem: boolean;
  readonly text: string;
  /** What to do about it. */
  readonly next: string;
}

export interface HostHealth extends Pick<HostProgress, "excused"> {
  readonly findings: HostFinding[];
}

/** What a restore or a recovery knows of a cluster's machines. */
export interface Fates {
  readonly dead?: readonly ObjectOf<"Machine">[];
  /** The names of nodes that run. */
  readonly reached?: readonly string[];
}

export interface MovedHost {
  readonly host: KubeObject;
  /** The cluster that has it now. */
  readonly to: string;
  readonly isInUse: boolean;
}

/**
 * For an infrastructure whose machines run on hosts that the stack lists. Pulumi deletes what a stack has lost only at
 * the end of an update, and in no useful order, so these steps take a host out of use first. Each may run again.
 */
export interface Inventory {
  /** Which of a cluster's objects the steps are given as `wanted`. They include the Cluster, and no Secret. */
  concerns(item: KubeObject): boolean;
  /** Runs before the objects are applied. It refuses, before it changes anything, what only the live hosts can show. */
  prepare(kube: Kube, wanted: readonly KubeObject[], timeout: Timeout): Promise<void>;
  /** Runs on each poll of a rollout, once the control plane, or the workers too, have been applied. */
  advance(kube: Kube, wanted: readonly KubeObject[], part: RolloutPart): Promise<HostProgress>;
  /** For `status`. `live` has the kinds that it `concerns`, and the machines with their clones. */
  assess(wanted: readonly KubeObject[], live: readonly KubeObject[]): HostHealth;
  /** The hosts among some objects that `wanted`, which is every cluster's, now has in another cluster. */
  moved(objects: readonly KubeObject[], wanted: readonly KubeObject[]): MovedHost[];
  /** Runs before all the machines of a lost cluster are deleted. It refuses a host that would hold that up for ever. */
  abandon(kube: Kube, wanted: readonly KubeObject[], timeout: Timeout): Promise<void>;
  /** Has the hosts of the dead Machines stay off until they have lost them, and lets go of those that were reached. */
  fence(kube: Kube, name: string, fates: Fates): Promise<void>;
  /** Waits for those hosts to go off, and warns of any that does not. */
  awaitFenced(kube: Kube, name: string): Promise<void>;
  /** Runs before a cluster is deleted. */
  retire(kube: Kube, name: string, timeout: Timeout): Promise<void>;
}

/** Where machines come from. `Own` is its block on the cluster, and `Machine` the part that a pool may override. */
export interface Infrastructure<Own = unknown, Machine = unknown> {
  /** In the order in which they are installed. */
  readonly releases: Releases;
  /** Those that run in each of its clusters. */
  readonly clusterReleases?: Releases;
  /** The kind of its cluster object, by which rendered objects name it. */
  readonly clusterKind: string;
  readonly kinds?: Readonly<Record<string, KindTraits>>;
  /** By field, the kind of template that a reference points to without saying so. */
  readonly references?: Strings;
  readonly causes?: readonly Cause[];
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
  /** The most user data that a machine can be given. */
  readonly maxUserDataBytes?: number;
  readonly nodeIdentity: NodeIdentity;
  readonly extraSans?: readonly string[];
  /** The namespaces of its providers and services whose pods do not meet the restricted standard. */
  readonly privilegedNamespaces?: readonly string[];
  /** Whether its load balancer checks the API's health without credentials. */
  readonly probesAnonymously?: boolean;
  readonly lifecycle: Lifecycle<Own, Machine>;
  /** The networks that its machines are on, as far as the stack says. */
  subnets(own: Own): string[];
  /** The map of hosts in its block as it is written, or that map's YAML, for the limit on their number. */
  writtenHosts?(block: unknown): unknown;
  check(cluster: Cluster<Own, Machine>): Problem[];
  /** Checks across all the stack's clusters of this infrastructure. Paths start at the stack. */
  checkTogether?(clusters: readonly Cluster<Own, Machine>[], management: Cluster, bootstrap: Host): Problem[];
  cluster(cluster: Cluster<Own, Machine>, reveal: Reveal): { object: KubeObject; support?: KubeObject[] };
  machineTemplate(
    cluster: Cluster<Own, Machine>,
    pool: Pool<Machine>,
  ): { template: KubeObject; support?: KubeObject[] };
  /** What its cluster object's spec fixes for life, by setting. This is a stored format. */
  identity?(cluster: KubeObject | undefined): Data & { endpoint?: Data };
  /** Judges a change to a cluster that exists. `plan`, the preview and `up` all heed it. */
  review?(change: ClusterChange): Review;
  /** What becomes of the data on a pool's machines when they are replaced or deleted, as a clause for the plan. */
  fateOfData?(change: ClusterChange, pool: string, fate: "replaced" | "deleted"): string | undefined;
  readonly inventory?: Inventory;
  /** How many of a pool's machines can have no host until one is back from repair. */
  shortfall?(objects: readonly KubeObject[], pool: KubeObject): number;
  /** Whether a new machine of this pool may find on its disks what an earlier one left. */
  reusesDisks?(cluster: Cluster<Own, Machine>, pool: Pool<Machine>): boolean;
  /** The device that announces the virtual IP, where the infrastructure knows better than `endpoint.interface`. */
  virtualIpInterface?(cluster: Cluster<Own, Machine>): string | undefined;
  failureDomain?(pool: Pool<Machine>): string | undefined;
  cloudController?(cluster: Cluster<Own, Machine>, upstream: Upstream, reveal: Reveal): Promise<KubeObject[]>;
  /** What its cloud controller gives the cluster's users, each as a plural. The plan warns when one goes. */
  provides?(cluster: Cluster<Own, Machine>): string[];
  /** Adapts one of its releases. */
  adapt?(release: ReleaseName, objects: KubeObject[]): KubeObject[];
  /** How the pods of one of its releases reach what lies outside the site. */
  access?(release: ReleaseName, context: ProviderContext): PodAccess[];
  /** The release that runs its services, whose objects never move. */
  readonly serviceOperator?: ReleaseName;
  /** Where the pods of those services run. */
  readonly serviceNamespace?: string;
  /** Services beside its providers that may run in one cluster at a time, and so follow the Cluster when it moves. */
  services?(clusters: readonly Cluster<Own, Machine>[], host: Host): KubeObject[];
  /** Additions to the kind node's configuration. */
  kindNode?(cluster: Cluster<Own, Machine>): { extraMounts?: Data[]; extraPortMappings?: Data[] };
  /** What its machines and services download, other than the images in its objects. */
  downloads(cluster: Cluster<Own, Machine>): { images?: string[]; other?: string[] };
}
