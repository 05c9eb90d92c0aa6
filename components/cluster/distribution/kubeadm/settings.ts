import { z } from "zod";
import { etcdImageTag } from "../../../model/settings/cluster";

export const settings = z.strictObject({ etcdImageTag });

export type KubeadmSettings = z.output<typeof settings>;

declare module "../../../model/settings/cluster" {
  interface DistributionBlocks {
    kubeadm?: KubeadmSettings;
  }
}
