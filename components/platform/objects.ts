import { componentOf, type KubeObject } from "../../lib/objects";
import type { ReleaseName } from "../../lib/releases";
import { placeholders, type Reveal } from "../../lib/secrets";
import { noUpstream, type Upstream } from "../../lib/upstream";
import { cloudControllerObjects, cniObjects } from "../cluster/addons";
import { isControlPlaneCheck } from "../cluster/health-checks";
import { allClusterObjects } from "../cluster/objects";
import { adminObjects } from "../cluster/security/oidc";
import { type Installation, providerInstallations, serviceObjects } from "../cluster-api/objects";
import { backupObjects } from "../etcd-backup/objects";
import { type FluxContext, fluxObjects } from "../flux/objects";
import { guardObjects } from "../management-cluster/guard";
import type { Cluster } from "../model/cluster";
import type { RenderedCluster } from "../model/rendered";
import { clustersOf, type Stack } from "../model/stack";
import { nodeAnnotationObjects } from "../node-annotations/objects";
import { recordObjects } from "../plan/record";
import { unitsOf } from "../units/objects";

/** Every object of a stack. `up` applies exactly this, and `render` prints it. */
export interface Rendered {
  readonly management: RenderedCluster;
  readonly workloads: RenderedCluster[];
  readonly flux: KubeObject[];
  readonly providers: Installation[];
  readonly services: KubeObject[];
  /** The guard, and the record of what is installed. */
  readonly platform: KubeObject[];
}

export const fluxContextOf = ({ settings, management }: Stack, reveal: Reveal): FluxContext => ({
  settings: settings.flux,
  domain: management.settings.network.domain,
  proxy: management.proxy,
  ca: management.site.extraCaCerts,
  reveal,
});

async function renderCluster(
  stack: Stack,
  cluster: Cluster,
  upstream: Upstream,
  reveal: Reveal,
): Promise<RenderedCluster> {
  return {
    cluster,
    objects: await allClusterObjects(cluster, reveal),
    units: await unitsOf(cluster, stack.settings.flux, reveal),
    essentials: {
      calico: await cniObjects(cluster, upstream),
      "cloud-controller": await cloudControllerObjects(cluster, upstream, reveal),
      oidc: adminObjects(cluster),
    },
    backup: backupObjects(cluster, reveal),
    nodeAnnotations: await nodeAnnotationObjects(cluster, upstream),
  };
}

/** Also names the upstream releases that the stack uses. */
export async function renderStack(
  stack: Stack,
  source: Upstream,
  reveal: Reveal,
): Promise<Rendered & { releases: ReleaseName[] }> {
  const used = new Set<ReleaseName>(["flux"]);
  const upstream: Upstream = (name, adapt) => {
    used.add(name);
    return source(name, adapt);
  };
  const { management } = stack;
  const clusters = clustersOf(stack);
  const rendered = {
    flux: await fluxObjects("in-cluster", fluxContextOf(stack, reveal), source),
    providers: await providerInstallations(
      { clusters, proxy: management.proxy, ca: management.site.extraCaCerts, reveal },
      upstream,
    ),
    services: serviceObjects(clusters, "management"),
    management: await renderCluster(stack, management, upstream, reveal),
    workloads: await Promise.all(stack.workloads.map((cluster) => renderCluster(stack, cluster, upstream, reveal))),
  };
  const releases = [...used];
  return {
    ...rendered,
    releases,
    platform: [...guardObjects(management.name), ...recordObjects(clusters, stack.settings.flux, releases)],
  };
}

/** Leaves out the health checks of some clusters' control planes. */
export const withoutChecks = (objects: readonly KubeObject[], clusters: readonly string[]): KubeObject[] =>
  objects.filter((item) => !(isControlPlaneCheck(item) && clusters.includes(item.metadata.namespace ?? "")));

/** The objects that live in a cluster itself, beside its nodes. */
export const objectsInside = ({ essentials, backup, nodeAnnotations, units }: RenderedCluster): KubeObject[] => [
  ...Object.values(essentials).flat(),
  ...backup,
  ...nodeAnnotations,
  ...units.flatMap(({ inside = [] }) => inside),
];

/** All that lives in the management cluster. */
export function managementObjects({
  management,
  workloads,
  flux,
  providers,
  services,
  platform,
}: Rendered): KubeObject[] {
  return [
    ...flux,
    ...providers.flatMap(({ objects }) => objects),
    ...platform,
    ...services,
    ...objectsInside(management),
    ...[management, ...workloads].flatMap(({ objects, units }) => [
      ...objects,
      ...units.flatMap((unit) => unit.objects),
    ]),
  ];
}

/** The management cluster's own objects with placeholders for secrets: what `plan` compares. */
export const ownObjects = async (stack: Stack): Promise<KubeObject[]> =>
  managementObjects(await renderStack(stack, noUpstream, placeholders)).filter(componentOf);
