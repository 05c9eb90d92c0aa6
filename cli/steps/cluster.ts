import { awaitCredentials, type ClusterKind } from "../../components/cluster/credentials";
import { infrastructureOf } from "../../components/cluster/infrastructure";
import { advanceRollout, prepareHosts } from "../../components/cluster/inventory";
import { awaitCluster, providerDeployments } from "../../components/cluster/rollout";
import { takeSnapshot } from "../../components/etcd-backup/take";
import { SOURCES_CLAIM } from "../../components/flux/components";
import type { RolloutPart } from "../../components/model/infrastructure";
import { CLUSTER_TYPE, isPaused } from "../../components/model/kinds";
import { adoptionOf } from "../../components/platform/adoption";
import { type Access, connect, type Credentials } from "../../lib/credentials";
import { when } from "../../lib/data";
import { required } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { asKind, type KubeObject } from "../../lib/objects";
import { log, phase, retry, type Timeout } from "../../lib/progress";
import { awaitReady, obstaclesOf } from "../../lib/readiness";

interface Input {
  readonly credentials: Credentials;
  readonly timeout: Timeout;
}

export async function readyStep({
  credentials,
  goal,
  objects,
  timeout,
}: Input & { goal: string; objects: KubeObject[] }): Promise<void> {
  await phase(`Waiting for ${goal}`, async () => awaitReady(await connect(credentials), goal, objects, timeout));
}

/** A rollout of the management cluster evicts its own providers, and the next object to be applied needs their webhooks. */
async function providerObstacles(kube: Kube, name: string, pools: readonly KubeObject[]): Promise<string[]> {
  const obstacles = (await providerDeployments(kube)).flatMap(obstaclesOf);
  if (obstacles.length > 0) return obstacles;
  const cluster = required(await kube.get(CLUSTER_TYPE, name, name), "The Cluster");
  for (const item of [cluster, ...pools.slice(0, 1)])
    await kube.patch(item, { metadata: { annotations: { "coppice.dev/probe": "" } } }, { dryRun: true });
  return when(isPaused(cluster), "the Cluster is paused");
}

export async function rolloutStep({
  credentials,
  cluster,
  pools,
  timeout,
  hosts,
}: Input & {
  cluster: string;
  pools: KubeObject[];
  hosts?: { wanted: KubeObject[]; part: RolloutPart };
}): Promise<void> {
  if (pools.length === 0 && !hosts) return;
  const { wanted = [], part = "workers" } = hosts ?? {};
  const kube = await connect(credentials);
  const goal = pools.map(({ metadata }) => metadata.name).join(", ") || `the hosts of ${cluster}`;
  await phase(`Rolling out ${goal}`, () =>
    awaitCluster(kube, cluster, goal, timeout, async () => {
      const obstacles = await advanceRollout(kube, wanted, { part, pools, ready: true });
      return obstacles.length > 0 ? obstacles : providerObstacles(kube, cluster, pools);
    }),
  );
}

type HostsInput = Input & { readonly id?: string; readonly cluster: string; readonly wanted: KubeObject[] };

export async function prepareHostsStep({ credentials, wanted, timeout }: HostsInput): Promise<void> {
  await prepareHosts(await connect(credentials), wanted, timeout);
}

export async function retireHostsStep(input: HostsInput): Promise<void> {
  const { credentials, cluster, wanted, timeout } = await (await import("./today.js")).withToday(input.cluster, input);
  await infrastructureOf(wanted)?.inventory?.retire(await connect(credentials), cluster, timeout);
}

export async function accessStep({
  credentials,
  cluster,
  objects,
  timeout,
}: Input & { cluster: ClusterKind; objects: KubeObject[] }): Promise<Access> {
  return phase(`Starting the first machine of ${cluster.name}`, async () =>
    awaitCredentials(await connect(credentials), cluster, objects, timeout),
  );
}

/** Runs source-controller with its volume if that is bound, and otherwise without. */
export async function startSourcesStep(
  input: Input & Record<"withVolume" | "withoutVolume", KubeObject[]>,
): Promise<void> {
  if (adoptionOf(input.credentials.cluster)?.leavesFlux) return;
  const kube = await connect(input.credentials);
  await retry("source-controller to be applied", input.timeout, async () => {
    const claim = await kube.get("persistentvolumeclaim", SOURCES_CLAIM.name, SOURCES_CLAIM.namespace);
    await kube.applyThroughWebhooks(
      asKind(claim, "PersistentVolumeClaim")?.status?.phase === "Bound" ? input.withVolume : input.withoutVolume,
    );
  });
  await awaitReady(kube, "source-controller", input.withVolume, input.timeout);
}

export async function backupStep({
  credentials,
  distribution,
}: Pick<Input, "credentials"> & { distribution: string }): Promise<void> {
  log(await phase("Proving that backups work", async () => takeSnapshot(await connect(credentials), distribution)));
}
