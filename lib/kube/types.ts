import type { Data } from "../data";
import type { KubeObject } from "../objects";
import type { RunOptions } from "../process";

export interface Query {
  /** `*` for all namespaces. The context's own by default. */
  readonly namespace?: string;
  readonly selector?: string;
  /** Keeps `metadata.managedFields`, which says who set each field. */
  readonly managedFields?: boolean;
}

/** For a caller that would rather hear soon that a cluster is away than wait for it. */
export interface Timeouts {
  /** For making a connection, and for each request until the API has first answered. */
  readonly reachSeconds?: number;
  /** For each later read. 30 by default. */
  readonly readSeconds?: number;
}

export interface WriteOptions {
  /** Goes through admission and validation, and stores nothing. */
  readonly dryRun?: boolean;
  readonly fieldManager?: string;
}

export interface ApplyOptions extends WriteOptions {
  /** Also fails on a duplicate field, and on any warning from the server. */
  readonly strict?: boolean;
}

export interface PatchOptions extends WriteOptions {
  readonly subresource?: "status";
}

export interface DeleteOptions {
  /** `background` by default. */
  readonly cascade?: "background" | "foreground" | "orphan";
}

export interface LogOptions {
  readonly container?: string;
  readonly lines: number;
  /** Of the container's run before its last restart. */
  readonly previous?: boolean;
}

/** A type of object that the API serves, in one version. */
export interface ApiResource {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly plural: string;
  /** The singular and the short names. */
  readonly aliases: readonly string[];
  readonly namespaced: boolean;
}

/**
 * One cluster. A failure to reach it always throws: it never reads as "not there". So does a type that it does not
 * serve. Types are written as for kubectl: `job`, `Machine.cluster.x-k8s.io`, `clusters.cluster.x-k8s.io`.
 */
export interface Kube {
  /** How messages refer to it. */
  readonly name: string;
  /** A private file, for programs such as clusterctl. */
  readonly kubeconfig: string;
  /** The environment in which a child process reaches this cluster without the shell's proxy. */
  readonly env: NodeJS.ProcessEnv;

  /** `types` are separated by commas. */
  list<T extends KubeObject = KubeObject>(types: string, query?: Query): Promise<T[]>;
  get<T extends KubeObject = KubeObject>(type: string, name: string, namespace?: string): Promise<T | undefined>;
  /** The live form of each of these objects that exists. */
  live<T extends KubeObject = KubeObject>(objects: readonly KubeObject[]): Promise<T[]>;
  /** The names of the CRDs with a label, without their bodies, which run to megabytes. */
  crdNames(selector: string): Promise<string[]>;

  /** A forced server-side apply of each object in turn. It goes on past a failure, and then reports them all. */
  apply(objects: readonly KubeObject[], options?: ApplyOptions): Promise<void>;
  /** The object as an apply would leave it, with the server's defaults and what others have set. Nothing is stored. */
  preview(item: KubeObject): Promise<KubeObject>;
  /** For use in a wait: a webhook that is not up yet is worth another try, and a refusal is not. */
  applyThroughWebhooks(objects: readonly KubeObject[]): Promise<void>;
  /** A merge patch. Unless it names another manager, a later apply or update leaves alone what it adds. */
  patch(target: KubeObject, patch: Data, options?: PatchOptions): Promise<void>;
  /** Asks for deletion, and does not wait for it. It goes on past a failure, and then reports them all. */
  delete(objects: readonly KubeObject[], options?: DeleteOptions): Promise<void>;

  /** Fails unless the API server says, on a new connection, that it is ready. */
  checkReady(): Promise<void>;
  /** What the API serves at this moment. */
  discover(): Promise<ApiResource[]>;
  /** The last lines from one pod of a Deployment. */
  logs(deployment: KubeObject, lines: number): Promise<string>;
  /** The last lines from one container. */
  podLog(pod: KubeObject, options: LogOptions): Promise<string>;
  /** A line for each Warning event in a namespace, the latest last. */
  warningEvents(namespace: string): Promise<string[]>;
  /** Runs a command in a pod, and returns its stdout. */
  exec(namespace: string, pod: string, command: readonly string[], options?: RunOptions): Promise<string>;
}
