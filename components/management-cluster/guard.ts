import type { AdmissionRule } from "../../lib/core-kinds";
import { type KubeObject, object, ownedBy } from "../../lib/objects";

const API = "admissionregistration.k8s.io/v1";
const NAME = "coppice-management-cluster";
export const DELETE_FOR_MOVE = "clusterctl.cluster.x-k8s.io/delete-for-move";

/**
 * Stops the two mistakes that cannot be undone: creating the management Cluster anew, which would build a second one,
 * and deleting it from inside itself. A move does both, and is told apart by its pause and its annotation.
 */
export function guardObjects(name: string): KubeObject[] {
  const rule = (
    group: string,
    resources: string[],
    resourceNames: string[],
    ...operations: string[]
  ): AdmissionRule => ({
    apiGroups: [group],
    apiVersions: ["*"],
    resources,
    resourceNames,
    operations,
  });
  return ownedBy("guard", [
    object(
      API,
      "ValidatingAdmissionPolicy",
      { name: NAME },
      {
        spec: {
          failurePolicy: "Fail",
          matchConstraints: {
            resourceRules: [
              rule("cluster.x-k8s.io", ["clusters"], [name], "CREATE", "DELETE"),
              rule("infrastructure.cluster.x-k8s.io", ["*"], [name], "DELETE"),
              rule("controlplane.cluster.x-k8s.io", ["*"], [`${name}-control-plane`], "DELETE"),
              rule("", ["namespaces"], [name], "DELETE"),
            ],
          },
          validations: [
            {
              expression: "request.operation != 'CREATE' || object.?spec.?paused.orValue(false)",
              message: "The management Cluster arrives only by a move. Creating it would build a second cluster.",
            },
            {
              expression: `request.operation != 'DELETE' || (request.kind.kind != 'Namespace' && '${DELETE_FOR_MOVE}' in oldObject.metadata.?annotations.orValue({}))`,
              message: "The management cluster cannot delete itself. Use pulumi destroy.",
            },
          ],
        },
      },
    ),
    object(
      API,
      "ValidatingAdmissionPolicyBinding",
      { name: NAME },
      {
        spec: {
          policyName: NAME,
          validationActions: ["Deny"],
          matchResources: { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } } },
        },
      },
    ),
  ]);
}
