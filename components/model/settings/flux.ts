import { z } from "zod";
import { patchSettings } from "../../../lib/kustomize";
import { dnsLabel, dnsName, flag, integer, matching, text } from "../../../lib/schema";
import { sourceShape } from "./source";

const CONTROLLERS = ["source", "kustomize", "helm", "notification", "image-reflector", "image-automation"] as const;
export type Controller = (typeof CONTROLLERS)[number];

const controller = z.strictObject({
  concurrent: integer(1).optional(),
  logLevel: z.enum(["trace", "debug", "info", "error"]).optional(),
  featureGates: z.record(matching(/^\w+$/, "a feature gate's name"), flag).optional(),
});

/** The path is what the user writes; the files are read from it before parsing. */
const directory = z
  .strictObject(
    { path: text, files: z.record(z.string(), z.string()), location: text.optional() },
    "must be a folder's path",
  )
  .meta({ isFolder: true });

export const fluxSettings = z.strictObject({
  bootstrapVariant: z
    .enum(["bootstrap", "offline"])
    .default("bootstrap")
    .describe("The bootstrap cluster's Flux. `offline` takes its manifests only from a local mirror or the cache."),
  components: z.array(z.enum(CONTROLLERS)).default(["source", "kustomize", "helm", "notification"]),
  controllers: z
    .partialRecord(z.enum(CONTROLLERS), controller)
    .default({})
    .describe("Flags for the management cluster's controllers."),
  allowNamespaces: z
    .array(dnsLabel())
    .default([])
    .describe("Namespaces whose pods may fetch artifacts from source-controller."),
  persistentSources: z
    .strictObject({
      storageClass: dnsName,
      size: matching(/^\d+(\.\d+)?([KMGT]i|[kMGT])$/, "a size such as 1Gi").default("1Gi"),
    })
    .optional()
    .describe("Keeps source-controller's artifacts on a volume."),
  lockdown: flag
    .default(false)
    .describe("Flux's multi-tenancy lockdown: an object that names no service account has no rights."),
  patches: z.array(patchSettings).default([]).describe("kustomize patches on the controllers and the sync objects."),
  directory: directory.optional().describe("An existing `flux-system` folder, whose kustomization is applied."),
  sync: z
    .strictObject({ ...sourceShape, prune: flag.default(true) })
    .optional()
    .describe("What Flux keeps the cluster in step with."),
  managedBy: z
    .enum(["pulumi", "git"])
    .default("pulumi")
    .describe("With `git`, Pulumi installs Flux and then leaves it to the synced files."),
});
export type FluxSettings = z.output<typeof fluxSettings>;
