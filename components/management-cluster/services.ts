import { CoppiceError } from "../../lib/errors";
import { componentOf, groupOf, type KubeObject, nameOf } from "../../lib/objects";
import { retry, type Timeout } from "../../lib/progress";
import { awaitGone, awaitReady } from "../../lib/readiness";
import { withCertificatesFor } from "../bootstrap-cluster/install";
import { serviceObjects } from "../cluster-api/objects";
import type { Cluster } from "../model/cluster";
import type { Side } from "../model/lifecycle";

/** The services themselves, without their certificates. */
const liveServices = (cluster: Cluster, { kube, host }: Side): Promise<KubeObject[]> =>
  kube.live(serviceObjects([cluster], host).filter((item) => groupOf(item) !== "cert-manager.io"));

/** Stops Ironic and its like, and waits until their pods are gone. */
export async function stopServices(cluster: Cluster, side: Side, timeout: Timeout): Promise<void> {
  const ours = (await liveServices(cluster, side)).filter(componentOf);
  await side.kube.delete(ours, { cascade: "foreground" });
  await awaitGone(side.kube, `the services of ${side.kube.name} to stop`, ours, timeout);
}

/** Starts them on one side, only after they have stopped on the other: two Ironics would fight over the hosts. */
export async function runServicesOn(
  cluster: Cluster,
  side: Side,
  other: Side | undefined,
  timeout: Timeout,
): Promise<void> {
  const [foreign] = (await liveServices(cluster, side)).filter((item) => !componentOf(item));
  if (foreign) throw new CoppiceError(`${side.kube.name} already has ${nameOf(foreign)}, which is not this stack's.`);
  if (other) await stopServices(cluster, other, timeout);
  const objects = await withCertificatesFor(side, serviceObjects([cluster], side.host));
  await retry("the operators to accept their services", timeout, () => side.kube.apply(objects));
  await awaitReady(side.kube, `the services of ${side.kube.name}`, objects, timeout);
}
