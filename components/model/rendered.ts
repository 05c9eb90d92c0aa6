import type { KubeObject } from "../../lib/objects";
import type { Timeout } from "../../lib/progress";
import type { Cluster } from "./cluster";

export interface UnitObjects {
  readonly name: string;
  readonly dependsOn: readonly string[];
  /** These live in the management cluster. */
  readonly objects: KubeObject[];
  /** These live in the unit's own cluster: its manifests, or the rights that Flux installs it with. */
  readonly inside?: KubeObject[];
  /** The Kubernetes user that applies its manifests, if not the administrator. */
  readonly user?: string;
  /** How long to wait for it, if it has a limit of its own. */
  readonly timeout?: Timeout;
}

/** Everything that belongs to one cluster. */
export interface RenderedCluster {
  readonly cluster: Cluster;
  /** Its Cluster API objects and its units, which live in the management cluster. */
  readonly objects: KubeObject[];
  /** Its control plane stays as it was, whatever `cluster` says. */
  readonly isPlanePending?: boolean;
  readonly units: UnitObjects[];
  /** These live in the cluster itself. The essentials, by release, are what its nodes need to become Ready. */
  readonly essentials: Record<string, KubeObject[]>;
  readonly backup: KubeObject[];
  readonly nodeAnnotations: KubeObject[];
}
