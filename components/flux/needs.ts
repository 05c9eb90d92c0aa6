import { dig, isData } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";
import { podOf } from "../../lib/pods";

/** An object that a pod uses. */
export interface Need {
  readonly id: string;
  readonly isOptional: boolean;
}

/** The fields of a pod that name an object of its namespace, and that object's kind. */
const REFERENCES = new Map([
  ...["configMap", "configMapRef", "configMapKeyRef"].map((field) => [field, "ConfigMap"] as const),
  ...["secret", "secretRef", "secretKeyRef", "imagePullSecrets"].map((field) => [field, "Secret"] as const),
]);

/** The ConfigMaps, Secrets and PriorityClass of a workload's pods, or the pull secrets of a service account. */
export function needsOf(workload: KubeObject): Need[] {
  const visit = (value: unknown, field: string): Need[] => {
    if (Array.isArray(value)) return value.flatMap((item) => visit(item, field));
    if (!isData(value)) return [];
    const [kind, name] = [REFERENCES.get(field), value.name ?? value.secretName];
    if (kind === undefined || typeof name !== "string")
      return Object.entries(value).flatMap(([key, item]) => visit(item, key));
    // Kubernetes puts this one in every namespace.
    const isOptional = value.optional === true || name === "kube-root-ca.crt";
    return [{ id: `${kind}/${workload.metadata.namespace ?? "default"}/${name}`, isOptional }];
  };
  // An account often has these for all its pods, whether or not their images need the login.
  if (workload.kind === "ServiceAccount")
    return visit(dig(workload, "imagePullSecrets"), "imagePullSecrets").map((need) => ({ ...need, isOptional: true }));
  const spec = podOf(workload)?.spec;
  const priority = dig(spec, "priorityClassName");
  return [
    ...visit(spec, ""),
    ...(typeof priority === "string"
      ? [{ id: `PriorityClass.scheduling.k8s.io/${priority}`, isOptional: priority.startsWith("system-") }]
      : []),
  ];
}
