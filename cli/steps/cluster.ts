import { awaitCredentials, type ClusterKind } from "../../components/cluster/credentials";
import { infrastructureOf } from "../../components/cluster/infrastructure";
import type { RolloutPart } from "../../components/cluster/infrastructure/types";
import { advanceRollout, prepareHosts } from "../../components/cluster/inventory";
import { CLUSTER_TYPE } from "../../components/cluster/kinds";
import { awaitCluster, providerDeployments } from "../../components/cluster/rollout";
import { takeSnapshot } from "../../components/etcd-backup/take";
import { SOURCES_CLAIM } from "../../components/flux/components";
import { type Access, connect, type Credentials } from "../../lib/credentials";
import { dig, when } from "../../lib/data";
import { required } from "../../lib/errors";
import type { Kube } from "../../lib/kube";
import type { KubeObject } from "../../lib/objects";
import { log, type Patience, persevere, phase } from "../../lib/progress";
import { awaitReady, obstaclesOf } from "../../lib/readiness";

interface Input {
  readonly credentials: Credentials;
  readonly patience: Patience;
}

export async function readyStep({
  credentials,
  goal,
  objects,
  patience,
}: Input & { goal: string; objects: KubeObject[] }): Promise<void> {
  await phase(`Waiting for ${goal}`, async () => awaitReady(await connect(credentials), goal, objects, patience));
}

/** A rollout of the management cluster evicts its own providers, and the next object to be applied needs their webhooks. */
async function providerObstacles(kube: Kube, name: string, pools: readonly KubeObject[]): Promise<string[]> {
  const obstacles = (await providerDeployments(kube)).flatMap(obstaclesOf);
  if (obstacles.length > 0) return obstacles;
  const cluster = required(await kube.get(CLUSTER_TYPE, name, name), "The Cluster");
  for (const item of [cluster, ...pools.slice(0, 1)])
    await kube.patch(item, { metadata: { annotations: { "coppice.dev/probe": "" } } }, "--dry-run=server");
  return when(dig(cluster, "spec", "paused"), "the Cluster is paused");
}

export async function rolloutStep({
  credentials,
  cluster,
  pools,
  patience,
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
    awaitCluster(kube, cluster, goal, patience, async () => {
      const obstacles = await advanceRollout(kube, wanted, { part, pools, ready: true });
      return obstacles.length > 0 ? obstacles : providerObstacles(kube, cluster, pools);
    }),
  );
}

type HostsInput = Input & { readonly cluster: string; readonly wanted: KubeObject[] };

export async function prepareHostsStep({ credentials, wanted, patience }: HostsInput): Promise<void> {
  await prepareHosts(await connect(credentials), wanted, patience);
}

export async function retireHostsStep({ credentials, cluster, wanted, patience }: HostsInput): Promise<void> {
  await infrastructureOf(wanted)?.inventory?.retire(await connect(credentials), cluster, patience);
}

export async function accessStep({
  credentials,
  cluster,
  objects,
  patience,
}: Input & { cluster: ClusterKind; objects: KubeObject[] }): Promise<Access> {
  return phase(`Starting the first machine of ${cluster.name}`, async () =>
    awaitCredentials(await connect(credentials), cluster, objects, patience),
  );
}

/** Runs source-controller with its volume if that is bound, and otherwise without. */
export async function startSourcesStep(
  input: Input & Record<"withVolume" | "withoutVolume", KubeObject[]>,
): Promise<void> {
  const kube = await connect(input.credentials);
  await persevere("source-controller to be applied", input.patience, async () => {
    const claim = await kube.get("persistentvolumeclaim", SOURCES_CLAIM.name, SOURCES_CLAIM.namespace);
    await kube.applyThroughWebhooks(dig(claim, "status", "phase") === "Bound" ? input.withVolume : input.withoutVolume);
  });
  await awaitReady(kube, "source-controller", input.withVolume, input.patience);
}

export async function backupStep({
  credentials,
  distribution,
}: Pick<Input, "credentials"> & { distribution: string }): Promise<void> {
  log(await phase("Proving that backups work", async () => takeSnapshot(await connect(credentials), distribution)));
}
