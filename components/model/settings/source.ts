import { z } from "zod";
import { certificates, matching, orFile, scalar, secretRef, text, url } from "../../../lib/schema";
import { withTraits } from "../../../lib/schema-walk";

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
