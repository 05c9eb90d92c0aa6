import { adminCertificate, type KeyPair, renewalPeriod } from "./certificates";
import { base64, sha256 } from "./data";
import { cached } from "./files";
import { openKube } from "./kube";
import { kubeconfigWith } from "./kube/kubeconfig";
import type { Kube, Timeouts } from "./kube/types";
import type { Strings } from "./objects";

/** What it takes to reach a cluster for as long as its authority lives. Pulumi's state keeps it as a secret. */
export interface Credentials {
  readonly cluster: string;
  readonly server: string;
  readonly serverCa: string;
  readonly clientCa: KeyPair;
  readonly clientKey: string;
}

export interface Access extends Credentials {
  /** The Secrets that a recovery needs from outside the cluster, by name, with their data in base64. */
  readonly recovery: Record<string, Strings>;
}

/** Every Command keeps its input in the state twice, so each gets no more than it needs. */
export const credentialsIn = ({ recovery, ...credentials }: Access): Credentials => credentials;

/** The kubeconfig that Cluster API issues expires after a year, so ours is minted from the authority on each use. */
export async function kubeconfigOf(credentials: Credentials, now = new Date()): Promise<string> {
  const { clientCa, clientKey } = credentials;
  // Minting would double the start of a step. A certificate is no secret without its key.
  const certificate = await cached(
    "certificates",
    sha256(JSON.stringify([clientCa, clientKey, renewalPeriod(now)])),
    () => adminCertificate(clientCa, clientKey, now),
  );
  const user = { "client-certificate-data": base64(certificate), "client-key-data": base64(clientKey) };
  return kubeconfigWith(credentials, "admin", user);
}

export const connect = async (credentials: Credentials, timeouts?: Timeouts): Promise<Kube> =>
  openKube(`the cluster ${credentials.cluster}`, await kubeconfigOf(credentials), timeouts);
