import { adminCertificate, type KeyPair, renewalPeriod } from "./certificates";
import { base64, sha256 } from "./data";
import { cached } from "./files";
import { openKube } from "./kube";
import type { Kube, Timeouts } from "./kube/types";
import type { Strings } from "./objects";
import { toYaml } from "./yaml";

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

function kubeconfigWith(certificate: string, { cluster: name, server, serverCa, clientKey }: Credentials): string {
  const user = { "client-certificate-data": base64(certificate), "client-key-data": base64(clientKey) };
  return toYaml({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server, "certificate-authority-data": base64(serverCa) } }],
    users: [{ name: `${name}-admin`, user }],
    contexts: [{ name, context: { cluster: name, user: `${name}-admin` } }],
    "current-context": name,
  });
}

/** The kubeconfig that Cluster API issues expires after a year, so ours is minted from the authority on each use. */
export const kubeconfigOf = async (credentials: Credentials, now = new Date()): Promise<string> =>
  kubeconfigWith(await adminCertificate(credentials.clientCa, credentials.clientKey, now), credentials);

export async function connect(credentials: Credentials, timeouts?: Timeouts): Promise<Kube> {
  const { cluster, clientCa, clientKey } = credentials;
  const now = new Date();
  // Each step is a new process, and minting would double its start. A certificate is no secret without its key.
  const certificate = await cached(
    "certificates",
    sha256(JSON.stringify([clientCa, clientKey, renewalPeriod(now)])),
    () => adminCertificate(clientCa, clientKey, now),
  );
  return openKube(`the cluster ${cluster}`, kubeconfigWith(certificate, credentials), timeouts);
}
