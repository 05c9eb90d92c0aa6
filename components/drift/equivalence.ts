// Different spellings of one value. The API server and typed clients rewrite what they are given.
import { isData } from "../../lib/data";

const QUANTITY = /^([+-]?[\d.]+(?:[eE][+-]?\d+)?)([numkKMGTPE]?)(i?)$/;
const POWERS: Record<string, number> = { n: -3, u: -2, m: -1, "": 0, k: 1, K: 1, M: 2, G: 3, T: 4, P: 5, E: 6 };
const DURATION = /^(?:[\d.]+(?:ms|h|m|s))+$/;
const MILLISECONDS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const TIME = /^\d{4}-\d\d-\d\dT/;

/** Each gives NaN, which equals nothing, for other text. */
function amountOf(text: string): number {
  const [, digits, prefix = "", binary] = QUANTITY.exec(text) ?? [];
  return Number((Number(digits) * (binary ? 1024 : 1000) ** (POWERS[prefix] ?? 0)).toPrecision(15));
}

const lengthOf = (text: string): number =>
  DURATION.test(text)
    ? [...text.matchAll(/([\d.]+)(ms|h|m|s)/g)].reduce(
        (sum, [, amount, unit = ""]) => sum + Number(amount) * (MILLISECONDS[unit] ?? 0),
        0,
      )
    : NaN;

const secondOf = (text: string): number => (TIME.test(text) ? Math.floor(Date.parse(text) / 1000) : NaN);

const isScalar = (value: unknown): value is string | number => typeof value === "string" || typeof value === "number";

/** `keys` are the names of the field and of its parent. */
export function isEquivalent(applied: unknown, live: unknown, keys: readonly string[]): boolean {
  if (!isScalar(applied) || !isScalar(live)) return applied === live;
  const isQuantity = keys.some((key) => /^(requests|limits|hard|sizeLimit|divisor)$/.test(key));
  return [String, ...(isQuantity ? [amountOf] : [lengthOf, secondOf])].some(
    (read) => read(String(applied)) === read(String(live)),
  );
}

/** A value that Go leaves out when it writes an object. */
export const isEmpty = (value: unknown): boolean =>
  Array.isArray(value) ? value.length === 0 : isData(value) ? Object.values(value).every(isEmpty) : !value;
