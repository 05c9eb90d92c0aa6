import { isData, pick, when } from "../../../../lib/data";
import { parseJson } from "../../../../lib/kube/transport";
import { asKind, type KubeObject, nameOf, type Strings } from "../../../../lib/objects";
import type { ClusterView } from "../../../model/cluster";
import type { Comparison } from "../../../model/distribution";
import { CONTROL_PLANE } from "../../../model/settings/cluster";
import { wantedBy } from "../../machines";
import { firstNodeRejections } from "./taints";

const ROLLING =
  /^(serverConfig|agentConfig|files|preRKE2Commands|postRKE2Commands|privateRegistriesConfig|gzipUserData)$/;

const DEFAULTS: Strings = { "config.agentConfig.format": '"cloud-config"', "config.agentConfig.airGapped": "false" };

function rejections(was: ClusterView | undefined, now: ClusterView): string[] {
  const [old, plane] = [was, now].map((cluster) => cluster?.pools.get(CONTROL_PLANE));
  if (!plane) return [];
  const method = asKind(old, "RKE2ControlPlane")?.spec?.registrationMethod;
  const byWebhook = [
    ...when(wantedBy(plane).replicas < 1, "replicas must be 1 or more"),
    ...when(
      method && method !== asKind(plane, "RKE2ControlPlane")?.spec?.registrationMethod,
      "registrationMethod cannot change",
    ),
  ].map((reason) => `patches: the webhook of ${nameOf(plane)} would reject it: ${reason}`);
  return [...byWebhook, ...(was ? [] : firstNodeRejections(plane))];
}

const SERVER_CONFIG = "controlplane.cluster.x-k8s.io/rke2-server-configuration";

/** The server's part of the configuration is not in a machine's RKE2Config, but in an annotation. */
function asMade(plane: KubeObject, machine: KubeObject, config: KubeObject): KubeObject {
  const live = asKind(plane, "RKE2ControlPlane")?.spec ?? {};
  const recorded = machine.metadata.annotations?.[SERVER_CONFIG];
  const serverConfig = recorded === undefined ? live.serverConfig : parseJson(recorded);
  const rest = pick<unknown>(live, (key) => !ROLLING.test(key));
  return { ...plane, spec: { ...rest, ...(isData(config.spec) && config.spec), serverConfig } };
}

export const comparison: Comparison = {
  rolling: (plane) => pick<unknown>(asKind(plane, "RKE2ControlPlane")?.spec ?? {}, (key) => ROLLING.test(key)),
  causes: [
    [/nodeLabels$/, "nodeLabels or nodeAnnotations"],
    [/kubelet\.extraArgs\.(?:--)?(.*)/, "kubeletArgs.$1"],
    [/kubeAPIServer\.extraArgs\.(?:--)?(.*)/, "apiServerArgs.$1"],
    [/cisProfile$/, "hardening"],
    [/tlsSan/, "endpoint.extraSans"],
    [/endpointCAsecret/, "the CA for S3 (backup.s3.ca)"],
    [/backupConfig|coppice-backup/, "backup"],
    [/files\..*(\/default\/rke2-|\.curlrc)/, "proxies"],
    [/privateRegistriesConfig/, "mirror.registries"],
    [/rollout-after$/, "rolloutAfter"],
    [/additionalUserData\.config/, "sshKeys"],
  ],
  isDefault: (path, json) => DEFAULTS[path] === json || undefined,
  airGap: { setting: "rke2.airGapped", path: "config.agentConfig.airGapped" },
  rejections,
  asMade,
  rewritten: /^config\.agentConfig\.additionalUserData\.data\./,
  cniOf: (plane) => asKind(plane, "RKE2ControlPlane")?.spec?.serverConfig?.cni ?? "canal",
  secretsOnNodes: (name, isControlPlane) => [
    `${name}-registry-auth`,
    ...when(isControlPlane, `${name}-backup-keys`, `${name}-backup-authority`),
  ],
};
