/** An upstream project's manifests at one version. */
export interface Release {
  readonly version: string;
  /** The folder URL that holds the assets. */
  readonly url: string;
  readonly assets: readonly string[];
  /** Set for what clusterctl knows as a provider: its name and type in the inventory. */
  readonly provider?: readonly [name: string, type: string];
}

const released = (repository: string, version: string, asset: string, provider?: Release["provider"]): Release => ({
  version,
  url: `https://github.com/${repository}/releases/download/${version}`,
  assets: [asset],
  provider,
});

const tagged = (repository: string, version: string, folder: string, ...assets: string[]): Release => ({
  version,
  url: `https://raw.githubusercontent.com/${repository}/${version}/${folder}`,
  assets,
});

export const CLUSTER_API_VERSION = "v1.13.5";
const CAPI = ["kubernetes-sigs/cluster-api", CLUSTER_API_VERSION] as const;
const RKE2 = ["rancher/cluster-api-provider-rke2", "v0.25.0"] as const;
const CK8S = ["canonical/cluster-api-k8s", "v0.6.1"] as const;
const BOOTSTRAP = "bootstrap-components.yaml";
const CONTROL_PLANE = "control-plane-components.yaml";
const INFRASTRUCTURE = "infrastructure-components.yaml";

/** Every release that Coppice installs. The keys are the folders of a mirror. */
// prettier-ignore
export const RELEASES = {
  "cert-manager": released("cert-manager/cert-manager", "v1.21.1", "cert-manager.yaml"),
  clusterctl: tagged(...CAPI, "cmd/clusterctl/config/manifest", "clusterctl-api.yaml"),
  "cluster-api": released(...CAPI, "core-components.yaml", ["cluster-api", "CoreProvider"]),
  "bootstrap-kubeadm": released(...CAPI, BOOTSTRAP, ["kubeadm", "BootstrapProvider"]),
  "control-plane-kubeadm": released(...CAPI, CONTROL_PLANE, ["kubeadm", "ControlPlaneProvider"]),
  "bootstrap-rke2": released(...RKE2, BOOTSTRAP, ["rke2", "BootstrapProvider"]),
  "control-plane-rke2": released(...RKE2, CONTROL_PLANE, ["rke2", "ControlPlaneProvider"]),
  "bootstrap-canonical-kubernetes": released(...CK8S, BOOTSTRAP, ["canonical-kubernetes", "BootstrapProvider"]),
  "control-plane-canonical-kubernetes": released(...CK8S, CONTROL_PLANE, ["canonical-kubernetes", "ControlPlaneProvider"]),
  "infrastructure-docker": released(...CAPI, "infrastructure-components-development.yaml", ["docker", "InfrastructureProvider"]),
  "openstack-resource-controller": released("k-orc/openstack-resource-controller", "v2.6.0", "install.yaml"),
  "infrastructure-openstack": released("kubernetes-sigs/cluster-api-provider-openstack", "v0.14.7", INFRASTRUCTURE, ["openstack", "InfrastructureProvider"]),
  "cloud-provider-openstack": tagged("kubernetes/cloud-provider-openstack", "v1.34.1", "manifests/controller-manager", "cloud-controller-manager-roles.yaml", "cloud-controller-manager-role-bindings.yaml", "openstack-cloud-controller-manager-ds.yaml"),
  "ironic-standalone-operator": released("metal3-io/ironic-standalone-operator", "v0.9.0", "install.yaml"),
  "baremetal-operator": released("metal3-io/baremetal-operator", "v0.13.2", "baremetal-operator.yaml"),
  "ipam-metal3": released("metal3-io/ip-address-manager", "v1.13.2", "ipam-components.yaml", ["metal3", "IPAMProvider"]),
  "infrastructure-metal3": released("metal3-io/cluster-api-provider-metal3", "v1.13.2", INFRASTRUCTURE, ["metal3", "InfrastructureProvider"]),
  calico: tagged("projectcalico/calico", "v3.32.1", "manifests", "calico.yaml"),
  flux: released("fluxcd/flux2", "v2.9.4", "install.yaml"),
  kyverno: released("kyverno/kyverno", "v1.19.0", "install.yaml"),
} satisfies Record<string, Release>;

export type ReleaseName = keyof typeof RELEASES;

export const IMAGES = {
  kubeVip: "ghcr.io/kube-vip/kube-vip:v1.2.3",
  rclone: "docker.io/rclone/rclone:1.73.3",
};

export const DEFAULT_KUBERNETES = "v1.34.3";

/** The supported Kubernetes minors, with the versions that follow the minor. */
export const KUBERNETES_MINORS: Readonly<
  Record<number, Record<"etcd" | "coredns" | "pause" | "openStackController", string>>
> = {
  33: { etcd: "3.5.21-0", coredns: "v1.12.0", pause: "3.10", openStackController: "v1.33.1" },
  34: { etcd: "3.6.5-0", coredns: "v1.12.1", pause: "3.10.1", openStackController: "v1.34.1" },
  35: { etcd: "3.6.6-0", coredns: "v1.13.1", pause: "3.10.1", openStackController: "v1.35.0" },
};
