// A control plane's machines are replaced one by one, so for a while old and new API servers share one etcd. Each must
// be able to read what any other writes. A new key therefore takes two rollouts: all learn to read with it, and only
// then do they write with it.
import { dig, fromBase64, unique, when } from "../../lib/data";
import { required } from "../../lib/errors";
import type { KubeObject, Strings } from "../../lib/objects";
import { PermanentError } from "../../lib/progress";
import { distributionOf } from "../cluster/distribution";
import { isKeyIdsOf, type Keyring, keyringIn } from "../cluster/security/keyring";
import { isControlPlane } from "../model/kinds";
import { CONTROL_PLANE } from "../model/settings/cluster";
import { poolThatMade } from "./outdated";
import { runningAmong, type RunningCluster } from "./running";

/** Stands for a key that Coppice does not have. No secret can have this name. */
const FOREIGN = "?";

/** What a control plane's API servers read and write, with or without `encryptSecrets`. */
export function keysIn(plane: KubeObject): Keyring {
  const isForeign =
    distributionOf([plane])?.encryptsSecrets || JSON.stringify(plane.spec).includes("encryption-provider-config");
  return keyringIn(plane.spec) ?? (isForeign ? { writes: FOREIGN, reads: [FOREIGN] } : { reads: [] });
}

/** Those of a live control plane, which its next machine gets, and then those of each of its machines. */
export function keysRunningIn(cluster: RunningCluster | undefined): Keyring[] {
  const live = cluster?.pools.get(CONTROL_PLANE);
  return live ? [live.pool, ...live.machines.map((machine) => poolThatMade(machine, live))].map(keysIn) : [];
}

const canRead = ({ reads }: Keyring, key: string | undefined): boolean => key === undefined || reads.includes(key);

/** The key that new machines may write with: the wanted one once all can read it, and until then today's. */
export const nextWritingKey = (running: readonly Keyring[], wanted: string | undefined): string | undefined =>
  running.every((keys) => canRead(keys, wanted)) ? wanted : running[0]?.writes;

const ownKeysIn = (all: readonly Keyring[]): string[] =>
  unique(all.flatMap(({ reads }) => reads)).filter((name) => name !== FOREIGN);

/** The keys that new machines would lack. No Secret may be left under them. */
export const droppedKeys = (running: readonly Keyring[], wanted: Keyring): string[] =>
  ownKeysIn(running).filter((name) => !canRead(wanted, name));

/** The clusters that would lose a key if these objects were applied. A recovery gives keys that Pulumi's state never had. */
export function clustersDroppingKeys(live: readonly KubeObject[], objects: readonly KubeObject[]): string[] {
  const running = runningAmong(live);
  return objects.filter(isControlPlane).flatMap((plane) => {
    const { namespace: name = "" } = plane.metadata;
    return when(droppedKeys(keysRunningIn(running.get(name)), keysIn(plane)).length > 0, name);
  });
}

/**
 * The keys whose secrets no longer have the values that the machines were given. `ids` are those of today's values. A
 * key's live id goes as soon as an update drops it, and then `rotated` has to tell.
 */
export function changedKeys(
  cluster: RunningCluster | undefined,
  ids: Strings,
  rotated: readonly string[] = [],
): string[] {
  const live = cluster?.objects.find(isKeyIdsOf(cluster.cluster.metadata.name));
  return Object.keys(ids).filter((key) => {
    const id = dig(live, "data", key);
    return typeof id === "string" ? fromBase64(id) !== ids[key] : rotated.includes(key);
  });
}

/** Why machines with the `wanted` keys cannot run beside these. Each text starts with the setting, within the cluster. */
export function keyHazards(running: readonly Keyring[], wanted: Keyring, changed: readonly string[]): string[] {
  if (ownKeysIn([...running, wanted]).length === 0) return [];
  const lost = unique(running.map(({ writes }) => writes)).filter((key) => !canRead(wanted, key));
  const hazards = [
    ...ownKeysIn(running)
      .filter((key) => changed.includes(key))
      .map(
        (key) =>
          `the secret ${key} no longer has the value that the API servers have. Put that back. To rotate, give the new key a new name, and move ${key} to oldKeys`,
      ),
    ...lost.map((key) => {
      if (key === FOREIGN)
        return "its Secrets are already encrypted with a key that Coppice does not have, which is the distribution's own or that of apiServerArgs. It can be set only on a new cluster";
      return ownKeysIn([wanted]).length > 0
        ? `Secrets are encrypted with the secret ${String(key)}. Keep it in oldKeys until nothing is pending`
        : `cannot be removed while Secrets are encrypted with the secret ${String(key)}. Set enabled: false and run pulumi up first`;
    }),
  ];
  const isUnreadable = hazards.length === 0 && running.some((keys) => !canRead(keys, wanted.writes));
  return [
    ...hazards,
    ...when(
      isUnreadable,
      wanted.writes === FOREIGN
        ? "cannot be removed, because new machines would encrypt with a key that the old ones do not have"
        : `not every API server can read with the secret ${String(wanted.writes)} yet. Finish an update with the earlier settings first`,
    ),
  ].map((text) => `encryptSecrets: ${text}.`);
}

export interface WantedKeys {
  readonly keys: Keyring;
  readonly ids: Strings;
}

/** From one cluster's objects, as they are applied. */
export function wantedKeysIn(objects: readonly KubeObject[]): WantedKeys {
  const plane = required(objects.find(isControlPlane), "The control plane");
  const ids = objects.find(isKeyIdsOf(plane.metadata.namespace ?? ""))?.stringData;
  return { keys: keysIn(plane), ids: (ids ?? {}) as Strings };
}

/** The last word before a control plane is applied. It needs no earlier update to have ended, as a plan does. */
export function requireSafeKeys(cluster: RunningCluster | undefined, { keys, ids }: WantedKeys): void {
  const hazards = keyHazards(keysRunningIn(cluster), keys, changedKeys(cluster, ids));
  if (hazards.length > 0)
    throw new PermanentError(hazards.map((text) => `${cluster?.cluster.metadata.name ?? ""}: ${text}`).join("\n"));
}
