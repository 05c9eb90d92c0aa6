// The types of Kubernetes objects, by the name of their kind. Nothing here exists at run time.
import type { CoreKinds } from "./core-kinds";
import type { KeyOfAny, ValueOfAny } from "./data";

/** Each crds.generated.ts adds the kinds of its subject. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- only an interface can be added to
export interface Kinds extends CoreKinds {}

export type Kind = keyof Kinds;

export type ApiVersionOf<K extends Kind> = Kinds[K]["apiVersion"];

export type KindInGroup<Group extends string> = {
  [K in Kind]: ApiVersionOf<K> extends `${Group}/${string}` ? K : never;
}[Kind];

/** What an object has beside its apiVersion, kind and metadata. */
export type Body<K extends Kind> = K extends Kind ? Omit<Kinds[K], "apiVersion"> : never;

type Child<T, Key extends string> = Key extends `${infer List}[]`
  ? Child<T, List> extends readonly (infer Item)[]
    ? Item
    : never
  : Exclude<ValueOfAny<T, Key>, undefined>;

type At<T, Path extends string> = Path extends `${infer Key}.${infer Rest}` ? At<Child<T, Key>, Rest> : Child<T, Path>;

/** The type of a field, such as `Field<"Pod", "spec.containers[].env">`. Nothing fits a path that does not exist. */
export type Field<K extends Kind, Path extends string> = At<Kinds[K], Path>;

/**
 * A type as it is read: every field may be missing, because a controller has yet to set it, a patch has removed it or
 * an earlier release did not write it. A union becomes one type with the fields of all its members.
 */
export type Observed<T> = unknown extends T
  ? unknown
  : [T] extends [readonly (infer Item)[]]
    ? Observed<Item>[]
    : [T] extends [object]
      ? string extends keyof T
        ? T
        : { [Key in KeyOfAny<T>]?: Observed<Exclude<ValueOfAny<T, Key>, undefined>> }
      : T;

/** A type in which any field may be left out, or be null. */
export type Removable<T> = T extends readonly unknown[]
  ? T
  : T extends object
    ? { [Key in keyof T]?: Removable<T[Key]> | null }
    : T;
