import { z } from "zod";
import { dnsLabel, dnsName, flag, integer, labels, matching, mayBeEmpty, scalar, text } from "../../../../lib/schema";
import { annotationSettings } from "../../../model/settings/annotations";
import { cronSchedule, s3Bucket, s3Endpoint } from "../../../model/settings/backup";

const existingSecret = z.strictObject({ name: dnsName, namespace: dnsLabel().optional() });

/** RKE2ControlPlane's `serverConfig.etcd.backupConfig`, in its own names. */
const rke2BackupSettings = z
  .strictObject({
    disableAutomaticSnapshots: flag.optional(),
    snapshotName: matching(/^\w[-\w]*$/, "letters, digits, '_' or '-'").optional(),
    scheduleCron: cronSchedule.optional(),
    retention: integer(1).optional(),
    directory: text.optional(),
    s3: z
      .strictObject({
        endpoint: s3Endpoint.optional(),
        bucket: s3Bucket.optional(),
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

export const poolSettings = z.strictObject({
  nodeLabels: labels.optional().describe("Another spelling of `nodeLabels`."),
  node_annotations: annotationSettings.optional().describe("Another spelling of `nodeAnnotations`."),
});

export const settings = poolSettings.extend({
  backupConfig: rke2BackupSettings.optional(),
  airGapped: flag.optional().describe("The machine image holds /opt/install.sh and /opt/rke2-artifacts."),
});

export type Rke2Settings = z.output<typeof settings>;

declare module "../../../model/settings/cluster" {
  interface DistributionBlocks {
    rke2?: Rke2Settings;
  }
}
