import { z } from "zod";
import { duration } from "../../lib/schema";
import { withTraits } from "../../lib/schema-walk";
import { secretSources } from "../../lib/secrets";
import { siteShape } from "../../lib/site";
import { bootstrapSettings } from "../bootstrap-cluster/settings";
import { clusterName, clusterSettings } from "../cluster/settings";
import { fluxSettings } from "../flux/settings";

/** Everything under `coppice:` in a stack file, once each workload cluster has been merged with the defaults. */
export const stackSettings = z.strictObject({
  cluster: clusterSettings.describe("The management cluster."),
  workloadClusters: withTraits(z.record(clusterName, clusterSettings), { namedEntries: true })
    .default({})
    .describe("The same shape as `cluster`. They never inherit from it."),
  bootstrap: bootstrapSettings.prefault({}),
  ...siteShape,
  flux: fluxSettings.prefault({}),
  timeouts: z
    .strictObject({
      ready: duration.optional().describe("For a controller, a unit or the sync to become ready. 10m by default."),
      machines: duration
        .optional()
        .describe("For machines to come, roll or go. By default 15m (capd), 20m (capo) or 90m (capm3) for each."),
    })
    .prefault({}),
  secrets: secretSources
    .default({})
    .describe("Named secrets: set with `pulumi config set --secret`, `{env: NAME}` or `{file: PATH}`."),
});
export type StackSettings = z.output<typeof stackSettings>;

/** What every workload cluster inherits: any part of a cluster's settings. */
export const DEFAULTS_KEY = "workloadClusterDefaults";

/** The same keys as they are written, for walking them before the defaults are merged in. */
export const writtenSettings = stackSettings.extend({ [DEFAULTS_KEY]: clusterSettings });
