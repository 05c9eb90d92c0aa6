import type { Credentials } from "../../../lib/credentials";
import { base64, when } from "../../../lib/data";
import { kubeconfigWith } from "../../../lib/kube/kubeconfig";
import { type KubeObject, object, ownedBy, type Strings } from "../../../lib/objects";
import type { Cluster } from "../../model/cluster";
import type { Oidc } from "../../model/settings/security";

const RBAC = "rbac.authorization.k8s.io";

export const oidcArgs = (oidc: Oidc, caFile: string): Strings => ({
  "oidc-issuer-url": oidc.issuer,
  "oidc-client-id": oidc.clientId,
  "oidc-username-claim": oidc.usernameClaim,
  // Left empty, it would be the issuer's URL.
  "oidc-username-prefix": oidc.usernamePrefix || "-",
  "oidc-groups-claim": oidc.groupsClaim,
  ...(oidc.groupsPrefix && { "oidc-groups-prefix": oidc.groupsPrefix }),
  ...(oidc.ca && { "oidc-ca-file": caFile }),
});

/** It lives in the cluster itself, so that a change of the groups replaces no machine. */
export function adminObjects({ settings: { oidc } }: Cluster): KubeObject[] {
  if (!oidc?.adminGroups.length) return [];
  const subjects = oidc.adminGroups.map((group) => ({
    kind: "Group" as const,
    name: oidc.groupsPrefix + group,
  }));
  const roleRef = { apiGroup: RBAC, kind: "ClusterRole", name: "cluster-admin" } as const;
  return ownedBy("oidc", [
    object(`${RBAC}/v1`, "ClusterRoleBinding", { name: "coppice-oidc-admins" }, { roleRef, subjects }),
  ]);
}

/** It holds no credential: kubectl's plugin oidc-login signs its user in. */
export function kubeconfigForPeople(
  credentials: Pick<Credentials, "cluster" | "server" | "serverCa">,
  oidc: Oidc,
): string {
  const { ca = "" } = oidc;
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1",
    command: "kubectl",
    args: [
      "oidc-login",
      "get-token",
      `--oidc-issuer-url=${oidc.issuer}`,
      `--oidc-client-id=${oidc.clientId}`,
      ...oidc.scopes.map((scope) => `--oidc-extra-scope=${scope}`),
      ...when(ca, `--certificate-authority-data=${base64(ca)}`),
    ],
    interactiveMode: "IfAvailable",
  };
  return kubeconfigWith(credentials, "oidc", { exec });
}
