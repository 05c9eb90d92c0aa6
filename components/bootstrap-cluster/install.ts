import { findType } from "../../lib/kube/discovery";
import type { Kube } from "../../lib/kube/types";
import { isCrd, type KubeObject, typeOf, withLabels } from "../../lib/objects";
import { phase, retry, type Timeout } from "../../lib/progress";
import { awaitReady } from "../../lib/readiness";
import { isCustom, waveOf } from "../../lib/waves";
import { certificateSecrets, withInstantCertificates } from "../cluster-api/instant-certificates";
import type { Cluster } from "../model/cluster";
import type { Side } from "../model/lifecycle";
import type { UnitObjects } from "../model/rendered";
import { type Session, timeoutOf } from "../model/session";
import { isManifest, reportsReady } from "../units/manifests";
import { bootstrapUnits } from "../units/objects";
import { bootstrapFlux, bootstrapProviders } from "./objects";
import { applyShared, releaseShared } from "./sharing";

/** Marks a controller that Coppice put in an existing cluster, and so may update. */
const INSTALLED_LABEL = "coppice.dev/bootstrap";

const deploymentsOf = (objects: readonly KubeObject[]): KubeObject[] =>
  objects.filter(({ kind }) => kind === "Deployment");

/** Applies releases in an order that needs no retry, and waits for their controllers unless told not to. */
async function applyReleases(kube: Kube, objects: readonly KubeObject[], timeout: Timeout, wait = true): Promise<void> {
  const ordered = objects.toSorted((a, b) => waveOf(a) - waveOf(b));
  const crds = ordered.filter(isCrd);
  // The API server works through one CRD at a time for each caller, while the rest needs none of them.
  await Promise.all([
    kube.apply(crds),
    kube.apply(ordered.filter((item) => !isCrd(item) && !isCustom(item) && item.kind !== "Deployment")),
  ]);
  await retry("the new CRDs", timeout, () => kube.apply(ordered.filter(isCustom)));
  await kube.apply(deploymentsOf(ordered));
  if (wait) await awaitReady(kube, "the controllers", deploymentsOf(objects), timeout);
}

/** In an existing cluster, a release that someone else installed is left as it is. */
async function applyUnlessPresent(kube: Kube, objects: readonly KubeObject[], timeout: Timeout): Promise<void> {
  const present = await kube.live(deploymentsOf(objects).length > 0 ? deploymentsOf(objects) : objects);
  if (present.some(({ metadata }) => metadata.labels?.[INSTALLED_LABEL] === undefined)) return;
  await applyReleases(
    kube,
    objects.map((item) => withLabels(item, { [INSTALLED_LABEL]: "" })),
    timeout,
  );
}

/** The objects as this cluster takes them: kind has no cert-manager. */
export const withCertificatesFor = async (
  { kube, host }: Side,
  objects: readonly KubeObject[],
): Promise<KubeObject[]> =>
  host === "kind" ? withInstantCertificates(objects, await kube.live(certificateSecrets(objects))) : [...objects];

export function installProviders(
  side: Side,
  { stack, upstream, reveal }: Session,
  clusters: readonly Cluster[],
): Promise<void> {
  return phase("Installing Cluster API in the bootstrap cluster", async () => {
    const installations = await bootstrapProviders(stack, clusters, upstream, reveal);
    const timeout = timeoutOf(stack, "ready");
    if (side.host === "kind")
      return applyReleases(
        side.kube,
        await withCertificatesFor(
          side,
          installations.flatMap(({ objects }) => objects),
        ),
        timeout,
      );
    for (const { objects } of installations) await applyUnlessPresent(side.kube, objects, timeout);
  });
}

async function installUnit(
  { kube, host }: Side,
  id: string,
  { name, objects }: UnitObjects,
  timeout: Timeout,
): Promise<void> {
  const goal = `the bootstrap unit ${name}`;
  const apply = (item: KubeObject): Promise<void> =>
    host === "existing" ? applyShared(kube, item, id) : kube.apply([item]);
  if (!objects.some(isManifest)) {
    for (const item of objects) await apply(item);
    return awaitReady(kube, goal, objects, timeout);
  }
  // An object may need a CRD or a webhook that an earlier one brings.
  for (const item of objects.toSorted((a, b) => waveOf(a) - waveOf(b))) await retry(goal, timeout, () => apply(item));
  await awaitReady(kube, goal, [...deploymentsOf(objects), ...objects.filter(reportsReady)], timeout);
}

/** Installs Flux, then each bootstrap unit once those before it are Ready. */
export function installFlux({ kube, host }: Side, { id, stack, upstream, reveal }: Session): Promise<void> {
  return phase("Installing Flux in the bootstrap cluster", async () => {
    const units = await bootstrapUnits(stack, reveal);
    const timeout = timeoutOf(stack, "ready");
    const flux = await bootstrapFlux(stack, upstream, reveal);
    if (host === "kind") await applyReleases(kube, flux, timeout, units.length > 0);
    else if (units.length > 0) await applyUnlessPresent(kube, flux, timeout);
    for (const unit of units) await installUnit({ kube, host }, id, unit, unit.timeout ?? timeout);
  });
}

/** Takes the bootstrap units out of a cluster that stays. */
export async function removeUnits(kube: Kube, { id, stack, reveal }: Session): Promise<void> {
  const objects = (await bootstrapUnits(stack, reveal)).flatMap((unit) => unit.objects);
  if (objects.length === 0) return;
  // A run that failed early has not installed Flux, or a unit's CRDs.
  const served = await kube.discover();
  for (const item of objects.toReversed()) if (findType(served, typeOf(item))) await releaseShared(kube, item, id);
}
