import { z } from "zod";
import { withTraits } from "../../lib/schema-walk";
import { clusterSettings } from "../cluster/settings";
import { clusterName } from "../model/settings/cluster";
import { DEFAULTS_KEY, stackShape } from "../model/settings/stack";

/** Everything under `coppice:` in a stack file, once each workload cluster has been merged with the defaults. */
export const stackSettings = z.strictObject({
  cluster: clusterSettings.describe("The management cluster."),
  workloadClusters: withTraits(z.record(clusterName, clusterSettings), { namedEntries: true })
    .default({})
    .describe("The same shape as `cluster`. They never inherit from it."),
  ...stackShape,
});

/** The same keys as they are written, for walking them before the defaults are merged in. */
export const writtenSettings = stackSettings.extend({ [DEFAULTS_KEY]: clusterSettings });
