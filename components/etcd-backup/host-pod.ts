import type { PodSpec } from "../../lib/core-kinds";
import { IMAGES } from "../../lib/releases";

/** A pod that can act as root on its node. It uses rclone's image for the shell in it, so no other image is needed. */
export const hostPod = (command: readonly string[]): PodSpec => ({
  restartPolicy: "Never",
  automountServiceAccountToken: false,
  hostPID: true,
  hostNetwork: true,
  terminationGracePeriodSeconds: 0,
  tolerations: [{ operator: "Exists" }],
  containers: [
    {
      name: "host",
      image: IMAGES.rclone,
      command,
      terminationMessagePolicy: "FallbackToLogsOnError",
      securityContext: { privileged: true, runAsUser: 0 },
    },
  ],
});
