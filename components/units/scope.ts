import { groupOf, isCrd, type KubeObject, typeOf } from "../../lib/objects";

/** Kubernetes' own groups, each with those of its kinds that have no namespace. */
const CLUSTER_KINDS: Readonly<Record<string, RegExp | undefined>> = {
  "": /^(Namespace|Node|PersistentVolume)$/,
  apps: undefined,
  autoscaling: undefined,
  batch: undefined,
  policy: undefined,
  "admissionregistration.k8s.io": /./,
  "apiextensions.k8s.io": /./,
  "apiregistration.k8s.io": /./,
  "certificates.k8s.io": /^(CertificateSigningRequest|ClusterTrustBundle)$/,
  "coordination.k8s.io": undefined,
  "discovery.k8s.io": undefined,
  "flowcontrol.apiserver.k8s.io": /./,
  "networking.k8s.io": /^(IngressClass|IPAddress|ServiceCIDR)$/,
  "node.k8s.io": /./,
  "rbac.authorization.k8s.io": /^Cluster/,
  "resource.k8s.io": /^(Device|ResourceSlice)/,
  "scheduling.k8s.io": /^PriorityClass$/,
  "storage.k8s.io": /^(?!CSIStorageCapacity$)/,
};

export const isBuiltIn = (item: KubeObject): boolean => Object.hasOwn(CLUSTER_KINDS, groupOf(item));

export const definitionOf = (item: KubeObject, objects: readonly KubeObject[]): KubeObject | undefined =>
  objects.filter(isCrd).find(({ spec }) => `${String(spec?.names?.kind)}.${String(spec?.group)}` === typeOf(item));

/** Undefined for a custom kind whose CRD is not among the objects, of which only a cluster could tell. */
export function isNamespaced(item: KubeObject, objects: readonly KubeObject[]): boolean | undefined {
  if (isBuiltIn(item)) return !CLUSTER_KINDS[groupOf(item)]?.test(item.kind);
  const spec = definitionOf(item, objects)?.spec as { scope?: string } | undefined;
  return spec && spec.scope !== "Cluster";
}
