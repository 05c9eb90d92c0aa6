import { unique } from "../../../lib/data";
import { toYaml } from "../../../lib/yaml";
import type { Cluster } from "../../model/cluster";
import { DISTRIBUTIONS } from "../distribution";
import { INFRASTRUCTURES } from "../infrastructure";

/**
 * Holds every pod to the restricted standard, unless its namespace's labels say otherwise. A management cluster exempts
 * the namespaces of all providers, so that a workload cluster of another kind replaces none of its machines.
 */
export function podSecurityConfig({ isManagement, distribution }: Cluster): string {
  const providers = isManagement ? Object.values({ ...INFRASTRUCTURES, ...DISTRIBUTIONS }) : [];
  const namespaces = unique([
    "kube-system",
    ...(distribution.cis?.namespaces ?? []),
    ...providers.flatMap(({ privilegedNamespaces = [] }) => privilegedNamespaces),
  ]).sort();
  const configuration = {
    apiVersion: "pod-security.admission.config.k8s.io/v1",
    kind: "PodSecurityConfiguration",
    defaults: { enforce: "restricted", audit: "restricted", warn: "restricted" },
    exemptions: { namespaces },
  };
  return toYaml({
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "AdmissionConfiguration",
    plugins: [{ name: "PodSecurity", configuration }],
  });
}
