import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { CoppiceError, messageOf } from "./errors";
import { afterDeath } from "./process-tree";

const MAX_INPUT_BYTES = 1024 * 1024;

/** The folder that holds this package's package.json, whether it runs from source or from dist/. */
export const PACKAGE_ROOT = path.resolve(__dirname, __filename.endsWith(".ts") ? ".." : "../..");

export const userCache = (...parts: string[]): string =>
  path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), ".cache"), ...parts);

export const cachePath = (...parts: string[]): string =>
  path.join(process.env.COPPICE_CACHE ?? userCache("coppice"), ...parts);

/** Reads a file that a person wrote: UTF-8 with or without a byte-order mark, and any line ending. */
export function readText(file: string, maxBytes = MAX_INPUT_BYTES): string {
  try {
    const { size } = fs.statSync(file);
    if (size > maxBytes) throw new Error(`it has ${size} bytes, and the limit is ${maxBytes}`);
    return new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(file)).replace(/\r\n?/g, "\n");
  } catch (error) {
    const reasons: Record<string, string> = {
      ENOENT: "there is no such file",
      ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text; save it as UTF-8",
    };
    const reason = reasons[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new CoppiceError(`cannot read ${file}: ${reason}`);
  }
}

/** Writes through a rename, so that a killed run never leaves half a file. */
export function writeAtomically(file: string, content: string | Buffer, mode = 0o644): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const partial = `${file}.${randomUUID()}.partial`;
  fs.writeFileSync(partial, content, { mode });
  fs.renameSync(partial, file);
}

export function writeTree(folder: string, files: Readonly<Record<string, string>>, mode?: number): void {
  for (const [name, content] of Object.entries(files)) writeAtomically(path.join(folder, name), content, mode);
}

/** Computes text once for each key. The key must cover everything that the text depends on. */
export async function cached(kind: string, key: string, compute: () => string | Promise<string>): Promise<string> {
  const file = cachePath(kind, key);
  if (fs.existsSync(file)) return fs.readFileSync(file, "utf8");
  const text = await compute();
  writeAtomically(file, text);
  return text;
}

let scratchRoot: string | undefined;

/** A new folder that only this user can read, removed when the process ends. */
export function scratchFolder(): string {
  if (scratchRoot === undefined) {
    const root = (scratchRoot = fs.mkdtempSync(path.join(os.tmpdir(), "coppice-")));
    process.on("exit", () => fs.rmSync(root, { recursive: true, force: true }));
    // Where the shell gives its place to a step, a cancelled run kills the step itself with SIGKILL.
    afterDeath("rm", "-rf", "--", root);
  }
  return fs.mkdtempSync(`${scratchRoot}/`);
}

export function privateFile(name: string, content: string | Buffer): string {
  const file = path.join(scratchFolder(), name);
  fs.writeFileSync(file, content, { mode: 0o600 });
  return file;
}

export const isWithin = (file: string, folder: string): boolean => `${file}/`.startsWith(`${folder}/`);
