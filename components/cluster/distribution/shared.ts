import { nonEmpty } from "../../../lib/data";
import type { Field } from "../../../lib/kinds";
import { groupOf } from "../../../lib/objects";
import type { Cluster } from "../../model/cluster";
import type { ControlPlaneInputs, MachineMetadata } from "../../model/distribution";

export const CONTROL_PLANE_API = "controlplane.cluster.x-k8s.io/v1beta2";
export const BOOTSTRAP_API = "bootstrap.cluster.x-k8s.io/v1beta2";

/** A control plane's `machineTemplate` under the v1beta2 contract. */
interface MachineTemplate {
  readonly metadata?: MachineMetadata;
  readonly spec: Pick<Field<"MachineDeployment", "spec.template.spec">, "infrastructureRef"> & {
    deletion?: { nodeDrainTimeoutSeconds?: number };
  };
}

export const machineTemplateOf = (
  cluster: Cluster,
  { template, machineMetadata }: ControlPlaneInputs,
): MachineTemplate => ({
  metadata: machineMetadata,
  spec: {
    infrastructureRef: { apiGroup: groupOf(template), kind: template.kind, name: template.metadata.name },
    deletion: nonEmpty({ nodeDrainTimeoutSeconds: cluster.controlPlane.drainTimeout }),
  },
});
