import fs from "node:fs";
import path from "node:path";
import { CoppiceError, messageOf } from "./errors";
import { cachePath, writeAtomically } from "./files";
import { sha256 } from "./data";
import { request, type Route } from "./http";

/** How this machine gets files. */
export interface Outside extends Route {
  /** A folder or URL that replaces every official source. */
  readonly mirror?: string;
  /** The mirror need have only the manifests; programs that it lacks come from their publishers. */
  readonly isPartial?: boolean;
  readonly authorization?: string;
  /** Only a folder or the cache may be read. */
  readonly offline?: boolean;
}

/** A file that comes from a mirror, the cache or its publisher. */
export interface Artifact {
  /** `<name>/<version>/<asset>`: its place in a mirror and in the cache. */
  readonly path: string;
  readonly url: string;
  /** The publisher's checksum list, which must name the asset. */
  readonly checksums?: string;
  /** Throws if the content is not what it should be. */
  readonly check?: (content: Buffer) => void;
}

/** The list of checksums that `coppice mirror` writes at a mirror's root. */
export const MIRROR_CHECKSUMS = "SHA256SUMS";

class NotFound extends Error {}

const isUrl = (location: string): boolean => /^https?:\/\//.test(location);

async function get(location: string, outside: Outside, authorization?: string): Promise<Buffer> {
  if (!isUrl(location)) {
    if (!fs.existsSync(location)) throw new NotFound("there is no such file");
    return fs.readFileSync(location);
  }
  const { ok, status, body } = await request(location, outside, { headers: authorization ? { authorization } : {} });
  if (!ok) throw new (status === 404 ? NotFound : Error)(`HTTP status ${status}`);
  return body;
}

/** Reads a list in `sha256sum`'s format, a lone checksum, or GitHub's description of a release. */
export function checksumIn(list: Buffer, name: string): string | undefined {
  if (list.toString().startsWith("{")) {
    const { assets } = JSON.parse(list.toString()) as { assets: { name: string; digest?: string }[] };
    return assets.find((asset) => asset.name === name)?.digest?.replace("sha256:", "");
  }
  const rows = list
    .toString()
    .trim()
    .split("\n")
    .map((row) => row.trim().split(/\s+\*?/));
  // A signed list also has blank lines, and a signature of lone words.
  const sums = rows.filter(([sum = ""]) => /^[0-9a-f]+$/.test(sum));
  return sums.find(([, file = name]) => file === name)?.[0];
}

function verify(content: Buffer, expected: string | undefined): void {
  if (expected === undefined) throw new Error("its checksum list does not name it");
  if (sha256(content) !== expected) throw new Error(`its SHA-256 is ${sha256(content)}, and should be ${expected}`);
}

async function fromMirror(artifact: Artifact, mirror: string, outside: Outside): Promise<Buffer> {
  const content = await get(`${mirror}/${artifact.path}`, outside, outside.authorization);
  const list = await get(`${mirror}/${MIRROR_CHECKSUMS}`, outside, outside.authorization).catch((error: unknown) => {
    // Manifests may come from a plain folder of release files. A program never runs unchecked.
    if (error instanceof NotFound && !artifact.checksums) return undefined;
    throw new Error(`cannot read ${MIRROR_CHECKSUMS}: ${messageOf(error)}`);
  });
  if (list) verify(content, checksumIn(list, artifact.path));
  return content;
}

async function fromPublisher(artifact: Artifact, outside: Outside): Promise<Buffer> {
  const content = await get(artifact.url, outside);
  if (artifact.checksums)
    verify(content, checksumIn(await get(artifact.checksums, outside), path.basename(artifact.url)));
  return content;
}

/** Gets a file. Only what passed its checks is cached. With a whole mirror, nothing else is asked. */
export async function obtain(artifact: Artifact, outside: Outside): Promise<Buffer> {
  const mirror = outside.mirror?.replace(/\/+$/, "");
  const isLocal = mirror !== undefined && !isUrl(mirror);
  const copy = cachePath("downloads", mirror === undefined ? "official" : sha256(mirror).slice(0, 12), artifact.path);
  if (!isLocal && fs.existsSync(copy)) return fs.readFileSync(copy);
  if (outside.offline && !isLocal)
    throw new CoppiceError(
      `${artifact.path} is not in the cache, and may not be downloaded here. Set mirror.files or COPPICE_UPSTREAM to a folder that has it.`,
    );
  try {
    const content = await (mirror === undefined
      ? fromPublisher(artifact, outside)
      : fromMirror(artifact, mirror, outside));
    artifact.check?.(content);
    if (!isLocal) writeAtomically(copy, content);
    return content;
  } catch (error) {
    if (error instanceof NotFound && mirror !== undefined && outside.isPartial && artifact.checksums)
      return obtain(artifact, { ...outside, mirror: undefined });
    const advice = mirror === undefined ? " Without the internet, set mirror.files or COPPICE_UPSTREAM." : "";
    throw new CoppiceError(
      `Cannot get ${mirror === undefined ? artifact.url : `${mirror}/${artifact.path}`}: ${messageOf(error)}.${advice}`,
      { cause: error },
    );
  }
}
