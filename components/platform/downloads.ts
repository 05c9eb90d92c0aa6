import { unique, when } from "../../lib/data";
import { imagesOf } from "../../lib/pods";
import { IMAGES, type ReleaseName } from "../../lib/releases";
import { placeholders } from "../../lib/secrets";
import type { Upstream } from "../../lib/upstream";
import { storeOf } from "../cluster/backup-store";
import { poolsOf } from "../model/cluster";
import { KIND_IMAGE } from "../model/settings/bootstrap";
import { bootstrapHostOf, clustersOf, type Stack } from "../model/stack";
import { bootstrapUnits } from "../units/objects";
import { orderUnits } from "../units/order";
import { managementObjects, objectsInside, renderStack } from "./objects";

export interface Downloads {
  readonly releases: ReleaseName[];
  /** With their registries, as skopeo and crane take them. */
  readonly images: string[];
  /** What nodes and controllers fetch that is neither a release nor an image. */
  readonly other: string[];
}

function qualified(image: string): string {
  if (!image.includes("/")) return `docker.io/library/${image}`;
  return /^([^/]*[.:][^/]*|localhost)\//.test(image) ? image : `docker.io/${image}`;
}

/** Everything that a stack gets from outside the site. */
export async function downloadsOf(stack: Stack, upstream: Upstream): Promise<Downloads> {
  const rendered = await renderStack(stack, upstream, placeholders);
  const { bootstrap, flux } = stack.settings;
  const clusters = clustersOf(stack);
  const parts = clusters.flatMap((cluster) => [
    cluster.infrastructure.downloads(cluster),
    ...poolsOf(cluster).map((pool) => cluster.distribution.downloads(cluster, pool)),
    {
      images: [
        ...when(cluster.endpoint.type === "virtualIp", IMAGES.kubeVip),
        ...when(storeOf(cluster), IMAGES.rclone),
      ],
      other: [],
    },
  ]);
  const units = [bootstrap.units, ...clusters.map(({ settings }) => settings.units)].flatMap(
    (group) => orderUnits(group).ordered,
  );
  const temporary = (await bootstrapUnits(stack, placeholders)).flatMap(({ objects }) => objects);
  const images = [
    ...imagesOf([...managementObjects(rendered), ...rendered.workloads.flatMap(objectsInside), ...temporary]),
    // kind's node image holds the images of the cluster that it runs.
    ...when(bootstrapHostOf(stack) === "kind", bootstrap.image ?? KIND_IMAGE),
    ...parts.flatMap((part) => part.images ?? []),
  ];
  const other = [
    ...parts.flatMap((part) => part.other ?? []),
    ...units.flatMap(([, { helm, kustomization }]) =>
      helm
        ? `Chart ${helm.chart} ${helm.version} from ${helm.repository}, and its images`
        : when(kustomization, `Repository ${kustomization?.url ?? ""}, and its images`),
    ),
    ...when(flux.sync, `Repository ${flux.sync?.url ?? ""}, and its images`),
  ];
  return { releases: rendered.releases, images: unique(images.map(qualified)).sort(), other: unique(other) };
}
