import { createHash } from "node:crypto";

/** A file with an etcd snapshot's magic number and checksum. Each `filler` gives another. */
export function snapshotBytes(filler = 1) {
  const database = Buffer.alloc(16384, filler);
  database.writeUInt32LE(0xed0cdaed, 16);
  return Buffer.concat([database, createHash("sha256").update(database).digest()]);
}
