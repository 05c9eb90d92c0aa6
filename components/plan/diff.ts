import { structuredPatch } from "diff";
import { type Data, dig, fingerprint, isData, pick, sortKeys, unique } from "../../lib/data";
import { componentOf, idOf, type KubeObject } from "../../lib/objects";
import { mentionsCredential } from "../../lib/url-credentials";
import { toYaml } from "../../lib/yaml";
import { DISTRIBUTIONS } from "../cluster/distribution";
import { baseNameOf, isTemplate } from "../cluster/templates";
import { clustersAmong } from "../cluster/view";
import { readable } from "./readable";
import { entriesOf, isRecord, recordOf } from "./record";

/** Past this many differing lines, finding the shortest diff takes too long, and both texts are shown whole. */
const MAX_EDIT_LENGTH = 2000;
/** Where each kind keeps what matters. Without these, one change reads the same in a control plane and in a pool. */
const WRAPPERS = [
  /^spec\.(template\.spec\.|spec\.)?/,
  ...Object.values(DISTRIBUTIONS).flatMap(({ comparison }) => comparison.wrapper ?? []),
];

/** One difference, as lines that start with `-`, `+` or a space. */
export interface Edit {
  /** The object, without its cluster's name. */
  readonly subject: string;
  readonly cluster?: string;
  readonly text: string;
}

export interface Change {
  readonly component: string;
  readonly id: string;
  readonly before?: KubeObject;
  readonly after?: KubeObject;
  /** Worked out only for a reader. */
  readonly edits: () => Edit[];
}

/** An earlier Coppice rendered a URL's token as it was written, and a plan is posted for all to read. */
const withoutCredentials = (line: string): string =>
  !mentionsCredential(line)
    ? line
    : line.replace(/:\/\/[^\s"']+/g, (rest) =>
        mentionsCredential(rest) ? rest.replace(/^:\/\/.*@/, "://<hidden>@").replace(/[?&;].*/, "?<hidden>") : rest,
      );

const visible = (line: string): string =>
  withoutCredentials(line).replace(/(?!\t)[\p{Cc}\p{Cf}\u2028\u2029]/gu, (found) =>
    found === "\r" ? "\\r" : `\\u${(found.codePointAt(0) ?? 0).toString(16).padStart(4, "0")}`,
  );

const marked = (mark: string, text: string): string[] =>
  text === ""
    ? []
    : text
        .replace(/\n$/, "")
        .split("\n")
        .map((line) => mark + line);

function lineDiff(before: string, after: string): string[] {
  const patch =
    before && after
      ? structuredPatch("", "", before, after, "", "", { context: 2, maxEditLength: MAX_EDIT_LENGTH })
      : undefined;
  if (!patch) return [...marked("-", before), ...marked("+", after)];
  return patch.hunks.flatMap((hunk, index) => [...(index > 0 ? [" ..."] : []), ...hunk.lines]);
}

/** Text stays as it is, unless it would pass for a value of another type, or hide its ends. */
const scalarText = (value: unknown): string =>
  typeof value === "string" && !/^(|true|false|null|\d+|\s.*|.*\s)$/s.test(value) ? value : JSON.stringify(value);

const isLong = (value: unknown): boolean =>
  typeof value === "string" ? value.includes("\n") : typeof value === "object" && value !== null;

/** The differences between two values, each with the path at which it is. */
function editsOf(before: unknown, after: unknown, path: string): string[] {
  if (JSON.stringify(before) === JSON.stringify(after)) return [];
  const sides = [before, after].filter((side) => side !== undefined);
  const keys = sides.every(isData) ? unique(sides.flatMap((side) => Object.keys(side))).sort() : [];
  const own = (side: unknown, key: string): unknown => (Object.hasOwn(side ?? {}, key) ? dig(side, key) : undefined);
  if (keys.length > 0)
    return keys.flatMap((key) => editsOf(own(before, key), own(after, key), path ? `${path}.${key}` : key));

  const label = WRAPPERS.reduce((rest, wrapper) => rest.replace(wrapper, ""), path);
  const whole = (side: unknown): string => (side === undefined ? "" : typeof side === "string" ? side : toYaml(side));
  const short = (mark: string, side: unknown): string[] =>
    side === undefined ? [] : [`${mark} ${label}: ${scalarText(side)}`];
  const lines = sides.some(isLong)
    ? [`  ${label}:`, ...lineDiff(whole(before), whole(after)).map((line) => line.replace(/^[-+ ]/, "$&   "))]
    : [...short("-", before), ...short("+", after)];
  return [lines.map(visible).join("\n")];
}

function wholeObject(mark: string, content: Data): string[] {
  return [marked(`${mark} `, toYaml(content)).map(visible).join("\n")];
}

const baseNamesOf = (objects: readonly KubeObject[]): Map<unknown, string> =>
  new Map(objects.filter(isTemplate).map((template) => [template.metadata.name, baseNameOf(template)]));

const withoutHashes = (value: unknown, names: ReadonlyMap<unknown, string>): Data =>
  JSON.parse(JSON.stringify(value, (_, item: unknown) => names.get(item) ?? item)) as Data;

const unhashed = (item: KubeObject): KubeObject =>
  isTemplate(item) ? { ...item, metadata: { ...item.metadata, name: baseNameOf(item) } } : item;

/** Gives each object of a rendering as a person reads it. A template's hash would only repeat that it changed. */
function readerOf(objects: readonly KubeObject[], other: readonly KubeObject[]): (item: KubeObject) => Data {
  const templates = baseNamesOf(objects);
  const clusters = new Map(clustersAmong(objects).map((cluster) => [cluster.name, cluster.objects]));
  return (item) => {
    const plain = withoutHashes(item, templates);
    if (componentOf(item) !== "cluster") return plain;
    const name = item.metadata.namespace ?? "";
    const annotations = recordOf(objects).cluster(name).annotations ?? recordOf(other).cluster(name).annotations ?? [];
    // What a Secret holds for a file is shown with that file.
    const stringData = item.metadata.name.endsWith("-files") ? undefined : plain.stringData;
    return { ...plain, stringData, spec: readable(plain.spec, { objects: clusters.get(name) ?? [], annotations }) };
  };
}

/** Each entry of the record is compared by itself, so that what changes for many clusters reads the same for each. */
function recordEdits(before: readonly KubeObject[], after: readonly KubeObject[]): Edit[] {
  const [was, now] = [entriesOf(before), entriesOf(after)];
  return unique([...Object.keys(was), ...Object.keys(now)]).flatMap((key) => {
    const cluster = /^(?:cluster|workload)\.(.*)/.exec(key)?.[1];
    const without = (entry: unknown): unknown =>
      key.startsWith("workload.") && isData(entry) ? pick(entry, (name) => name !== "cni") : entry;
    return editsOf(without(was[key]) ?? {}, without(now[key]) ?? {}, cluster ? "" : key).map((text) => ({
      subject: "ConfigMap coppice-stack",
      cluster,
      text,
    }));
  });
}

/** The objects that differ. A template is followed across its renaming, so that its diff shows what changed. */
export function changesBetween(before: readonly KubeObject[], after: readonly KubeObject[]): Change[] {
  const byId = (objects: readonly KubeObject[]): Map<string, KubeObject> =>
    new Map(objects.map((item) => [idOf(unhashed(item)), sortKeys(item)]));
  const [old, current] = [byId(before), byId(after)];
  const [readOld, readNew] = [readerOf(before, after), readerOf(after, before)];
  const templates = baseNamesOf([...before, ...after]);
  const clusters = new Set([...clustersAmong(before), ...clustersAmong(after)].map(({ name }) => name));

  function editsFor(item: KubeObject, was?: KubeObject, now?: KubeObject): Edit[] {
    if (isRecord(item)) return recordEdits(before, after);
    const { namespace, name } = unhashed(item).metadata;
    const home = namespace ?? (item.kind === "Namespace" ? name : "");
    const cluster = clusters.has(home) ? home : undefined;
    const short = cluster && `${name}-`.startsWith(`${cluster}-`) ? name.slice(cluster.length + 1) : name;
    const subject = `${item.kind} ${cluster || !namespace ? short : `${namespace}/${name}`}`.trim();
    const texts =
      was && now
        ? unique(editsOf(readOld(was), readNew(now), ""))
        : wholeObject(was ? "-" : "+", was ? readOld(was) : readNew(item));
    const isRelinked =
      was && now && fingerprint(withoutHashes(was, templates)) === fingerprint(withoutHashes(now, templates));
    const rest = isRelinked
      ? "  (only a template's name)"
      : "  (only an order, an encoding, or a file shown elsewhere)";
    return (texts.length > 0 ? texts : [rest]).map((text) => ({ subject, cluster, text }));
  }

  return [...new Map([...current, ...old])]
    .filter(([id]) => JSON.stringify(old.get(id)) !== JSON.stringify(current.get(id)))
    .map(([id, item]) => ({
      component: componentOf(item) ?? "other",
      id,
      before: old.get(id),
      after: current.get(id),
      edits: () => editsFor(item, old.get(id), current.get(id)),
    }));
}
