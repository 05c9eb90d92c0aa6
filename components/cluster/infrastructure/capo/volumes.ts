import type { Kube } from "../../../../lib/kube/types";

interface VolumeSpec {
  readonly persistentVolumeReclaimPolicy: string;
  readonly capacity: { storage: string };
  readonly claimRef?: { namespace: string; name: string };
  readonly csi?: { driver: string; volumeHandle: string };
}

/** Keeps OpenStack's PersistentVolumes even if their claims go, as they do when a unit is uninstalled. Describes each. */
export async function retainVolumes(kube: Kube): Promise<string[]> {
  const kept: string[] = [];
  for (const volume of await kube.list("persistentvolumes")) {
    const { csi, claimRef, capacity, persistentVolumeReclaimPolicy } = volume.spec as VolumeSpec;
    if (!csi?.driver.endsWith(".csi.openstack.org")) continue;
    if (persistentVolumeReclaimPolicy !== "Retain")
      await kube.patch(volume, { spec: { persistentVolumeReclaimPolicy: "Retain" } });
    const user = claimRef ? `the claim ${claimRef.namespace}/${claimRef.name}` : "no claim";
    kept.push(`${csi.volumeHandle} (${volume.metadata.name}, ${capacity.storage}, ${user})`);
  }
  return kept;
}
