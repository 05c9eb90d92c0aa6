// What a level of settings writes in order to change what it inherits, and not replace it.
import { type Data, isData } from "./data";

/** `{$add: [...]}` stands for the inherited list with these items after it. */
export const ADD = "$add";
/** `{$remove: true}` stands for no value, whatever is inherited. */
export const REMOVE = "$remove";

export const isAddition = (value: unknown): value is Data => isData(value) && Object.hasOwn(value, ADD);
export const isRemoval = (value: unknown): boolean => isData(value) && Object.hasOwn(value, REMOVE);
export const isMarker = (value: unknown): boolean => isAddition(value) || isRemoval(value);

/** It may also be true for mere text. It spares a stack that has none a walk through all its values. */
export const mayHaveMarkers = (value: unknown): boolean => /"\$(add|remove)"/.test(JSON.stringify(value ?? null));

export const itemsOf = (addition: Data): unknown[] => [addition[ADD] ?? []].flat();

/** It stays an addition until it meets a list. */
export function addTo(inherited: unknown, addition: Data): unknown {
  if (inherited === undefined) return addition;
  if (isAddition(inherited)) return { [ADD]: [...itemsOf(inherited), ...itemsOf(addition)] };
  return [...(isRemoval(inherited) ? [] : [inherited].flat()), ...itemsOf(addition)];
}
