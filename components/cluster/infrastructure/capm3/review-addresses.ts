// What an edit does to the addresses that machines hold.
import { when } from "../../../../lib/data";
import { toNumber } from "../../../../lib/network";
import { asKind, idOf, isKind, type KubeObject, type ObjectOf, ofKind } from "../../../../lib/objects";
import type { ClusterChange, Review } from "../../../model/infrastructure";
import type { Fleet } from "./fleet";

type Range = readonly [first: number, last: number];

export const isIpPool = (item: KubeObject): item is ObjectOf<"IPPool"> => isKind(item, "IPPool");

export const rangesOf = (pool: KubeObject): Range[] =>
  (asKind(pool, "IPPool")?.spec?.pools ?? []).map(({ start = "0.0.0.0", end = "255.255.255.255" }) => [
    toNumber(start),
    toNumber(end),
  ]);

export const covers = (pool: KubeObject, [first, last]: Range): boolean =>
  rangesOf(pool).some(([start, end]) => start <= first && last <= end);

const overlaps = (pool: KubeObject, [first, last]: Range): boolean =>
  rangesOf(pool).some(([start, end]) => start <= last && first <= end);

export const RENUMBER =
  "To renumber machines, give the network a new name and a range that does not overlap the old one, which replaces them.";

function machinesOn(ipPool: KubeObject, objects: readonly KubeObject[], { pools }: Fleet): number {
  const joined = ofKind(objects, "Metal3DataTemplate").filter(({ spec }) =>
    spec?.networkData?.networks?.ipv4?.some((item) => item.ipAddressFromIPPool === ipPool.metadata.name),
  );
  return pools
    .filter(({ template }) =>
      joined.some(({ metadata }) => metadata.name === template?.spec?.template?.spec?.dataTemplate?.name),
    )
    .reduce((sum, { replicas }) => sum + replicas, 0);
}

export function reviewAddresses({ was, now, after }: ClusterChange, fleet: Fleet): Review[] {
  return was.objects.filter(isIpPool).flatMap((old) => {
    const machines = machinesOn(old, was.objects, fleet);
    const [range] = rangesOf(old);
    const pool = now?.objects.filter(isIpPool).find((item) => idOf(item) === idOf(old));
    if (machines === 0 || !range || (pool && JSON.stringify(pool.spec) === JSON.stringify(old.spec))) return [];
    // The IPAM hands out the lowest free address.
    const inUse: Range = [range[0], range[0] + machines - 1];
    const at = `${was.path}.capm3.networks.${old.metadata.name.slice(was.name.length + 1)}`;
    const rival = after.find(
      (item) => isIpPool(item) && idOf(item) !== idOf(old) && overlaps(item, pool ? inUse : range),
    );
    const differs = (key: "namePrefix" | "prefix"): boolean =>
      pool !== undefined && pool.spec?.[key] !== old.spec?.[key];
    return {
      refusals: [
        ...when(
          pool && !covers(pool, inUse),
          `${at}: the new range leaves out addresses that machines hold, which the IPAM forbids. ${RENUMBER}`,
        ),
        ...when(
          rival,
          `${at}: its machines hold addresses that ${rival?.metadata.name ?? ""} would hand out again. Keep the network's name, or use another range until they are gone.`,
        ),
        ...when(differs("namePrefix"), `${at}: the IPAM forbids a change of namePrefix. ${RENUMBER}`),
      ],
      warnings: [
        ...when(
          pool && covers(pool, inUse) && !covers(pool, range),
          `${at}: the range shrinks, and pulumi up refuses that if a machine holds an address outside it.`,
        ),
        ...when(
          differs("prefix"),
          `${at}.subnet: running machines keep the old prefix length until they are replaced. Set rolloutAfter to replace them.`,
        ),
      ],
    };
  });
}
