import { isData, numberOr, when } from "../../lib/data";
import { isKind, type KubeObject, nameOf, type ObjectOf } from "../../lib/objects";
import { LABEL_VALUE, metadataKey } from "../../lib/schema";
import { distributionOf } from "../cluster/distribution";
import type { ClusterView } from "../model/cluster";
import { CLUSTER_LABEL, type PoolObject } from "../model/kinds";

const MIN_STARTUP_SECONDS = 30;

function deploymentRejections({ spec }: ObjectOf<"MachineDeployment">): string[] {
  const labels = spec?.template?.metadata?.labels ?? {};
  const pace = spec?.rollout?.strategy?.rollingUpdate;
  return [
    ...when(spec?.template?.spec?.clusterName !== spec?.clusterName, "its template must have its clusterName"),
    ...when(
      Object.entries(spec?.selector?.matchLabels ?? {}).some(([key, value]) => labels[key] !== value),
      "its template's labels must match its selector",
    ),
    ...when(pace?.maxSurge === 0 && pace.maxUnavailable === 0, "maxSurge and maxUnavailable cannot both be 0"),
  ];
}

function healthCheckRejections({ spec }: ObjectOf<"MachineHealthCheck">): string[] {
  const seconds = numberOr(spec?.checks?.nodeStartupTimeoutSeconds, 0);
  const cluster = spec?.selector?.matchLabels?.[CLUSTER_LABEL] ?? spec?.clusterName;
  return [
    ...when(
      seconds !== 0 && seconds < MIN_STARTUP_SECONDS,
      `nodeStartupTimeoutSeconds must be 0, or ${MIN_STARTUP_SECONDS} or more`,
    ),
    ...when(cluster !== spec?.clusterName, "it cannot select another cluster's machines"),
  ];
}

/** What a kind's webhook rejects, apart from what is in a CRD's schema. No setting leads there: only a patch. */
function kindRejections(item: KubeObject): string[] {
  if (isKind(item, "MachineDeployment")) return deploymentRejections(item);
  return isKind(item, "MachineHealthCheck") ? healthCheckRejections(item) : [];
}

/** The fields that Cluster API's contract gives to kinds of any provider, named here as pools have them. */
type CommonSpec = Pick<
  NonNullable<PoolObject["spec"]>,
  "clusterName" | "machineNaming" | "machineTemplate" | "template"
>;

const commonSpecOf = (item: KubeObject | undefined): CommonSpec => (isData(item?.spec) ? item.spec : {});

function commonRejections(now: CommonSpec, was: CommonSpec): string[] {
  const naming = now.machineNaming?.template;
  const metadata = now.template?.metadata ?? now.machineTemplate?.metadata;
  const { labels = {}, annotations = {} } = metadata ?? {};
  return [
    ...[...Object.keys(labels), ...Object.keys(annotations).map((key) => key.toLowerCase())]
      .filter((key) => !metadataKey.safeParse(key).success)
      .map((key) => `${key} is no valid key of a label or an annotation`),
    ...Object.values(labels)
      .filter((value) => !LABEL_VALUE.test(value))
      .map((value) => `${value} is no valid value of a label`),
    ...when(was.clusterName && was.clusterName !== now.clusterName, "clusterName cannot change"),
    ...when(naming?.includes("{{ .random }}") === false, "machineNaming.template must hold {{ .random }}"),
  ];
}

/**
 * What the webhooks of Cluster API and of the distribution would reject in a cluster's objects, and what etcd would.
 * `up` applies objects in stages, so it would meet these after some machines have already been replaced.
 */
export function admissionRefusals(was: ClusterView | undefined, now: ClusterView): string[] {
  const earlier = new Map(was?.objects.map((item) => [nameOf(item), item]));
  const patched = now.objects.flatMap((item) => {
    const old = earlier.get(nameOf(item));
    return [...commonRejections(commonSpecOf(item), commonSpecOf(old)), ...kindRejections(item)].map(
      (reason) => `patches: the webhook of ${nameOf(item)} would reject it: ${reason}`,
    );
  });
  return [...patched, ...(distributionOf(now.objects)?.comparison.rejections?.(was, now) ?? [])].map(
    (reason) => `${now.path}.${reason}`,
  );
}
