import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { rootCertificates } from "node:tls";
import { lastDue } from "../../lib/cron";
import { CoppiceError, messageOf, required } from "../../lib/errors";
import { privateFile, scratchFolder } from "../../lib/files";
import { run } from "../../lib/process";
import { inBothCases, proxyVariables } from "../../lib/proxy";
import { type Reveal, trimmed } from "../../lib/secrets";
import { tool } from "../../lib/tools";
import type { Store } from "../model/backup";
import type { Cluster } from "../model/cluster";
import { DEADLINE_SECONDS } from "./objects";
import { plainRemoteOf, rcloneKeys, rcloneSettings, SEALED_REMOTE } from "./rclone";

export interface Snapshot {
  readonly id: string;
  readonly time: Date;
  readonly bytes: number;
  readonly isEncrypted: boolean;
  /** Of the job's snapshots: tells apart clusters of one name. */
  readonly authority?: string;
}

/** Reads an object's name, if it is one of this cluster's snapshots. */
export function snapshotNamed(cluster: Cluster, name: string, bytes: number): Snapshot | undefined {
  const { backups } = cluster.distribution;
  if (backups?.by === "distribution") {
    const time = backups.timeOf(name);
    return time && { id: name, time, bytes, isEncrypted: false };
  }
  const [, id, owner, stamp = "", authority, sealed] =
    /^(([^_]+)_(\d{8}T\d{6}Z)_([0-9a-f]{8})\.db)(\.bin)?$/.exec(name) ?? [];
  if (id === undefined || owner !== cluster.name) return undefined;
  return {
    id,
    time: new Date(stamp.replace(/(....)(..)(..T..)(..)(..)/, "$1-$2-$3:$4:$5")),
    bytes,
    isEncrypted: sealed !== undefined,
    authority,
  };
}

/** A snapshot is overdue once a scheduled run that came after it has had all its time. */
export const isOverdue = (snapshot: Snapshot, schedule: string, now: Date): boolean =>
  snapshot.time < lastDue(schedule, new Date(now.getTime() - DEADLINE_SECONDS * 1000));

const BOLT_MAGIC = 0xed0cdaed;

/** What is wrong with a snapshot file, if anything. etcd ends each with the SHA-256 of all that comes before. */
export async function corruptionOf(file: string): Promise<string | undefined> {
  const { size } = fs.statSync(file);
  if (size < 4096 || size % 512 !== 32) return `it is cut short, or is no snapshot (${size} bytes)`;
  const read = async (start: number, end: number): Promise<Buffer> =>
    Buffer.concat((await fs.createReadStream(file, { start, end }).toArray()) as Buffer[]);
  if ((await read(16, 19)).readUInt32LE() !== BOLT_MAGIC) return "it does not hold an etcd database";
  const hash = createHash("sha256");
  for await (const chunk of fs.createReadStream(file, { end: size - 33 })) hash.update(chunk as Buffer);
  return hash.digest().equals(await read(size - 32, size)) ? undefined : "it does not match its own checksum";
}

/** A cluster's snapshots in S3, reached from this machine. It needs no running cluster. */
export class Bucket {
  constructor(
    private readonly cluster: Cluster,
    private readonly store: Store,
    private readonly reveal: Reveal,
    private readonly timeoutSeconds?: number,
  ) {}

  private async rclone(...args: string[]): Promise<string> {
    const { cluster, store, reveal } = this;
    const program = await tool("rclone");
    const key =
      store.encryptionKey && (await run(program, ["obscure", "-"], { input: reveal(store.encryptionKey, trimmed) }));
    const env = {
      ...inBothCases(proxyVariables(cluster.proxy, reveal)),
      ...rcloneSettings(store),
      ...rcloneKeys(store, reveal),
      RCLONE_CONFIG_SEALED_PASSWORD: key?.trim(),
      RCLONE_CA_CERT: store.ca && privateFile("ca.pem", [...rootCertificates, store.ca].join("\n")),
    };
    return run(program, args, { env, timeoutSeconds: this.timeoutSeconds });
  }

  /** Oldest first. */
  async list(): Promise<Snapshot[]> {
    const entries = JSON.parse(
      await this.rclone("lsjson", "--files-only", "--no-modtime", "--no-mimetype", plainRemoteOf(this.store)),
    ) as { Name: string; Size: number }[];
    return entries
      .flatMap(({ Name, Size }) => snapshotNamed(this.cluster, Name, Size) ?? [])
      .sort((a, b) => a.time.getTime() - b.time.getTime());
  }

  /** Downloads a snapshot to a private file, and fails unless it is whole. */
  async fetch({ id, isEncrypted }: Snapshot): Promise<string> {
    if (isEncrypted) required(this.store.encryptionKey, `${id} is encrypted, and backup.encryptionKey`);
    const file = path.join(scratchFolder(), "snapshot.db");
    await this.rclone("copyto", (isEncrypted ? SEALED_REMOTE : plainRemoteOf(this.store)) + id, file).catch(
      (error: unknown) => {
        throw new CoppiceError(
          `The snapshot ${id} cannot be read${isEncrypted ? " (it may be corrupt, or have another key)" : ""}: ${messageOf(error)}`,
        );
      },
    );
    const corruption = await corruptionOf(file);
    if (corruption !== undefined) throw new CoppiceError(`The snapshot ${id} is corrupt: ${corruption}.`);
    return file;
  }
}
