import { dig, when } from "../../lib/data";
import { type Metadata, nameOf, type Strings } from "../../lib/objects";
import { LABEL_VALUE, metadataKey } from "../../lib/schema";
import { distributionOf } from "../cluster/distribution";
import type { ClusterView } from "../model/cluster";
import { CLUSTER_LABEL } from "../model/kinds";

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
  return [...patched, ...(distributionOf(now.objects)?.comparison.rejections?.(was, now) ?? [])].map(
    (reason) => `${now.path}.${reason}`,
  );
}
