import { lines, nonEmpty, pick, sortedEntries, when } from "../../../../lib/data";
import { required } from "../../../../lib/errors";
import type { Field } from "../../../../lib/kinds";
import { prefixOf } from "../../../../lib/network";
import { object, type Strings } from "../../../../lib/objects";
import { KUBERNETES_MINORS } from "../../../../lib/releases";
import { problemIf } from "../../../../lib/schema";
import { minorOf } from "../../../../lib/version";
import { cisProfileOf, type Cluster } from "../../../model/cluster";
import type { Distribution } from "../../../model/distribution";
import type { NodeFile, NodeSetup } from "../../../model/node";
import { kubeVipStaticPod } from "../../kube-vip";
import { environmentFile, proxyFile, registryFiles } from "../../node-files";
import { BOOTSTRAP_API, CONTROL_PLANE_API, machineTemplateOf } from "../shared";
import { cis, CIS_CONTROLLER_ARGS, CIS_PERMISSIONS, CIS_SCHEDULER_ARGS } from "./cis";
import { comparison } from "./comparison";
import {
  API_SERVER_PATCH,
  asYamlScalar,
  checkLimits,
  fitToCrds,
  isLongArgument,
  KUBELET_PATCH,
  limited,
  PATCHES_FOLDER,
} from "./limits";
import { apiServerVolumes, checkApiServerFiles } from "./mounts";
import { releases } from "./releases";
import { settings } from "./settings";
import { state } from "./state";

const PROXY_FILE = "/etc/coppice/proxy.env";
/** Control plane machines are replaced this long before their certificates, which last a year, expire. */
const RENEW_DAYS = 60;

type Config = Field<"KubeadmConfigTemplate", "spec.template.spec">;
type Join<Key extends string> = Field<"KubeadmConfigTemplate", `spec.template.spec.joinConfiguration.${Key}`>;

const argumentList = (args: Strings): Join<"nodeRegistration.kubeletExtraArgs"> | undefined =>
  nonEmpty(sortedEntries(args).map(([name, value]) => ({ name, value })));

const nodeRegistration = (setup: NodeSetup, isControlPlane: boolean): Join<"nodeRegistration"> => ({
  name: setup.name,
  kubeletExtraArgs: argumentList({
    ...setup.kubeletArgs,
    ...(setup.labels.length > 0 && { "node-labels": setup.labels.join(",") }),
  }),
  // On a control plane node, no list means kubeadm's default taint, and an empty list means none.
  taints: isControlPlane ? setup.taints : nonEmpty(setup.taints),
});

const patchesOf = ({ files }: NodeSetup): Join<"patches"> | undefined =>
  files.some(({ path }) => path === KUBELET_PATCH || path === API_SERVER_PATCH)
    ? { directory: PATCHES_FOLDER }
    : undefined;

const withArguments = (args: Strings): { extraArgs: ReturnType<typeof argumentList> } | undefined =>
  nonEmpty({ extraArgs: argumentList(args) });

const config = (setup: NodeSetup, isControlPlane: boolean): Config => ({
  joinConfiguration: { nodeRegistration: nodeRegistration(setup, isControlPlane), patches: patchesOf(setup) },
  files: nonEmpty(setup.files),
  preKubeadmCommands: nonEmpty(setup.pre),
  postKubeadmCommands: nonEmpty(setup.post),
  ntp: setup.ntpServers && { enabled: true, servers: setup.ntpServers },
  users: setup.users && [
    {
      name: setup.users.name,
      sudo: setup.users.sudo,
      shell: setup.users.shell,
      sshAuthorizedKeys: setup.users.keys.map(asYamlScalar),
    },
  ],
});

/** Only containerd gets the proxy: kubeadm would copy its own into every control plane pod. */
const proxyFiles = ({ proxy }: Cluster): NodeFile[] =>
  proxy
    ? [
        proxyFile(proxy, PROXY_FILE, environmentFile),
        {
          path: "/etc/systemd/system/containerd.service.d/coppice-proxy.conf",
          content: lines("[Service]", `EnvironmentFile=${PROXY_FILE}`),
        },
      ]
    : [];

function etcdImageOf({ settings, controlPlane }: Cluster): string {
  const tag = settings.kubeadm?.etcdImageTag ?? KUBERNETES_MINORS[minorOf(controlPlane.version)]?.etcd;
  return `registry.k8s.io/etcd:${required(tag, "The etcd version")}`;
}

export const kubeadm: Distribution = {
  releases,
  controlPlaneKind: "KubeadmControlPlane",
  contract: "v1beta2",
  alias: "kadm",
  settings,
  comparison,
  backups: { by: "job", etcdImage: etcdImageOf },
  state,
  cni: "calico",
  installsCni: false,
  schedulableControlPlane: false,
  clientCa: "ca",
  cis,
  // Its pod has this folder already, whatever a patch does to its other volumes.
  apiServerFolder: "/etc/kubernetes/pki/coppice",
  kubeletConfigFile: KUBELET_PATCH,
  version: (kubernetes) => kubernetes,
  fit: fitToCrds,
  checkSetup: checkLimits,

  check(cluster) {
    const { apiServerArgs, endpoint, network, kubeadm: { etcdImageTag = "" } = {} } = cluster.settings;
    return [
      ...limited(["apiServerArgs"], Object.keys(apiServerArgs), 100, 256),
      // The infrastructure may add two names of its own.
      ...limited(["endpoint", "extraSans"], ["", "", ...endpoint.extraSans], 100),
      ...limited(["kubeadm", "etcdImageTag"], [etcdImageTag], 1, 256),
      ...network.services.flatMap((cidr) =>
        problemIf(prefixOf(cidr) < 12, "network.services", `must be a /12 or smaller under kubeadm, found ${cidr}`),
      ),
      ...checkApiServerFiles(cluster),
    ];
  },

  steps(cluster, pool) {
    const vip = kubeVipStaticPod(cluster, pool);
    return {
      files: [...proxyFiles(cluster), ...registryFiles(cluster, "/etc/containerd/certs.d"), ...vip.files],
      pre: [
        ...when(cluster.proxy ?? cluster.site.extraCaCerts, "systemctl daemon-reload && systemctl restart containerd"),
        ...vip.pre,
      ],
      post: [...vip.post, ...when(cisProfileOf(cluster), CIS_PERMISSIONS)],
    };
  },

  controlPlane(cluster, inputs) {
    const { objectName, replicas, version, rolloutAfter, maxSurge } = cluster.controlPlane;
    const imageTag = cluster.settings.kubeadm?.etcdImageTag;
    const shortArgs = pick(inputs.apiServerArgs, (name) => !isLongArgument(inputs.apiServerArgs[name] ?? ""));
    const isHardened = cisProfileOf(cluster) !== undefined;
    return object(
      CONTROL_PLANE_API,
      "KubeadmControlPlane",
      { name: objectName, namespace: cluster.name },
      {
        spec: {
          replicas,
          version,
          rollout: {
            after: rolloutAfter,
            before: { certificatesExpiryDays: RENEW_DAYS },
            strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge } },
          },
          machineTemplate: machineTemplateOf(cluster, inputs),
          kubeadmConfigSpec: {
            clusterConfiguration: nonEmpty({
              apiServer: nonEmpty({
                certSANs: nonEmpty(inputs.sans),
                extraArgs: argumentList(shortArgs),
                extraVolumes: nonEmpty(apiServerVolumes(cluster)),
              }),
              controllerManager: withArguments({
                ...(inputs.externalCloud && { "cloud-provider": "external" }),
                ...(isHardened && CIS_CONTROLLER_ARGS),
              }),
              scheduler: withArguments(isHardened ? CIS_SCHEDULER_ARGS : {}),
              etcd: imageTag === undefined ? undefined : { local: { imageTag } },
            }),
            initConfiguration: {
              nodeRegistration: nodeRegistration(inputs.setup, true),
              patches: patchesOf(inputs.setup),
            },
            ...config(inputs.setup, true),
          },
        },
      },
    );
  },

  downloads(cluster, { version }) {
    const { coredns, pause } = required(KUBERNETES_MINORS[minorOf(version)], "The Kubernetes minor");
    const components = ["apiserver", "controller-manager", "scheduler", "proxy"].map(
      (name) => `kube-${name}:${version}`,
    );
    return {
      images: [
        ...[...components, `coredns/coredns:${coredns}`, `pause:${pause}`].map((name) => `registry.k8s.io/${name}`),
        etcdImageOf(cluster),
      ],
    };
  },

  workerConfig: (cluster, pool, setup) =>
    object(
      BOOTSTRAP_API,
      "KubeadmConfigTemplate",
      { name: pool.objectName, namespace: cluster.name },
      {
        spec: { template: { spec: config(setup, false) } },
      },
    ),
};
