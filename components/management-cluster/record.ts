import { z } from "zod";
import { CoppiceError } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { asKind, configMap } from "../../lib/objects";

export const RECORD_NAME = "coppice-pivot";

const recordSchema = z.object({
  format: z.literal(1),
  id: z.string(),
  direction: z.enum(["forward", "reverse"]),
  /** A move revokes the record on its source first, so at most one side has a record in force. */
  state: z.enum(["started", "committed", "revoked"]),
  /** A hash of the cluster's authority: a bootstrap cluster can outlive one cluster and serve its namesake. */
  authority: z.string(),
  objects: z.array(z.string()),
});

/** What a move leaves on its target before it starts. This is a stored format. */
export type MoveRecord = z.output<typeof recordSchema>;

export async function readRecord(kube: Kube, namespace: string, authority: string): Promise<MoveRecord | undefined> {
  const stored = await kube.get("configmap", RECORD_NAME, namespace);
  if (!stored) return undefined;
  const { data } = recordSchema.safeParse(JSON.parse(String(asKind(stored, "ConfigMap")?.data?.record)));
  if (!data)
    throw new CoppiceError(
      `The ConfigMap ${namespace}/${RECORD_NAME} in ${kube.name} is damaged, or from a newer Coppice.`,
    );
  return data.authority === authority ? data : undefined;
}

export const writeRecord = (kube: Kube, namespace: string, record: MoveRecord): Promise<void> =>
  kube.apply([configMap({ name: RECORD_NAME, namespace }, { record: JSON.stringify(record) })]);
