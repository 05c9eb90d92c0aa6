import { released, type Releases } from "../../../../lib/releases";

const RKE2 = ["rancher/cluster-api-provider-rke2", "v0.25.0"] as const;

export const releases: Releases = {
  "bootstrap-rke2": {
    ...released(...RKE2, "bootstrap-components.yaml", ["rke2", "BootstrapProvider"]),
    namespace: "rke2-bootstrap-system",
  },
  "control-plane-rke2": {
    ...released(...RKE2, "control-plane-components.yaml", ["rke2", "ControlPlaneProvider"]),
    namespace: "rke2-control-plane-system",
  },
};
