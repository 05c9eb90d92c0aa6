import { dig, unique } from "../../lib/data";
import { required } from "../../lib/errors";
import { isCrd, type KubeObject, object, ownedBy, withLabels } from "../../lib/objects";
import { caAccess, type PodAccess, proxyAccess } from "../../lib/pod-access";
import { editDeployment, editDeployments, setFlag, tolerateControlPlane } from "../../lib/pods";
import type { Proxy } from "../../lib/proxy";
import { type ReleaseName, RELEASES } from "../../lib/releases";
import type { Reveal } from "../../lib/secrets";
import type { Upstream } from "../../lib/upstream";
import { DISTRIBUTIONS } from "../cluster/distribution";
import { INFRASTRUCTURES } from "../cluster/infrastructure";
import type { Host } from "../cluster/infrastructure/types";
import type { Cluster } from "../cluster/model";
import { machineSyncFlags } from "../node-annotations/metadata";

/** clusterctl sees only what has this label. Its `init` adds it, and the manifests do not have it. */
export const CLUSTERCTL_LABEL = "clusterctl.cluster.x-k8s.io";
const PROVIDER_LABEL = "cluster.x-k8s.io/provider";
const CORE_LABEL = `${CLUSTERCTL_LABEL}/core`;

/** Each release's namespace, which its inventory entry and its Secrets need before the release is read. */
const NAMESPACES: Partial<Record<ReleaseName, string>> = {
  "cluster-api": "capi-system",
  "bootstrap-kubeadm": "capi-kubeadm-bootstrap-system",
  "control-plane-kubeadm": "capi-kubeadm-control-plane-system",
  "bootstrap-rke2": "rke2-bootstrap-system",
  "control-plane-rke2": "rke2-control-plane-system",
  "bootstrap-canonical-kubernetes": "cabpck-system",
  "control-plane-canonical-kubernetes": "cacpck-system",
  "infrastructure-docker": "capd-system",
  "openstack-resource-controller": "orc-system",
  "infrastructure-openstack": "capo-system",
  "ironic-standalone-operator": "ironic-standalone-operator-system",
  "ipam-metal3": "metal3-ipam-system",
  "infrastructure-metal3": "capm3-system",
};

/** The others talk only to clusters and to the site's own network. */
function outsideAccess(release: ReleaseName, { clusters, proxy, ca, reveal }: ProviderContext): PodAccess[] {
  const namespace = NAMESPACES[release] ?? "";
  if (release === "openstack-resource-controller" || release === "infrastructure-openstack") {
    const own = clusters
      .filter(({ settings }) => settings.infrastructure === "capo")
      .map(({ site }) => site.extraCaCerts);
    const authorities = unique([ca, ...own]).filter((pem) => pem !== undefined);
    return [proxyAccess(namespace, proxy, reveal), caAccess(namespace, authorities.join("") || undefined)];
  }
  // Ironic's operator hands these to the container that downloads the ramdisk.
  return release === "ironic-standalone-operator"
    ? [proxyAccess(namespace, proxy, reveal, (name) => `IPA_${name.toUpperCase()}`)]
    : [];
}

export interface Installation {
  readonly release: ReleaseName;
  readonly objects: KubeObject[];
}

/** The cluster that the providers run in. */
export interface ProviderContext {
  readonly clusters: readonly Cluster[];
  readonly proxy: Proxy | undefined;
  readonly ca: string | undefined;
  readonly reveal: Reveal;
}

const releasesFor = (clusters: readonly Cluster[]): ReleaseName[] =>
  unique<ReleaseName>([
    "cert-manager",
    "clusterctl",
    "cluster-api",
    ...clusters.flatMap(({ settings }) => [
      ...DISTRIBUTIONS[settings.distribution].releases,
      ...INFRASTRUCTURES[settings.infrastructure].releases,
    ]),
  ]);

function labelsFor(release: ReleaseName, item: KubeObject): Record<string, string> {
  if (release === "cert-manager") return { [CLUSTERCTL_LABEL]: "", [CORE_LABEL]: "cert-manager" };
  if (release === "clusterctl") return { [CLUSTERCTL_LABEL]: "", [CORE_LABEL]: "inventory" };
  if (RELEASES[release].provider) return { [CLUSTERCTL_LABEL]: "", [PROVIDER_LABEL]: release };
  // A move must also find the hosts and the reserved addresses. Ironic is stopped and started, never moved.
  return isCrd(item) && release !== "ironic-standalone-operator" ? { [CLUSTERCTL_LABEL]: "" } : {};
}

/** Drops the fields that a controller fills in, so that applying the object again does not undo its work. */
function withoutControllerFields(item: KubeObject): KubeObject {
  if (item.aggregationRule) return { ...item, rules: undefined };
  if (dig(item, "spec", "conversion", "webhook", "clientConfig", "caBundle") === undefined) return item;
  const copy = structuredClone(item);
  delete (dig(copy, "spec", "conversion", "webhook", "clientConfig") as { caBundle?: string }).caBundle;
  return copy;
}

function inventoryEntry(release: ReleaseName): KubeObject[] {
  const { provider, version } = RELEASES[release];
  if (!provider) return [];
  const labels = { [CLUSTERCTL_LABEL]: "", [CORE_LABEL]: "inventory", [PROVIDER_LABEL]: release };
  const metadata = { name: release, namespace: required(NAMESPACES[release], `The namespace of ${release}`), labels };
  return [
    object(`${CLUSTERCTL_LABEL}/v1alpha3`, "Provider", metadata, {
      providerName: provider[0],
      type: provider[1],
      version,
    }),
  ];
}

async function install(release: ReleaseName, context: ProviderContext, upstream: Upstream): Promise<Installation> {
  const access = outsideAccess(release, context);
  const objects = await upstream(release, (original) => {
    const labelled = original.map((item) => withLabels(withoutControllerFields(item), labelsFor(release, item)));
    const edited = editDeployments(labelled, tolerateControlPlane, ...access.flatMap(({ edits }) => edits));
    if (release !== "cluster-api")
      return Object.values(INFRASTRUCTURES).reduce((all, owner) => owner.adapt?.(release, all) ?? all, edited);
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
