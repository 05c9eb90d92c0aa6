// What has drifted, from what was observed.
import { sha256, when } from "../../lib/data";
import { asKind, groupOf, idOf, isCrd, type KubeObject } from "../../lib/objects";
import { isAutoscaled, isPool } from "../cluster/machines";
import type { Drift } from "../model/drift";
import { type Difference, differencesOf, isUnder, sinceApply } from "./differences";
import { isIgnored, isOptedOut } from "./helm";
import type { Pair, Seen } from "./observe";

/** Drift with all that a repair needs. It holds Secrets' values, and is never printed. */
export interface Finding extends Pair, Pick<Drift, "cluster" | "state"> {
  readonly differences: readonly Difference[];
  readonly controllerFields?: readonly string[];
  /** The HelmRelease that installed it. */
  readonly release?: KubeObject;
}

/** What Flux sets comes from Git or a chart, and it would set it again. */
const FLUX = ["kustomize-controller", "helm-controller"];

const isByFlux = ({ by }: Difference): boolean => by.length > 0 && by.every((manager) => FLUX.includes(manager));

const withAutoscaler = (item: Seen["objects"][number]): typeof item =>
  item.live && isPool(item.object) && isAutoscaled(item.object, item.live)
    ? { ...item, controllerFields: [...item.controllerFields, "spec.replicas"] }
    : item;

export function findingsIn({ cluster, objects, charts }: Seen): Finding[] {
  const doomed = objects.flatMap(({ live }) =>
    live?.kind === "Namespace" && live.metadata.deletionTimestamp ? live.metadata.name : [],
  );
  function findingOf(pair: Pair, compare: (live: KubeObject) => Difference[]): Finding[] {
    const { live } = pair;
    if (!live || live.metadata.deletionTimestamp || doomed.includes(live.metadata.namespace ?? ""))
      return [{ ...pair, cluster, state: live ? "deleting" : "missing", differences: [] }];
    const differences = compare(live).filter((item) => !isByFlux(item));
    return when(differences.length > 0, { ...pair, cluster, state: "changed", differences });
  }

  // Two components may apply one object with different labels, and then the later apply counts.
  const byId = new Map<string, Finding[]>();
  for (const item of objects.map(withAutoscaler)) {
    const found = findingOf(item, (live) =>
      sinceApply(item.object, item.answer, live).filter(
        (difference) => !item.controllerFields.some((path) => isUnder(difference, path.split("."))),
      ),
    );
    if (found.length === 0 || !byId.has(idOf(item.object))) byId.set(idOf(item.object), found);
  }
  const inCharts = charts
    .filter(({ release, object, live }) => !isIgnored(release, object) && !isOptedOut(live))
    .flatMap((item) =>
      findingOf(item, (live) =>
        differencesOf(item.object, live).filter((difference) => !isIgnored(item.release, item.object, difference)),
      ),
    );
  return [...[...byId.values()].flat(), ...inCharts];
}

export function defines(crd: KubeObject, item: KubeObject): boolean {
  const spec = asKind(crd, "CustomResourceDefinition")?.spec;
  return spec?.names?.kind === item.kind && spec.group === groupOf(item);
}

/**
 * The state has only a digest of each release's CRDs. Where that is the digest of today's, they were all applied, and
 * one that is not served has been deleted.
 */
export function missingCrds(
  { cluster, served }: Seen,
  release: readonly KubeObject[],
  digest: string | undefined,
): Finding[] {
  const crds = release.filter(isCrd);
  const names = new Set(served.map(({ plural, group }) => `${plural}.${group}`));
  const gone = crds.filter(({ metadata }) => !names.has(metadata.name));
  if (gone.length === 0 || sha256(JSON.stringify(crds)) !== digest) return [];
  return gone.map((object) => ({
    cluster,
    object,
    live: undefined,
    isServed: true,
    state: "missing",
    differences: [],
  }));
}
