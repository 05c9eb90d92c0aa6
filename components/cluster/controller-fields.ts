// The fields that Coppice sets when it creates an object, and that a controller owns from then on.
import { type Data, dig, merge, nested } from "../../lib/data";
import type { Kube } from "../../lib/kube/types";
import { idOf, type KubeObject } from "../../lib/objects";
import { traitsOfKind } from "./infrastructure";

const fieldsOf = ({ kind }: KubeObject): string[][] =>
  (traitsOfKind(kind).controllerFields ?? []).map((path) => path.split("."));

/** Their live values, by the ID of each of the objects that exists. */
export async function controllerValues(kube: Kube, objects: readonly KubeObject[]): Promise<Record<string, Data>> {
  const live = await kube.live(objects.filter((item) => fieldsOf(item).length > 0));
  return Object.fromEntries(
    live.map((item) => [
      idOf(item),
      fieldsOf(item).reduce<Data>((all, path) => merge(all, nested(path, dig(item, ...path))) as Data, {}),
    ]),
  );
}

/** The objects as they can be applied without setting any of those fields back. */
export async function withControllerValues(kube: Kube, objects: readonly KubeObject[]): Promise<KubeObject[]> {
  const values = await controllerValues(kube, objects);
  return objects.map((item) => merge(item, values[idOf(item)] ?? {}) as KubeObject);
}

/** The object as a recovery creates or restores it. */
export const forRecovery = (item: KubeObject): KubeObject =>
  merge(item, traitsOfKind(item.kind).inRecovery?.(item) ?? {}) as KubeObject;
