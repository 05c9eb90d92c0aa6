import { z } from "zod";
import { flag, text } from "../../../../lib/schema";

export const settings = z.strictObject({
  channel: text.optional().describe("The snap channel. By default it follows the version."),
  airGapped: flag.optional().describe("The machine image has the k8s snap installed."),
});

export type Ck8sSettings = z.output<typeof settings>;

declare module "../../../model/settings/cluster" {
  interface DistributionBlocks {
    ck8s?: Ck8sSettings;
  }
}
