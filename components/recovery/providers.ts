import { COMMON_RELEASES } from "../../lib/releases";
import { DISTRIBUTIONS } from "../cluster/distribution";
import { INFRASTRUCTURES } from "../cluster/infrastructure";
import { deleteKeys, type Etcdctl } from "../etcd-backup/keys";

/**
 * Takes the providers' pods out of a management cluster's data that has gone back to older Machines. Their tokens are
 * then void from the switch on, and new pods take their place.
 *
 * One that ran on would act on what it remembers, in which no Cluster is held: CAPM3 would give a host an owner that
 * does not exist, so that the host is garbage collected, and Ironic would not deploy a host that it has as deployed.
 */
export function endProvidersInData(etcd: Etcdctl): Promise<void> {
  const infrastructures = Object.values(INFRASTRUCTURES);
  const tables = [
    COMMON_RELEASES,
    ...[...infrastructures, ...Object.values(DISTRIBUTIONS)].map(({ releases }) => releases),
  ];
  const namespaces = [
    ...tables.flatMap((table) => Object.values(table).flatMap(({ namespace }) => namespace ?? [])),
    ...infrastructures.flatMap(({ serviceNamespace }) => serviceNamespace ?? []),
  ];
  return deleteKeys(
    etcd,
    namespaces.map((name) => `/registry/pods/${name}/`),
  );
}
