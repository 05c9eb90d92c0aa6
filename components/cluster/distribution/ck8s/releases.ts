import { released, type Releases } from "../../../../lib/releases";

const CK8S = ["canonical/cluster-api-k8s", "v0.6.1"] as const;

export const releases: Releases = {
  "bootstrap-canonical-kubernetes": {
    ...released(...CK8S, "bootstrap-components.yaml", ["canonical-kubernetes", "BootstrapProvider"]),
    namespace: "cabpck-system",
  },
  "control-plane-canonical-kubernetes": {
    ...released(...CK8S, "control-plane-components.yaml", ["canonical-kubernetes", "ControlPlaneProvider"]),
    namespace: "cacpck-system",
  },
};
