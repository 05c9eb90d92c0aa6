import fs from "node:fs";
import { unique } from "../../lib/data";
import { ENCRYPTED_BY } from "../cluster/security/keyring";
import { readKeys } from "./keys";
import { withThrowAway } from "./throw-away";

const PREFIX_LENGTH = 64;

const idsIn = (text: string): string[] => [...text.matchAll(ENCRYPTED_BY)].map(([, id = ""]) => id);

/** The ids of the keys of `encryptSecrets`, other than the known ones, that Secrets in a snapshot are encrypted with. */
export async function unknownKeysIn(snapshot: string, known: readonly string[]): Promise<string[]> {
  const unknown = (ids: string[]): string[] => unique(ids).filter((id) => !known.includes(id));
  let [tail, isSuspect] = ["", false];
  for await (const chunk of fs.createReadStream(snapshot, "latin1")) {
    const text = tail + String(chunk);
    isSuspect ||= unknown(idsIn(text)).length > 0;
    tail = text.slice(-PREFIX_LENGTH);
  }
  if (!isSuspect) return [];
  // The file also has earlier revisions and free pages, which only etcd can tell from what counts.
  const { entries } = await withThrowAway(snapshot, (etcd) => readKeys(etcd, ["/registry/secrets/"]));
  return unknown(
    entries.flatMap(({ value }) => idsIn(Buffer.from(value.slice(0, 2 * PREFIX_LENGTH), "base64").toString("latin1"))),
  );
}
