import { groupOf, isCrd, type KubeObject } from "./objects";

/** The order in which one release's objects can be created without any of them failing or backing off. */
export const WAVE = {
  namespace: 0,
  crd: 1,
  config: 2,
  certificate: 3,
  workload: 4,
  webhook: 5,
  resource: 6,
  consumer: 7,
} as const;

/** Whether a CRD, and not Kubernetes itself, defines the object's kind. */
export const isCustom = (item: KubeObject): boolean =>
  groupOf(item).includes(".") && !groupOf(item).endsWith(".k8s.io");

export function waveOf(item: KubeObject): number {
  if (item.kind === "Namespace") return WAVE.namespace;
  if (isCrd(item)) return WAVE.crd;
  if (groupOf(item) === "cert-manager.io") return WAVE.certificate;
  if (["Deployment", "DaemonSet", "CronJob"].includes(item.kind)) return WAVE.workload;
  if (/WebhookConfiguration$|PolicyBinding$/.test(item.kind)) return WAVE.webhook;
  if (!isCustom(item)) return WAVE.config;
  return /(ControlPlane|MachineDeployment|Kustomization|HelmRelease)$/.test(item.kind) ? WAVE.consumer : WAVE.resource;
}
