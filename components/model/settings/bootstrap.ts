import { z } from "zod";
import { flag, secretRef, text } from "../../../lib/schema";
import { etcdImageTag, networkShape } from "./cluster";
import { unitsSettings } from "./units";

export const KIND_IMAGE =
  "kindest/node:v1.34.3@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48";

export const bootstrapSettings = z.strictObject({
  keep: flag.default(false).describe("Keep kind after the pivot, until `destroy`."),
  kubeconfig: secretRef.optional().describe("A durable cluster to use in place of kind."),
  image: text.optional().describe("kind's node image."),
  etcdImageTag,
  network: z
    .strictObject({
      ...networkShape("10.244.0.0/16", "10.96.0.0/16"),
      cni: z.enum(["kindnet", "none"]).default("kindnet").describe("`none` is for a node image that brings its own."),
    })
    .prefault({}),
  units: unitsSettings,
});
