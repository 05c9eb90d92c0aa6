import { dig, when } from "../../lib/data";
import { type KubeObject, type Metadata, nameOf, type Strings } from "../../lib/objects";
import { LABEL_VALUE, metadataKey } from "../../lib/schema";
import { kubeadmConfigRejections, kubeadmPlaneRejections } from "../cluster/distribution/kubeadm-admission";
import { wantedBy } from "../cluster/machines";
import { CLUSTER_LABEL } from "../cluster/objects";
import { CONTROL_PLANE } from "../cluster/settings";
import type { ClusterView } from "../cluster/view";

const MIN_STARTUP_SECONDS = 30;

/** By kind, what its webhook rejects, apart from what is in a CRD's schema. No setting leads there: only a patch. */
const WEBHOOKS: Record<string, (now: unknown, was: unknown) => string[]> = {
  MachineDeployment(now) {
    const labels = (dig(now, "template", "metadata", "labels") ?? {}) as Strings;
    const pace = (key: string): unknown => dig(now, "rollout", "strategy", "rollingUpdate", key);
    return [
      ...when(
        dig(now, "template", "spec", "clusterName") !== dig(now, "clusterName"),
        "its template must have its clusterName",
      ),
      ...when(
        Object.entries(dig(now, "selector", "matchLabels") ?? {}).some(([key, value]) => labels[key] !== value),
        "its template's labels must match its selector",
      ),
      ...when(pace("maxSurge") === 0 && pace("maxUnavailable") === 0, "maxSurge and maxUnavailable cannot both be 0"),
    ];
  },
  MachineHealthCheck(now) {
    const seconds = Number(dig(now, "checks", "nodeStartupTimeoutSeconds") ?? 0);
    const cluster = dig(now, "selector", "matchLabels", CLUSTER_LABEL) ?? dig(now, "clusterName");
    return [
      ...when(
        seconds !== 0 && seconds < MIN_STARTUP_SECONDS,
        `nodeStartupTimeoutSeconds must be 0, or ${MIN_STARTUP_SECONDS} or more`,
      ),
      ...when(cluster !== dig(now, "clusterName"), "it cannot select another cluster's machines"),
    ];
  },
  RKE2ControlPlane: (now, was) => [
    ...when(Number(dig(now, "replicas") ?? 1) < 1, "replicas must be 1 or more"),
    ...when(
      dig(was, "registrationMethod") && dig(was, "registrationMethod") !== dig(now, "registrationMethod"),
      "registrationMethod cannot change",
    ),
  ],
};

function commonRejections(now: unknown, was: unknown): string[] {
  const naming = dig(now, "machineNaming", "template") as string | undefined;
  const metadata = dig(now, "template", "metadata") ?? dig(now, "machineTemplate", "metadata");
  const { labels = {}, annotations = {} } = (metadata ?? {}) as Pick<Metadata, "labels" | "annotations">;
  return [
    ...[...Object.keys(labels), ...Object.keys(annotations).map((key) => key.toLowerCase())]
      .filter((key) => !metadataKey.safeParse(key).success)
      .map((key) => `${key} is no valid key of a label or an annotation`),
    ...Object.values(labels)
      .filter((value) => !LABEL_VALUE.test(value))
      .map((value) => `${value} is no valid value of a label`),
    ...when(
      dig(was, "clusterName") && dig(was, "clusterName") !== dig(now, "clusterName"),
      "clusterName cannot change",
    ),
    ...when(naming?.includes("{{ .random }}") === false, "machineNaming.template must hold {{ .random }}"),
  ];
}

function kubeadmRejections(was: ClusterView | undefined, now: ClusterView): string[] {
  const plane = now.pools.get(CONTROL_PLANE);
  if (plane?.kind !== "KubeadmControlPlane") return [];
  const configOf = (pool: KubeObject): unknown => {
    const { kind, name } = wantedBy(pool).templates[1] ?? {};
    const template = now.objects.find((item) => item.kind === kind && item.metadata.name === name);
    return dig(pool, "spec", "kubeadmConfigSpec") ?? dig(template, "spec", "template", "spec");
  };
  return [
    ...kubeadmPlaneRejections(was?.pools.get(CONTROL_PLANE), plane),
    ...[...now.pools].flatMap(([name, pool]) => kubeadmConfigRejections(configOf(pool), name)),
  ];
}

/**
 * What the webhooks of Cluster API and of the distribution would reject in a cluster's objects, and what etcd would.
 * `up` applies objects in stages, so it would meet these after some machines have already been replaced.
 */
export function admissionRefusals(was: ClusterView | undefined, now: ClusterView): string[] {
  const specs = new Map(was?.objects.map((item) => [nameOf(item), item.spec]));
  const patched = now.objects.flatMap((item) => {
    const old = specs.get(nameOf(item));
    return [...commonRejections(item.spec, old), ...(WEBHOOKS[item.kind]?.(item.spec, old) ?? [])].map(
      (reason) => `patches: the webhook of ${nameOf(item)} would reject it: ${reason}`,
    );
  });
  return [...patched, ...kubeadmRejections(was, now)].map((reason) => `${now.path}.${reason}`);
}
