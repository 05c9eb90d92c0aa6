import type { Credentials } from "../../lib/credentials";
import type { Kube } from "../../lib/kube/types";
import type { KubeObject, Strings } from "../../lib/objects";
import type { RunOptions } from "../../lib/process";
import type { Timeout } from "../../lib/progress";
import type { Problem } from "../../lib/schema";
import type { Reveal } from "../../lib/secrets";
import type { Cluster, ClusterView } from "./cluster";
import type { Distribution } from "./distribution";

/** What a look at the site starts from. */
export interface Survey {
  readonly command: "doctor" | "up";
  readonly reveal: Reveal;
  /** The clusters as the last successful update left them. */
  readonly deployed: readonly ClusterView[];
  /** The objects that this update applies. */
  readonly wanted: () => Promise<readonly KubeObject[]>;
  /** The pools whose machines this update replaces. */
  readonly replaced: readonly { cluster: string; pool: string }[];
}

/** What is known of where a cluster is. */
export interface Evidence<Site = unknown> {
  readonly stored?: Site;
  /** The live Secrets with which its providers work. */
  readonly secrets?: readonly KubeObject[];
  /** The provider IDs of its machines. */
  readonly machines: readonly string[];
}

/** Lets a delete use credentials that are newer than those it stored. */
export interface Renewal<Site = unknown> {
  /** The keys of the infrastructure's block, apart from secrets, that say only how to reach it. */
  readonly settings: readonly string[];
  withAccessOf(stored: Site, today: Site): Site;
  /** Whether the site's credentials lead to where the cluster is. Throws if they do not work. */
  isSamePlace(site: Site, evidence: Evidence<Site>): Promise<boolean>;
}

/**
 * For an infrastructure that other stacks share, and in which a cluster makes resources of its own. `Site` is plain
 * data, which a step keeps in Pulumi's state.
 */
export interface Tenancy<Own = unknown, Machine = unknown, Site = unknown> {
  siteOf(cluster: Cluster<Own, Machine>, reveal: Reveal): Site;
  /** What exists under the cluster's names. `withSupport` adds what is made before the Cluster is. */
  traces(site: Site, withSupport: boolean): Promise<string[]>;
  /** The values of the placeholders in the cloud controller's Secrets. */
  lookUp(site: Site): Promise<Strings>;
  /** Connects the tenant's own addresses to the cluster's resources, before any machine exists. */
  attach(site: Site): Promise<void>;
  /** Sees to it that deleting the cluster's objects, which `kube` holds, releases none of those addresses. */
  keepAddresses(name: string, kube: Kube): Promise<void>;
  /** These two run in a cluster that is about to be deleted. The first describes each volume that stays. */
  retainVolumes(inside: Kube): Promise<string[]>;
  deleteLoadBalancers(site: Site, inside: Kube): Promise<void>;
  /** Deletes what the cluster's workloads left, once its machines are gone, and says what is not gone yet. */
  sweep(site: Site): Promise<string[]>;
  readonly renewal?: Renewal<Site>;
}

/** Which cluster runs the providers. */
export type Host = "kind" | "existing" | "management";

/** One side of a move. */
export interface Side {
  readonly kube: Kube;
  readonly host: Host;
}

/** A way to a machine that needs no API. */
export interface Shell {
  /** How messages refer to it. */
  readonly name: string;
  /** Runs a script as root, stopping at its first failure, and returns its stdout. */
  run(script: string, options?: RunOptions): Promise<string>;
}

/** What an infrastructure does around the pivot and the teardown. Every hook may run again after a kill. */
export interface Lifecycle<Own = unknown, Machine = unknown> {
  /** Fails if this machine cannot build the cluster. */
  preflight?(cluster: Cluster<Own, Machine>): Promise<void>;
  /** Settings that depend on this machine and that the stack leaves out, by their paths from the cluster. */
  detectSettings?(cluster: Cluster<Own, Machine>): Promise<Strings>;
  /** Asks the site whether it has what these clusters need, and changes nothing. Paths start at the stack. */
  survey?(clusters: readonly Cluster<Own, Machine>[], survey: Survey): Promise<Problem[]>;
  readonly tenancy?: Tenancy<Own, Machine>;
  /** Names the cluster's machines, where the infrastructure can be asked directly. */
  machines?(name: string): Promise<string[]>;
  /** Why the API of the cluster with this CA is silent, if the infrastructure has stopped all of its machines. */
  halt?(credentials: Credentials, distribution: Distribution): Promise<string | undefined>;
  /** Whether the cluster has control plane machines, running or not, and each has this CA. */
  hasOnlyCa?(name: string, serverCa: string, distribution: Distribution): Promise<boolean>;
  /** Removes a cluster's machines and its load balancer, with no help from Cluster API. */
  removeMachines?(name: string): Promise<void>;
  /** The servers that the cluster still has, running or not. Its load balancer is none of them. */
  servers?(cluster: Cluster<Own, Machine>, reveal: Reveal): Promise<string[]>;
  /** Deletes what a lost cluster's machines left, and a new Cluster of its name could neither use nor remove. */
  clearRemains?(cluster: Cluster<Own, Machine>, reveal: Reveal, timeout: Timeout): Promise<void>;
  /** A shell on each control plane machine that runs, where the infrastructure has its own way in. */
  shells?(name: string): Promise<Shell[]>;
  /** Whether this object is a machine that has run its last start-up command, where the infrastructure knows. */
  hasBooted?(item: KubeObject): boolean;
  /** The URL by which this machine reaches an API that the cluster publishes at `host:port`. */
  server?(name: string, host: string, port: number): Promise<string>;
  /**
   * Waits until what must exist before any machine does. Pulumi's own wait would not do: for an object that a move has
   * delivered, it can record the copy in its cache from before its own change, and then always previews an update.
   */
  awaitSupport?(name: string, kube: Kube, timeout: Timeout): Promise<void>;
  beforeMove?(cluster: Cluster<Own, Machine>, source: Side, timeout: Timeout): Promise<void>;
  /** Runs on the side that holds the Cluster, once it alone does. */
  afterMove?(cluster: Cluster<Own, Machine>, holder: Side): Promise<void>;
  /** Removes what the Cluster did not own, once its machines are gone. */
  afterDelete?(name: string, kube: Kube, timeout: Timeout): Promise<void>;
}
