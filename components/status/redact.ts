// The second line of defence, for text that cannot be left out: logs, events and the messages of conditions.
import { fromBase64, isData, unique, when } from "../../lib/data";
import { type KubeObject, ofKind } from "../../lib/objects";

export const HIDDEN = "<hidden>";
/** A shorter value would match all over ordinary text. */
const SHORTEST = 4;
/** For what is only presumed to be secret, such as one line of a file. */
const SHORTEST_PRESUMED = 8;

const SENSITIVE = String.raw`(?:pass(?:word|wd|phrase)?|token|credentials?|[-_]secret|(?:secret|access|api|private|certificate|encryption)[-_]?key)`;
/** The value is only looked ahead at, since it may be a map with more such keys on the same line. */
const ASSIGNED = new RegExp(
  String.raw`(?:${SENSITIVE}|\b(?:secret|auth))["']?[ \t]*[:=][ \t]*(?="((?:[^"\\\n]|\\.)+)"|'((?:[^'\n]|'')+)'|([^\n]{1,500}))`,
  "gi",
);
const USER_INFO = /:\/\/([^\s/"']+)@/g;

/** What looks like a secret, whatever its value. Where a pattern has a group, only that is hidden. */
const SHAPES = [
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/dg,
  // Keys and encoded files. A long name has no digit, and an API's path no capital.
  /(?<![A-Za-z\d+/])(?=[A-Za-z+/]*\d)(?=[a-z\d+/]*[A-Z])[A-Za-z\d+/]{43,}={0,2}/dg,
  // Hashes and keys in hex. A Git commit is shorter.
  /[\da-f]{48,}/dg,
  /\beyJ[\w-]+\.[\w-]+\.[\w-]*/dg,
  // A token with which a node joins.
  /(?<![\w.-])[a-z\d]{6}\.[a-z\d]{16}(?![\w-])/dg,
  new RegExp(USER_INFO, "dg"),
  /\b(?:Bearer|Basic) ([\w+/=.~-]{12,})/dg,
  new RegExp(String.raw`(?:${SENSITIVE}|signature)(?:=\\*["']?|\\*":\s*\\*")([^\s"'&\\]+)`, "dgi"),
];

function urlDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

const passwordOf = (login: string): string[] => when(login.includes(":"), login.slice(login.indexOf(":") + 1));

/** The secrets within a value such as clouds.yaml, a URL, a key or `user:password`, which a program may log alone. */
function partsOf(value: string): string[] {
  const logins = [...value.matchAll(USER_INFO)].map(([, login = ""]) => login);
  const assigned = [...value.matchAll(ASSIGNED)].flatMap(([, double, single, bare = ""]) =>
    double === undefined
      ? (single?.replaceAll("''", "'") ?? [bare.trim(), bare.split(/\s+#|[,}]/)[0]?.trim() ?? ""])
      : [double, double.replace(/\\(.)/g, "$1")],
  );
  return [
    ...[...logins, ...logins.flatMap(passwordOf)].flatMap((part) => [part, urlDecoded(part)]),
    ...when(/^[^\s:]+:(?!\/\/)[^\n]+$/.test(value), ...passwordOf(value)),
    ...assigned,
    ...when(value.includes("PRIVATE KEY"), ...(value.match(/^[\w+/=]{8,}$/gm) ?? [])),
  ];
}

/** The characters that stand for some bytes wherever they are in a longer base64 text, at each of the three offsets. */
function base64FormsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  return [0, 1, 2].flatMap((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
    const core = encoded.slice(Math.ceil((offset * 8) / 6), Math.floor(((offset + bytes.length) * 8) / 6));
    return [core, core.replaceAll("+", "-").replaceAll("/", "_")];
  });
}

const quoted = (text: string): string => JSON.stringify(text).slice(1, -1);

function formsOf(value: string): string[] {
  // Go's JSON escapes these three as well.
  const inGo = quoted(value).replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
  const inQuery = new URLSearchParams({ v: value }).toString().slice(2);
  const written = [value, quoted(value), quoted(quoted(value)), inGo, inQuery, inQuery.replaceAll("+", "%20")];
  return [
    ...written,
    encodeURIComponent(Buffer.from(value).toString()),
    value.replace(/\s+/g, " "),
    ...base64FormsOf(value),
  ];
}

/** What Kubernetes and Cluster API keep in a Secret beside the secret itself. */
const PUBLIC_KEY = /^(format|username|namespace|expiration|description|auth-extra-groups|usage-.*)$|\.crt$/;

/** Keys, kubeconfigs, user data and Helm releases are hidden by their parts and their shape, which is much cheaper. */
const isBulky = (value: string): boolean => value.length > 4096 || /^-----BEGIN|client-key-data/.test(value);

export class Redactor {
  /** By their first characters, so that a text is read once however many there are. */
  private readonly forms = new Map<string, Set<string>>();

  /** A value that is known to be secret. A file's lines count too, since a message may quote one. */
  add(secret: string): void {
    const value = secret.replace(/\r\n?/g, "\n").trim();
    const lines = value.split("\n").map((line) => line.trim());
    this.remember([secret, value, ...partsOf(value), ...lines.filter(({ length }) => length >= SHORTEST_PRESUMED)]);
  }

  /** The content of Secrets, much of which is ordinary configuration. */
  addSecrets(objects: readonly KubeObject[]): void {
    for (const { data = {}, stringData = {} } of ofKind(objects, "Secret")) {
      const entries = [
        ...Object.entries(data).map(([key, value]) => [key, fromBase64(value)]),
        ...Object.entries(stringData),
      ];
      for (const [key = "", content = ""] of entries) {
        if (PUBLIC_KEY.test(key)) continue;
        const value = content.trim();
        this.remember([
          ...when(!isBulky(value), value),
          ...partsOf(value).filter(({ length }) => length >= SHORTEST_PRESUMED),
        ]);
      }
    }
  }

  private remember(values: readonly string[]): void {
    for (const form of unique(values.filter(({ length }) => length >= SHORTEST)).flatMap(formsOf)) {
      const start = form.slice(0, SHORTEST);
      this.forms.set(start, (this.forms.get(start) ?? new Set<string>()).add(form));
    }
  }

  /** All matches are found in the original, since hiding one could break up another that overlaps it. */
  text(text: string): string {
    const ranges: [number, number][] = SHAPES.flatMap((shape) =>
      [...text.matchAll(shape)].map(({ indices }) => indices?.at(-1)).filter((range) => range !== undefined),
    );
    for (let at = 0; at + SHORTEST <= text.length; at++)
      for (const form of this.forms.get(text.slice(at, at + SHORTEST)) ?? [])
        if (text.startsWith(form, at)) ranges.push([at, at + form.length]);
    let [result, end] = ["", -1];
    for (const [from, to] of ranges.sort(([a], [b]) => a - b)) {
      if (from > end) result += text.slice(Math.max(end, 0), from) + HIDDEN;
      end = Math.max(end, to);
    }
    return result + text.slice(Math.max(end, 0));
  }

  /** Before it is written out, which would add escapes. */
  data<T>(value: T): T {
    if (typeof value === "string") return this.text(value) as T;
    if (Array.isArray(value)) return value.map((item: unknown) => this.data(item)) as T;
    if (!isData(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.data(item)])) as T;
  }
}
