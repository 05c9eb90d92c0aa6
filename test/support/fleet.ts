// A stack that has been deployed, and what an update of it would then do.
import { hashSecrets } from "../../components/platform/deployed";
import { managementObjects } from "../../components/platform/objects";
import { reviewStack } from "../../components/platform/review";
import { plain } from "../../lib/data";
import { componentOf, forApply } from "../../lib/objects";
import { noUpstream } from "../../lib/upstream";
import { liveOf } from "./live";
import { stackOf } from "./stacks";

/** `machines` gives, by pool, those that run in the place of its own. With null for `secrets`, they are placeholders. */
export async function update(
  baseline,
  changes,
  { name = "capd", secrets = {}, machines = {}, source = noUpstream } = {},
) {
  const { plan, objects, rendered } = await reviewStack(stackOf(name, changes), baseline, source, secrets ?? undefined);
  const applied = rendered ? plain(managementObjects(rendered)) : [];
  const liveSecrets = applied.filter((item) => item.kind === "Secret" && componentOf(item) === "cluster").map(forApply);
  const live = [...liveOf(applied, machines), ...liveSecrets];
  return { plan, applied, objects: plain(objects), live, secrets: hashSecrets(secrets ?? {}) };
}

/** What a failed update leaves: its objects are live, and the earlier one is still what is deployed. */
export const failed = (earlier, attempt) => ({ ...earlier, live: attempt.live });

export const places = (list) => list.map(({ cluster, pool }) => `${cluster}/${pool}`);
