import type { z } from "zod";
import type { Data } from "../../lib/data";
import type { KubeObject, Metadata, Strings } from "../../lib/objects";
import type { Releases } from "../../lib/releases";
import type { Problem } from "../../lib/schema";
import type { Reveal } from "../../lib/secrets";
import type { Backups } from "./backup";
import type { Cluster, ClusterView, Pool } from "./cluster";
import type { Cause } from "./infrastructure";
import type { NodeSetup, Steps } from "./node";
import type { Disk } from "./settings/node";

export type MachineMetadata = Pick<Metadata, "labels" | "annotations">;

export interface ControlPlaneInputs {
  readonly setup: NodeSetup;
  readonly template: KubeObject;
  readonly machineMetadata?: MachineMetadata;
  readonly apiServerArgs: Strings;
  readonly sans: string[];
  /** Whether a cloud controller initialises the nodes. */
  readonly externalCloud: boolean;
}

export interface PoolContext {
  readonly cluster: Cluster;
  readonly pool: Pool;
  /** Whether the user data is rendered as a Jinja template. */
  readonly jinja: boolean;
}

/** A port beside the API's that new nodes reach at the cluster's endpoint. */
export interface Registration {
  readonly port: number;
  readonly healthPath: string;
}

/** What a distribution keeps on a node about the node itself. */
export interface NodeState {
  /** Each folder, with the parts of it that are state even on a disk of their own. Other parts may be users' volumes. */
  readonly folders: Readonly<Record<string, readonly string[]>>;
  /** A folder among those that holds users' volumes. */
  readonly volumes?: string;
  /** Whether it cannot start on this disk as mkfs and mount leave it. */
  needsPreparation?(cluster: Cluster, pool: Pool, disk: Disk): boolean;
  /** Adds what it needs around the commands that make a disk ready. */
  aroundMount?(pool: Pool, disk: Disk, commands: string[]): string[];
}

/** What `plan` must know in order to compare two renderings. In a path, `config` is a pool's node configuration. */
export interface Comparison {
  /** The part of a control plane's spec whose change replaces its machines, apart from its template and version. */
  rolling(plane: KubeObject, earlier: KubeObject): object | undefined;
  readonly causes: readonly Cause[];
  /** The paths that its controller does not compare. */
  readonly ignored?: RegExp;
  /** Whether a value, as JSON, means the same as none. Undefined leaves it to the rule for all distributions. */
  isDefault?(path: string, json: string): boolean | undefined;
  /** The setting, and its path, with which nodes take Kubernetes from their image and not by `version`. */
  readonly airGap?: { readonly setting: string; readonly path: string };
  /** What its webhooks or etcd would reject, or a first node could not start with. Each text starts with the setting, relative to the cluster. */
  rejections?(was: ClusterView | undefined, now: ClusterView): string[];
  /** The same for joining a machine that runs, given as the control plane that made it. */
  memberRejections?(member: KubeObject, plane: KubeObject): string[];
  /** A live control plane with the configuration that one of its machines has. `config` is that machine's clone. */
  asMade?(plane: KubeObject, machine: KubeObject, config: KubeObject): KubeObject;
  /** The paths whose values its webhook rewrites, so that a live object never has them as they were applied. */
  readonly rewritten?: RegExp;
  /** Whether a pool's machines join only a control plane of their own minor version. */
  needsSameMinor?(pool: KubeObject): boolean;
  /** Whether Cluster API holds back such a pool's new machines while the versions differ. */
  holdsBack?(pool: KubeObject): boolean;
  /** The pod network that a control plane installs by itself. */
  cniOf?(plane: KubeObject): string;
  /** Its Secrets whose content is written to a node once, when the machine is made. */
  secretsOnNodes?(cluster: string, isControlPlane: boolean): string[];
  /** The start of a path in a spec that says nothing to a reader. */
  readonly wrapper?: RegExp;
  /** For the texts that `fit` moves into files: which files those are, and the text behind each stand-in. */
  readonly longTexts?: { isCarrier(path: string): boolean; standIns(files: Strings): [string, string][] };
}

/** What `hardening: cis` adds under a distribution, beside its own objects. The stack's settings override each part. */
export interface CisProfile {
  readonly apiServerArgs?: Strings;
  readonly kubeletConfig?: Data;
  /** Those of its own, beside kube-system, whose pods cannot meet the restricted standard. */
  readonly namespaces?: readonly string[];
}

/** How machines become Kubernetes nodes. */
export interface Distribution {
  readonly releases: Releases;
  /** The kind of its control plane, by which rendered objects name it. */
  readonly controlPlaneKind: string;
  /** The version of Cluster API's contract that its control plane follows. */
  readonly contract: "v1beta1" | "v1beta2";
  /** Another name for it in a stack. */
  readonly alias?: string;
  /** Its block on a cluster, and on a pool. */
  readonly settings: z.ZodType;
  readonly poolSettings?: z.ZodType;
  /** The keys of its block that a cluster of another distribution must not have. All, by default. */
  readonly exclusiveSettings?: readonly string[];
  /** By node setting, the key of its block that means the same. */
  readonly spellings?: Strings;
  readonly comparison: Comparison;
  /** Undefined if its etcd cannot be backed up. */
  readonly backups?: Backups;
  /** Whether its provider reports an etcd member as healthy for having a Node, without asking etcd. */
  readonly assumesEtcdHealthy?: boolean;
  readonly state: NodeState;
  readonly registration?: Registration;
  /** A folder on the control plane whose manifests it applies. kube-vip is then a DaemonSet. */
  readonly manifestsFolder?: string;
  /** Where a control plane node has the API server's CA, if not where kubeadm puts it. */
  readonly serverCaFile?: string;
  /** IP-in-IP by default. */
  readonly calicoTunnel?: "vxlan";
  readonly cni: "calico" | "cilium";
  readonly installsCni: boolean;
  readonly schedulableControlPlane: boolean;
  /** The suffix of the Secret whose authority signs client certificates. */
  readonly clientCa: string;
  /** Undefined if it cannot be hardened. */
  readonly cis?: CisProfile;
  /** The namespaces of its providers whose pods do not meet the restricted standard. */
  readonly privilegedNamespaces?: readonly string[];
  /** Whether it encrypts Secrets with a key of its own, unless it is given one. */
  readonly encryptsSecrets?: boolean;
  /** A folder that its API server can read, if not any will do. */
  readonly apiServerFolder?: string;
  /** The file from which it takes a part of a KubeletConfiguration. Without one, the kubelet gets `--config`. */
  readonly kubeletConfigFile?: string;
  /** Kubelet arguments that it acts on itself, and does not pass on. */
  readonly ownKubeletFlags?: readonly string[];
  /** The version in this distribution's spelling. */
  version(kubernetes: string): string;
  check(cluster: Cluster): Problem[];
  /** For a cluster of another distribution. */
  checkUnused?(cluster: Cluster): Problem[];
  /** The files and commands that give its nodes the proxy, the mirrors and the virtual IP. */
  steps(cluster: Cluster, pool: Pool): Steps;
  /** Gets what is too long for its CRDs to the node in another way. */
  fit?(setup: NodeSetup, context: PoolContext): NodeSetup;
  /** What its CRDs would refuse in a pool's setup even so. */
  checkSetup?(cluster: Cluster, pool: Pool, setup: NodeSetup): Problem[];
  controlPlane(cluster: Cluster, inputs: ControlPlaneInputs): KubeObject;
  workerConfig(cluster: Cluster, pool: Pool, setup: NodeSetup): KubeObject;
  /** What its nodes download as they start. */
  downloads(cluster: Cluster, pool: Pool): { images?: string[]; other?: string[] };
  /** Secrets that the objects above name. */
  support?(cluster: Cluster, reveal: Reveal): KubeObject[];
}
