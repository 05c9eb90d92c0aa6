import { z } from "zod";
import { certificates, flag, integer, mayBeEmpty, orFile, scalar, secretRef, text, url } from "../../../lib/schema";

const prefix = mayBeEmpty(z.string()).default("oidc:");

const oidc = z.strictObject({
  issuer: url("https").describe("Exactly as the tokens' `iss` has it."),
  clientId: scalar(text),
  usernameClaim: text.default("sub"),
  usernamePrefix: prefix,
  groupsClaim: text.default("groups"),
  groupsPrefix: prefix,
  ca: certificates.optional().describe("The issuer's authority, if `extraCaCerts` does not have it."),
  adminGroups: z.array(scalar(text)).default([]).describe("Groups, without the prefix, that get `cluster-admin`."),
  scopes: z.array(text).default([]).describe("What `kubeconfig --oidc` asks for beside `openid`, such as `groups`."),
});
export type Oidc = z.output<typeof oidc>;

const auditOptions = z.strictObject({
  policy: orFile(text).optional().describe("An audit Policy, in place of Coppice's."),
  maxAge: integer(0).default(30).describe("Days to keep a rotated log."),
  maxBackups: integer(0).default(10).describe("Rotated logs to keep."),
  maxSize: integer(1).default(100).describe("Megabytes at which the log is rotated."),
});
export const DEFAULT_AUDIT = auditOptions.parse({});

const encryptSecrets = z.strictObject({
  key: secretRef.describe("32 or more random characters. Its value may never change: rotate to a new name."),
  oldKeys: z.array(secretRef).default([]).describe("Earlier keys, which are still read."),
  enabled: flag.default(true).describe("Off, Secrets are written in plain text, and the keys are still read."),
});

export const securityShape = {
  oidc: oidc.optional().describe("Single sign-on."),
  audit: z
    .union([flag, auditOptions], "must be true, false or a map of policy, maxAge, maxBackups and maxSize")
    .optional()
    .describe("The API server's audit log. On with `hardening: cis`."),
  encryptSecrets: encryptSecrets.optional().describe("Encrypts Secrets in etcd."),
  hardening: z.enum(["cis", "none"]).optional().describe("Follow the CIS Kubernetes Benchmark."),
};
