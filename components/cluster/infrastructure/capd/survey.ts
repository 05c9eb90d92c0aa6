import { containersOf, lookUpImage } from "../../../../lib/docker";
import { isKind, type KubeObject } from "../../../../lib/objects";
import { type Problem, problemIf, warningIf } from "../../../../lib/schema";
import type { Cluster } from "../../../model/cluster";
import type { Survey } from "../../../model/lifecycle";

const ADVICE = {
  image: "kind publishes kindest/node for only some patch versions: set a version that has one, or name another image",
  loadBalancerImage: "Name a repository that has the image haproxy with that tag",
};

/** By image, the setting that names it. They are read from the objects, since a patch may have changed them. */
function imagesOf(cluster: string, objects: readonly KubeObject[]): Map<string, keyof typeof ADVICE> {
  const images = new Map<string, keyof typeof ADVICE>();
  for (const item of objects.filter(({ metadata }) => metadata.namespace === cluster)) {
    const node = isKind(item, "DevMachineTemplate") && item.spec?.template?.spec?.backend?.docker?.customImage;
    const balancer = isKind(item, "DevCluster") && item.spec?.backend?.docker?.loadBalancer;
    if (node) images.set(node, "image");
    if (balancer && balancer.imageRepository && balancer.imageTag)
      images.set(`${balancer.imageRepository}/haproxy:${balancer.imageTag}`, "loadBalancerImage");
  }
  return images;
}

/** Whether the engine can get each image that is new to a cluster. CAPD would otherwise try until the timeout. */
export async function survey(clusters: readonly Cluster[], { deployed, wanted }: Survey): Promise<Problem[]> {
  // An update may run on any machine, and only the cluster's own engine knows which images it has.
  const management = deployed.find(({ isManagement }) => isManagement);
  if (management && (await containersOf(management.name).catch(() => [])).length === 0) return [];

  const [objects, before] = [await wanted(), deployed.flatMap((cluster) => cluster.objects)];
  const added = clusters.flatMap(({ name, path }) => {
    const known = imagesOf(name, before);
    return [...imagesOf(name, objects)]
      .filter(([image]) => !known.has(image))
      .map(([image, key]) => ({ image, key, path }));
  });
  const distinct = added.filter(({ image }, index) => added.findIndex((other) => other.image === image) === index);
  const problems = distinct.map(async ({ image, key, path }) => {
    const { found, reason } = await lookUpImage(image);
    const at = [...path, "capd", key];
    return [
      ...problemIf(found === "no", at, `Docker cannot pull ${image} (${reason}). ${ADVICE[key]}`),
      ...warningIf(found === "unknown", at, `could not check that ${image} exists: ${reason}`),
    ];
  });
  return (await Promise.all(problems)).flat();
}
