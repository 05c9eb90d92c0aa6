import { dig } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import type { Kube } from "../../lib/kube";
import { configMap, type KubeObject, nameOf, unmet } from "../../lib/objects";
import { log, phase, retry, type Timeout, waitFor } from "../../lib/progress";
import { hasNode } from "../cluster/machines";
import { awaitCluster } from "../cluster/rollout";
import type { Cluster } from "../model/cluster";
import { CLUSTER_TYPE, MACHINE_TYPE } from "../model/kinds";
import { graft, presentKeys } from "./graft";
import { execIn, liveEtcdctl, type Member, membersOf, onNode, SYSTEM, withHelpers, WORK } from "./members";

/** Marks the pause that a restore set, so that one which was interrupted is still lifted by the next. */
const PAUSED_BY_RESTORE = "coppice.dev/paused-for-restore";
/** How long a node waits for the restored cluster before it goes back to its old data. */
const SWITCH_SECONDS = 300;
/** Every watcher must see the revision go forward, or it would keep its newer cache. */
const REVISION_MARGIN = 1_000_000_000;

/** Runs on each control plane node under systemd, since the API and every pod go away meanwhile. */
const switchScript = (marker: string): string => `
swap() {
  systemctl stop kubelet
  crictl ps --quiet | xargs -r -P 16 -n 1 crictl stop --timeout 5
  mv /var/lib/etcd/member "${WORK}/$1" && mv "${WORK}/$2" /var/lib/etcd/member
  systemctl start kubelet
}
swap before-${marker} restored/member
deadline=$(($(date +%s) + ${SWITCH_SECONDS}))
until kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 5s --namespace ${SYSTEM} get configmap ${marker}; do
  [ "$(date +%s)" -lt "$deadline" ] || { swap rejected before-${marker}; exit 1; }
  sleep 2
done
`;

export interface Restore {
  readonly cluster: Cluster;
  /** The cluster to restore, and the one that holds its Cluster. */
  readonly kube: Kube;
  readonly management: Kube;
  /** A file that has been verified. */
  readonly snapshot: string;
  readonly timeout: Timeout;
}

/** The Clusters that must stand still: this one, or all that the restored etcd holds. */
const affectedClusters = ({ cluster, management }: Restore): Promise<KubeObject[]> =>
  management.list(CLUSTER_TYPE, { namespace: cluster.isManagement ? "*" : cluster.name });

async function pause(restore: Restore): Promise<void> {
  const { cluster, management } = restore;
  const machines = await management.list(MACHINE_TYPE, {
    namespace: cluster.name,
    selector: "cluster.x-k8s.io/control-plane",
  });
  const moving = machines.filter((item) => !hasNode(item) || item.metadata.deletionTimestamp);
  if (moving.length > 0)
    throw new CoppiceError(
      `The control plane is changing (${moving.map(nameOf).join(", ")}). Restore once that has ended.`,
    );
  for (const item of (await affectedClusters(restore)).filter((other) => !dig(other, "spec", "paused")))
    await management.patch(item, {
      metadata: { annotations: { [PAUSED_BY_RESTORE]: "true" } },
      spec: { paused: true },
    });
}

const resume = (restore: Restore): Promise<void> =>
  retry("Cluster API to take the clusters back", restore.timeout, async () => {
    for (const item of (await affectedClusters(restore)).filter(
      ({ metadata }) => metadata.annotations?.[PAUSED_BY_RESTORE],
    ))
      await restore.management.patch(item, {
        metadata: { annotations: { [PAUSED_BY_RESTORE]: null } },
        spec: { paused: null },
      });
  });

/** Puts the restored data beside the live data on every member. Only the restored data has the marker. */
async function stage(restore: Restore, members: readonly [Member, ...Member[]], marker: KubeObject): Promise<void> {
  const { cluster, kube, snapshot, timeout } = restore;
  // The old data of an earlier attempt stays until a restore has ended healthy.
  for (const member of members)
    await onNode(kube, member, `mkdir -p -m 700 ${WORK}; cd ${WORK}; rm -rf scratch restored rejected`);
  const namespaces = cluster.isManagement
    ? (await affectedClusters(restore)).map(({ metadata }) => metadata.namespace ?? "")
    : [];
  await kube.apply([marker]);
  const keys = [...presentKeys(namespaces), `/registry/configmaps/${SYSTEM}/${marker.metadata.name}`];
  const { file, revision } = await graft(kube, members[0], snapshot, keys, timeout).finally(() =>
    kube.delete([marker]),
  );
  for (const member of members) {
    await onNode(kube, member, `cat >${WORK}/snapshot.db`, { inputFile: file });
    await execIn(kube, `etcd-${member.node}`, [
      ...[
        "etcdutl",
        "snapshot",
        "restore",
        `${WORK}/snapshot.db`,
        `--data-dir=${WORK}/restored`,
        `--name=${member.name}`,
      ],
      `--initial-advertise-peer-urls=${member.peerUrl}`,
      `--initial-cluster=${members.map(({ name, peerUrl }) => `${name}=${peerUrl}`).join(",")}`,
      `--initial-cluster-token=${marker.metadata.name}`,
      ...[`--bump-revision=${revision + REVISION_MARGIN}`, "--mark-compacted"],
    ]);
    await onNode(kube, member, `cat >${WORK}/switch.sh`, { input: switchScript(marker.metadata.name) });
  }
}

/** The first node to switch takes the API down, so each gets a timer, and all are set before any is due. */
async function arm(kube: Kube, members: readonly Member[], unit: string): Promise<void> {
  const start = `systemd-run --unit=${unit} --on-active=${5 * members.length} --timer-property=AccuracySec=1s /bin/sh ${WORK}/switch.sh`;
  const results = await Promise.allSettled(members.map((member) => onNode(kube, member, start)));
  const failure = results.find((result) => result.status === "rejected");
  if (!failure) return;
  await Promise.allSettled(members.map((member) => onNode(kube, member, `systemctl stop ${unit}.timer`)));
  throw failure.reason;
}

/** Puts a kubeadm cluster back to a snapshot, on the machines that it has now. */
export async function restoreCluster(restore: Restore): Promise<void> {
  const { cluster, kube, management, timeout } = restore;
  const [first, ...others] = await membersOf(kube);
  if (!first) throw new CoppiceError(`${kube.name} has no control plane node.`);
  const members = [first, ...others] as const;
  const marker = configMap({ name: `coppice-restore-${Date.now().toString(36)}`, namespace: SYSTEM }, {});
  await pause(restore);
  try {
    await withHelpers(kube, members, timeout, async () => {
      await phase("Preparing the restored data beside the live data", () => stage(restore, members, marker));
      await arm(kube, members, marker.metadata.name);
    });
    await phase("Switching to the restored data", () =>
      waitFor(
        `the restored cluster; a node that does not see it goes back to its old data, which is in ${WORK}`,
        { seconds: SWITCH_SECONDS + 60 },
        async () => {
          if ((await kube.live([marker])).length === 0) return ["the old data is being served"];
          await liveEtcdctl(kube, first, "endpoint", "health", "--cluster");
          return [];
        },
      ),
    );
  } finally {
    await resume(restore);
  }
  await phase("Waiting for the cluster to be healthy", () =>
    awaitCluster(management, cluster.name, "the restored cluster", timeout, async () => {
      const objects = await management.list(`${CLUSTER_TYPE},${MACHINE_TYPE}`, { namespace: cluster.name });
      return objects.flatMap((item) => unmet(item, item.kind === "Cluster" ? "Available" : "Ready"));
    }),
  );
  log("The cluster is healthy, so the old data is removed.");
  await withHelpers(kube, members, timeout, () =>
    Promise.all(members.map((member) => onNode(kube, member, `rm -rf ${WORK}`))),
  );
  await kube.delete([marker]);
}
