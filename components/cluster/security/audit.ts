import { z } from "zod";
import { messageOf } from "../../../lib/errors";
import { type Problem, problemIf } from "../../../lib/schema";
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

const texts = z.array(z.string()).nullish();
const stages = z.array(z.enum(["RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"])).nullish();

const rule = z
  .object({
    level: z.enum(["None", "Metadata", "Request", "RequestResponse"]),
    users: texts,
    userGroups: texts,
    verbs: texts,
    namespaces: texts,
    nonResourceURLs: texts,
    resources: z.array(z.object({ group: z.string().nullish(), resources: texts, resourceNames: texts })).nullish(),
    omitStages: stages,
  })
  .refine(
    ({ nonResourceURLs, resources, namespaces }) =>
      !nonResourceURLs?.length || !(resources?.length || namespaces?.length),
    "nonResourceURLs cannot go with resources or namespaces",
  );

const policy = z.object({
  apiVersion: z.literal(DEFAULT_POLICY.apiVersion),
  kind: z.literal("Policy"),
  omitStages: stages,
  rules: z.array(rule).min(1),
});

function faultOf(text: string): string | undefined {
  const [issue] = policy.safeParse(parseYaml(text, "it")).error?.issues ?? [];
  return issue && `${issue.path.join(".") || "it"}: ${issue.message}`;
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
