import type { Affinity, Container, EnvVar } from "../../lib/core-kinds";
import { when } from "../../lib/data";
import { required } from "../../lib/errors";
import { object } from "../../lib/objects";
import { CONTROL_PLANE_ROLE } from "../../lib/pods";
import { IMAGES } from "../../lib/releases";
import { toYaml, toYamlStream } from "../../lib/yaml";
import { API_PORT, type Cluster, type Pool } from "../model/cluster";
import type { NodeFile, Steps } from "../model/node";

export const KUBE_VIP = { name: "kube-vip", namespace: "kube-system" };
const ADMIN_CONF = "/etc/kubernetes/admin.conf";
const SUPER_ADMIN_CONF = "/etc/kubernetes/super-admin.conf";
const STATIC_POD = "/etc/kubernetes/manifests/kube-vip.yaml";

/** Runs on every control plane node, and picks one of them to announce the address. */
const announces = (cluster: Cluster, pool: Pool): boolean =>
  pool.isControlPlane && cluster.endpoint.type === "virtualIp";

export const onEveryControlPlaneNode: Affinity = {
  // The label's value is empty under kubeadm, and "true" under RKE2.
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [{ matchExpressions: [{ key: CONTROL_PLANE_ROLE, operator: "Exists" }] }],
    },
  },
};

function container(cluster: Cluster): Container {
  const { endpoint } = cluster;
  const settings = {
    address: endpoint.address,
    port: String(API_PORT),
    vip_interface: cluster.infrastructure.virtualIpInterface?.(cluster) ?? endpoint.interface,
    vip_subnet: "32",
    vip_arp: "true",
    vip_leaderelection: "true",
    cp_enable: "true",
    cp_namespace: KUBE_VIP.namespace,
  };
  return {
    name: "kube-vip",
    image: IMAGES.kubeVip,
    args: ["manager"],
    env: [
      ...Object.entries(settings).flatMap(([name, value]) => when<EnvVar>(value, { name, value })),
      { name: "vip_nodename", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } },
    ],
    securityContext: { capabilities: { add: ["NET_ADMIN", "NET_RAW"], drop: ["ALL"] } },
  };
}

/** kubeadm needs the address before the API exists, so there kube-vip is a static pod. */
export function kubeVipStaticPod(cluster: Cluster, pool: Pool): Required<Steps> {
  if (!announces(cluster, pool)) return { files: [], pre: [], post: [] };
  const pod = object("v1", "Pod", KUBE_VIP, {
    spec: {
      hostNetwork: true,
      hostAliases: [{ ip: "127.0.0.1", hostnames: ["kubernetes"] }],
      containers: [{ ...container(cluster), volumeMounts: [{ name: "kubeconfig", mountPath: ADMIN_CONF }] }],
      volumes: [{ name: "kubeconfig", hostPath: { path: ADMIN_CONF, type: "File" } }],
    },
  });
  // admin.conf has no rights until `kubeadm init` ends. Only the first node gets /run/kubeadm/kubeadm.yaml.
  const onFirstNode = (from: string, to: string): string =>
    `if [ -f /run/kubeadm/kubeadm.yaml ]; then sed -i 's#path: ${from}#path: ${to}#' ${STATIC_POD}; fi`;
  return {
    files: [{ path: STATIC_POD, content: toYaml(pod) }],
    pre: [onFirstNode(ADMIN_CONF, SUPER_ADMIN_CONF)],
    post: [onFirstNode(SUPER_ADMIN_CONF, ADMIN_CONF)],
  };
}

/** For distributions that start without the address, and apply the manifests in a folder. See also kube-vip-lease.ts. */
export function kubeVipManifest(cluster: Cluster, pool: Pool): NodeFile[] {
  const folder = required(cluster.distribution.manifestsFolder, "The distribution's folder of manifests");
  const rbac = "rbac.authorization.k8s.io";
  const labels = { "app.kubernetes.io/name": "kube-vip" };
  const objects = [
    object("v1", "ServiceAccount", KUBE_VIP),
    object(
      `${rbac}/v1`,
      "ClusterRole",
      { name: "kube-vip" },
      {
        rules: [
          { apiGroups: [""], resources: ["nodes"], verbs: ["get", "list", "watch"] },
          {
            apiGroups: ["coordination.k8s.io"],
            resources: ["leases"],
            verbs: ["get", "list", "watch", "create", "update"],
          },
        ],
      },
    ),
    object(
      `${rbac}/v1`,
      "ClusterRoleBinding",
      { name: "kube-vip" },
      {
        roleRef: { apiGroup: rbac, kind: "ClusterRole", name: "kube-vip" },
        subjects: [{ kind: "ServiceAccount", ...KUBE_VIP }],
      },
    ),
    object("apps/v1", "DaemonSet", KUBE_VIP, {
      spec: {
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: {
            hostNetwork: true,
            serviceAccountName: KUBE_VIP.name,
            priorityClassName: "system-node-critical",
            affinity: onEveryControlPlaneNode,
            tolerations: [{ operator: "Exists" }],
            containers: [container(cluster)],
          },
        },
      },
    }),
  ];
  return when(announces(cluster, pool), { path: `${folder}/kube-vip.yaml`, content: toYamlStream(objects) });
}
