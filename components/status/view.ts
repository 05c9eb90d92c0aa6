// Reads a cluster in one round of parallel lists.
import { unique } from "../../lib/data";
import { messageOf } from "../../lib/errors";
import { findType } from "../../lib/kube/discovery";
import type { Kube } from "../../lib/kube/types";
import { idOf, type KubeObject, typeOf } from "../../lib/objects";

/** A type as `typeOf` spells it, and a namespace, which may be `*`. */
export type Want = readonly [type: string, namespace: string | undefined];

export const wantOf = (item: KubeObject): Want => [typeOf(item), item.metadata.namespace];

/** Beyond this many, one list of all namespaces is cheaper. Below, it would also fetch all that the users run. */
const MAX_NAMESPACES = 3;

export class View {
  private readonly byId: Map<string, KubeObject>;
  private readonly byNamespace = new Map<string | undefined, KubeObject[]>();

  constructor(
    readonly objects: readonly KubeObject[],
    /** Why a type could not be listed. Its objects are unknown, which is not the same as absent. */
    readonly failures: ReadonlyMap<string, string> = new Map(),
  ) {
    this.byId = new Map(objects.map((item) => [idOf(item), item]));
    for (const item of objects) {
      const { namespace } = item.metadata;
      if (!this.byNamespace.get(namespace)?.push(item)) this.byNamespace.set(namespace, [item]);
    }
  }

  find(wanted: KubeObject): KubeObject | undefined {
    return this.byId.get(idOf(wanted));
  }

  in(namespace: string | undefined): readonly KubeObject[] {
    return this.byNamespace.get(namespace) ?? [];
  }

  knows(...types: string[]): boolean {
    return types.every((type) => !this.failures.has(type));
  }
}

/**
 * Throws if nothing can be read. One type may fail alone, as when its conversion webhook is down, and then the rest
 * shows why. A type that the API does not serve has no objects.
 */
export async function look(kube: Kube, wants: readonly Want[]): Promise<View> {
  const served = await kube.discover();
  const types = unique(wants.map(([type]) => type)).filter((type) => findType(served, type));
  const failures = new Map<string, string>();
  const lists = types.map(async (type) => {
    const named = unique(wants.filter((want) => want[0] === type).map(([, namespace]) => namespace));
    const namespaces = named.length > MAX_NAMESPACES || named.includes("*") ? ["*"] : named;
    try {
      return (await Promise.all(namespaces.map((namespace) => kube.list(type, { namespace })))).flat();
    } catch (error) {
      if (failures.set(type, messageOf(error)).size === types.length) throw error;
      return [];
    }
  });
  return new View((await Promise.all(lists)).flat(), failures);
}
