import { messageOf } from "../../../lib/errors";
import { type Problem, problemIf } from "../../../lib/schema";
import { dig } from "../../../lib/data";
import { parseYaml, toYaml } from "../../../lib/yaml";
import type { Cluster } from "../../model/cluster";
import { DEFAULT_AUDIT } from "../../model/settings/security";

export const AUDIT_FOLDER = "/var/log/kubernetes/audit";

const WRITES = ["create", "update", "patch", "delete", "deletecollection"];
const CONTROL_PLANE = [
  "system:apiserver",
  "system:kube-controller-manager",
  "system:kube-scheduler",
  "system:kube-proxy",
];

/**
 * Who did what, for every request but the cluster's own heartbeat. Bodies are kept only for changes to permissions,
 * since almost any other object may hold a credential. The first rule that matches decides.
 */
const DEFAULT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  omitManagedFields: true,
  rules: [
    { level: "Metadata", resources: [{ group: "", resources: ["secrets", "serviceaccounts/token"] }] },
    { level: "RequestResponse", verbs: WRITES, resources: [{ group: "rbac.authorization.k8s.io" }] },
    { level: "None", nonResourceURLs: ["/healthz*", "/livez*", "/readyz*", "/version"] },
    { level: "None", users: CONTROL_PLANE, verbs: ["get", "list", "watch"] },
    { level: "None", userGroups: ["system:nodes"], verbs: ["get", "list", "watch"] },
    {
      level: "None",
      verbs: ["get", "update"],
      resources: [{ group: "coordination.k8s.io", resources: ["leases"] }],
    },
    { level: "Metadata" },
  ],
};

/** Undefined where there is no audit log. */
export function auditOf({ settings }: Cluster): (typeof DEFAULT_AUDIT & { policy: string }) | undefined {
  const { audit = settings.hardening === "cis" && !("audit-policy-file" in settings.apiServerArgs) } = settings;
  if (audit === false) return undefined;
  const options = audit === true ? DEFAULT_AUDIT : audit;
  return { ...options, policy: options.policy ?? toYaml(DEFAULT_POLICY) };
}

const LEVELS: unknown[] = ["None", "Metadata", "Request", "RequestResponse"];

function faultOf(text: string): string | undefined {
  const policy = parseYaml(text, "it");
  const rules = dig(policy, "rules");
  if (dig(policy, "kind") !== "Policy" || dig(policy, "apiVersion") !== DEFAULT_POLICY.apiVersion)
    return `it must be a Policy of ${DEFAULT_POLICY.apiVersion}`;
  if (!Array.isArray(rules) || rules.length === 0) return "it has no rules";
  const index = rules.findIndex((rule) => !LEVELS.includes(dig(rule, "level")));
  return index < 0 ? undefined : `the level of rule ${index + 1} must be one of ${LEVELS.join(", ")}`;
}

export function checkAuditPolicy({ settings: { audit } }: Cluster): Problem[] {
  if (typeof audit !== "object" || audit.policy === undefined) return [];
  let fault: string | undefined;
  try {
    fault = faultOf(audit.policy);
  } catch (error) {
    fault = messageOf(error);
  }
  return problemIf(fault, "audit.policy", `the API server would not start: ${fault ?? ""}`);
}
