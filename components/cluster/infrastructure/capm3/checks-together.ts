// What all of a stack's bare-metal clusters share: hosts, addresses and one Ironic.
import { fingerprint } from "../../../../lib/data";
import { contains, isBetween } from "../../../../lib/network";
import { type Problem, problemIf, under } from "../../../../lib/schema";
import type { Cluster } from "../../model";
import type { Host } from "../types";
import { checkFloating } from "./checks";
import { type Capm3, hostsOf } from "./settings";

function checkUniqueHosts(clusters: readonly Capm3[]): Problem[] {
  const firstUse = new Map<string, string>();
  return clusters.flatMap((cluster) =>
    hostsOf(cluster).flatMap(({ name, bootMac, bmc }) =>
      Object.entries({ bootMac, "bmc.address": bmc?.address }).flatMap(([key, value]) => {
        // The same controller can be addressed through several drivers.
        const identity = value?.toLowerCase().replace(/^.*:\/\/|\/+$/g, "");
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
  return clusters.flatMap((cluster) =>
    Object.entries(cluster.own.networks ?? {}).flatMap(([name, { start, end }]) =>
      clusters.flatMap((other) => {
        const taken = [
          other.endpoint.address,
          other.own.ironic?.address,
          ...Object.values(other.own.networks ?? {}).map((range) => range.start),
        ];
        const clash =
          other !== cluster && taken.find((address) => address !== undefined && isBetween(address, start, end));
        return problemIf(
          clash,
          [...cluster.path, "capm3", "networks", name],
          `${start} to ${end} overlaps addresses of the cluster ${other.name}`,
        );
      }),
    ),
  );
}

function checkIronic(clusters: readonly Capm3[], management: Cluster, bootstrap: Host): Problem[] {
  const owner = clusters.find(({ own }) => own.ironic) ?? clusters[0];
  if (!owner) return [];
  const { ironic } = owner.own;
  const path = [...owner.path, "capm3", "ironic"];
  if (!ironic) return problemIf(true, path, "is required");
  const isSelfHosted = owner === management;
  const pxeHosts = clusters.flatMap((cluster) =>
    hostsOf(cluster)
      .filter(({ bmc }) => bmc?.address && !bmc.address.includes("-virtualmedia"))
      .map(({ name }) => ({ cluster, path: [...cluster.path, "capm3", "hosts", name, "bmc", "address"] })),
  );
  return [
    ...under(path, [
      ...problemIf(
        clusters.some(({ own }) => own.ironic && fingerprint(own.ironic) !== fingerprint(ironic)),
        [],
        "must be the same in every cluster, since one Ironic serves them all",
      ),
      ...problemIf(!isSelfHosted && management.settings.infrastructure === "capm3", [], "belongs under cluster.capm3"),
      ...problemIf(
        !management.schedulable && management.workers.every(({ replicas }) => replicas === 0),
        [],
        "Ironic tolerates no taint, so it needs a worker or controlPlane.schedulable",
      ),
      ...problemIf(isSelfHosted && !ironic.bootstrapAddress, "bootstrapAddress", "is required"),
      ...problemIf(
        ironic.address === owner.endpoint.address,
        "address",
        "must not be the API's address, which may be on another node",
      ),
      ...under("address", isSelfHosted ? checkFloating(owner, ironic.address) : []),
      ...problemIf(
        ironic.dhcp &&
          [ironic.address, ironic.dhcp.start, ironic.dhcp.end].some(
            (address) => !contains(ironic.dhcp?.subnet ?? "", address),
          ),
        "dhcp",
        "its subnet must hold its start, its end and Ironic's address",
      ),
    ]),
    ...pxeHosts.flatMap(({ cluster, path: at }) => [
      ...problemIf(!ironic.dhcp, at, "boots by PXE, which needs capm3.ironic.dhcp; or use a virtual media driver"),
      ...problemIf(
        cluster === management && bootstrap === "kind",
        at,
        "boots by PXE, which cannot reach kind; use a virtual media driver, or bootstrap.kubeconfig",
      ),
    ]),
  ];
}

export const checkTogether = (clusters: readonly Capm3[], management: Cluster, bootstrap: Host): Problem[] => [
  ...checkUniqueHosts(clusters),
  ...checkSharedRanges(clusters),
  ...checkIronic(clusters, management, bootstrap),
];
