import path from "node:path";
import { type Data, when } from "../../lib/data";
import { isCrd, isKind, type KubeObject, type Strings } from "../../lib/objects";
import { editDeployments, type PodEdit, setFlag } from "../../lib/pods";
import { type Proxy, proxyFor } from "../../lib/proxy";
import type { Reveal } from "../../lib/secrets";
import { containerdHosts } from "../../lib/site";
import type { Upstream } from "../../lib/upstream";
import { type Installation, providerInstallations } from "../cluster-api/objects";
import { fluxObjects } from "../flux/objects";
import type { Cluster } from "../model/cluster";
import { KIND_IMAGE } from "../model/settings/bootstrap";
import { bootstrapHostOf, type Stack } from "../model/stack";

const DOMAIN = "cluster.local";

/** The bootstrap cluster's own proxy: its networks, and the management cluster that it must reach. */
export function bootstrapProxy({ settings, management }: Stack): Proxy | undefined {
  const { address, floatingIp } = management.endpoint;
  return proxyFor(settings.proxies ?? management.site.proxies, {
    ...settings.bootstrap.network,
    domain: DOMAIN,
    subnets: management.infrastructure.subnets(management.own),
    endpoints: [address, floatingIp].filter((item) => item !== undefined),
  });
}

const caOf = ({ settings, management }: Stack): string | undefined =>
  settings.extraCaCerts ?? management.site.extraCaCerts;

/** Upstream's probes would leave a controller that started in a second unready for ten. */
const readyAtOnce: PodEdit = (container) => {
  if (container.readinessProbe)
    container.readinessProbe = { ...container.readinessProbe, initialDelaySeconds: 0, periodSeconds: 1 };
};

/** On a busy machine a leader loses its lease and restarts. One pod that is never overlapped needs no election. */
function withoutElections(objects: KubeObject[]): KubeObject[] {
  const alone = objects.map((item) =>
    isKind(item, "Deployment") ? { ...item, spec: { ...item.spec, strategy: { type: "Recreate" } } } : item,
  );
  return editDeployments(alone, setFlag("leader-elect", undefined));
}

/** The providers reconcile each object once a second at most, to spare a large installation. A machine takes many steps. */
const unthrottled: PodEdit = (container) => {
  container.args &&= container.args.map((arg) =>
    arg.replace("ReconcilerRateLimiting=true", "ReconcilerRateLimiting=false"),
  );
};

/** Descriptions are most of a CRD, and nobody reads them in kind. A field that is itself named so is a map, and stays. */
const withoutDescriptions = (item: KubeObject): KubeObject =>
  isCrd(item)
    ? (JSON.parse(
        JSON.stringify(item, (key, value: unknown) =>
          key === "description" && typeof value === "string" ? undefined : value,
        ),
      ) as KubeObject)
    : item;

/** The providers for these clusters. In kind, cert-manager's work is done on the spot. */
export async function bootstrapProviders(
  stack: Stack,
  clusters: readonly Cluster[],
  upstream: Upstream,
  reveal: Reveal,
): Promise<Installation[]> {
  const all = await providerInstallations(
    { clusters, proxy: bootstrapProxy(stack), ca: caOf(stack), reveal },
    upstream,
  );
  if (bootstrapHostOf(stack) === "existing") return all;
  return all
    .filter(({ release }) => release !== "cert-manager")
    .map(({ release, objects }) => ({
      release,
      objects: editDeployments(withoutElections(objects.map(withoutDescriptions)), readyAtOnce, unthrottled),
    }));
}

export function bootstrapFlux(stack: Stack, upstream: Upstream, reveal: Reveal): Promise<KubeObject[]> {
  const { flux } = stack.settings;
  return fluxObjects(
    flux.bootstrapVariant,
    { settings: flux, domain: DOMAIN, proxy: bootstrapProxy(stack), ca: caOf(stack), reveal },
    upstream,
  );
}

/** kind's configuration, and the files that its node mounts from `folder`. */
export function kindConfig(stack: Stack, folder: string, reveal: Reveal): { config: Data; files: Strings } {
  const { settings, management } = stack;
  const { image = KIND_IMAGE, network, etcdImageTag } = settings.bootstrap;
  const ca = caOf(stack);
  const mirrors = containerdHosts({ mirror: settings.mirror ?? management.site.mirror });
  const mount = (name: string, containerPath: string): Data => ({
    hostPath: path.join(folder, name),
    containerPath,
    readOnly: true,
  });
  const needs = management.infrastructure.kindNode?.(management);
  const extraMounts = [
    ...(needs?.extraMounts ?? []),
    ...when(mirrors.length > 0, mount("certs.d", "/etc/containerd/certs.d")),
    ...when(ca, mount("ca.pem", "/etc/ssl/certs/coppice.pem")),
  ];
  return {
    config: {
      apiVersion: "kind.x-k8s.io/v1alpha4",
      kind: "Cluster",
      networking: {
        podSubnet: network.pods[0],
        serviceSubnet: network.services[0],
        disableDefaultCNI: network.cni === "none",
      },
      kubeadmConfigPatches: when(
        etcdImageTag,
        JSON.stringify({ kind: "ClusterConfiguration", etcd: { local: { imageTag: etcdImageTag } } }),
      ),
      nodes: [{ role: "control-plane", image, extraMounts, extraPortMappings: needs?.extraPortMappings }],
    },
    files: {
      ...Object.fromEntries(
        mirrors.map(({ name, credentials, content }) => [
          `certs.d/${name}`,
          credentials ? reveal(credentials, content) : content(),
        ]),
      ),
      ...(ca === undefined ? {} : { "ca.pem": ca }),
    },
  };
}
