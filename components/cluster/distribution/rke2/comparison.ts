import { dig, pick, when } from "../../../../lib/data";
import { nameOf, type Strings } from "../../../../lib/objects";
import type { ClusterView } from "../../../model/cluster";
import type { Comparison } from "../../../model/distribution";
import { CONTROL_PLANE } from "../../../model/settings/cluster";
import { wantedBy } from "../../machines";

const ROLLING =
  /^(serverConfig|agentConfig|files|preRKE2Commands|postRKE2Commands|privateRegistriesConfig|gzipUserData)$/;

const DEFAULTS: Strings = { "config.agentConfig.format": '"cloud-config"', "config.agentConfig.airGapped": "false" };

function rejections(was: ClusterView | undefined, now: ClusterView): string[] {
  const [old, plane] = [was, now].map((cluster) => cluster?.pools.get(CONTROL_PLANE));
  if (!plane) return [];
  const method = dig(old, "spec", "registrationMethod");
  return [
    ...when(wantedBy(plane).replicas < 1, "replicas must be 1 or more"),
    ...when(method && method !== dig(plane, "spec", "registrationMethod"), "registrationMethod cannot change"),
  ].map((reason) => `patches: the webhook of ${nameOf(plane)} would reject it: ${reason}`);
}

export const comparison: Comparison = {
  rolling: (spec) => pick(spec, (key) => ROLLING.test(key)),
  causes: [
    [/nodeLabels$/, "nodeLabels or nodeAnnotations"],
    [/kubelet\.extraArgs\.(?:--)?(.*)/, "kubeletArgs.$1"],
    [/kubeAPIServer\.extraArgs\.(?:--)?(.*)/, "apiServerArgs.$1"],
    [/tlsSan/, "endpoint.extraSans"],
    [/backupConfig|coppice-backup/, "backup"],
    [/files\..*(\/default\/rke2-|\.curlrc)/, "proxies"],
    [/privateRegistriesConfig/, "mirror.registries"],
    [/rollout-after$/, "rolloutAfter"],
    [/additionalUserData\.config/, "sshKeys"],
  ],
  isDefault: (path, json) => DEFAULTS[path] === json || undefined,
  rejections,
  cniOf: (plane) => (dig(plane, "spec", "serverConfig", "cni") ?? "canal") as string,
  secretsOnNodes: (name, isControlPlane) => [
    `${name}-registry-auth`,
    ...when(isControlPlane, `${name}-backup-keys`, `${name}-backup-authority`),
  ],
};
