import { type Data, nonEmpty } from "../../../lib/data";
import { groupOf, type KubeObject, type Strings } from "../../../lib/objects";
import type { ReleaseName } from "../../../lib/releases";
import type { Problem } from "../../../lib/schema";
import type { Reveal } from "../../../lib/secrets";
import type { Cluster, Pool } from "../model";
import type { NodeSetup, Steps } from "../node-setup";

export const CONTROL_PLANE_API = "controlplane.cluster.x-k8s.io/v1beta2";
export const BOOTSTRAP_API = "bootstrap.cluster.x-k8s.io/v1beta2";

export interface ControlPlaneInputs {
  readonly setup: NodeSetup;
  readonly template: KubeObject;
  readonly machineMetadata?: Data;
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

/** How machines become Kubernetes nodes. */
export interface Distribution {
  readonly releases: readonly ReleaseName[];
  readonly cni: "calico" | "cilium";
  readonly installsCni: boolean;
  readonly schedulableControlPlane: boolean;
  /** The suffix of the Secret whose authority signs client certificates. */
  readonly clientCa: string;
  /** Kubelet arguments that it acts on itself, and does not pass on. */
  readonly ownKubeletFlags?: readonly string[];
  /** The version in this distribution's spelling. */
  version(kubernetes: string): string;
  check(cluster: Cluster): Problem[];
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

/** A control plane's `machineTemplate` under the v1beta2 contract. */
export const machineTemplateOf = (cluster: Cluster, { template, machineMetadata }: ControlPlaneInputs): Data => ({
  metadata: machineMetadata,
  spec: {
    infrastructureRef: { apiGroup: groupOf(template), kind: template.kind, name: template.metadata.name },
    deletion: nonEmpty({ nodeDrainTimeoutSeconds: cluster.controlPlane.drainTimeout }),
  },
});
