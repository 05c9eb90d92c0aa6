import { nonEmpty, when } from "../../../../lib/data";
import type { Field } from "../../../../lib/kinds";
import { asKind, object, type Strings } from "../../../../lib/objects";
import { CONTROL_PLANE_ROLE } from "../../../../lib/pods";
import { problemIf } from "../../../../lib/schema";
import { minorOf } from "../../../../lib/version";
import { type Cluster, poolsOf } from "../../../model/cluster";
import type { Comparison, Distribution } from "../../../model/distribution";
import type { NodeSetup } from "../../../model/node";
import { kubeVipManifest } from "../../kube-vip";
import { cloudInitUsers, environmentFile, proxyFile, registryFiles, taintText } from "../../node-files";
import { checkAirGap } from "../air-gap";
import { BOOTSTRAP_API, CONTROL_PLANE_API } from "../shared";
import { checkPodNetwork, MANIFESTS, PROXY_IMAGE, tolerationCommands } from "./proxy";
import { releases } from "./releases";
import { settings } from "./settings";

const PROXY_FILE = "/etc/coppice/proxy.env";

const dashed = (args: Record<string, string | undefined>): Strings | undefined =>
  nonEmpty(
    Object.fromEntries(
      Object.entries(args).flatMap(([name, value]) => (value === undefined ? [] : [[`--${name}`, value]])),
    ),
  );

/** Passing `--node-labels` replaces the snap's own, by which its provider finds the nodes. Its kubelet may set them. */
const roleLabels = (isControlPlane: boolean): string[] => [
  ...when(isControlPlane, `${CONTROL_PLANE_ROLE}=`),
  "node-role.kubernetes.io/worker=",
  `k8sd.io/role=${isControlPlane ? "control-plane" : "worker"}`,
];

function config(
  cluster: Cluster,
  setup: NodeSetup,
  isControlPlane: boolean,
): Field<"CK8sConfigTemplate", "spec.template.spec"> {
  const users = cloudInitUsers(setup);
  return {
    nodeName: setup.name,
    channel: cluster.settings.ck8s?.channel,
    airGapped: cluster.settings.ck8s?.airGapped,
    // ck8s has no fields for labels, nor for the taints of a node that joins.
    extraKubeletArgs: dashed({
      ...setup.kubeletArgs,
      "node-labels": [...roleLabels(isControlPlane), ...setup.labels].join(","),
      "register-with-taints": nonEmpty(setup.taints)?.map(taintText).join(","),
    }),
    additionalUserData: nonEmpty({
      ...(users && { users: JSON.stringify(users) }),
      ...(setup.ntpServers && { ntp: JSON.stringify({ enabled: true, servers: setup.ntpServers }) }),
    }),
    files: nonEmpty(setup.files),
    preRunCommands: nonEmpty(setup.pre),
    postRunCommands: nonEmpty(setup.post),
  };
}

const comparison: Comparison = {
  rolling: (plane) => asKind(plane, "CK8sControlPlane")?.spec?.spec,
  causes: [
    [/extraKubeletArgs\.--node-labels$/, "nodeLabels or nodeAnnotations"],
    [/extraKubeletArgs\.--register-with-taints$/, "taints"],
    [/extraKubeletArgs\.(?:--)?(.*)/, "kubeletArgs.$1"],
    [/extraKubeAPIServerArgs\.(?:--)?(.*)/, "apiServerArgs.$1"],
    [/extraSANs/, "endpoint.extraSans"],
  ],
  isDefault: (path, json) => (path === "config.airGapped" ? json === "false" : undefined),
  airGap: { setting: "ck8s.airGapped", path: "config.airGapped" },
  asMade: (plane, _, { spec }) => ({ ...plane, spec: { ...asKind(plane, "CK8sControlPlane")?.spec, spec } }),
  cniOf: (plane) =>
    asKind(plane, "CK8sControlPlane")?.spec?.spec?.initConfig?.enableDefaultNetwork === false ? "none" : "cilium",
};

/** Canonical Kubernetes. Its API is called v1beta2, although it follows the earlier contract. */
export const ck8s: Distribution = {
  releases,
  controlPlaneKind: "CK8sControlPlane",
  contract: "v1beta1",
  settings,
  comparison,
  // It keeps the volumes of its default StorageClass among its state.
  state: { folders: { "/var/snap/k8s": ["/common"] }, volumes: "/var/snap/k8s/common/rawfile-storage" },
  manifestsFolder: MANIFESTS,
  cni: "cilium",
  installsCni: true,
  schedulableControlPlane: true,
  clientCa: "cca",
  privilegedNamespaces: ["cabpck-system", "cacpck-system"],
  version: (kubernetes) => kubernetes,

  check: (cluster) => [
    ...problemIf(
      cluster.settings.infrastructure !== "capm3",
      "distribution",
      `ck8s runs on capm3 only, found ${cluster.settings.infrastructure}`,
    ),
    ...problemIf(
      poolsOf(cluster).some(({ os }) => os !== "ubuntu"),
      "os",
      "ck8s runs on ubuntu only, found suse",
    ),
    ...checkPodNetwork(cluster),
    ...checkAirGap(cluster, cluster.settings.ck8s?.airGapped, "the Snap Store"),
  ],

  steps: (cluster, pool) => ({
    files: [
      ...(cluster.proxy ? [proxyFile(cluster.proxy, PROXY_FILE, environmentFile)] : []),
      ...registryFiles(cluster, "/etc/containerd/hosts.d"),
      ...kubeVipManifest(cluster, pool),
    ],
    // The provider's own proxy fields cannot hold a secret. snapd and every snap service read /etc/environment.
    pre: [
      ...when(cluster.proxy, `cat ${PROXY_FILE} >>/etc/environment`),
      ...when(cluster.proxy ?? cluster.site.extraCaCerts, "systemctl restart snapd"),
    ],
    post: tolerationCommands(cluster, pool),
  }),

  controlPlane(cluster, { setup, template, machineMetadata, sans, apiServerArgs }) {
    const { objectName, replicas, version, maxSurge, rolloutAfter, drainTimeout } = cluster.controlPlane;
    return object(
      CONTROL_PLANE_API,
      "CK8sControlPlane",
      { name: objectName, namespace: cluster.name },
      {
        spec: {
          replicas,
          version,
          rolloutAfter,
          rolloutStrategy: { rollingUpdate: { maxSurge } },
          machineTemplate: {
            metadata: machineMetadata,
            nodeDrainTimeout: drainTimeout === undefined ? undefined : `${drainTimeout}s`,
            infrastructureTemplate: {
              apiVersion: template.apiVersion,
              kind: template.kind,
              name: template.metadata.name,
              namespace: template.metadata.namespace,
            },
          },
          spec: {
            ...config(cluster, setup, true),
            controlPlane: nonEmpty({ extraSANs: nonEmpty(sans), extraKubeAPIServerArgs: dashed(apiServerArgs) }),
            initConfig:
              cluster.cni === "none"
                ? {
                    enableDefaultNetwork: false,
                    enableDefaultGateway: false,
                    enableDefaultIngress: false,
                    enableDefaultLoadBalancer: false,
                  }
                : undefined,
          },
        },
      },
    );
  },

  downloads({ settings }, { version }) {
    const channel = settings.ck8s?.channel ?? `1.${minorOf(version)}-classic/stable`;
    const minor = Number(/^1\.(\d+)/.exec(channel)?.[1] ?? minorOf(version));
    return {
      images: [PROXY_IMAGE],
      other: [
        `Snap k8s, channel ${channel}, and the images that \`k8s list-images\` names`,
        `Snap ${minor < 34 ? "core20" : "core22"}, the base of that channel's k8s, and the snap snapd`,
      ],
    };
  },

  workerConfig: (cluster, pool, setup) =>
    object(
      BOOTSTRAP_API,
      "CK8sConfigTemplate",
      { name: pool.objectName, namespace: cluster.name },
      {
        spec: { template: { spec: config(cluster, setup, false) } },
      },
    ),
};
