import type { NodeState } from "../../../model/distribution";

const ETCD = "/var/lib/etcd";

export const state: NodeState = {
  folders: { [ETCD]: [""], "/var/lib/kubelet": ["/pods", "/pki"], "/var/lib/containerd": [""] },

  // kubeadm wants etcd's folder empty, and mkfs.ext4 leaves lost+found in it. A stack may deal with that by itself.
  needsPreparation: ({ settings }, pool, { mountPath, filesystem }) =>
    pool.isControlPlane &&
    mountPath === ETCD &&
    filesystem === "ext4" &&
    !/lost\+found|\b(rm|find) [^"]*\/var\/lib\/etcd|DirAvailable|ignorePreflightErrors|dataDir/.test(
      JSON.stringify([pool.preCommands, settings.patches]),
    ),
};
