import { CoppiceError } from "../../lib/errors";
import { idOf, type KubeObject } from "../../lib/objects";
import { placeholders } from "../../lib/secrets";
import type { Upstream } from "../../lib/upstream";
import type { RenderedCluster } from "../model/rendered";
import { clustersOf, type Stack } from "../model/stack";
import { isManifest } from "../units/manifests";
import { pathText } from "./issues";
import { managementObjects, objectsInside, renderStack } from "./objects";

function clashesIn({ cluster, units }: RenderedCluster, all: readonly KubeObject[]): string[] {
  const owners = new Map(all.filter((item) => !isManifest(item)).map((item) => [idOf(item), "Coppice itself"]));
  return units.flatMap(({ name, inside = [] }) =>
    inside.filter(isManifest).flatMap((item) => {
      const owner = owners.get(idOf(item));
      owners.set(idOf(item), owner ?? `the unit ${name}`);
      const path = pathText([...cluster.path, "units", name, "manifests"]);
      return owner === undefined ? [] : `${path}: ${idOf(item)} is already applied by ${owner}; take it out`;
    }),
  );
}

/** Refuses an object that has two owners: each would undo the other's fields, and delete it on leaving. */
export async function requireOneOwner(stack: Stack, upstream: Upstream): Promise<void> {
  const units = clustersOf(stack).flatMap(({ settings }) => Object.values(settings.units));
  if (units.every(({ manifests }) => manifests === undefined)) return;
  const rendered = await renderStack(stack, upstream, placeholders);
  const clashes = [
    ...clashesIn(rendered.management, managementObjects(rendered)),
    ...rendered.workloads.flatMap((workload) => clashesIn(workload, objectsInside(workload))),
  ];
  if (clashes.length > 0) throw new CoppiceError(clashes.join("\n"));
}
