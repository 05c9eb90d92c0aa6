import { type Data, nonEmpty } from "../../../lib/data";
import { groupOf } from "../../../lib/objects";
import type { Cluster } from "../../model/cluster";
import type { ControlPlaneInputs } from "../../model/distribution";

export const CONTROL_PLANE_API = "controlplane.cluster.x-k8s.io/v1beta2";
export const BOOTSTRAP_API = "bootstrap.cluster.x-k8s.io/v1beta2";

/** A control plane's `machineTemplate` under the v1beta2 contract. */
export const machineTemplateOf = (cluster: Cluster, { template, machineMetadata }: ControlPlaneInputs): Data => ({
  metadata: machineMetadata,
  spec: {
    infrastructureRef: { apiGroup: groupOf(template), kind: template.kind, name: template.metadata.name },
    deletion: nonEmpty({ nodeDrainTimeoutSeconds: cluster.controlPlane.drainTimeout }),
  },
});
