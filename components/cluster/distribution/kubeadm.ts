import { type Data, lines, nonEmpty, sortedEntries, when } from "../../../lib/data";
import { object, type Strings } from "../../../lib/objects";
import { required } from "../../../lib/errors";
import { KUBERNETES_MINORS } from "../../../lib/releases";
import { minorOf } from "../../../lib/version";
import { etcdImageOf } from "../../etcd-backup/objects";
import { kubeVipStaticPod } from "../kube-vip";
import type { Cluster } from "../model";
import { environmentFile, type NodeFile, type NodeSetup, proxyFile, registryFiles } from "../node-setup";
import { BOOTSTRAP_API, CONTROL_PLANE_API, type Distribution, machineTemplateOf } from "./types";

const PROXY_FILE = "/etc/coppice/proxy.env";
/** Control plane machines are replaced this long before their certificates, which last a year, expire. */
const RENEW_DAYS = 60;

const argumentList = (args: Strings): Data[] | undefined =>
  nonEmpty(sortedEntries(args).map(([name, value]) => ({ name, value })));

const nodeRegistration = (setup: NodeSetup, isControlPlane: boolean): Data => ({
  name: setup.name,
  kubeletExtraArgs: argumentList({
    ...setup.kubeletArgs,
    ...(setup.labels.length > 0 && { "node-labels": setup.labels.join(",") }),
  }),
  // On a control plane node, no list means kubeadm's default taint, and an empty list means none.
  taints: isControlPlane ? setup.taints : nonEmpty(setup.taints),
});

const config = (setup: NodeSetup, isControlPlane: boolean): Data => ({
  joinConfiguration: { nodeRegistration: nodeRegistration(setup, isControlPlane) },
  files: nonEmpty(setup.files),
  preKubeadmCommands: nonEmpty(setup.pre),
  postKubeadmCommands: nonEmpty(setup.post),
  ntp: setup.ntpServers && { enabled: true, servers: setup.ntpServers },
  users: setup.users && [
    { name: setup.users.name, sudo: setup.users.sudo, shell: setup.users.shell, sshAuthorizedKeys: setup.users.keys },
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

export const kubeadm: Distribution = {
  releases: ["bootstrap-kubeadm", "control-plane-kubeadm"],
  cni: "calico",
  installsCni: false,
  schedulableControlPlane: false,
  clientCa: "ca",
  version: (kubernetes) => kubernetes,
  check: () => [],

  steps(cluster, pool) {
    const vip = kubeVipStaticPod(cluster, pool);
    return {
      files: [...proxyFiles(cluster), ...registryFiles(cluster, "/etc/containerd/certs.d"), ...vip.files],
      pre: [
        ...when(cluster.proxy ?? cluster.site.extraCaCerts, "systemctl daemon-reload && systemctl restart containerd"),
        ...vip.pre,
      ],
      post: vip.post,
    };
  },

  controlPlane(cluster, inputs) {
    const { objectName, replicas, version, rolloutAfter, maxSurge } = cluster.controlPlane;
    const imageTag = cluster.settings.kubeadm?.etcdImageTag;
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
              apiServer: nonEmpty({ certSANs: nonEmpty(inputs.sans), extraArgs: argumentList(inputs.apiServerArgs) }),
              controllerManager: inputs.externalCloud
                ? { extraArgs: argumentList({ "cloud-provider": "external" }) }
                : undefined,
              etcd: imageTag === undefined ? undefined : { local: { imageTag } },
            }),
            initConfiguration: { nodeRegistration: nodeRegistration(inputs.setup, true) },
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
