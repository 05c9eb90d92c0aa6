import { z } from "zod";
import { lastDue } from "../../../lib/cron";
import { messageOf } from "../../../lib/errors";
import { certificates, flag, integer, matching, mayBeEmpty, scalar, secretRef, text } from "../../../lib/schema";
import { withTraits } from "../../../lib/schema-walk";

export const cronSchedule = z
  .string()
  .transform((value) => value.trim().replace(/\s+/g, " "))
  .superRefine((value, context) => {
    try {
      lastDue(value, new Date());
    } catch (error) {
      context.addIssue(`must be a cron schedule, but ${messageOf(error)}`);
    }
  });

export const s3Endpoint = withTraits(text.trim(), { isUrl: true });
export const s3Bucket = scalar(
  matching(/^[a-z0-9][-a-z0-9._]{1,61}[a-z0-9]$/, "a bucket's name: 3 to 63 lower-case letters, digits, '-' or '.'"),
);

export const backupSettings = z.strictObject({
  schedule: cronSchedule.optional().describe("A cron schedule, in UTC. Every six hours by default."),
  retention: integer(1).optional().describe("How many snapshots are kept in S3. 28 by default."),
  encryptionKey: secretRef
    .optional()
    .describe("kubeadm: encrypts each snapshot. Without this key there is no restore."),
  s3: z.strictObject({
    endpoint: s3Endpoint.describe("`host`, `host:port` or a URL. It may refer to settings, as in `${cluster.name}`."),
    bucket: s3Bucket,
    folder: mayBeEmpty(scalar()).optional().describe("The cluster's name by default. It may refer to settings."),
    region: text.optional(),
    accessKey: secretRef,
    secretKey: secretRef,
    ca: certificates.optional().describe("The endpoint's authority. `extraCaCerts` by default."),
    verifyTls: flag.optional().describe("On by default."),
    addressing: z
      .enum(["path", "virtualHost"])
      .optional()
      .describe("Where the bucket's name goes in a URL. `path` by default."),
  }),
});
export type BackupSettings = z.output<typeof backupSettings>;
