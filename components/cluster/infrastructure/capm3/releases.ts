import { released, type Releases } from "../../../../lib/releases";

export const releases: Releases = {
  "ironic-standalone-operator": {
    ...released("metal3-io/ironic-standalone-operator", "v0.9.0", "install.yaml"),
    namespace: "ironic-standalone-operator-system",
  },
  "baremetal-operator": released("metal3-io/baremetal-operator", "v0.13.2", "baremetal-operator.yaml"),
  "ipam-metal3": {
    ...released("metal3-io/ip-address-manager", "v1.13.2", "ipam-components.yaml", ["metal3", "IPAMProvider"]),
    namespace: "metal3-ipam-system",
  },
  "infrastructure-metal3": {
    ...released("metal3-io/cluster-api-provider-metal3", "v1.13.2", "infrastructure-components.yaml", [
      "metal3",
      "InfrastructureProvider",
    ]),
    namespace: "capm3-system",
  },
};
