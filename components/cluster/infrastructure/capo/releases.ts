import { released, type Releases, tagged } from "../../../../lib/releases";

// CAPO watches ORC's Image, so ORC comes first.
export const releases: Releases = {
  "openstack-resource-controller": {
    ...released("k-orc/openstack-resource-controller", "v2.6.0", "install.yaml"),
    namespace: "orc-system",
  },
  "infrastructure-openstack": {
    ...released("kubernetes-sigs/cluster-api-provider-openstack", "v0.14.7", "infrastructure-components.yaml", [
      "openstack",
      "InfrastructureProvider",
    ]),
    namespace: "capo-system",
  },
};

export const clusterReleases: Releases = {
  "cloud-provider-openstack": tagged(
    "kubernetes/cloud-provider-openstack",
    "v1.34.1",
    "manifests/controller-manager",
    "cloud-controller-manager-roles.yaml",
    "cloud-controller-manager-role-bindings.yaml",
    "openstack-cloud-controller-manager-ds.yaml",
  ),
};

/** The cloud controller's image for each Kubernetes minor. */
export const CONTROLLER_TAGS: Readonly<Record<number, string>> = { 33: "v1.33.1", 34: "v1.34.1", 35: "v1.35.0" };
