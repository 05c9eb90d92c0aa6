import { unique } from "../../lib/data";
import { required } from "../../lib/errors";
import { isCrd, type KubeObject, object, ownedBy, withLabels } from "../../lib/objects";
import { editDeployment, editDeployments, type PodEdit, setFlag, tolerateControlPlane } from "../../lib/pods";
import type { ReleaseName } from "../../lib/releases";
import type { Upstream } from "../../lib/upstream";
import { INFRASTRUCTURES } from "../cluster/infrastructure";
import { providerReleasesOf, releaseNamed } from "../cluster/releases";
import type { Cluster } from "../model/cluster";
import type { Infrastructure, ProviderContext } from "../model/infrastructure";
import type { Host } from "../model/lifecycle";
import { machineSyncFlags } from "../node-annotations/metadata";

/** clusterctl sees only what has this label. Its `init` adds it, and the manifests do not have it. */
export const CLUSTERCTL_LABEL = "clusterctl.cluster.x-k8s.io";
const PROVIDER_LABEL = "cluster.x-k8s.io/provider";
const CORE_LABEL = `${CLUSTERCTL_LABEL}/core`;

export interface Installation {
  readonly release: ReleaseName;
  readonly objects: KubeObject[];
}

const ownerOf = (release: ReleaseName): Infrastructure | undefined =>
  Object.values(INFRASTRUCTURES).find(({ releases }) => release in releases);

const releasesFor = (clusters: readonly Cluster[]): ReleaseName[] =>
  unique(["cert-manager", "clusterctl", "cluster-api", ...clusters.flatMap(providerReleasesOf)]);

function labelsFor(release: ReleaseName, item: KubeObject): Record<string, string> {
  if (release === "cert-manager") return { [CLUSTERCTL_LABEL]: "", [CORE_LABEL]: "cert-manager" };
  if (release === "clusterctl") return { [CLUSTERCTL_LABEL]: "", [CORE_LABEL]: "inventory" };
  if (releaseNamed(release).provider) return { [CLUSTERCTL_LABEL]: "", [PROVIDER_LABEL]: release };
  // A move must also find the hosts and the reserved addresses. A service is stopped and started, never moved.
  return isCrd(item) && release !== ownerOf(release)?.serviceOperator ? { [CLUSTERCTL_LABEL]: "" } : {};
}

/** Drops the fields that a controller fills in, so that applying the object again does not undo its work. */
function withoutControllerFields(item: KubeObject): KubeObject {
  if (item.aggregationRule) return { ...item, rules: undefined };
  if (!isCrd(item) || item.spec?.conversion?.webhook?.clientConfig?.caBundle === undefined) return item;
  const copy = structuredClone(item);
  delete copy.spec?.conversion?.webhook?.clientConfig?.caBundle;
  return copy;
}

function inventoryEntry(release: ReleaseName): KubeObject[] {
  const { provider, version, namespace } = releaseNamed(release);
  if (!provider) return [];
  const labels = { [CLUSTERCTL_LABEL]: "", [CORE_LABEL]: "inventory", [PROVIDER_LABEL]: release };
  const metadata = { name: release, namespace: required(namespace, `The namespace of ${release}`), labels };
  return [
    object(`${CLUSTERCTL_LABEL}/v1alpha3`, "Provider", metadata, {
      providerName: provider[0],
      type: provider[1],
      version,
    }),
  ];
}

/** Every provider waits for this webhook, which upstream's probe leaves unready for 5 to 10 s. It still fails after 15. */
const probeOften: PodEdit = (container) => {
  container.readinessProbe = {
    ...container.readinessProbe,
    initialDelaySeconds: 0,
    periodSeconds: 1,
    failureThreshold: 15,
  };
};

async function install(release: ReleaseName, context: ProviderContext, upstream: Upstream): Promise<Installation> {
  const access = ownerOf(release)?.access?.(release, context) ?? [];
  const objects = await upstream(release, (original) => {
    const labelled = original.map((item) => withLabels(withoutControllerFields(item), labelsFor(release, item)));
    const edited = editDeployments(labelled, tolerateControlPlane, ...access.flatMap(({ edits }) => edits));
    if (release === "cert-manager") return editDeployment(edited, "cert-manager-webhook", probeOften);
    if (release !== "cluster-api") return ownerOf(release)?.adapt?.(release, edited) ?? edited;
    const flags = Object.entries(machineSyncFlags(context.clusters)).map(([flag, value]) => setFlag(flag, value));
    return editDeployment(edited, "capi-controller-manager", ...flags);
  });
  return {
    release,
    objects: [
      ...objects,
      ...ownedBy("cluster-api", [...access.flatMap((part) => part.objects), ...inventoryEntry(release)]),
    ],
  };
}

/** cert-manager and the providers that these clusters need, as `clusterctl init` would leave them. */
export const providerInstallations = (context: ProviderContext, upstream: Upstream): Promise<Installation[]> =>
  Promise.all(releasesFor(context.clusters).map((release) => install(release, context, upstream)));

/** What runs beside the providers in one cluster at a time, such as Ironic. */
export const serviceObjects = (clusters: readonly Cluster[], host: Host): KubeObject[] =>
  ownedBy(
    "cluster-api",
    Object.entries(INFRASTRUCTURES).flatMap(
      ([name, infrastructure]) =>
        infrastructure.services?.(
          clusters.filter(({ settings }) => settings.infrastructure === name),
          host,
        ) ?? [],
    ),
  );
