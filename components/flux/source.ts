import { nonEmpty, when } from "../../lib/data";
import { toSeconds } from "../../lib/duration";
import type { Field } from "../../lib/kinds";
import { type KubeObject, type Metadata, object, secret } from "../../lib/objects";
import { type Problem, problemIf, warningIf } from "../../lib/schema";
import { asFile, type Reveal, trimmed } from "../../lib/secrets";
import type { Source } from "../model/settings/source";

export const SOURCE_API = "source.toolkit.fluxcd.io/v1";

const schemeOf = (source: Source): string => source.url.slice(0, source.url.indexOf(":"));

export function checkSource(source: Source): Problem[] {
  const scheme = schemeOf(source);
  const revisions = (["branch", "tag", "semver", "commit"] as const).filter((key) => source[key] !== undefined);
  const unfit = { ssh: ["token", "ca"], oci: ["identity", "knownHosts", "branch", "commit"] }[scheme] ?? [
    "identity",
    "knownHosts",
  ];
  return [
    ...problemIf(
      revisions.length > 1 && revisions.join() !== "branch,commit",
      [],
      `needs only one of ${revisions.join(", ")}`,
    ),
    ...unfit.flatMap((key) => problemIf(source[key as keyof Source], key, `does not apply to ${scheme}:// URLs`)),
    ...warningIf(toSeconds(source.interval) === 0, "interval", "is 0s, so Flux will not look for new revisions"),
    ...problemIf(scheme === "ssh" && !source.identity, "identity", "is required for an ssh:// URL"),
    ...warningIf(
      scheme === "ssh" && !source.knownHosts,
      "knownHosts",
      "is not set, and Flux refuses an ssh server that it does not know",
    ),
  ];
}

function accessSecrets(
  metadata: Metadata,
  source: Source,
  reveal: Reveal,
): { objects: KubeObject[]; spec: Pick<Field<"OCIRepository", "spec">, "secretRef" | "certSecretRef"> } {
  const { identity, knownHosts, token, username, ca, url: address } = source;
  const login = token ?? (typeof username === "object" ? username : undefined);
  const user = typeof username === "object" ? reveal(username, trimmed) : username;
  if (schemeOf(source) === "oci") {
    const config = (password: string): string =>
      JSON.stringify({ auths: { [new URL(address).host]: { username: user, password: trimmed(password) } } });
    const authority = { ...metadata, name: `${metadata.name}-authority` };
    return {
      objects: [
        ...(login
          ? [secret(metadata, { ".dockerconfigjson": reveal(login, config) }, "kubernetes.io/dockerconfigjson")]
          : []),
        ...when(ca, secret(authority, { "ca.crt": ca })),
      ],
      spec: {
        secretRef: login && { name: metadata.name },
        certSecretRef: ca === undefined ? undefined : { name: authority.name },
      },
    };
  }
  const data = nonEmpty({
    identity: identity && reveal(identity, asFile),
    known_hosts: knownHosts,
    username: login && user,
    password: login && (token ? reveal(token, trimmed) : ""),
    "ca.crt": ca,
  });
  return data
    ? { objects: [secret(metadata, data)], spec: { secretRef: { name: metadata.name } } }
    : { objects: [], spec: {} };
}

type KustomizationSettings = Omit<Field<"Kustomization", "spec">, "interval" | "sourceRef">;

/** The source, its Secrets, and the Kustomization that applies it. `spec` adds to the Kustomization's. */
export function kustomizationObjects(
  metadata: Metadata,
  source: Source,
  spec: KustomizationSettings,
  reveal: Reveal,
): KubeObject[] {
  const { branch, tag, semver, commit, sops } = source;
  const isOci = schemeOf(source) === "oci";
  const kind = isOci ? "OCIRepository" : "GitRepository";
  const access = accessSecrets(metadata, source, reveal);
  const sopsKey = { ...metadata, name: `${metadata.name}-sops` };
  return [
    ...access.objects,
    ...(sops ? [secret(sopsKey, { "identity.agekey": reveal(sops, asFile) })] : []),
    object(SOURCE_API, kind, metadata, {
      spec: {
        url: source.url,
        interval: source.interval,
        ref: nonEmpty({ branch, tag, semver, commit }) ?? (isOci ? { tag: "latest" } : { branch: "main" }),
        ...access.spec,
      },
    }),
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", metadata, {
      spec: {
        interval: "10m",
        retryInterval: "30s",
        path: `./${source.path.replace(/^\.?\/+|^\.$/, "")}`,
        sourceRef: { kind, name: metadata.name },
        decryption: sops && { provider: "sops", secretRef: { name: sopsKey.name } },
        ...spec,
      },
    }),
  ];
}
