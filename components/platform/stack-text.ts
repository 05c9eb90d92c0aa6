// Reads a file that has a stack's shape.
import { type Data, isData } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { readText } from "../../lib/files";
import { parseAsWritten, readAs } from "../../lib/written-yaml";
import { lineOf } from "./issues";
import { misplaced, NAMESPACE } from "./sections";

/** The `coppice:` keys of a configuration, without that prefix. */
export const ownKeys = <T>(config: Readonly<Record<string, T>>): Record<string, T> =>
  Object.fromEntries(
    Object.entries(config).flatMap(([key, value]) =>
      key.startsWith(NAMESPACE) ? [[key.slice(NAMESPACE.length), value]] : [],
    ),
  );

export interface StackText {
  readonly text: string;
  /** With its scalars as they are written. */
  readonly document: unknown;
  /** All its keys, as Pulumi reads them. */
  readonly config: Data;
}

/** `label` goes before an error that would not name the file. */
export function readStackText(file: string, label = ""): StackText {
  const text = readText(file);
  const document = parseAsWritten(text, file);
  const config = readAs("pulumi", isData(document) ? document.config : undefined);
  if (!isData(config)) throw new CoppiceError(`${file} must have a map under config, with at least coppice:cluster.`);
  const bare = Object.keys(config).filter((key) => !key.includes(":"));
  if (bare.length > 0) throw new CoppiceError(bare.map((key) => label + lineOf(misplaced(key))).join("\n"));
  return { text, document, config };
}
