import { when } from "../../../../lib/data";
import type { Distribution } from "../../../model/distribution";

export const downloads: Distribution["downloads"] = ({ cni }, { version }) => {
  const release = `https://github.com/rancher/rke2/releases/download/${encodeURIComponent(version)}`;
  const assets = [
    "rke2.linux-amd64.tar.gz",
    "sha256sum-amd64.txt",
    // It has the core images. Without an archive of this very name, the installer loads none at all.
    "rke2-images.linux-amd64.tar.zst",
    ...when(cni === "calico", "rke2-images-calico.linux-amd64.tar.zst"),
  ];
  return {
    other: [
      "RKE2 installer https://get.rke2.io (with rke2.airGapped: /opt/install.sh in the machine image)",
      ...assets.map((asset) => `RKE2 artifact ${release}/${asset} (with rke2.airGapped: in /opt/rke2-artifacts)`),
      `RKE2 image list ${release}/rke2-images-all.linux-amd64.txt`,
    ],
  };
};
