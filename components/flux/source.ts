import { z } from "zod";
import { type Data, nonEmpty, when } from "../../lib/data";
import { toSeconds } from "../../lib/duration";
import { type KubeObject, type Metadata, object, secret } from "../../lib/objects";
import {
  certificates,
  matching,
  orFile,
  type Problem,
  problemIf,
  scalar,
  secretRef,
  text,
  url,
  warningIf,
} from "../../lib/schema";
import { withTraits } from "../../lib/schema-walk";
import { asFile, type Reveal, trimmed } from "../../lib/secrets";

export const SOURCE_API = "source.toolkit.fluxcd.io/v1";

export const interval = matching(/^(\d+[hms])+$/, "a duration such as 1m");

/** A folder in Git or in an OCI artifact, and how Flux applies it. */
export const sourceShape = {
  url: withTraits(url("ssh", "https", "http", "oci"), { tokenGoesTo: { key: "username", value: (token) => token } }),
  branch: scalar(text).optional().describe("`main`, if nothing else picks a revision."),
  tag: scalar(text).optional(),
  semver: text.optional(),
  commit: matching(/^[0-9a-f]{40}([0-9a-f]{24})?$/, "a full commit hash").optional(),
  path: z.string().default("./"),
  interval: interval.default("1m"),
  identity: secretRef.optional().describe("ssh: the private key."),
  knownHosts: orFile(text).optional().describe("ssh: the server's keys, as `ssh-keyscan` prints them."),
  token: secretRef.optional().describe("https and oci: a token or password."),
  username: z
    .union([text, secretRef], "must be text, or {secret: NAME}")
    .default("git")
    .describe(
      "The user that goes with `token`. As a secret it may stand alone, for a token that is given as the user.",
    ),
  ca: certificates.optional().describe("The server's authority, if `extraCaCerts` does not have it."),
  sops: secretRef.optional().describe("An age private key that decrypts SOPS files."),
};
export type Source = z.output<z.ZodObject<typeof sourceShape>>;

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

function accessSecrets(metadata: Metadata, source: Source, reveal: Reveal): { objects: KubeObject[]; spec: Data } {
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

/** The source, its Secrets, and the Kustomization that applies it. `spec` adds to the Kustomization's. */
export function kustomizationObjects(metadata: Metadata, source: Source, spec: Data, reveal: Reveal): KubeObject[] {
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
