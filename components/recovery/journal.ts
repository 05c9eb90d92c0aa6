import { z } from "zod";
import { CoppiceError } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { namespace } from "../../lib/objects";
import { RECOVERY } from "../management-cluster/provision";

const journalSchema = z.object({
  format: z.literal(1),
  snapshot: z.string(),
  /** What is under way. Each stage can be run again from its start, and none is once the next has begun. */
  stage: z.enum(["clearing", "building", "restoring", "resuming"]),
  /** The new cluster's API, from `restoring` on. */
  server: z.string().optional(),
});

/** How far a recovery has come. It is kept in the cluster that builds the new one. This is a stored format. */
export type Journal = z.output<typeof journalSchema>;

export async function readJournal(kube: Kube, cluster: string): Promise<Journal | undefined> {
  const text = (await kube.get("namespace", cluster))?.metadata.annotations?.[RECOVERY];
  if (text === undefined) return undefined;
  const { data } = journalSchema.safeParse(JSON.parse(text));
  if (!data) throw new CoppiceError(`The annotation ${RECOVERY} in ${kube.name} is damaged, or from a newer Coppice.`);
  return data;
}

export async function writeJournal(kube: Kube, cluster: string, journal: Journal): Promise<Journal> {
  await kube.patch(namespace(cluster), { metadata: { annotations: { [RECOVERY]: JSON.stringify(journal) } } });
  return journal;
}

export const closeJournal = (kube: Kube, cluster: string): Promise<void> =>
  kube.patch(namespace(cluster), { metadata: { annotations: { [RECOVERY]: null } } });
