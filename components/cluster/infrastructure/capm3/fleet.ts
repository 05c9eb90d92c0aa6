// One cluster's pools and hosts, read back from its rendered objects, so that patches count too.
import { asKind, isKind, type KubeObject, type ObjectOf, ofKind } from "../../../../lib/objects";
import { isControlPlane, type PoolObject } from "../../../model/kinds";
import { isPool, wantedBy } from "../../machines";
import { bmcIdentity } from "./bmc";

/** CAPM3 gives no machine to a host with this annotation. Coppice lifts it only where the value is its own. */
export const UNCLAIMABLE = "capm3.metal3.io/unhealthy";
export const MAINTENANCE = "coppice.dev/maintenance";
/** On the machine template of each pool whose nodes can run Ironic. */
export const RUNS_IRONIC = "coppice.dev/runs-ironic";

export interface HostPool {
  readonly name: string;
  readonly object: PoolObject;
  readonly template: ObjectOf<"Metal3MachineTemplate"> | undefined;
  readonly replicas: number;
  readonly isControlPlane: boolean;
  readonly keepsDisks: boolean;
  readonly runsIronic: boolean;
  readonly hosts: KubeObject[];
  /** Its hosts that are not in maintenance. */
  readonly inService: KubeObject[];
}

export interface Fleet {
  readonly pools: HostPool[];
  readonly hosts: Map<string, KubeObject>;
}

export const isHost = (item: KubeObject): item is ObjectOf<"BareMetalHost"> => isKind(item, "BareMetalHost");

export const isInMaintenance = (host: KubeObject): boolean => host.metadata.annotations?.[UNCLAIMABLE] === MAINTENANCE;

/** Whether a host, a Metal3Machine or a machine template has Ironic's cleaning turned off. */
export const skipsCleaning = (item: KubeObject | undefined): boolean =>
  (isKind(item, "Metal3MachineTemplate") ? item.spec?.template : asKind(item, "BareMetalHost", "Metal3Machine"))?.spec
    ?.automatedCleaningMode === "disabled";

export const macOf = (host: KubeObject): string => String(asKind(host, "BareMetalHost")?.spec?.bootMACAddress);

export const bmcOf = (host: KubeObject): string => String(asKind(host, "BareMetalHost")?.spec?.bmc?.address);

/** Finds among some hosts the one that is the same server as another, whatever their names. */
export function serverFinder(hosts: readonly KubeObject[]): (host: KubeObject) => KubeObject | undefined {
  const keysOf = (host: KubeObject): string[] => [macOf(host).toLowerCase(), bmcIdentity(bmcOf(host))];
  const byKey = new Map(hosts.flatMap((host) => keysOf(host).map((key) => [key, host] as const)));
  return (host) =>
    keysOf(host)
      .map((key) => byKey.get(key))
      .find(Boolean);
}

export const includesHost = (hosts: readonly KubeObject[] | undefined, { metadata }: KubeObject): boolean =>
  hosts?.some((host) => host.metadata.name === metadata.name) ?? false;

export function fleetOf(objects: readonly KubeObject[]): Fleet {
  const all = objects.filter(isHost);
  const templates = ofKind(objects, "Metal3MachineTemplate");
  const pools = objects.filter(isPool).map((object): HostPool => {
    const wanted = wantedBy(object);
    const template = templates.find(({ metadata }) => metadata.name === wanted.templates[0]?.name);
    const selector = Object.entries(template?.spec?.template?.spec?.hostSelector?.matchLabels ?? {});
    const hosts = all.filter(({ metadata }) => selector.every(([key, value]) => metadata.labels?.[key] === value));
    return {
      name: object.metadata.name.slice((object.metadata.namespace ?? "").length + 1),
      object,
      template,
      replicas: wanted.replicas,
      isControlPlane: isControlPlane(object),
      keepsDisks: skipsCleaning(template),
      runsIronic: template?.metadata.annotations?.[RUNS_IRONIC] === "true",
      hosts,
      inService: hosts.filter((host) => !isInMaintenance(host)),
    };
  });
  return { pools, hosts: new Map(all.map((host) => [host.metadata.name, host])) };
}

export const poolNamed = ({ pools }: Fleet, name: string): HostPool | undefined =>
  pools.find((pool) => pool.name === name);

/** How many machines some pools can have on the hosts that are in service. */
export const nodesOf = (pools: readonly HostPool[]): number =>
  pools.reduce((sum, { replicas, inService }) => sum + Math.min(replicas, inService.length), 0);

/** How many of a pool's machines can have no host while others are in maintenance. */
export function shortfall(objects: readonly KubeObject[], { metadata }: KubeObject): number {
  const pool = fleetOf(objects).pools.find(({ object }) => object.metadata.name === metadata.name);
  return pool ? Math.min(pool.replicas, pool.hosts.length) - nodesOf([pool]) : 0;
}

/** The pools that may never be without a node, each group with what it would cost and the way round. */
export const vitalPools = ({ pools }: Fleet): { pools: HostPool[]; loss: string }[] => [
  {
    pools: pools.filter((pool) => pool.isControlPlane),
    loss: "would lose etcd's only member. Move the machine to another host first, with controlPlane.rolloutAfter",
  },
  {
    pools: pools.filter((pool) => pool.runsIronic),
    loss: "would leave Ironic no node to run on. First add a node with no taint, or set controlPlane.schedulable",
  },
];
