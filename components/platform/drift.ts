import { base64, mapValues } from "../../lib/data";
import { forApply, idOf, type KubeObject, type Strings } from "../../lib/objects";
import type { Applied } from "../drift/applied";
import { type Decision, decideRepairs } from "../drift/decide";
import { findingsIn, missingCrds } from "../drift/detect";
import type { Observation } from "../drift/observe";
import type { RenderedCluster } from "../model/rendered";
import type { Deployed } from "./deployed";
import { managementObjects, objectsInside, type Rendered } from "./objects";
import type { Reviewed } from "./review";
import { updateMarker } from "./unfinished";

/** What Pulumi's state knows. */
export interface Recorded {
  readonly deployed: Deployed | undefined;
  readonly applied: readonly Applied[];
  /** What each step printed, by its name. */
  readonly printed: Strings;
}

/** Gives a Secret what its cluster's `look-up` step found in the cloud, as `up` does. */
function filledIn(item: KubeObject, lookedUp: string | undefined): KubeObject {
  if (lookedUp === undefined || !item.stringData) return forApply(item);
  const values = Object.entries(JSON.parse(lookedUp) as Strings);
  const data = mapValues(item.stringData as Strings, (text) =>
    base64(values.reduce((filled, [key, value]) => filled.replaceAll(key, value), text)),
  );
  return { ...forApply(item), data };
}

/** What `up` would apply today, by cluster and ID. */
export function wantedToday(rendered: Rendered, { deployed, printed }: Recorded) {
  const index = new Map<string, KubeObject[]>();
  const add = ({ cluster: { name } }: RenderedCluster, objects: readonly KubeObject[]): void => {
    for (const item of objects) {
      const key = `${name} ${idOf(item)}`;
      index.set(key, [...(index.get(key) ?? []), filledIn(item, printed[`${name}/look-up`])]);
    }
  };
  add(rendered.management, [...managementObjects(rendered), ...(deployed ? [updateMarker(deployed)] : [])]);
  for (const workload of rendered.workloads) add(workload, objectsInside(workload));
  return (cluster: string, id: string): readonly KubeObject[] => index.get(`${cluster} ${id}`) ?? [];
}

/** A cluster's releases, by the names of the steps that apply their CRDs. Git keeps those of a Flux that it manages. */
function releasesIn(name: string, rendered: Rendered, { applied }: Recorded): [string, readonly KubeObject[]][] {
  const found = [rendered.management, ...rendered.workloads].find(({ cluster }) => cluster.name === name);
  const own = Object.entries({ ...found?.essentials, kyverno: found?.nodeAnnotations ?? [] });
  if (found !== rendered.management) return own;
  const flux = applied.some(({ isHandedOver }) => isHandedOver) ? [] : rendered.flux;
  const providers = rendered.providers.map(({ release, objects }): [string, KubeObject[]] => [release, objects]);
  return [...own, ["flux", flux], ...providers];
}

/** Says what has drifted in a stack's clusters, and what `coppice start` does about it. `plan` asks the same. */
export function judgeDrift(
  { clusters }: Observation,
  recorded: Recorded,
  management: string,
  { objects, rendered, live }: Omit<Reviewed, "plan">,
): Decision[] {
  const findings = clusters.flatMap((seen) => [
    ...(rendered ? releasesIn(seen.cluster, rendered, recorded) : []).flatMap(([release, items]) =>
      missingCrds(seen, items, recorded.printed[`${seen.cluster}/crds/${release}`]?.trim()),
    ),
    ...findingsIn(seen),
  ]);
  if (findings.length === 0) return [];
  return decideRepairs(findings, {
    management: clusters.find(({ cluster }) => cluster === management),
    today: rendered && wantedToday(rendered, recorded),
    own: objects,
    live,
  });
}
