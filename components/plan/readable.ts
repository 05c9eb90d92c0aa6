import { isUtf8 } from "node:buffer";
import { gunzipSync } from "node:zlib";
import { count, type Data, dig, fromBase64, isData, mapValues, nonEmpty, pick, sha256 } from "../../lib/data";
import { type KubeObject, ofKind, type Strings } from "../../lib/objects";
import { DISTRIBUTIONS } from "../cluster/distribution";
import { withoutLiteral } from "../cluster/node-text";
import { ESCAPES, MARKER_LABEL, MAX_PLAIN_PIECES, wrappedLabel } from "../node-annotations/encoding";

const MAX_UNPACKED_BYTES = 16 * 1024 * 1024;
const ARGUMENT_LISTS = /[eE]xtraArgs$/;

const LONG_TEXTS = Object.values(DISTRIBUTIONS).flatMap(({ comparison }) => comparison.longTexts ?? []);

export interface Context {
  /** The objects of the same cluster, for the Secrets that its files come from. */
  readonly objects: readonly KubeObject[];
  /** The keys of the annotations that labels may carry. */
  readonly annotations: readonly string[];
  /** The text that each stand-in for a long one stands for. */
  readonly standIns?: ReadonlyMap<string, string>;
}

function bytesOf(content: string, encoding: unknown): Buffer {
  const bytes = Buffer.from(content, String(encoding).endsWith("base64") ? "base64" : "utf8");
  try {
    return String(encoding).startsWith("gzip") ? gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }) : bytes;
  } catch {
    // A patch may hold anything, and the plan must still show that it changed.
    return bytes;
  }
}

const textOf = (bytes: Buffer): string =>
  isUtf8(bytes) ? bytes.toString() : `<${count(bytes.length, "byte")}, SHA-256 ${sha256(bytes).slice(0, 12)}>`;

/** Each file by its path, with the content that the node gets. */
function filesByPath(files: readonly Data[], { objects }: Context): Record<string, Data & { content: string }> {
  const found = new Map<string, Data & { bytes: Buffer }>();
  for (const { path, content, encoding, append, ...rest } of files) {
    const reference = dig(rest, "contentFrom", "secret") as Strings | undefined;
    const source = ofKind(objects, "Secret").find(({ metadata }) => metadata.name === reference?.name);
    const stored = (content ?? source?.stringData?.[reference?.key ?? ""] ?? "") as string;
    const isSecret = content === undefined && stored.startsWith("<secret ");
    const earlier = append ? found.get(String(path)) : undefined;
    const bytes = Buffer.concat([earlier?.bytes ?? Buffer.alloc(0), bytesOf(stored, isSecret ? undefined : encoding)]);
    // The key of a file that holds a secret is all that shows a change to the rest of it.
    const shown = source && !isSecret ? pick(rest, (key) => key !== "contentFrom") : rest;
    found.set(String(path), { ...shown, append: earlier ? earlier.append : append, bytes });
  }
  return mapValues(Object.fromEntries(found), ({ bytes, ...rest }) => ({ ...rest, content: textOf(bytes) }));
}

const splitAtEquals = (item: string): [string, string] => [item.replace(/=.*/s, ""), item.replace(/^[^=]*=?/, "")];

/** The labels that carry one annotation, and its value. */
function carried(key: string, labels: Strings): { names: string[]; value: string } {
  const numbered = (prefix: string, length: number): string[] =>
    Array.from({ length }, (_, index) => `${prefix}${index}`).filter((name) => name in labels);
  const counter = wrappedLabel(key);
  if (counter in labels) {
    const pieces = numbered(`${counter}-`, Number(labels[counter]));
    const escaped = pieces.map((name) => labels[name]?.slice(1, -1)).join("");
    const encoded = Object.entries(ESCAPES).reduce((text, [from, to]) => text.replaceAll(to, from), escaped);
    return { names: [counter, ...pieces], value: fromBase64(encoded) };
  }
  const names = key in labels ? [key] : numbered(key, MAX_PLAIN_PIECES);
  const encoded = names.map((name) => labels[name]).join("");
  return { names, value: fromBase64(encoded.replaceAll("-x", "=")) };
}

function labelsByKey(list: readonly string[], { annotations }: Context): Data {
  const labels = Object.fromEntries(list.map(splitAtEquals));
  if (!(MARKER_LABEL in labels)) return labels;
  const found = annotations.map((key) => ({ key, ...carried(key, labels) })).filter(({ names }) => names.length > 0);
  const carriers = new Set(found.flatMap(({ names }) => names));
  return {
    ...pick(labels, (name) => !carriers.has(name)),
    ...Object.fromEntries(found.map(({ key, value }) => [`${key} (annotation)`, value])),
  };
}

function argumentsByName(list: readonly unknown[]): Strings {
  const values = new Map<string, string[]>();
  for (const item of list) {
    const [name, value] =
      typeof item === "string" ? splitAtEquals(item) : [String(dig(item, "name")), String(dig(item, "value"))];
    values.set(name, [...(values.get(name) ?? []), value]);
  }
  return mapValues(Object.fromEntries(values), (all) => all.join("\n"));
}

/** A node's configuration, with each long text back in its place. */
function configOf({ files: list, ...rest }: Data, context: Context): Data {
  const files = filesByPath(list as Data[], context);
  const contents = mapValues(files, ({ content }) => content);
  const standIns = new Map(LONG_TEXTS.flatMap((texts) => texts.standIns(contents)));
  return {
    ...(readable(rest, { ...context, standIns }) as Data),
    files: nonEmpty(pick(files, (path) => !LONG_TEXTS.some((texts) => texts.isCarrier(path)))),
  };
}

/** A cluster object's content as its nodes get it: files, commands, arguments and annotations as text, each by name. */
export function readable(value: unknown, context: Context, key = ""): unknown {
  const restored = (text: string): string => context.standIns?.get(text) ?? text;
  if (typeof value === "string")
    return /^(--)?node-labels$/.test(key)
      ? labelsByKey(
          value.split(",").flatMap((label) => restored(label).split(",")),
          context,
        )
      : restored(withoutLiteral(value, true));
  if (isData(value) && Array.isArray(value.files) && value.files.every(isData)) return configOf(value, context);
  if (isData(value)) return mapValues(value, (item, name) => readable(item, context, name));
  if (!Array.isArray(value)) return value;
  if (key === "nodeLabels") return labelsByKey(value.map(String), context);
  if (ARGUMENT_LISTS.test(key)) return readable(argumentsByName(value), context);
  return value.map((item) => readable(item, context));
}
