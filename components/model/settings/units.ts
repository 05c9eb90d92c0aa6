import { z } from "zod";
import { type Data, isData } from "../../../lib/data";
import { messageOf } from "../../../lib/errors";
import { patchSettings } from "../../../lib/kustomize";
import {
  certificates,
  dnsLabel,
  dnsName,
  duration,
  exactlyOne,
  flag,
  matching,
  orFile,
  scalar,
  secretRef,
  text,
  url,
} from "../../../lib/schema";
import { withTraits } from "../../../lib/schema-walk";
import { readData } from "../../../lib/written-yaml";
import { sourceShape } from "./source";

const helm = z.strictObject({
  // Helm sends no credentials without a password, and servers differ in which of the two they take as the token.
  repository: withTraits(url("https", "http", "oci"), {
    tokenGoesTo: { key: "credentials", value: (token) => `${token}:${token}` },
  }),
  chart: text,
  version: scalar(text).describe("A version or a range."),
  credentials: secretRef.optional().describe("`user:password`."),
  ca: certificates.optional(),
});

function isPattern(source: string): boolean {
  try {
    RegExp(source);
    return true;
  } catch {
    return false;
  }
}

const pattern = text.refine(isPattern, "must be a regular expression");

const driftRule = z.strictObject({
  paths: z
    .array(matching(/^(\/.*)?$/, "a JSON pointer such as /spec/replicas, or empty for the whole object"))
    .min(1, "must not be empty"),
  target: z
    .strictObject({ kind: pattern.optional(), name: pattern.optional(), namespace: pattern.optional() })
    .optional()
    .describe("The objects, by regular expressions. All of the chart's by default."),
});

/** A chart's values mean what they do to Helm. A Kustomization's variables are text. */
const readAs = (unit: Data): "helm" | "text" => (unit.kustomization === undefined ? "helm" : "text");

const unitShape = z
  .strictObject({
    enabled: flag.default(true),
    dependsOn: z.array(z.string()).default([]).describe("Units of the same cluster that must be Ready first."),
    namespace: dnsLabel().optional().describe("Where it is installed. For a chart, the unit's name by default."),
    helm: helm.optional(),
    kustomization: z.strictObject(sourceShape).optional(),
    manifests: orFile(text).optional().describe("Plain Kubernetes objects. One that is taken out is deleted."),
    patches: z.array(patchSettings).default([]).describe("kustomize patches on the objects that it installs."),
    timeout: duration.optional().describe("How long its objects may take to become ready."),
    serviceAccount: dnsName
      .optional()
      .describe("Installs it with the rights of this account of `flux-system`, or of a workload cluster's namespace."),
    values: withTraits(orFile(z.record(z.string(), z.unknown())), { readAs })
      .optional()
      .describe("A chart's values, or a Kustomization's variables."),
    secretValues: z
      .record(matching(/^[-\w.[\]]+$/, "a path such as auth.password, or a variable's name"), secretRef)
      .default({})
      .describe("The same from secrets, by path or variable."),
    driftDetection: z
      .enum(["enabled", "warn", "disabled"])
      .optional()
      .describe(
        "For a chart: `enabled`, the default, has Flux undo edits to its objects, and `warn` only reports them.",
      ),
    driftIgnore: z.array(driftRule).optional().describe("For a chart: the fields that others may change."),
  })
  .refine(...exactlyOne("helm", "kustomization", "manifests"))
  .refine((value) => !value.kustomization || (value.driftDetection ?? value.driftIgnore) === undefined, {
    error: "driftDetection and driftIgnore are for a chart; Flux always undoes edits to a Kustomization's objects",
  })
  .refine((value) => !value.manifests || (value.driftDetection ?? value.driftIgnore) === undefined, {
    error: "driftDetection and driftIgnore are for a chart; plan always reports edits to the objects of manifests",
  });

const unit = z.preprocess((value, context) => {
  if (!isData(value) || typeof value.values !== "string") return value;
  try {
    return { ...value, values: readData(readAs(value), value.values, "it") ?? {} };
  } catch (error) {
    context.addIssue({ code: "custom", path: ["values"], message: messageOf(error) });
    return z.NEVER;
  }
}, unitShape);
export type Unit = z.output<typeof unit>;

export const unitsSettings = z
  .record(dnsLabel(40), unit)
  .default({})
  .describe("Add-ons: charts, Kustomizations and plain manifests.");
export type Units = z.output<typeof unitsSettings>;
