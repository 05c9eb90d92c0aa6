// Gathers all that a report is made from. It never writes, and never throws for what a cluster does.
import { mapConcurrently } from "../../lib/concurrency";
import type { Access } from "../../lib/credentials";
import { fingerprint, fromBase64, when } from "../../lib/data";
import { messageOf } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { asKind, type KubeObject } from "../../lib/objects";
import { explainSilence } from "../cluster/halt";
import { isPool, typesFor } from "../cluster/machines";
import type { Snapshot } from "../etcd-backup/snapshots";
import { FLUX_NAMESPACE } from "../flux/components";
import { type MoveRecord, readRecord } from "../management-cluster/record";
import type { Cluster } from "../model/cluster";
import { backupWants } from "./backups";
import type { Expected } from "./expected";
import { look, type View, type Want, wantOf } from "./view";

export type Outcome<T> = { value: T; error?: undefined } | { value?: undefined; error: string };

export const outcomeOf = <T>(work: Promise<T>): Promise<Outcome<T>> =>
  work.then(
    (value) => ({ value }),
    (error: unknown) => ({ error: messageOf(error) }),
  );

/** The way to everything outside this process. */
export interface Sources {
  readonly management: string;
  /** By cluster, for those whose API has ever answered. */
  readonly credentials: Readonly<Record<string, Access>>;
  readonly kubes: Readonly<Record<string, Kube>>;
  /** The snapshots in a cluster's bucket, or undefined if it has none. */
  snapshots(cluster: Cluster): Promise<Snapshot[]> | undefined;
}

export interface Managed {
  readonly view: View;
  readonly record: MoveRecord | undefined;
}

/** A field is undefined where there was nothing to ask. */
export interface Observation {
  readonly expected: Expected;
  readonly credentials?: Access;
  /** The management cluster, as far as it concerns the clusters in the report. */
  readonly managed?: Outcome<Managed>;
  readonly inside?: Outcome<View>;
  /** Why its API is silent, where the infrastructure knows. */
  readonly halt?: string;
  readonly snapshots?: Outcome<Snapshot[]>;
  /** The kubeconfig with which Cluster API and Flux reach the cluster. */
  readonly kubeconfig?: Outcome<string | undefined>;
}

/** Clusters at a time. Each takes a few connections, and one that is away holds its place for some seconds. */
const CONCURRENCY = 50;

const FLUX_TYPES = [
  "Kustomization.kustomize.toolkit.fluxcd.io",
  "HelmRelease.helm.toolkit.fluxcd.io",
  "GitRepository.source.toolkit.fluxcd.io",
  "OCIRepository.source.toolkit.fluxcd.io",
];

export const unitNamespaceOf = ({ isManagement, name }: Cluster): string => (isManagement ? FLUX_NAMESPACE : name);

export const isInfrastructureCluster = ({ infrastructure }: Cluster, { kind }: KubeObject): boolean =>
  kind === infrastructure.clusterKind;

function wantsInManagement({ cluster, objects, units }: Expected): Want[] {
  const isWanted = (item: KubeObject): boolean =>
    item.kind === "Cluster" ||
    isInfrastructureCluster(cluster, item) ||
    (cluster.infrastructure.inventory?.concerns(item) ?? false);
  return [
    ...objects.filter(isWanted).map(wantOf),
    ...typesFor(objects.filter(isPool))
      .split(",")
      .map((type): Want => [type, cluster.name]),
    ...units.flatMap((unit) => unit.objects.map(wantOf)),
    ...FLUX_TYPES.map((type): Want => [type, unitNamespaceOf(cluster)]),
  ];
}

const wantsInside = ({ cluster, components }: Expected): Want[] => [
  ["Node", undefined],
  ...components.flatMap(({ objects }) => objects.map(wantOf)),
  ...when<Want>(cluster.distribution.installsCni, ["DaemonSet.apps", "*"]),
  ...when<Want>(cluster.isManagement, ["Deployment.apps", FLUX_NAMESPACE], ["Certificate.cert-manager.io", "*"]),
  ...backupWants(cluster),
];

async function readKubeconfig(kube: Kube, name: string): Promise<string | undefined> {
  const value = asKind(await kube.get("secret", `${name}-kubeconfig`, name), "Secret")?.data?.value;
  return value && fromBase64(value);
}

/** The management cluster is read once, however many clusters it has. */
async function lookAtManagement(kube: Kube, access: Access, fleet: readonly Expected[]): Promise<Managed> {
  const own = fleet.filter(({ cluster }) => cluster.isManagement);
  const [view, record] = await Promise.all([
    look(kube, [...fleet.flatMap(wantsInManagement), ...own.flatMap(wantsInside)]),
    readRecord(kube, access.cluster, fingerprint(access.serverCa)),
  ]);
  return { view, record };
}

export function observeFleet(fleet: readonly Expected[], sources: Sources): Promise<Observation[]> {
  const [kube, access] = [sources.kubes[sources.management], sources.credentials[sources.management]];
  const shared = kube && access && outcomeOf(lookAtManagement(kube, access, fleet));
  return mapConcurrently(fleet, CONCURRENCY, async (expected): Promise<Observation> => {
    const { cluster } = expected;
    const [own, credentials] = [sources.kubes[cluster.name], sources.credentials[cluster.name]];
    const listing = credentials && sources.snapshots(cluster);
    const snapshots = listing && outcomeOf(listing);
    const inside = own && !cluster.isManagement ? outcomeOf(look(own, wantsInside(expected))) : undefined;
    const managed = await shared;
    const itself = managed && (managed.value ? { value: managed.value.view } : { error: managed.error });
    const seen = cluster.isManagement ? itself : await inside;
    return {
      expected,
      credentials,
      managed,
      kubeconfig: kube && credentials && managed?.value && (await outcomeOf(readKubeconfig(kube, cluster.name))),
      inside: seen,
      halt: credentials && seen?.error !== undefined ? await explainSilence(cluster, credentials) : undefined,
      snapshots: await snapshots,
    };
  });
}
