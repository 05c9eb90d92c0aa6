import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { isData, mapValues, unique } from "./data";
import { CoppiceError, required } from "./errors";
import type { Strings } from "./objects";
import { type SecretRef, text } from "./schema";
import { withTraits } from "./schema-walk";

/** Pulumi hands the program a `secure` entry as plain text; the stack file has it encrypted. */
export const secretSources = z.record(
  z.string(),
  withTraits(
    z.union(
      [text, z.strictObject({ secure: text }), z.strictObject({ env: text }), z.strictObject({ file: text })],
      "must be set with `pulumi config set --secret`, or be {env: NAME} or {file: PATH}",
    ),
    { isWhole: true },
  ),
);
export type SecretSources = z.output<typeof secretSources>;

/**
 * Gives a secret's value, or text derived from it. Rendering functions put the result in Secret objects only, which
 * is what keeps it out of previews and unencrypted state.
 */
export type Reveal = (ref: SecretRef, derive?: (value: string) => string) => string;

export const placeholders: Reveal = ({ secret }) => `<secret ${secret}>`;

/** Undoes what editors and shells add: a byte-order mark, CRLF, and the newline after a single line. */
export function asTyped(value: string): string {
  const unix = value.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  return /^([^\n]*)\n*$/.exec(unix)?.[1] ?? unix;
}

/** For a key file, which ssh takes only with a final newline. */
export const asFile = (value: string): string => asTyped(value).replace(/\n?$/, "\n");

/** For a node's file, which gets the secret's exact bytes. */
export const unchanged = (value: string): string => value;

export const revealFrom =
  (values: Strings): Reveal =>
  ({ secret }, derive = asTyped) =>
    derive(required(values[secret], `The secret ${secret}`));

/** For one-line secrets, which often gain a newline in a file or a shell. */
export const trimmed = (value: string): string => value.trim();

/** Splits `user:password`. */
const credentialPart =
  (part: "username" | "password") =>
  (secret: string): string => {
    const value = asTyped(secret);
    const colon = value.indexOf(":");
    if (colon < 1) throw new CoppiceError("A secret that holds credentials must have the form user:password.");
    return part === "username" ? value.slice(0, colon) : value.slice(colon + 1).replace(/\n$/, "");
  };

export const usernameAndPassword = (ref: SecretRef, reveal: Reveal): Strings => ({
  username: reveal(ref, credentialPart("username")),
  password: reveal(ref, credentialPart("password")),
});

/** Every `{secret: NAME}` in some parsed settings, with its path. */
export function secretRefsIn(value: unknown, at: PropertyKey[] = []): { name: string; path: PropertyKey[] }[] {
  if (typeof value !== "object" || value === null) return [];
  if (isData(value) && Object.isFrozen(value) && typeof value.secret === "string")
    return [{ name: value.secret, path: at }];
  // A chart's values can have a million scalars.
  if (!Object.values(value).some((item) => typeof item === "object")) return [];
  const entries: [PropertyKey, unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([key, item]) => (typeof item === "object" ? secretRefsIn(item, [...at, key]) : []));
}

export const secretNamesIn = (value: unknown): string[] => unique(secretRefsIn(value).map(({ name }) => name));

/** Reads the named secrets, reporting all that are missing at once. */
export function readSecrets(sources: SecretSources, names: readonly string[], root: string): Strings {
  const missing: string[] = [];
  const values = mapValues(Object.fromEntries(names.map((name) => [name, sources[name]])), (source, name) => {
    const need = (value: string | undefined, why: string): string => {
      if (!value?.trim()) missing.push(`secrets.${name}: ${why}`);
      return value ?? "";
    };
    if (typeof source !== "object") return need(source, "is empty");
    if ("env" in source)
      return need(process.env[source.env], `the environment variable ${source.env} is not set, or is blank`);
    if ("secure" in source) return need(undefined, "has not been decrypted");
    const file = path.resolve(root, source.file);
    const bytes =
      fs.statSync(file, { throwIfNoEntry: false })?.isDirectory() === false ? fs.readFileSync(file) : undefined;
    if (bytes && !isUtf8(bytes)) return need(undefined, `${file} is not UTF-8 text; save it as UTF-8`);
    return need(bytes?.toString(), `${file} is missing or empty`);
  });
  if (missing.length > 0) throw new CoppiceError(missing.join("\n"));
  return values;
}
