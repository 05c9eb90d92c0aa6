import { fingerprint, lines, when } from "../../../../lib/data";
import { required } from "../../../../lib/errors";
import { type KubeObject, ownedBy, secret, type Strings } from "../../../../lib/objects";
import { proxyAccess } from "../../../../lib/pod-access";
import { annotate, editWorkload, type PodEdit, SECRET_CHECKSUM, setEnv } from "../../../../lib/pods";
import type { Reveal } from "../../../../lib/secrets";
import type { Upstream } from "../../../../lib/upstream";
import { minorOf } from "../../../../lib/version";
import { onEveryControlPlaneNode } from "../../kube-vip";
import { Cloud } from "./api";
import { skipsTls, withoutCaPath } from "./clouds-yaml";
import { CONTROLLER_TAGS } from "./releases";
import { type Capo, cloudOf, hasServiceLoadBalancers, type NameOrId, refText } from "./settings";
import type { Site } from "./site";

const NAMESPACE = "kube-system";
const FOLDER = "/etc/config";

/** Upstream selects RKE2's value of the control plane label, and waits for a Ready node. */
const schedule: PodEdit = (_, pod) => {
  delete pod.spec.nodeSelector;
  pod.spec.affinity = onEveryControlPlaneNode;
  pod.spec.tolerations = [{ operator: "Exists" }];
  // CoreDNS cannot start until this controller has initialised a node.
  pod.spec.dnsPolicy = "Default";
};

/** The controller takes a network's ID alone. For one that is given by name, `up` fills it in. */
const externalNetworkPlaceholder = (network: NameOrId): string => `<ID of the network ${refText(network)}>`;

const providerLines = (provider: string): string[] => [
  `lb-provider = ${JSON.stringify(provider)}`,
  // OVN knows no other method.
  ...when(provider === "ovn", "lb-method = SOURCE_IP_PORT"),
];

/** What `up` replaces in cloud.conf. Where the cloud has no one answer, the controller is left to its defaults. */
export async function lookUp(site: Site): Promise<Strings> {
  const { externalNetwork: network, provider } = site;
  if (network?.name === undefined && provider === undefined) return {};
  const cloud = await Cloud.open(site);
  const values: Strings = {};
  if (network?.name !== undefined) {
    const [found, ...others] = await cloud.list("network", { name: network.name, "router:external": "true" });
    values[externalNetworkPlaceholder(network)] = found && others.length === 0 ? found.id : '""';
  }
  // CAPO too passes over a provider that the cloud lacks.
  if (provider !== undefined && !(await cloud.list("provider")).some(({ name }) => name === provider))
    values[lines(...providerLines(provider))] = "";
  return values;
}

function cloudConf(cluster: Capo, skipTls: string): string {
  const { ca, externalNetwork: external, loadBalancerProvider: provider } = cluster.own;
  return lines(
    "[Global]",
    "use-clouds = true",
    `clouds-file = ${FOLDER}/clouds.yaml`,
    `cloud = ${JSON.stringify(cloudOf(cluster))}`,
    // Without it, the controller trusts what its node does, `extraCaCerts` included.
    ...when(ca, `ca-file = ${FOLDER}/ca.pem`),
    // The controller does not read `verify` in clouds.yaml.
    `tls-insecure = ${skipTls}`,
    "[LoadBalancer]",
    // With this on, the controller does not start in a cloud that has no Octavia.
    `enabled = ${hasServiceLoadBalancers(cluster)}`,
    ...(provider === undefined ? [] : providerLines(provider)),
    ...(external ? [`floating-network-id = ${external.id ?? externalNetworkPlaceholder(external)}`] : []),
  );
}

/** The OpenStack cloud controller, which initialises each node. Its Secret also suits Cinder's CSI driver. */
export async function cloudController(cluster: Capo, upstream: Upstream, reveal: Reveal): Promise<KubeObject[]> {
  const cloudsYaml = required(cluster.own.cloudsYaml, "capo.cloudsYaml");
  const cloud = cloudOf(cluster);
  const files = {
    "cloud.conf": cloudConf(
      cluster,
      reveal(cloudsYaml, (text) => String(skipsTls(text, cloud))),
    ),
    "clouds.yaml": reveal(cloudsYaml, (text) => withoutCaPath(text, cloud)),
    "ca.pem": cluster.own.ca,
  };
  const proxy = proxyAccess(NAMESPACE, cluster.proxy, reveal);
  const tag = required(CONTROLLER_TAGS[minorOf(cluster.controlPlane.version)], "The Kubernetes minor");
  const controller = await upstream("cloud-provider-openstack", (objects) =>
    editWorkload(
      objects,
      "DaemonSet",
      "openstack-cloud-controller-manager",
      schedule,
      (container) => (container.image = container.image.replace(/:[^:]+$/, `:${tag}`)),
      setEnv({ name: "CLUSTER_NAME", value: cluster.name }),
      ...proxy.edits,
      annotate(SECRET_CHECKSUM, fingerprint([files, proxy.objects])),
    ),
  );
  return [
    ...ownedBy("cloud-controller", [secret({ name: "cloud-config", namespace: NAMESPACE }, files), ...proxy.objects]),
    ...controller,
  ];
}
