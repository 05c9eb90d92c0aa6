import path from "node:path";
import { dig } from "../../lib/data";
import { scratchFolder } from "../../lib/files";
import type { Kube } from "../../lib/kube/types";
import { object } from "../../lib/objects";
import { retry, type Timeout } from "../../lib/progress";
import { execIn, liveEtcdctl, type Member, onNode, removePods, SYSTEM, withPods, WORK } from "./members";
import { snapshotProgramOf } from "./objects";

const SCRATCH = "coppice-restore-etcd";
const BATCH_BYTES = 1_000_000;

const MACHINE_GROUPS = [
  ...["", "infrastructure.", "controlplane.", "bootstrap.", "ipam."].map((prefix) => `${prefix}cluster.x-k8s.io`),
  ...["metal3.io", "ipam.metal3.io", "openstack.k-orc.cloud"],
];

/**
 * The keys that describe machines as they are now, which no restore can turn back. With the snapshot's Machines,
 * Cluster API would replace machines that are gone and forget the ones that run. A prefix ends in a slash.
 */
export const presentKeys = (clusterNamespaces: readonly string[]): string[] => [
  "/registry/minions/",
  "/registry/csinodes/",
  "/registry/leases/kube-node-lease/",
  ...["kubeadm-config", "kubelet-config"].map((name) => `/registry/configmaps/${SYSTEM}/${name}`),
  ...(clusterNamespaces.length > 0 ? MACHINE_GROUPS.map((group) => `/registry/${group}/`) : []),
  ...clusterNamespaces.flatMap((name) => [
    `/registry/namespaces/${name}`,
    `/registry/secrets/${name}/`,
    `/registry/configmaps/${name}/`,
  ]),
];

const selecting = (key: string): string[] => (key.endsWith("/") ? ["--prefix", key] : [key]);

/** Any bytes as a string that `etcdctl txn` reads. */
const quoted = (encoded: string): string =>
  `"${Buffer.from(encoded, "base64").toString("hex").replace(/../g, "\\x$&")}"`;

function batchesOf(entries: readonly { key: string; value: string }[]): string[][] {
  const batches: string[][] = [];
  let size = Infinity;
  for (const { key, value } of entries) {
    if (size + value.length > BATCH_BYTES) {
      batches.push([]);
      size = 0;
    }
    size += value.length;
    batches.at(-1)?.push(`put ${quoted(key)} ${quoted(value)}`);
  }
  return batches;
}

/** Makes a copy of a snapshot in which some keys have their live values. The cluster's own etcd image does the work. */
export async function graft(
  kube: Kube,
  member: Member,
  snapshot: string,
  keys: readonly string[],
  timeout: Timeout,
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
            command: [
              "etcd",
              `--data-dir=${WORK}/scratch`,
              "--max-txn-ops=100000",
              "--quota-backend-bytes=17179869184",
            ],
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
  await execIn(kube, `etcd-${member.node}`, [
    snapshotProgramOf(member.image),
    "snapshot",
    "restore",
    `${WORK}/original.db`,
    `--data-dir=${WORK}/scratch`,
  ]);
  return withPods(kube, [pod], timeout, async () => {
    const transact = (operations: string[]): Promise<string> =>
      execIn(kube, SCRATCH, ["etcdctl", "txn", "--command-timeout=5m"], { input: `\n${operations.join("\n")}\n\n\n` });
    await retry("the snapshot to open", timeout, () => execIn(kube, SCRATCH, ["etcdctl", "endpoint", "health"]));
    await transact(keys.map((key) => `del ${selecting(key).join(" ")}`));
    let revision = 0;
    for (const key of keys) {
      const live: unknown = JSON.parse(
        await liveEtcdctl(kube, member, "get", ...selecting(key), "--write-out=json", "--command-timeout=5m"),
      );
      revision = Number(dig(live, "header", "revision"));
      for (const batch of batchesOf((dig(live, "kvs") ?? []) as { key: string; value: string }[]))
        await transact(batch);
    }
    await execIn(kube, SCRATCH, ["etcdctl", "snapshot", "save", `${WORK}/grafted.db`]);
    const file = path.join(scratchFolder(), "grafted.db");
    await onNode(kube, member, `cat ${WORK}/grafted.db`, { outputFile: file });
    return { file, revision };
  });
}
