// What all of a stack's bare-metal clusters share: hosts, addresses and one Ironic.
import { toNumber } from "../../../../lib/network";
import { type Problem, problemIf, under } from "../../../../lib/schema";
import type { Cluster } from "../../../model/cluster";
import type { Host } from "../../../model/lifecycle";
import { bmcIdentity } from "./bmc";
import { checkIronic } from "./checks-ironic";
import { type Capm3, hostsOf } from "./settings";

function checkUniqueHosts(clusters: readonly Capm3[]): Problem[] {
  const firstUse = new Map<string, string>();
  return clusters.flatMap((cluster) =>
    hostsOf(cluster).flatMap(({ name, bootMac, bmc }) =>
      Object.entries({ bootMac, "bmc.address": bmc?.address }).flatMap(([key, value]) => {
        const identity = value && (key === "bootMac" ? value : bmcIdentity(value));
        const earlier = identity && firstUse.get(identity);
        if (identity && !earlier) firstUse.set(identity, name);
        return under(
          [...cluster.path, "capm3", "hosts", name],
          problemIf(earlier, key, `${value ?? ""} is already used by the host ${earlier ?? ""}`),
        );
      }),
    ),
  );
}

/** Each cluster has its own IP pools, which know nothing of the others. */
function checkSharedRanges(clusters: readonly Capm3[]): Problem[] {
  const taken = clusters.map((cluster) => ({
    cluster,
    addresses: [
      cluster.endpoint.address,
      cluster.own.ironic?.address,
      ...Object.values(cluster.own.networks ?? {}).map(({ start }) => start),
    ].flatMap((address) => (address === undefined ? [] : [toNumber(address)])),
  }));
  return clusters.flatMap((cluster) =>
    Object.entries(cluster.own.networks ?? {}).flatMap(([name, { start, end }]) => {
      const [first, last] = [toNumber(start), toNumber(end)];
      return taken
        .filter(
          (other) =>
            other.cluster !== cluster && other.addresses.some((address) => first <= address && address <= last),
        )
        .map((other) => ({
          path: [...cluster.path, "capm3", "networks", name],
          message: `${start} to ${end} overlaps addresses of the cluster ${other.cluster.name}`,
        }));
    }),
  );
}

export const checkTogether = (clusters: readonly Capm3[], management: Cluster, bootstrap: Host): Problem[] => [
  ...checkUniqueHosts(clusters),
  ...checkSharedRanges(clusters),
  ...checkIronic(clusters, management, bootstrap),
];
