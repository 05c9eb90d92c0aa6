import path from "node:path";
import { scratchFolder } from "../../lib/files";
import type { Kube } from "../../lib/kube/types";
import { object } from "../../lib/objects";
import { retry, type Timeout } from "../../lib/progress";
import { deleteKeys, type Entry, type Etcdctl, putEntries, readKeys, SCRATCH_FLAGS } from "./keys";
import { execIn, liveEtcdctl, type Member, onNode, removePods, SYSTEM, withPods, WORK } from "./members";
import { snapshotProgramOf } from "./objects";
import { runSnapshotProgram } from "./on-node";

const SCRATCH = "coppice-restore-etcd";

/** The keys of the objects that describe machines. */
export const MACHINE_KEYS = [
  ...["", "infrastructure.", "controlplane.", "bootstrap.", "ipam."].map((prefix) => `${prefix}cluster.x-k8s.io`),
  ...["metal3.io", "ipam.metal3.io", "openstack.k-orc.cloud"],
].map((group) => `/registry/${group}/`);

/**
 * The keys that describe machines as they are now, which no restore can turn back. With the snapshot's Machines,
 * Cluster API would replace machines that are gone and forget the ones that run. A prefix ends in a slash.
 */
export const presentKeys = (clusterNamespaces: readonly string[]): string[] => [
  "/registry/minions/",
  "/registry/csinodes/",
  "/registry/leases/kube-node-lease/",
  ...["kubeadm-config", "kubelet-config"].map((name) => `/registry/configmaps/${SYSTEM}/${name}`),
  ...(clusterNamespaces.length > 0 ? MACHINE_KEYS : []),
  ...clusterNamespaces.flatMap((name) => [
    `/registry/namespaces/${name}`,
    `/registry/secrets/${name}/`,
    `/registry/configmaps/${name}/`,
  ]),
];

/** Changes a copy of a snapshot before it is restored. */
export type Edit = (etcd: Etcdctl) => Promise<void>;

/** Gives some keys the entries that another etcd has for them. */
export async function replaceKeys(etcd: Etcdctl, keys: readonly string[], entries: readonly Entry[]): Promise<void> {
  await deleteKeys(etcd, keys);
  await putEntries(etcd, entries);
}

/** Makes a copy of a snapshot in which some keys have their live values. The cluster's own etcd image does the work. */
export async function graft(
  kube: Kube,
  member: Member,
  snapshot: string,
  keys: readonly string[],
  timeout: Timeout,
  edit?: Edit,
): Promise<{ file: string; revision: number }> {
  // It listens on its own pod's loopback, which nothing else can reach.
  const pod = object(
    "v1",
    "Pod",
    { name: SCRATCH, namespace: SYSTEM },
    {
      spec: {
        nodeName: member.node,
        automountServiceAccountToken: false,
        tolerations: [{ operator: "Exists" }],
        containers: [
          {
            name: "etcd",
            image: member.image,
            command: ["etcd", `--data-dir=${WORK}/scratch`, ...SCRATCH_FLAGS],
            securityContext: { runAsUser: 0 },
            volumeMounts: [{ name: "work", mountPath: WORK }],
          },
        ],
        volumes: [{ name: "work", hostPath: { path: WORK } }],
      },
    },
  );
  // The etcd of an interrupted restore would go on writing in the folder.
  await removePods(kube, [pod], timeout);
  await onNode(kube, member, `rm -rf ${WORK}/scratch; cat >${WORK}/original.db`, { inputFile: snapshot });
  await runSnapshotProgram(kube, member, [
    snapshotProgramOf(member.image),
    "snapshot",
    "restore",
    `${WORK}/original.db`,
    `--data-dir=${WORK}/scratch`,
  ]);
  return withPods(kube, [pod], timeout, async () => {
    const scratch: Etcdctl = (args, input) => execIn(kube, SCRATCH, ["etcdctl", ...args], { input });
    await retry("the snapshot to open", timeout, () => scratch(["endpoint", "health"]));
    const { entries, revision } = await readKeys((args) => liveEtcdctl(kube, member, ...args), keys);
    await replaceKeys(scratch, keys, entries);
    await edit?.(scratch);
    await scratch(["snapshot", "save", `${WORK}/grafted.db`]);
    const file = path.join(scratchFolder(), "grafted.db");
    await onNode(kube, member, `cat ${WORK}/grafted.db`, { outputFile: file });
    return { file, revision };
  });
}
