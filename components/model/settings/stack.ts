import { z } from "zod";
import { duration, text } from "../../../lib/schema";
import { secretSources } from "../../../lib/secrets";
import { siteShape } from "../../../lib/site";
import { bootstrapSettings } from "./bootstrap";
import type { ClusterSettings } from "./cluster";
import { fluxSettings } from "./flux";

/** What a stack sets apart from its clusters. */
export const stackShape = {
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
};

export type StackSettings = z.output<z.ZodObject<typeof stackShape>> & {
  cluster: ClusterSettings;
  workloadClusters: Record<string, ClusterSettings>;
};

/** What every workload cluster inherits: any part of a cluster's settings. */
export const DEFAULTS_KEY = "workloadClusterDefaults";

export const EXTENDS_KEY = "extends";

export const extendsSetting = z
  .array(text)
  .optional()
  .describe("Files of a stack's shape, which are merged in order under this one.");
