import { isPool, poolObstacles } from "../../components/cluster/machines";
import { ignoresWindows } from "../../components/model/pending";
import { observeLive } from "../../components/plan/live";
import { willRoll } from "../../components/plan/pending-rollout";
import { runningAmong } from "../../components/plan/running";
import { connect, type Credentials } from "../../lib/credentials";
import { CoppiceError } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { COMPONENT_LABEL, type KubeObject, unmet } from "../../lib/objects";
import { isListedIn } from "../../lib/process";
import { phase, type Timeout, waitFor } from "../../lib/progress";
import { isOpen, type Window } from "../../lib/window";

interface Input {
  readonly credentials: Credentials;
  readonly cluster: string;
  /** Its pools as they are about to be applied, with their templates. */
  readonly objects: readonly KubeObject[];
  readonly window?: Window;
  readonly lower: readonly string[];
  readonly timeout: Timeout;
}

/** What keeps these workload clusters' machines and units from being healthy. */
async function ailmentsOf(kube: Kube, clusters: readonly string[]): Promise<string[]> {
  const running = runningAmong(await observeLive(kube, []));
  const types = (await kube.discover())
    .filter(({ kind, group }) => ["HelmRelease", "Kustomization"].includes(kind) && group.endsWith(".fluxcd.io"))
    .map(({ kind, group }) => `${kind}.${group}`);
  const units = types.length > 0 ? await kube.list(types.join(), { namespace: "*", selector: COMPONENT_LABEL }) : [];
  return clusters.flatMap((name) =>
    [
      ...[...(running.get(name)?.pools.values() ?? [])].flatMap(({ pool, objects }) =>
        poolObstacles(pool, objects, true),
      ),
      ...units.filter(({ metadata }) => metadata.namespace === name).flatMap((unit) => unmet(unit, "Ready")),
    ].map((text) => `${name}: ${text}`),
  );
}

async function replacesMachines(kube: Kube, objects: readonly KubeObject[], timeout: Timeout): Promise<boolean> {
  for (const pool of objects.filter(isPool)) if (await willRoll(kube, pool, objects, timeout)) return true;
  return false;
}

export async function turnStep({ credentials, cluster, objects, window, lower, timeout }: Input): Promise<void> {
  const kube = await connect(credentials);
  if (!(await replacesMachines(kube, objects, timeout))) return;
  const checked = lower.filter((name) => !isListedIn("COPPICE_UNCHECKED", name));
  const explain = (): Promise<string> =>
    Promise.resolve(`No machine of ${cluster} was replaced. To go on past a cluster, name it in COPPICE_UNCHECKED.`);
  if (checked.length > 0)
    await phase(`Checking the waves before ${cluster}`, () =>
      waitFor("the lower waves to be healthy", { ...timeout, explain }, () => ailmentsOf(kube, checked)),
    );
  if (window && !ignoresWindows() && !isOpen(window, new Date()))
    throw new CoppiceError(
      `The maintenance window of ${cluster} has closed during this update, so none of its machines was replaced. Run the update again: it leaves them pending, and applies the rest.`,
    );
}
