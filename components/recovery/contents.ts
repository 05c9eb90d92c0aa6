// What a snapshot holds, and whether a cluster can be recovered from it.
import { dig, fromBase64, when } from "../../lib/data";
import { type KubeObject, nameOf, ofKind } from "../../lib/objects";
import { compareVersions, minorOf } from "../../lib/version";
import { identityMismatches } from "../cluster/identity";
import { movedHosts } from "../cluster/inventory";
import { wantedBy } from "../cluster/machines";
import { providerReleasesOf, releaseNamed } from "../cluster/releases";
import { MACHINE_KEYS } from "../etcd-backup/graft";
import { type Entry, type Etcdctl, isEncrypted, listKeys, readKeys, readObjects } from "../etcd-backup/keys";
import type { Cluster } from "../model/cluster";
import { isControlPlane } from "../model/kinds";
import type { Stack } from "../model/stack";
import { machinesIn } from "./census";

const ROOT_CA = "/registry/configmaps/kube-system/kube-root-ca.crt";
const INVENTORY = "/registry/clusterctl.cluster.x-k8s.io/";
const [NODES, SECRETS] = ["/registry/minions/", "/registry/secrets/"];

export interface Contents {
  /** The objects that describe clusters and machines, and the providers' inventory. */
  readonly objects: KubeObject[];
  readonly nodes: string[];
  /** As `namespace/name`. */
  readonly secrets: string[];
  /** The ConfigMap that has the API's CA. */
  readonly rootCa?: Entry;
}

export const namesUnder = async (etcd: Etcdctl, prefix: string): Promise<string[]> =>
  (await listKeys(etcd, [prefix])).map((key) => key.slice(prefix.length));

export const nodesIn = (etcd: Etcdctl): Promise<string[]> => namesUnder(etcd, NODES);

export const readContents = async (etcd: Etcdctl): Promise<Contents> => ({
  objects: [...(await readObjects(etcd, [...MACHINE_KEYS, INVENTORY])).values()],
  nodes: await nodesIn(etcd),
  secrets: await namesUnder(etcd, SECRETS),
  rootCa: (await readKeys(etcd, [ROOT_CA])).entries[0],
});

export const clusterIn = (objects: readonly KubeObject[], name: string): KubeObject | undefined =>
  ofKind(objects, "Cluster").find(({ metadata }) => metadata.name === name && metadata.namespace === name);

/** What some Cluster of the snapshot names, and the snapshot lacks. One that had not started yet can lack anything. */
function brokenReferences({ objects, secrets }: Contents): string[] {
  const ids = new Set(objects.map(({ kind, metadata }) => `${metadata.namespace ?? ""}/${kind} ${metadata.name}`));
  const started = ofKind(objects, "Cluster").filter(
    ({ status, metadata }) => status?.initialization?.controlPlaneInitialized && !metadata.deletionTimestamp,
  );
  return started.flatMap((cluster) => {
    const { name, namespace = "" } = cluster.metadata;
    const machines = machinesIn(objects, cluster).filter(({ metadata }) => !metadata.deletionTimestamp);
    const references = [
      cluster.spec?.infrastructureRef,
      cluster.spec?.controlPlaneRef,
      ...machines.map(({ spec }) => spec?.infrastructureRef),
    ];
    const named = references.flatMap((item) => (item ? [`${item.kind ?? ""} ${item.name ?? ""}`] : []));
    return [
      ...named.filter((text) => !ids.has(`${namespace}/${text}`)),
      ...when(!secrets.includes(`${namespace}/${name}-ca`), `Secret ${name}-ca`),
    ].map((text) => `it lacks ${text}, which ${nameOf(cluster)} needs`);
  });
}

/** Why no recovery could work from it. `ca` is that of the cluster's API, if it is known. */
export function faultsOf(contents: Contents, { name, isManagement }: Cluster, ca?: string): string[] {
  const { objects, nodes, rootCa } = contents;
  if (!rootCa || nodes.length === 0) return ["it holds no Kubernetes cluster"];
  if (ca !== undefined && !isEncrypted(rootCa) && !fromBase64(rootCa.value).includes(ca.trim()))
    return [`it was taken of another cluster than ${name}, with another CA`];
  if (!isManagement) return [];
  const own = clusterIn(objects, name);
  if (!own) return [`it has no Cluster ${name}, so ${name} did not manage itself then`];
  const lodgers = ofKind(objects, "Cluster").filter((item) => item !== own && item.metadata.namespace === name);
  return [
    ...brokenReferences(contents),
    ...lodgers.map((item) => `${nameOf(item)} is in the namespace ${name}, which a recovery makes anew`),
  ];
}

/** The stack's workload clusters that a snapshot of the management cluster knows nothing of. */
export const absentFrom = ({ objects }: Contents, { workloads }: Stack): string[] =>
  workloads.map(({ name }) => name).filter((name) => !clusterIn(objects, name));

/** Why the stack cannot take over from a cluster with these objects. `wanted` is its rendering of that cluster. */
export function misfitsOf(objects: readonly KubeObject[], cluster: Cluster, wanted: readonly KubeObject[]): string[] {
  const own = objects.filter(({ metadata }) => metadata.namespace === cluster.name);
  const path = cluster.path.join(".");
  const versions = own.filter(isControlPlane).flatMap((plane) => {
    const [was, now] = [wantedBy(plane).version, cluster.controlPlane.version];
    const gap = minorOf(now) - minorOf(was);
    return when(
      gap < 0 || gap > 1,
      `${path}.version: must be of the minor version of ${was} or the next, found ${now}`,
    );
  });
  // clusterctl moves a cluster only to providers that are as new as those it leaves.
  const providers = (cluster.isManagement ? ["cluster-api", ...providerReleasesOf(cluster)] : []).flatMap((release) => {
    const was = dig(
      ofKind(objects, "Provider").find(({ metadata }) => metadata.name === release),
      "version",
    );
    const now = releaseNamed(release).version;
    return when(
      typeof was === "string" && compareVersions(was, now) < 0,
      `the snapshot has ${release} ${String(was)}, and this Coppice has ${now}; recover with the Coppice of that time, and upgrade afterwards`,
    );
  });
  const hosts = movedHosts(objects, wanted)
    .filter(({ isInUse }) => isInUse)
    .map(
      ({ host }) =>
        `${path}: has the server that ${host.metadata.namespace ?? ""} used as ${nameOf(host)}, and would wipe it; take it out for now`,
    );
  return [...identityMismatches(path, own, wanted), ...versions, ...providers, ...hosts];
}
