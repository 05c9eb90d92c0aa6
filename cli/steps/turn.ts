import { infrastructureOf } from "../../components/cluster/infrastructure";
import { hasNode, isHostless, isPool, poolObstacles } from "../../components/cluster/machines";
import { listUnits } from "../../components/cluster/live-units";
import { ignoresWindows } from "../../components/model/pending";
import { observeLive } from "../../components/plan/live";
import { outdatedMachines } from "../../components/plan/outdated";
import { willRoll } from "../../components/plan/pending-rollout";
import { runningAmong } from "../../components/plan/running";
import { connect, type Credentials } from "../../lib/credentials";
import { CoppiceError } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { COMPONENT_LABEL, idOf, type KubeObject, ofKind, unmet } from "../../lib/objects";
import { isListedIn } from "../../lib/process";
import { phase, retry, type Timeout, waitFor } from "../../lib/progress";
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

/** On bare metal, the machines that wait for a host's repair. Their own cluster's check has let them pass. */
const hostless = (objects: readonly KubeObject[]): string[] =>
  ofKind(infrastructureOf(objects)?.inventory ? objects : [], "Machine")
    .filter(isHostless)
    .map(({ metadata }) => metadata.name);

/** What keeps these workload clusters' machines and units from being healthy. */
async function ailmentsOf(kube: Kube, clusters: readonly string[]): Promise<string[]> {
  const running = runningAmong(await observeLive(kube, []));
  const units = await listUnits(kube, { namespace: "*", selector: COMPONENT_LABEL });
  return clusters.flatMap((name) =>
    [
      ...[...(running.get(name)?.pools.values() ?? [])].flatMap(({ pool, objects }) =>
        poolObstacles(pool, objects, true, hostless(objects)),
      ),
      ...units.filter(({ metadata }) => metadata.namespace === name).flatMap((unit) => unmet(unit, "Ready")),
    ].map((text) => `${name}: ${text}`),
  );
}

/** Whether applying the pools would start to replace a node. A machine that never became one is repaired at any time. */
async function replacesNodes(kube: Kube, { cluster, objects, timeout }: Input): Promise<boolean> {
  const observed = await retry("the machines", timeout, () => observeLive(kube, objects, cluster));
  const running = runningAmong(observed).get(cluster);
  for (const pool of objects.filter(isPool)) {
    const live = [...(running?.pools.values() ?? [])].find((other) => idOf(other.pool) === idOf(pool));
    const outdated = live ? outdatedMachines(live, undefined, { pool, objects }) : [];
    if (outdated.some(({ machine }) => hasNode(machine)) && (await willRoll(kube, pool, objects, timeout))) return true;
  }
  return false;
}

/** If it was closed when the plan was made, the plan has left out all that must wait. */
function hasClosed(window: Window): boolean {
  const planned = process.env.COPPICE_UPDATE;
  return (!planned || isOpen(window, new Date(planned))) && !isOpen(window, new Date());
}

export async function turnStep(input: Input): Promise<void> {
  const { credentials, cluster, window, lower, timeout } = input;
  const kube = await connect(credentials);
  if (!(await replacesNodes(kube, input))) return;
  const checked = lower.filter((name) => !isListedIn("COPPICE_UNCHECKED", name));
  const explain = (): Promise<string> =>
    Promise.resolve(`No machine of ${cluster} was replaced. To go on past a cluster, name it in COPPICE_UNCHECKED.`);
  if (checked.length > 0)
    await phase(`Checking the waves before ${cluster}`, () =>
      waitFor("the lower waves to be healthy", { ...timeout, explain }, () => ailmentsOf(kube, checked)),
    );
  if (window && !ignoresWindows() && hasClosed(window))
    throw new CoppiceError(
      `The maintenance window of ${cluster} has closed during this update, so none of its machines was replaced. Run the update again: it leaves them pending, and applies the rest.`,
    );
}
