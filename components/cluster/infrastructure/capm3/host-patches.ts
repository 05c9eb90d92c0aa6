// Brings the live hosts, and what decides their cleaning, into line with the stack. Nothing here acts.
import { type Data, dig, isData, mapValues, nonEmpty } from "../../../../lib/data";
import type { Kind } from "../../../../lib/kinds";
import { PATCH_MANAGERS } from "../../../../lib/kube/managers";
import { type KubeObject, type ObjectOf, ofKind, type PatchFor } from "../../../../lib/objects";
import { INFRASTRUCTURE_GROUP } from "../../../model/infrastructure";
import { baseNameOf } from "../../templates";
import { type Fleet, type HostPool, isInMaintenance, MAINTENANCE, skipsCleaning, UNCLAIMABLE } from "./fleet";
import { keepsData, type LiveHost, REUSE_LABEL, stateOf, WIPE_ON_REMOVAL } from "./live-hosts";

const LEAVING = "coppice.dev/leaving";
const RESERVE = "coppice.dev/reserve";
/** Has a pool that shrinks or rolls take this machine first. */
const DELETE_FIRST = "cluster.x-k8s.io/delete-machine";
const CLONED_FROM = "cluster.x-k8s.io/cloned-from-name";
/** CAPM3 copies a template's cleaning mode only to the machines that have this. */
const CLONED_FROM_KIND = "cluster.x-k8s.io/cloned-from-groupkind";
export const WIPING = "coppice.dev/wiping";

export interface Patch {
  readonly target: KubeObject;
  readonly patch: Data;
}

/** The part of a merge patch that would change something. */
function effectOf(patch: unknown, current: unknown): unknown {
  if (isData(patch)) return nonEmpty(mapValues(patch, (value, key) => effectOf(value, dig(current, key))));
  return patch === (current ?? null) ? undefined : patch;
}

function patchOf<K extends Kind>(target: ObjectOf<K> | undefined, wanted: NoInfer<PatchFor<K>>): Patch[] {
  const patch = effectOf(wanted, target);
  return target && isData(patch) ? [{ target, patch }] : [];
}

/** Sets an annotation that others use too, or removes it if it is Coppice's. */
function mark(item: KubeObject | undefined, key: string, value: string | undefined): Record<string, string | null> {
  const current = item?.metadata.annotations?.[key];
  return current === undefined || current.startsWith("coppice.dev/") ? { [key]: value ?? null } : {};
}

const modeOf = (keeps: boolean): "disabled" | "metadata" => (keeps ? "disabled" : "metadata");

type Template = ObjectOf<"Metal3MachineTemplate">;

/** What the stack wants in place of a live template. For a worker, CAPM3 reads `nodeReuse` from the outgoing one. */
const successorOf = (template: KubeObject, { pools }: Fleet): Template | undefined =>
  pools.find((pool) => pool.template && baseNameOf(pool.template) === baseNameOf(template))?.template;

function templatePatches(template: Template, fleet: Fleet): Patch[] {
  const spec = successorOf(template, fleet)?.spec;
  if (!spec) return [];
  const automatedCleaningMode = spec.template?.spec?.automatedCleaningMode ?? null;
  return patchOf(template, {
    spec: { nodeReuse: spec.nodeReuse ?? false, template: { spec: { automatedCleaningMode } } },
  });
}

/** The template sets the Metal3Machine's mode, and that sets the host's, so one host differs only if it is cut loose. */
function machinePatches(item: LiveHost, fleet: Fleet, templates: readonly Template[]): Patch[] {
  const { machine, metal3Machine, fate } = item;
  const keeps = keepsData(item);
  const origin = templates.find(({ metadata }) => metadata.name === metal3Machine?.metadata.annotations?.[CLONED_FROM]);
  const imposed = origin && (successorOf(origin, fleet) ?? origin).spec?.template?.spec?.automatedCleaningMode;
  const follows = imposed === undefined || imposed === modeOf(keeps);
  const hasMode = keeps || metal3Machine?.spec?.automatedCleaningMode !== undefined;
  return [
    ...patchOf(metal3Machine, {
      metadata: origin && {
        annotations: { [CLONED_FROM_KIND]: follows ? `${origin.kind}.${INFRASTRUCTURE_GROUP}` : null },
      },
      spec: { automatedCleaningMode: hasMode ? modeOf(keeps) : undefined },
    }),
    ...patchOf(machine, {
      metadata: { annotations: mark(machine, DELETE_FIRST, fate === "stays" ? undefined : LEAVING) },
    }),
  ];
}

const isIdleWithData = ({ isClaimed, host }: LiveHost): boolean =>
  !isClaimed && host.metadata.labels?.[REUSE_LABEL] !== undefined;

const isBeingWiped = ({ host }: LiveHost): boolean => host.metadata.annotations?.[WIPING] !== undefined;

/**
 * An idle host that still has a pool's data, and may not keep it. A control plane that no longer keeps its disks has
 * no command that would empty etcd's.
 */
export function awaitsWipe(item: LiveHost): boolean {
  const { fate, wanted, pool, host } = item;
  if (!isIdleWithData(item) || keepsData(item) || (wanted && isInMaintenance(wanted))) return false;
  return fate === "stays"
    ? pool?.isControlPlane === true && (skipsCleaning(host) || isBeingWiped(item))
    : fate !== "renamed";
}

/**
 * The idle hosts that a pool must not take. CAPM3 would pick any host that has had the pool's data, so a rollout could
 * leave one with current data idle, and take one whose data is old.
 */
function reserveOf(pool: HostPool, hosts: readonly LiveHost[]): LiveHost[] {
  const own = hosts.filter((item) => item.pool === pool && item.fate === "stays");
  const idle = own.filter(isIdleWithData);
  const lacking = pool.replicas - own.filter(({ isClaimed }) => isClaimed).length;
  if (lacking <= 0) return idle;
  const reserved = idle.filter(({ host }) => host.metadata.annotations?.[UNCLAIMABLE] === RESERVE);
  return reserved.slice(Math.max(lacking - (idle.length - reserved.length), 0));
}

/**
 * Ironic cleans a host only on its way to or from an image: deleting an idle one wipes nothing. So an idle host is
 * given an image, with no user data, and then loses it.
 */
function wipePatch(item: LiveHost, templates: readonly Template[]): PatchFor<"BareMetalHost"> | undefined {
  const { host } = item;
  if (isBeingWiped(item) && host.spec?.image)
    return stateOf(host) === "provisioned" || !awaitsWipe(item)
      ? { spec: { image: null, online: false, automatedCleaningMode: modeOf(keepsData(item)) } }
      : undefined;
  if (stateOf(host) !== "available" || item.isClaimed) return undefined;
  if (!awaitsWipe(item) || !skipsCleaning(host)) {
    const isFree = awaitsWipe(item) || (item.fate === "moves" && keepsData(item));
    return { metadata: { annotations: { [WIPING]: null }, labels: { [REUSE_LABEL]: isFree ? null : undefined } } };
  }
  const own = templates.filter(
    (template) => host.metadata.labels?.[REUSE_LABEL]?.slice("md-".length) === baseNameOf(template),
  );
  const newest = (own.length > 0 ? own : templates)
    .toSorted((a, b) => (a.metadata.creationTimestamp ?? "").localeCompare(b.metadata.creationTimestamp ?? ""))
    .at(-1);
  const { diskFormat: format, ...image } = newest?.spec?.template?.spec?.image ?? {};
  return (
    newest && {
      metadata: { annotations: { [WIPING]: "" } },
      // CAPM3 leaves a released host naming its last machine's Secrets, which are gone.
      spec: {
        image: { ...image, format },
        userData: null,
        metaData: null,
        networkData: null,
        online: true,
        automatedCleaningMode: "metadata",
      },
    }
  );
}

function hostPatches(item: LiveHost, isReserve: boolean): Patch[] {
  const { host, wanted, fate, isClaimed } = item;
  const keeps = keepsData(item);
  const isOut = !wanted || isBeingWiped(item) || awaitsWipe(item);
  const reason = wanted && isInMaintenance(wanted) ? MAINTENANCE : isOut ? LEAVING : isReserve ? RESERVE : undefined;
  // An idle host's mode tells whether it still has data. A new one gets its pool's when it is claimed.
  const holdsData = host.metadata.labels?.[REUSE_LABEL] !== undefined;
  const setsMode = isClaimed || (fate === "stays" && !holdsData && !keeps);
  return patchOf(host, {
    metadata: {
      annotations: {
        ...mark(host, UNCLAIMABLE, reason),
        [WIPE_ON_REMOVAL]: String(wanted ? !skipsCleaning(wanted) : !keeps),
      },
    },
    spec: {
      automatedCleaningMode: setsMode || (holdsData && keeps && !isOut) ? modeOf(keeps) : undefined,
      // Its root disk was not cleaned either, so it would boot its old node, with an address that another now has.
      online: !isClaimed && keeps && !host.spec?.image ? false : undefined,
    },
  });
}

/** Keeps Pulumi's next update of a host from removing the marks that an earlier release gave it. */
function managerPatches({ host }: LiveHost): Patch[] {
  const entries = (dig(host.metadata, "managedFields") ?? []) as Data[];
  const isEarlier = (entry: Data): boolean =>
    entry.manager === PATCH_MANAGERS.untilUpdate &&
    dig(entry, "fieldsV1", "f:metadata", "f:annotations", `f:${WIPE_ON_REMOVAL}`) !== undefined;
  const managedFields = entries.map((entry) =>
    isEarlier(entry) ? { ...entry, manager: PATCH_MANAGERS.lasting } : entry,
  );
  return entries.some(isEarlier) ? [{ target: host, patch: { metadata: { managedFields } } }] : [];
}

/** In the order in which they are safe to apply: a machine is cut loose before its template changes. */
export function patchesFor(fleet: Fleet, hosts: readonly LiveHost[], live: readonly KubeObject[]): Patch[] {
  const templates = ofKind(live, "Metal3MachineTemplate");
  const reserve = new Set(fleet.pools.filter(({ keepsDisks }) => keepsDisks).flatMap((pool) => reserveOf(pool, hosts)));
  return [
    ...hosts.flatMap(managerPatches),
    ...hosts.flatMap((item) => [...machinePatches(item, fleet, templates), ...hostPatches(item, reserve.has(item))]),
    ...templates.flatMap((template) => templatePatches(template, fleet)),
  ];
}

/** The next step in wiping each idle host that needs it. */
export function wipePatchesFor(hosts: readonly LiveHost[], live: readonly KubeObject[]): Patch[] {
  const templates = ofKind(live, "Metal3MachineTemplate");
  return hosts.flatMap((item) => patchOf(item.host, wipePatch(item, templates) ?? {}));
}
