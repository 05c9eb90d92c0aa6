// Several stacks may have the same unit in an existing bootstrap cluster, and an object may be older than all of them.
import { fingerprint, unique } from "../../lib/data";
import type { Kube } from "../../lib/kube/types";
import { componentOf, isCrd, type KubeObject } from "../../lib/objects";
import { isRetained } from "../units/manifests";

/** Lists the stacks that have applied an object. The last to leave deletes it. This is a stored format. */
const USERS = "coppice.dev/stacks";
/** Stands in that list for whoever made an object that no stack did. */
const STRANGER = "other";

/** An earlier Coppice marked nothing. It applied only Flux's objects, which count as the stack's that has their unit. */
const usersOf = (live: KubeObject, id: string): string[] =>
  live.metadata.annotations?.[USERS]?.split(",") ?? [componentOf(live) === "units" ? fingerprint(id) : STRANGER];

/** Applies an object, and adds the stack with this ID to its users. */
export async function applyShared(kube: Kube, item: KubeObject, id: string): Promise<void> {
  const [live] = await kube.live([item]);
  const users = unique([...(live ? usersOf(live, id) : []), fingerprint(id)]);
  const annotations = { ...item.metadata.annotations, [USERS]: users.join(",") };
  await kube.apply([{ ...item, metadata: { ...item.metadata, annotations } }]);
}

/** Deletes an object that is this stack's alone. A Namespace or a CRD stays, since others' objects would go with it. */
export async function releaseShared(kube: Kube, item: KubeObject, id: string): Promise<void> {
  if (isRetained(item) || item.kind === "Namespace" || isCrd(item)) return;
  const [live] = await kube.live([item]);
  const users = live ? usersOf(live, id) : [];
  if (!users.includes(fingerprint(id))) return;
  const others = users.filter((user) => user !== fingerprint(id));
  if (others.length > 0) await kube.patch(item, { metadata: { annotations: { [USERS]: others.join(",") } } });
  else await kube.delete([item]);
}
