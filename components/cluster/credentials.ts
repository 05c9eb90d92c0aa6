import { newKey } from "../../lib/certificates";
import { type Access, connect } from "../../lib/credentials";
import { fromBase64 } from "../../lib/data";
import { required } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { asKind, type KubeObject, ofKind, unmet } from "../../lib/objects";
import type { Timeout } from "../../lib/progress";
import type { Cluster } from "../model/cluster";
import { CLUSTER_TYPE, isControlPlane } from "../model/kinds";
import type { ClusterSettings } from "../model/settings/cluster";
import { distributionNamed } from "./distribution";
import { infrastructureNamed } from "./infrastructure";
import { pointAtOwnServer } from "./kube-vip-lease";
import { awaitCluster, livePools, rolloutObstacles } from "./rollout";

/** The suffixes of the Secrets that hold a cluster's authorities, its service account key and RKE2's token. */
const RECOVERY_SECRETS = ["ca", "cca", "etcd", "peer-etcd", "proxy", "sa", "token"];

export interface ClusterKind extends Pick<ClusterSettings, "infrastructure" | "distribution"> {
  readonly name: string;
}

export const kindOf = ({ name, settings: { infrastructure, distribution } }: Cluster): ClusterKind => ({
  name,
  infrastructure,
  distribution,
});

/** The way into a cluster at an address, from the Secrets of its authorities. */
export function accessAt(
  server: string,
  { name, distribution }: ClusterKind,
  recovery: Access["recovery"],
  clientKey = newKey(),
): Access {
  const read = (suffix: string, key: string): string =>
    fromBase64(required(recovery[`${name}-${suffix}`]?.[key], `The Secret ${name}-${suffix}`));
  const { clientCa } = distributionNamed(distribution);
  return {
    cluster: name,
    server,
    serverCa: read("ca", "tls.crt"),
    clientCa: { certificate: read(clientCa, "tls.crt"), key: read(clientCa, "tls.key") },
    clientKey,
    recovery,
  };
}

/** The URL by which this machine reaches a Cluster's API. */
export async function serverOf(cluster: KubeObject, { name, infrastructure }: ClusterKind): Promise<string> {
  const endpoint = asKind(cluster, "Cluster")?.spec?.controlPlaneEndpoint;
  const host = required(endpoint?.host, "The host of the cluster's API");
  const port = required(endpoint?.port, "The port of the cluster's API");
  return (await infrastructureNamed(infrastructure).lifecycle.server?.(name, host, port)) ?? `https://${host}:${port}`;
}

/** `kube` holds the cluster's Cluster. */
export async function readAccess(kube: Kube, kind: ClusterKind, clientKey?: string): Promise<Access> {
  const { name } = kind;
  const cluster = required(await kube.get(CLUSTER_TYPE, name, name), `The Cluster ${name}`);
  const recovery = Object.fromEntries(
    ofKind(await kube.list("secrets", { namespace: name }), "Secret")
      .filter(({ metadata }) => RECOVERY_SECRETS.some((suffix) => metadata.name === `${name}-${suffix}`))
      .map((item) => [item.metadata.name, item.data ?? {}]),
  );
  return accessAt(await serverOf(cluster, kind), kind, recovery, clientKey);
}

/** Waits until a new cluster's API answers this machine, and returns the means to reach it. `kube` holds its Cluster. */
export async function awaitCredentials(
  kube: Kube,
  kind: ClusterKind,
  objects: readonly KubeObject[],
  timeout: Timeout,
): Promise<Access> {
  const clientKey = newKey();
  const controlPlane = objects.filter(isControlPlane);
  const { lifecycle } = infrastructureNamed(kind.infrastructure);
  let credentials: Access | undefined;
  await awaitCluster(kube, kind.name, `the API of ${kind.name}`, timeout, async () => {
    const live = await livePools(kube, controlPlane);
    const cluster = required(
      ofKind(live, "Cluster").find((item) => item.metadata.name === kind.name),
      "The Cluster",
    );
    if (!cluster.status?.initialization?.infrastructureProvisioned)
      return ["the infrastructure is not provisioned", ...unmet(cluster, "InfrastructureReady")];
    // Cluster API tries a new API only every 30 seconds, so it is the last to know.
    if (!cluster.status.initialization.controlPlaneInitialized && !live.some((item) => lifecycle.hasBooted?.(item)))
      return ["the control plane is not initialised", ...(await rolloutObstacles(kube, controlPlane, false, live))];
    credentials = await readAccess(kube, kind, clientKey);
    const own = await connect(credentials);
    await own.checkReady();
    // Nothing else uses the API yet, so its address may go away for a moment.
    return distributionNamed(kind.distribution).manifestsFolder ? pointAtOwnServer(own) : [];
  });
  return required(credentials, "The cluster's credentials");
}
