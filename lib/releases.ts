/** An upstream project's manifests at one version. */
export interface Release {
  readonly version: string;
  /** The folder URL that holds the assets. */
  readonly url: string;
  readonly assets: readonly string[];
  /** Set for what clusterctl knows as a provider: its name and type in the inventory. */
  readonly provider?: readonly [name: string, type: string];
  /** Where its controller runs. Its inventory entry and its Secrets need that before the release is read. */
  readonly namespace?: string;
}

/** A release's key in a table of them, which is also its folder in a mirror. */
export type ReleaseName = string;

export type Releases = Readonly<Record<ReleaseName, Release>>;

export const released = (
  repository: string,
  version: string,
  asset: string,
  provider?: Release["provider"],
): Release => ({
  version,
  url: `https://github.com/${repository}/releases/download/${version}`,
  assets: [asset],
  provider,
});

export const tagged = (repository: string, version: string, folder: string, ...assets: string[]): Release => ({
  version,
  url: `https://raw.githubusercontent.com/${repository}/${version}/${folder}`,
  assets,
});

export const CLUSTER_API_VERSION = "v1.13.5";
export const CLUSTER_API = ["kubernetes-sigs/cluster-api", CLUSTER_API_VERSION] as const;

/** The releases that belong to no infrastructure or distribution. */
export const COMMON_RELEASES: Releases = {
  "cert-manager": released("cert-manager/cert-manager", "v1.21.1", "cert-manager.yaml"),
  clusterctl: tagged(...CLUSTER_API, "cmd/clusterctl/config/manifest", "clusterctl-api.yaml"),
  "cluster-api": {
    ...released(...CLUSTER_API, "core-components.yaml", ["cluster-api", "CoreProvider"]),
    namespace: "capi-system",
  },
  calico: tagged("projectcalico/calico", "v3.32.1", "manifests", "calico.yaml"),
  flux: released("fluxcd/flux2", "v2.9.4", "install.yaml"),
  kyverno: released("kyverno/kyverno", "v1.19.0", "install.yaml"),
};

export const IMAGES = {
  kubeVip: "ghcr.io/kube-vip/kube-vip:v1.2.3",
  rclone: "docker.io/rclone/rclone:1.73.3",
};

export const DEFAULT_KUBERNETES = "v1.34.3";

/** The supported Kubernetes minors, with the versions that follow the minor. */
export const KUBERNETES_MINORS: Readonly<Record<number, Record<"etcd" | "coredns" | "pause", string>>> = {
  33: { etcd: "3.5.21-0", coredns: "v1.12.0", pause: "3.10" },
  34: { etcd: "3.6.5-0", coredns: "v1.12.1", pause: "3.10.1" },
  35: { etcd: "3.6.6-0", coredns: "v1.13.1", pause: "3.10.1" },
};
