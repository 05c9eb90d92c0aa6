import { readKeys } from "../../components/etcd-backup/keys";
import { liveEtcdctl, membersOf } from "../../components/etcd-backup/members";
import { fromBase64, unique } from "../../lib/data";

/** The keys under which etcd has its Secrets. */
export async function keysInEtcd(kube) {
  const [member] = await membersOf(kube);
  const { entries } = await readKeys((args) => liveEtcdctl(kube, member, ...args), ["/registry/secrets/"]);
  expect(entries.length).toBeGreaterThan(10);
  return unique(entries.map(({ value }) => /^k8s:enc:secretbox:v1:([\w-]+):/.exec(fromBase64(value))?.[1] ?? "plain"));
}
