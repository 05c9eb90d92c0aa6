import { z } from "zod";
import {
  certificates,
  dataOrFile,
  dnsLabel,
  exactlyOne,
  flag,
  matching,
  scalar,
  secretRef,
  text,
  url,
} from "../../lib/schema";
import { sourceShape } from "../flux/source";

const helm = z.strictObject({
  repository: url("https", "http", "oci"),
  chart: text,
  version: scalar(text).describe("A version or a range."),
  credentials: secretRef.optional().describe("`user:password`."),
  ca: certificates.optional(),
});

const unit = z
  .strictObject({
    enabled: flag.default(true),
    dependsOn: z.array(z.string()).default([]).describe("Units of the same cluster that must be Ready first."),
    namespace: dnsLabel().optional().describe("Where it is installed. For a chart, the unit's name by default."),
    helm: helm.optional(),
    kustomization: z.strictObject(sourceShape).optional(),
    values: dataOrFile(z.record(z.string(), z.unknown()))
      .optional()
      .describe("A chart's values, or a Kustomization's variables."),
    secretValues: z
      .record(matching(/^[-\w.[\]]+$/, "a path such as auth.password, or a variable's name"), secretRef)
      .default({})
      .describe("The same from secrets, by path or variable."),
  })
  .refine(...exactlyOne("helm", "kustomization"));
export type Unit = z.output<typeof unit>;

export const unitsSettings = z.record(dnsLabel(40), unit).default({}).describe("Add-ons that Flux installs.");
export type Units = z.output<typeof unitsSettings>;
