import { CLUSTER_API, released, type Releases } from "../../../../lib/releases";

export const releases: Releases = {
  "bootstrap-kubeadm": {
    ...released(...CLUSTER_API, "bootstrap-components.yaml", ["kubeadm", "BootstrapProvider"]),
    namespace: "capi-kubeadm-bootstrap-system",
  },
  "control-plane-kubeadm": {
    ...released(...CLUSTER_API, "control-plane-components.yaml", ["kubeadm", "ControlPlaneProvider"]),
    namespace: "capi-kubeadm-control-plane-system",
  },
};
