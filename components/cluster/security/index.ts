// What the security settings make of the API server: flags, and the files that they name. That is the same under every
// distribution.
import { when } from "../../../lib/data";
import type { Strings } from "../../../lib/objects";
import { type Problem, problemIf, warningIf } from "../../../lib/schema";
import { type Cluster, cisProfileOf } from "../../model/cluster";
import type { NodeFile } from "../../model/node";
import { AUDIT_FOLDER, auditOf, checkAuditPolicy } from "./audit";
import { encryptionFiles, keysOf } from "./keyring";
import { oidcArgs } from "./oidc";
import { podSecurityConfig } from "./pod-security";

const pathOf = ({ distribution }: Cluster, name: string): string =>
  `${distribution.apiServerFolder ?? "/etc/coppice/api-server"}/${name}`;

/** The stack's own come last, and so may override what `hardening` and `audit` choose. */
export function apiServerArgsOf(cluster: Cluster): Strings {
  const { oidc, encryptSecrets, apiServerArgs } = cluster.settings;
  const [audit, cis] = [auditOf(cluster), cisProfileOf(cluster)];
  return {
    ...(cis && { ...cis.apiServerArgs, "admission-control-config-file": pathOf(cluster, "admission.yaml") }),
    ...(oidc && oidcArgs(oidc, pathOf(cluster, "oidc-ca.pem"))),
    ...(audit && {
      "audit-policy-file": pathOf(cluster, "audit-policy.yaml"),
      "audit-log-path": `${AUDIT_FOLDER}/audit.log`,
      "audit-log-maxage": String(audit.maxAge),
      "audit-log-maxbackup": String(audit.maxBackups),
      "audit-log-maxsize": String(audit.maxSize),
    }),
    ...(encryptSecrets && { "encryption-provider-config": pathOf(cluster, "encryption.yaml") }),
    ...apiServerArgs,
  };
}

export function apiServerFiles(cluster: Cluster): NodeFile[] {
  const file = (name: string, content: string | undefined): NodeFile[] =>
    content === undefined ? [] : [{ path: pathOf(cluster, name), permissions: "0600", content }];
  return [
    ...file("admission.yaml", cisProfileOf(cluster) && podSecurityConfig(cluster)),
    ...file("oidc-ca.pem", cluster.settings.oidc?.ca),
    ...file("audit-policy.yaml", auditOf(cluster)?.policy),
    ...encryptionFiles(cluster, pathOf(cluster, "encryption.yaml")),
  ];
}

export function checkSecurity(cluster: Cluster): Problem[] {
  const { settings, distribution } = cluster;
  const { oidc, hardening, encryptSecrets } = settings;
  const rivals = (setting: "oidc" | "audit" | "encryptSecrets", flags: RegExp): Problem[] =>
    Object.keys(settings.apiServerArgs).flatMap((flag) =>
      problemIf(settings[setting] && flags.test(flag), ["apiServerArgs", flag], `cannot go with ${setting}`),
    );
  const names = keysOf(cluster).map(({ secret }) => secret);
  const isHardened = hardening === "cis";
  return [
    ...rivals("oidc", /^(authentication-config|oidc-(issuer-url|client-id|username-\w+|groups-\w+|ca-file))$/),
    ...rivals("audit", /^audit-policy-file$/),
    ...rivals("encryptSecrets", /^encryption-provider-config$/),
    ...checkAuditPolicy(cluster),
    ...problemIf(oidc && /[?#@]/.test(oidc.issuer), "oidc.issuer", "must have no user, query or fragment"),
    ...warningIf(
      oidc?.groupsPrefix === "",
      "oidc.groupsPrefix",
      "is empty, so whoever can name a group at the issuer can join system:masters",
    ),
    ...names.flatMap((name, index) => [
      ...problemIf(
        !/^\w[\w.-]*$/.test(name),
        "encryptSecrets",
        `a key's secret must be named with letters, digits and _.- only, found ${name}`,
      ),
      ...problemIf(names.indexOf(name) < index, "encryptSecrets.oldKeys", `has ${name}, which is already a key`),
    ]),
    ...problemIf(
      isHardened && !distribution.cis,
      "hardening",
      `cis is not possible under ${settings.distribution}; use kubeadm or rke2`,
    ),
    ...when(
      isHardened && distribution.cis,
      ...warningIf(
        !encryptSecrets?.enabled &&
          !distribution.encryptsSecrets &&
          !("encryption-provider-config" in settings.apiServerArgs),
        "hardening",
        "the benchmark also asks for encryptSecrets",
      ),
      ...warningIf(settings.audit === false, "audit", "the benchmark asks for an audit log"),
    ),
  ];
}
