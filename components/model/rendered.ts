import type { KubeObject } from "../../lib/objects";
import type { Cluster } from "./cluster";

export interface UnitObjects {
  readonly name: string;
  readonly dependsOn: readonly string[];
  readonly objects: KubeObject[];
}

/** Everything that belongs to one cluster. */
export interface RenderedCluster {
  readonly cluster: Cluster;
  /** Its Cluster API objects and its units, which live in the management cluster. */
  readonly objects: KubeObject[];
  readonly units: UnitObjects[];
  /** These live in the cluster itself. The essentials, by release, are what its nodes need to become Ready. */
  readonly essentials: Record<string, KubeObject[]>;
  readonly backup: KubeObject[];
  readonly nodeAnnotations: KubeObject[];
}
