import { CoppiceError } from "../../lib/errors";
import { componentOf, groupOf, type KubeObject, nameOf } from "../../lib/objects";
import { type Patience, persevere } from "../../lib/progress";
import { awaitGone, awaitReady } from "../../lib/readiness";
import { withCertificatesFor } from "../bootstrap-cluster/install";
import { serviceObjects } from "../cluster-api/objects";
import type { Side } from "../cluster/infrastructure/types";
import type { Cluster } from "../cluster/model";

/** The services themselves, without their certificates. */
const liveServices = (cluster: Cluster, { kube, host }: Side): Promise<KubeObject[]> =>
  kube.live(serviceObjects([cluster], host).filter((item) => groupOf(item) !== "cert-manager.io"));

/** Stops Ironic and its like, and waits until their pods are gone. */
export async function stopServices(cluster: Cluster, side: Side, patience: Patience): Promise<void> {
  const ours = (await liveServices(cluster, side)).filter(componentOf);
  await side.kube.delete(ours, "--cascade=foreground");
  await awaitGone(side.kube, `the services of ${side.kube.name} to stop`, ours, patience);
}

/** Starts them on one side, only after they have stopped on the other: two Ironics would fight over the hosts. */
export async function runServicesOn(
  cluster: Cluster,
  side: Side,
  other: Side | undefined,
  patience: Patience,
): Promise<void> {
  const [foreign] = (await liveServices(cluster, side)).filter((item) => !componentOf(item));
  if (foreign) throw new CoppiceError(`${side.kube.name} already has ${nameOf(foreign)}, which is not this stack's.`);
  if (other) await stopServices(cluster, other, patience);
  const objects = await withCertificatesFor(side, serviceObjects([cluster], side.host));
  await persevere("the operators to accept their services", patience, () => side.kube.apply(objects));
  await awaitReady(side.kube, `the services of ${side.kube.name}`, objects, patience);
}
