import { type Document, isScalar, parseAllDocuments, stringify, visit } from "yaml";
import { CoppiceError, messageOf } from "./errors";

const MAX_DEPTH = 64;

function checkDepth(value: unknown, depth: number): void {
  if (depth > MAX_DEPTH) throw new Error(`it is nested more than ${MAX_DEPTH} levels deep`);
  if (typeof value === "object" && value !== null) for (const item of Object.values(value)) checkDepth(item, depth + 1);
}

/** What copying from a web page or a chat leaves behind, and a parser's own message does not name. */
export function pasteHint(text: string): string {
  const lineOf = (pattern: RegExp): number => text.split("\n").findIndex((line) => pattern.test(line)) + 1;
  const [fence, space] = [lineOf(/^```/), lineOf(/(^ *|[:-])\u00a0/)];
  if (fence > 0) return `; remove the Markdown code fence on line ${fence}`;
  return space > 0 ? `; line ${space} has a no-break space where a plain one belongs` : "";
}

/** Where a map first repeats a key. The parser's own check takes quadratic time. */
function repeatedKey(document: Document): { pos: number[]; message: string } | undefined {
  let position: number | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) position ??= key.range?.[0];
        seen.add(key.value);
      }
    },
  });
  return position === undefined ? undefined : { pos: [position], message: "Map keys must be unique" };
}

/**
 * The documents of a YAML stream. Scalars are read as Pulumi's and kustomize's parser reads them: by YAML 1.2, but
 * with `0644` in octal. An error gives the position and never the text, which may be a secret.
 */
export function parseDocuments(text: string, source: string): unknown[] {
  const octal = {
    tag: "tag:yaml.org,2002:int",
    default: true,
    test: /^0[0-7]+$/,
    resolve: (n: string) => parseInt(n, 8),
  };
  try {
    return parseAllDocuments(text, {
      merge: true,
      uniqueKeys: false,
      prettyErrors: false,
      customTags: (tags) => [octal, ...tags],
    })
      .map((document): unknown => {
        const error = document.errors[0] ?? repeatedKey(document);
        if (error) throw new Error(`line ${text.slice(0, error.pos[0]).split("\n").length}: ${error.message}`);
        const value: unknown = document.toJS({ maxAliasCount: 1000 });
        checkDepth(value, 0);
        return value;
      })
      .filter((value) => value !== null);
  } catch (error) {
    throw new CoppiceError(`${source} is not valid YAML: ${messageOf(error)}${pasteHint(text)}`);
  }
}

export function parseYaml(text: string, source: string): unknown {
  const documents = parseDocuments(text, source);
  if (documents.length > 1) throw new CoppiceError(`${source} must hold one YAML document, found ${documents.length}`);
  return documents[0];
}

/** Written so that YAML 1.1 readers, such as kubectl, agree: `on` and `yes` get quotes. */
export const toYaml = (value: unknown): string =>
  stringify(value, { compat: "yaml-1.1", aliasDuplicateObjects: false, lineWidth: 0 });

export const toYamlStream = (documents: readonly unknown[]): string =>
  documents.map((document) => `---\n${toYaml(document)}`).join("");
