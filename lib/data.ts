import { createHash } from "node:crypto";

export type Data = Record<string, unknown>;

export const isData = (value: unknown): value is Data =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The value at a path, or undefined where the path ends early. */
export const dig = (value: unknown, ...path: readonly PropertyKey[]): unknown =>
  path.reduce<unknown>(
    (at, key) => (typeof at === "object" && at !== null ? (at as Record<PropertyKey, unknown>)[key] : undefined),
    value,
  );

/** For a field that should hold a number, and that a patch may have given as text. */
export const numberOr = (value: unknown, fallback: number): number => Number(value ?? fallback);

export const mapValues = <A, B>(
  map: Readonly<Record<string, A>>,
  to: (value: A, key: string) => B,
): Record<string, B> => Object.fromEntries(Object.entries(map).map(([key, value]) => [key, to(value, key)]));

export const pick = <A>(map: Readonly<Record<string, A>>, keep: (key: string) => boolean): Record<string, A> =>
  Object.fromEntries(Object.entries(map).filter(([key]) => keep(key)));

/** Entries in key order, so that reordering a stack file changes no list that Cluster API compares. */
export const sortedEntries = <A>(map: Readonly<Record<string, A>>): [string, A][] =>
  Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));

export const unique = <T>(items: readonly T[]): T[] => [...new Set(items)];

export const when = <T>(condition: unknown, ...items: T[]): T[] => (condition ? items : []);

export type KeyOfAny<T> = T extends unknown ? keyof T : never;

export type ValueOfAny<T, Key> = T extends unknown ? (Key extends keyof T ? T[Key] : never) : never;

/** The keys, at any depth, that `T` has and `Wanted` has not. */
type UnknownKeys<T, Wanted> = unknown extends Wanted
  ? never
  : T extends readonly (infer Item)[]
    ? UnknownKeys<Item, ValueOfAny<Wanted, number>>
    : T extends object
      ? [KeyOfAny<Wanted>] extends [never]
        ? never
        : {
            [Key in keyof T]-?: Key extends KeyOfAny<Wanted> ? UnknownKeys<T[Key], ValueOfAny<Wanted, Key>> : Key;
          }[keyof T]
      : never;

/**
 * `T`, if it has no key that `Wanted` lacks. TypeScript itself refuses such a key only in a literal that stands right
 * there, and not in one that comes through a variable, a spread, a callback or a generic function.
 */
export type Exact<T, Wanted> = T &
  NoInfer<[UnknownKeys<T, Wanted>] extends [never] ? unknown : { unknownField: UnknownKeys<T, Wanted> }>;

/** `Wanted` is inferred from where the result goes, so that a wrong field is refused here too. */
export const nonEmpty = <T extends object, Wanted = T>(
  value: Exact<T, Wanted> & NoInfer<Wanted>,
): Wanted | undefined => (Object.values(value).some((item) => item !== undefined) ? value : undefined);

/** A copy without undefined values. */
export const plain = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

/** Maps merge; anything else, a frozen map, and any key in `whole`, is replaced by the nearer value. */
export function merge(far: unknown, near: unknown, whole: readonly string[] = []): unknown {
  if (near === undefined) return far;
  if (!isData(far) || !isData(near) || Object.isFrozen(near)) return near;
  // A user's key may be `constructor`, which every object inherits.
  const own = (map: Data, key: string): unknown => (Object.hasOwn(map, key) ? map[key] : undefined);
  return mapValues({ ...far, ...near }, (_, key) =>
    whole.includes(key) ? (own(near, key) ?? own(far, key)) : merge(own(far, key), own(near, key), whole),
  );
}

export const sortKeys = <T>(value: T): T =>
  JSON.parse(
    JSON.stringify(value, (_, item: unknown) => (isData(item) ? Object.fromEntries(sortedEntries(item)) : item)),
  ) as T;

export const sha256 = (content: string | Buffer): string => createHash("sha256").update(content).digest("hex");

/** A short hash of data that does not depend on the order of keys. */
export const fingerprint = (value: unknown): string => sha256(JSON.stringify(sortKeys([value]))).slice(0, 10);

export const base64 = (text: string): string => Buffer.from(text).toString("base64");

export const fromBase64 = (encoded: string): string => Buffer.from(encoded, "base64").toString();

export const lines = (...items: readonly string[]): string => items.map((line) => `${line}\n`).join("");

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`;

/** Puts values in place of their placeholders. */
export const fillIn = (text: string, values: Readonly<Record<string, string>>): string =>
  Object.entries(values).reduce((filled, [key, value]) => filled.replaceAll(key, value), text);

/** The data that has a value at a path, and nothing else. */
export const nested = (path: readonly string[], value: unknown): Data =>
  path.reduceRight((inner, key) => ({ [key]: inner }), value) as Data;

/** A copy that has nothing at a path. It shares the rest with the original. */
export function without(value: unknown, [key, ...rest]: readonly PropertyKey[]): unknown {
  if (!isData(value) || typeof key !== "string" || !Object.hasOwn(value, key)) return value;
  return rest.length === 0 ? pick(value, (other) => other !== key) : { ...value, [key]: without(value[key], rest) };
}
