import { dig } from "../../lib/data";
import type { KubeObject, Strings } from "../../lib/objects";
import type { Proxy } from "../../lib/proxy";
import type { Site } from "../../lib/site";
import type { Distribution } from "./distribution";
import type { Infrastructure } from "./infrastructure";
import type { ClusterSettings } from "./settings/cluster";
import type { NodeSettings } from "./settings/node";

/** A pool's labels and annotations, by the way in which each reaches the Node. */
export interface NodeMetadata {
  readonly kubeletLabels: Strings;
  readonly machineLabels: Strings;
  readonly machineAnnotations: Strings;
}

/** The control plane or a worker pool, with all that it inherits. `Machine` is the infrastructure's machine settings. */
export interface Pool<Machine = unknown> extends NodeSettings {
  readonly name: string;
  /** The name of its control plane object or MachineDeployment. */
  readonly objectName: string;
  /** Where its settings are, from the cluster's. */
  readonly path: readonly string[];
  readonly isControlPlane: boolean;
  readonly os: "ubuntu" | "suse";
  readonly version: string;
  readonly nodeLabels: Strings;
  readonly nodeAnnotations: Strings;
  readonly metadata: NodeMetadata;
  readonly replicas: number;
  readonly maxSurge: number;
  readonly maxUnavailable: number;
  readonly healthCheck: boolean;
  readonly machine: Machine;
}

/** A cluster's settings with every default filled in. `Own` is the infrastructure's cluster-wide settings. */
export interface Cluster<Own = unknown, Machine = unknown> {
  /** Also the namespace of its Cluster API objects. */
  readonly name: string;
  readonly isManagement: boolean;
  /** Where its settings are in the stack. */
  readonly path: readonly string[];
  readonly settings: ClusterSettings;
  readonly infrastructure: Infrastructure;
  readonly distribution: Distribution;
  readonly own: Own;
  /** The annotations that labels carry, and that Kyverno must decode. With none, Kyverno is not installed. */
  readonly carriedAnnotations: readonly string[];
  readonly protect: boolean;
  readonly endpoint: ClusterSettings["endpoint"] & { readonly type: "virtualIp" | "loadBalancer" };
  readonly cni: "calico" | "cilium" | "none";
  /** Whether ordinary pods may run on the control plane. */
  readonly schedulable: boolean;
  /** The secret that Secrets are encrypted with. It lags behind the settings until every API server can read with it. */
  readonly writingKey: string | undefined;
  readonly site: Site;
  readonly proxy: Proxy | undefined;
  readonly controlPlane: Pool<Machine>;
  readonly workers: readonly Pool<Machine>[];
}

/** One cluster as a list of rendered objects has it. */
export interface ClusterView {
  readonly name: string;
  readonly isManagement: boolean;
  /** Where its settings are in the stack. */
  readonly path: string;
  readonly objects: KubeObject[];
  /** Its control plane and MachineDeployments, by pool name. */
  readonly pools: Map<string, KubeObject>;
}

export const API_PORT = 6443;

export const poolsOf = <Machine>(cluster: Cluster<unknown, Machine>): Pool<Machine>[] => [
  cluster.controlPlane,
  ...cluster.workers,
];

/** The path of the setting that a pool's value came from. `name` is a key of that setting, if it is a map. */
export const sourceOf = ({ settings }: Cluster, pool: Pool, key: string, ...name: string[]): string[] => [
  ...(dig(settings, ...pool.path, key, ...name) === undefined ? [] : pool.path),
  key,
  ...name,
];

/** The address by which the API is reached, where the stack fixes it. */
export const apiAddressOf = ({ endpoint }: Cluster): string | undefined => endpoint.floatingIp ?? endpoint.address;

export const waveNumberOf = ({ settings }: Cluster): number => settings.wave ?? 0;

/** Undefined unless the cluster is hardened. */
export const cisProfileOf = ({ settings, distribution }: Cluster): Distribution["cis"] =>
  settings.hardening === "cis" ? distribution.cis : undefined;
