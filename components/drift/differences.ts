import { isDeepStrictEqual } from "node:util";
import { type Data, dig, isData, pick, plain, unique, when } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";
import { isEmpty, isEquivalent } from "./equivalence";
import { type Claim, claimsOn, claimsOnField, claimsOnItem, keysOfList } from "./managers";

/** An applied field whose live value is another. It may hold a Secret's values. */
export interface Difference {
  /** Where it is in the applied object. */
  readonly steps: readonly string[];
  readonly path: string;
  readonly applied: unknown;
  readonly found: unknown;
  readonly by: string[];
}

interface Place extends Pick<Difference, "steps" | "path"> {
  readonly claims: readonly Claim[];
}

/** Maps whose values are kept as they are written, and in which an empty one counts. */
const VERBATIM = ["labels", "annotations", "data", "binaryData", "matchLabels", "nodeSelector"];

function differenceAt({ steps, path, claims }: Place, applied: unknown, found: unknown): Difference[] {
  const by = found === undefined ? [] : unique(claims.map(({ manager }) => manager));
  return [{ steps, path, applied, found, by }];
}

function inList(applied: readonly unknown[], live: readonly unknown[], place: Place): Difference[] {
  const keys = keysOfList(place.claims, applied);
  if (!keys && applied.length !== live.length) return differenceAt(place, applied, live);
  // The server fills in a key that was left out, such as a port's protocol.
  const isSame = (item: unknown, other: unknown): boolean =>
    isData(item) && keys ? keys.every((key) => !item[key] || item[key] === dig(other, key)) : item === other;
  return applied.flatMap((item, index) => {
    const name = dig(item, "name");
    const against = (found: unknown): Difference[] =>
      compare(item, found, {
        steps: [...place.steps, String(index)],
        path: `${place.path}[${typeof name === "string" ? name : index}]`,
        claims: claimsOnItem(place.claims, found),
      });
    const candidates = keys ? live.filter((other) => isSame(item, other)) : [live[index]];
    return candidates.map(against).sort((a, b) => a.length - b.length)[0] ?? against(undefined);
  });
}

function inMap(applied: Data, live: Data, { steps, path, claims }: Place): Difference[] {
  const isVerbatim = VERBATIM.includes(steps.at(-1) ?? "");
  return Object.entries(applied).flatMap(([key, value]) => {
    const found = (Object.hasOwn(live, key) ? live[key] : undefined) ?? undefined;
    const place = { steps: [...steps, key], path: path ? `${path}.${key}` : key, claims: claimsOnField(claims, key) };
    if (isVerbatim && typeof value === "string") return when(value !== found, ...differenceAt(place, value, found));
    return key === "caBundle" ? [] : compare(value, found, place);
  });
}

function compare(applied: unknown, live: unknown, place: Place): Difference[] {
  if (applied === undefined || applied === null || applied === live) return [];
  if (isData(applied) && isData(live)) return inMap(applied, live, place);
  if (live === undefined) {
    if (isData(applied) && VERBATIM.includes(place.steps.at(-1) ?? "")) return inMap(applied, {}, place);
    return isEmpty(applied) ? [] : differenceAt(place, applied, live);
  }
  if (Array.isArray(applied) && Array.isArray(live)) return inList(applied, live, place);
  return isEquivalent(applied, live, place.steps.slice(-2)) ? [] : differenceAt(place, applied, live);
}

/** What an object asks for. Pulumi's annotations only steer Pulumi, and a step may apply the object without them. */
function intentOf({ apiVersion, kind, status, metadata: { labels, annotations = {} }, ...body }: KubeObject): Data {
  return {
    ...body,
    ...(body.aggregationRule !== undefined && { rules: undefined }),
    metadata: { labels, annotations: pick(annotations, (key) => !key.startsWith("pulumi.com/")) },
  };
}

/** What others add beside the applied fields is no difference: an apply would leave it there. */
export const differencesOf = (applied: KubeObject, live: KubeObject): Difference[] =>
  compare(intentOf(applied), live, { steps: [], path: "", claims: claimsOn(live) });

export const isUnder = ({ steps }: Difference, prefix: readonly string[]): boolean =>
  prefix.every((step, index) => steps[index] === step);

/** Leaves out what the server had already rewritten when it answered the apply. */
export function sinceApply(applied: KubeObject, answer: KubeObject | undefined, live: KubeObject): Difference[] {
  const found = differencesOf(applied, live);
  const rewritten = answer && found.length > 0 ? differencesOf(applied, answer) : [];
  return found.filter(
    (item) => !rewritten.some((other) => other.path === item.path && isDeepStrictEqual(other.found, item.found)),
  );
}

/** A copy of an object with other values at some places. Undefined removes a field or an item. */
export function withValues(item: KubeObject, values: readonly Pick<Difference, "steps" | "found">[]): KubeObject {
  const copy = structuredClone(item);
  for (const { steps, found } of values.toReversed()) {
    const [parent, key = ""] = [dig(copy, ...steps.slice(0, -1)), steps.at(-1)];
    if (Array.isArray(parent)) parent.splice(Number(key), 1, ...when(found !== undefined, found));
    else if (isData(parent)) parent[key] = found;
  }
  return plain(copy);
}
