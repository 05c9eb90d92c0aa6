// Flux acts as a service account of the namespace that a unit's object is in, also in the cluster of a kubeconfig.
import { when } from "../../lib/data";
import { type KubeObject, object } from "../../lib/objects";
import { FLUX_NAMESPACE } from "../flux/components";
import type { Unit } from "../model/settings/units";

const WORKLOAD_ACCOUNT = "coppice-units";

/** Where a cluster's units are installed from. */
export interface Place {
  /** The workload cluster, if it is not Flux's own. */
  readonly workload?: string | undefined;
  readonly isLockedDown?: boolean;
}

export const namespaceOf = ({ workload }: Place): string => workload ?? FLUX_NAMESPACE;

/** The account that Flux installs a unit as. Flux's release makes its own two administrators of the cluster. */
export function accountOf({ serviceAccount, helm, manifests }: Unit, place: Place): string | undefined {
  if (serviceAccount !== undefined || manifests !== undefined || !place.isLockedDown) return serviceAccount;
  if (place.workload !== undefined) return WORKLOAD_ACCOUNT;
  return helm ? "helm-controller" : "kustomize-controller";
}

/** kustomize-controller prunes a workload cluster only if an account of that name exists beside the Kustomization. */
export function accountObjects(unit: Unit, place: Place): KubeObject[] {
  const name = accountOf(unit, place) ?? "default";
  return when(
    place.workload !== undefined && unit.kustomization && name !== "default",
    object("v1", "ServiceAccount", { name, namespace: namespaceOf(place) }, { automountServiceAccountToken: false }),
  );
}

/** In a workload cluster, the rights that a unit had through the kubeconfig until lockdown took them. */
export const grantObjects = (name: string, unit: Unit, place: Place): KubeObject[] =>
  when(
    unit.serviceAccount === undefined && accountOf(unit, place) === WORKLOAD_ACCOUNT,
    object(
      "rbac.authorization.k8s.io/v1",
      "ClusterRoleBinding",
      { name: `coppice-unit-${name}` },
      {
        roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
        subjects: [{ kind: "ServiceAccount", name: WORKLOAD_ACCOUNT, namespace: namespaceOf(place) }],
      },
    ),
  );
