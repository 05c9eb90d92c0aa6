// What the stack says should run. Every check starts here, so that what is gone is noticed.
import { when } from "../../lib/data";
import { componentOf, type KubeObject } from "../../lib/objects";
import { isCustom } from "../../lib/waves";
import type { Applied } from "../drift/applied";
import type { Cluster } from "../model/cluster";
import type { RenderedCluster } from "../model/rendered";
import type { Rendered } from "../platform/objects";

/** A release, a service or a unit, by the objects that show whether it works. */
export interface Part {
  readonly name: string;
  readonly objects: KubeObject[];
}

export interface Expected {
  readonly cluster: Cluster;
  /** Its Cluster API objects and its units, which live in the management cluster. */
  readonly objects: KubeObject[];
  readonly units: Part[];
  /** What runs in the cluster itself. */
  readonly components: Part[];
}

/** Starts the name of the component that has what a unit keeps in the cluster itself. */
export const UNIT_PREFIX = "unit/";

export const isWorkload = ({ kind }: KubeObject): boolean => kind === "Deployment" || kind === "DaemonSet";

const HAS_READINESS =
  /^(Certificate|Issuer|MutatingPolicy|Kustomization|HelmRelease|HelmRepository|GitRepository|OCIRepository)$/;

const part = (name: string, objects: readonly KubeObject[]): Part => ({
  name,
  objects: objects.filter(
    (item) => isWorkload(item) || item.kind === "CronJob" || (isCustom(item) && HAS_READINESS.test(item.kind)),
  ),
});

/** Ironic and its like, named after their kind. */
const serviceParts = (services: readonly KubeObject[]): Part[] => {
  const objects = services.filter(isCustom);
  const name = objects.find(({ kind }) => !HAS_READINESS.test(kind))?.kind.toLowerCase() ?? "services";
  return [{ name, objects }];
};

/** `applied` stands in for the upstream releases, where `rendered` had to be made without them. */
export function expectedOf(rendered: Rendered, applied: readonly Applied[] = []): Expected[] {
  const releases = applied.filter(({ object }) => !componentOf(object));
  const shared = [
    part("flux", rendered.flux),
    ...rendered.providers.map(({ release, objects }) => part(release, objects)),
    ...serviceParts(rendered.services),
  ];
  return [rendered.management, ...rendered.workloads].map(
    ({ cluster, objects, units, essentials, backup, nodeAnnotations }: RenderedCluster) => ({
      cluster,
      objects,
      units: units.map((unit) => part(unit.name, unit.objects)),
      components: [
        ...when(cluster.isManagement, ...shared),
        ...Object.entries(essentials).map(([name, items]) => part(name, items)),
        part("kyverno", nodeAnnotations),
        part("backup-job", backup),
        // `status` reads no Secret that it can do without. `plan` reports one that is gone.
        ...units.map(({ name, inside = [] }) => ({
          name: UNIT_PREFIX + name,
          objects: inside.filter(({ kind }) => kind !== "Secret"),
        })),
        part(
          "releases",
          releases.filter((item) => item.cluster === cluster.name).map(({ object }) => object),
        ),
      ].filter((item) => item.objects.length > 0),
    }),
  );
}
