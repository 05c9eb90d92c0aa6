import { z } from "zod";
import { messageOf } from "../../lib/errors";
import {
  certificates,
  dnsLabel,
  dnsName,
  flag,
  integer,
  matching,
  mayBeEmpty,
  scalar,
  secretRef,
  text,
} from "../../lib/schema";
import { withTraits } from "../../lib/schema-walk";
import { lastDue } from "./schedule";

const schedule = z
  .string()
  .transform((value) => value.trim().replace(/\s+/g, " "))
  .superRefine((value, context) => {
    try {
      lastDue(value, new Date());
    } catch (error) {
      context.addIssue(`must be a cron schedule, but ${messageOf(error)}`);
    }
  });

const endpoint = withTraits(text.trim(), { isUrl: true });
const bucket = scalar(
  matching(/^[a-z0-9][-a-z0-9._]{1,61}[a-z0-9]$/, "a bucket's name: 3 to 63 lower-case letters, digits, '-' or '.'"),
);

export const backupSettings = z.strictObject({
  schedule: schedule.optional().describe("A cron schedule, in UTC. Every six hours by default."),
  retention: integer(1).optional().describe("How many snapshots are kept in S3. 28 by default."),
  encryptionKey: secretRef
    .optional()
    .describe("kubeadm: encrypts each snapshot. Without this key there is no restore."),
  s3: z.strictObject({
    endpoint: endpoint.describe("`host`, `host:port` or a URL. It may refer to settings, as in `${cluster.name}`."),
    bucket,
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

const existingSecret = z.strictObject({ name: dnsName, namespace: dnsLabel().optional() });

/** RKE2ControlPlane's `serverConfig.etcd.backupConfig`, in its own names. */
export const rke2BackupSettings = z
  .strictObject({
    disableAutomaticSnapshots: flag.optional(),
    snapshotName: matching(/^\w[-\w]*$/, "letters, digits, '_' or '-'").optional(),
    scheduleCron: schedule.optional(),
    retention: integer(1).optional(),
    directory: text.optional(),
    s3: z
      .strictObject({
        endpoint: endpoint.optional(),
        bucket: bucket.optional(),
        folder: mayBeEmpty(scalar()).optional(),
        region: text.optional(),
        s3CredentialSecret: existingSecret
          .optional()
          .describe("A Secret that you provide. `backup.s3` makes one for you."),
        endpointCAsecret: existingSecret.optional(),
        enforceSslVerify: flag.optional().describe("On by default, unlike in RKE2's provider."),
      })
      .optional(),
  })
  .describe("RKE2's own fields, for what `backup` does not say.");
