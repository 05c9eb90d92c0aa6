import { fingerprint } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { forApply, type KubeObject } from "../../lib/objects";
import { isKeyIdsOf, keyringIn } from "../cluster/security/keyring";
import { isControlPlane } from "../model/kinds";

/** Only an update of a cluster that manages itself can change its keys in safe stages. */
export async function refuseChangedKeys(kube: Kube, name: string, objects: readonly KubeObject[]): Promise<void> {
  const isIds = isKeyIdsOf(name);
  const keysAmong = (all: readonly KubeObject[]): string =>
    fingerprint([keyringIn(all.find(isControlPlane)?.spec), all.filter(isIds).map((item) => forApply(item).data)]);
  const live = await kube.live(objects.filter((item) => isControlPlane(item) || isIds(item)));
  if (live.some(isControlPlane) && keysAmong(live) !== keysAmong(objects))
    throw new CoppiceError(
      `${name}: encryptSecrets and its keys cannot change while the cluster is being built. Finish with the earlier ones, or run pulumi destroy.`,
    );
}
