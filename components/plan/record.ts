import { type Data, dig, fingerprint, mapValues, nonEmpty, plain } from "../../lib/data";
import { asKind, configMap, type KubeObject, nameOf, ownedBy, type Strings } from "../../lib/objects";
import type { ReleaseName } from "../../lib/releases";
import type { Window } from "../../lib/window";
import { parseDocuments, parseYaml, toYaml } from "../../lib/yaml";
import { releaseNamed } from "../cluster/releases";
import { readDirectory } from "../flux/directory";
import { type Cluster, waveNumberOf } from "../model/cluster";
import type { FluxSettings } from "../model/settings/flux";

// This file defines a stored format. `deployed` and a saved `render --own` hold the record, and an earlier Coppice
// wrote neither `cluster.NAME` nor `flux.deletes`.

const RECORD = { name: "coppice-stack", namespace: "kube-system" };

export interface ClusterRecord {
  readonly protect?: boolean;
  readonly cni?: string;
  /** The keys of the annotations that labels carry. */
  readonly annotations?: string[];
  readonly provides?: string[];
  readonly wave?: number;
  readonly hold?: true;
  readonly maintenanceWindow?: Window;
  /** Of a workload cluster only. */
  readonly backup?: Cluster["settings"]["backup"];
}

export const releasesHold = (was: ClusterRecord, now: { readonly hold?: boolean }): boolean =>
  Boolean(was.hold) && !now.hold;

export interface StackRecord {
  readonly releases: string[];
  readonly flux: Partial<Pick<FluxSettings, "components" | "managedBy" | "patches">> & {
    /** A hash of each file of `flux.directory`. */
    readonly directory?: Strings;
    /** What its patches take out. A rendering that has this also has the folder's objects. */
    readonly deletes?: string[];
  };
  cluster(name: string): ClusterRecord;
}

/** The objects that patches take out. */
export const deletedBy = (patches: FluxSettings["patches"]): string[] =>
  patches.flatMap(({ patch = "", target }) =>
    parseDocuments(patch, "a patch of Flux")
      .filter((document) => dig(document, "$patch") === "delete")
      .map((document) => (target ? Object.values(target).sort().join(" ") : nameOf(document as KubeObject))),
  );

/** Records what no own object of the management cluster reflects, so that `render --own` and `plan` show it too. */
export function recordObjects(
  clusters: readonly Cluster[],
  { components, controllers, patches, directory, managedBy, lockdown }: FluxSettings,
  releases: readonly ReleaseName[],
): KubeObject[] {
  const data: Data = {
    releases: Object.fromEntries(releases.toSorted().map((name) => [name, releaseNamed(name).version])),
    flux: {
      components,
      controllers,
      managedBy,
      lockdown: lockdown || undefined,
      patches: nonEmpty(patches),
      directory: directory && mapValues(directory.files, fingerprint),
      deletes: directory && deletedBy(readDirectory(directory).patches),
      proxy: clusters[0]?.proxy,
    },
  };
  const hasWaves = clusters.some(({ settings }) => settings.wave !== undefined);
  for (const cluster of clusters) {
    const { name, protect, cni, isManagement, settings } = cluster;
    const provides = cluster.infrastructure.provides?.(cluster);
    data[`cluster.${name}`] = plain({
      protect,
      cni,
      annotations: cluster.carriedAnnotations,
      provides,
      wave: hasWaves && !isManagement ? waveNumberOf(cluster) : undefined,
      waveConcurrency: settings.waveConcurrency,
      hold: settings.hold || undefined,
      maintenanceWindow: settings.maintenanceWindow,
      adminGroups: nonEmpty(settings.oidc?.adminGroups ?? []),
    });
    if (!isManagement) data[`workload.${name}`] = { cni, backup: settings.backup };
  }
  return ownedBy("platform", [configMap(RECORD, mapValues(data, toYaml))]);
}

export const isRecord = ({ kind, metadata }: KubeObject): boolean =>
  kind === "ConfigMap" && metadata.name === RECORD.name && metadata.namespace === RECORD.namespace;

const parsed = new WeakMap<readonly KubeObject[], Data>();

/** The record's entries, parsed. */
export function entriesOf(objects: readonly KubeObject[]): Data {
  const entries =
    parsed.get(objects) ??
    mapValues(asKind(objects.find(isRecord), "ConfigMap")?.data ?? {}, (text) => parseYaml(text, RECORD.name));
  parsed.set(objects, entries);
  return entries;
}

export function recordOf(objects: readonly KubeObject[]): StackRecord {
  const entries = entriesOf(objects);
  const entry = (key: string): Data => (entries[key] ?? {}) as Data;
  return {
    releases: Object.keys(entry("releases")),
    flux: entry("flux"),
    cluster: (name) => ({ ...entry(`workload.${name}`), ...entry(`cluster.${name}`) }),
  };
}
