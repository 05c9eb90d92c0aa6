import fs from "node:fs";
import path from "node:path";
import { z } from "zod";
import { isData, mapValues, unique } from "./data";
import { CoppiceError, required } from "./errors";
import type { Strings } from "./objects";
import { type SecretRef, text } from "./schema";

/** Pulumi hands the program a `secure` entry as plain text; the stack file has it encrypted. */
export const secretSources = z.record(
  z.string(),
  z.union(
    [z.string(), z.strictObject({ secure: text }), z.strictObject({ env: text }), z.strictObject({ file: text })],
    "must be set with `pulumi config set --secret`, or be {env: NAME} or {file: PATH}",
  ),
);
export type SecretSources = z.output<typeof secretSources>;

/**
 * Gives a secret's value, or text derived from it. Rendering functions put the result in Secret objects only, which
 * is what keeps it out of previews and unencrypted state.
 */
export type Reveal = (ref: SecretRef, derive?: (value: string) => string) => string;

export const placeholders: Reveal = ({ secret }) => `<secret ${secret}>`;

export const revealFrom =
  (values: Strings): Reveal =>
  ({ secret }, derive = (value) => value) =>
    derive(required(values[secret], `The secret ${secret}`));

/** For one-line secrets, which often gain a newline in a file or a shell. */
export const trimmed = (value: string): string => value.trim();

/** Splits `user:password`. */
const credentialPart =
  (part: "username" | "password") =>
  (value: string): string => {
    const colon = value.indexOf(":");
    if (colon < 1) throw new CoppiceError("A secret that holds credentials must have the form user:password.");
    return (part === "username" ? value.slice(0, colon) : value.slice(colon + 1)).replace(/\r?\n$/, "");
  };

export const usernameAndPassword = (ref: SecretRef, reveal: Reveal): Strings => ({
  username: reveal(ref, credentialPart("username")),
  password: reveal(ref, credentialPart("password")),
});

// Keys whose content is the user's own data, where `{secret: x}` means nothing to us.
const OPAQUE_KEYS = [
  "secrets",
  "values",
  "nodeAnnotations",
  "node_annotations",
  "nodeLabels",
  "labels",
  "hostSelector",
];

/** Every `{secret: NAME}` in some settings, with its path. */
export function secretRefsIn(value: unknown, at: PropertyKey[] = []): { name: string; path: PropertyKey[] }[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => secretRefsIn(item, [...at, index]));
  if (!isData(value)) return [];
  if (typeof value.secret === "string" && Object.keys(value).length === 1) return [{ name: value.secret, path: at }];
  return Object.entries(value).flatMap(([key, item]) =>
    OPAQUE_KEYS.includes(key) ? [] : secretRefsIn(item, [...at, key]),
  );
}

export const secretNamesIn = (value: unknown): string[] => unique(secretRefsIn(value).map(({ name }) => name));

/** Reads the named secrets, reporting all that are missing at once. */
export function readSecrets(sources: SecretSources, names: readonly string[], root: string): Strings {
  const missing: string[] = [];
  const values = mapValues(Object.fromEntries(names.map((name) => [name, sources[name]])), (source, name) => {
    const need = (value: string | undefined, why: string): string => {
      if (!value) missing.push(`secrets.${name}: ${why}`);
      return value ?? "";
    };
    if (typeof source !== "object") return need(source, "is empty");
    if ("env" in source) return need(process.env[source.env], `the environment variable ${source.env} is not set`);
    if ("secure" in source) return need(undefined, "has not been decrypted");
    const file = path.resolve(root, source.file);
    return need(fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined, `${file} is missing or empty`);
  });
  if (missing.length > 0) throw new CoppiceError(missing.join("\n"));
  return values;
}
