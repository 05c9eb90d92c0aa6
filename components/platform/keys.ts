// How far this update takes each cluster's `encryptSecrets`.
import { base64, mapValues, pick, when } from "../../lib/data";
import type { KubeObject, Strings } from "../../lib/objects";
import { trimmed } from "../../lib/secrets";
import { keyIdOf, type Keyring, keysEntryOf, keysOf, MIN_KEY_LENGTH } from "../cluster/security/keyring";
import { clustersAmong } from "../cluster/view";
import type { Cluster } from "../model/cluster";
import type { Pending } from "../model/pending";
import { CONTROL_PLANE } from "../model/settings/cluster";
import { clustersOf, type Stack } from "../model/stack";
import { changedKeys, droppedKeys, keyHazards, keysIn, keysRunningIn, nextWritingKey } from "../plan/encryption";
import type { Plan } from "../plan/plan";
import type { Running } from "../plan/running";

const planesIn = (objects: readonly KubeObject[]): Map<string, Keyring[]> =>
  new Map(
    clustersAmong(objects).map(({ name, pools }) => {
      const plane = pools.get(CONTROL_PLANE);
      return [name, plane ? [keysIn(plane)] : []];
    }),
  );

/** By cluster, the keys of its API servers. Where they were not observed, what is deployed stands in. */
export type KeysInUse = (cluster: string) => Keyring[];

export function keysInUse(before: readonly KubeObject[], running: Running | undefined): KeysInUse {
  if (running) return (name) => keysRunningIn(running.get(name));
  const deployed = planesIn(before);
  return (name) => deployed.get(name) ?? [];
}

/** The stack in which no cluster writes with a key that one of its API servers cannot read. */
export function withSafeKeys(stack: Stack, inUse: KeysInUse): Stack {
  const staged = (cluster: Cluster): Cluster => {
    if (cluster.writingKey === undefined) return cluster;
    const key = nextWritingKey(inUse(cluster.name), cluster.writingKey);
    // A key that the stack lacks is refused.
    const isKnown = key === undefined || keysOf(cluster).some(({ secret }) => secret === key);
    return key === cluster.writingKey || !isKnown ? cluster : { ...cluster, writingKey: key };
  };
  return { ...stack, management: staged(stack.management), workloads: stack.workloads.map(staged) };
}

/** The values of a cluster's keys, by name. */
export const keyValuesOf = (cluster: Cluster, secrets: Strings): Strings =>
  pick(secrets, (name) => keysOf(cluster).some(({ secret }) => secret === name));

/** A cluster's part of the `recovery` output. */
export const recoveryKeysOf = (cluster: Cluster, secrets: Strings): Record<string, Strings> =>
  keysOf(cluster).length > 0 ? { [keysEntryOf(cluster.name)]: mapValues(keyValuesOf(cluster, secrets), base64) } : {};

export interface KeyContext {
  readonly inUse: KeysInUse;
  readonly running: Running | undefined;
  readonly secrets: Strings;
  readonly rotated: readonly string[];
}

/** `stack` is from `withSafeKeys`, and `objects` are its own. */
export function reviewKeys(
  stack: Stack,
  objects: readonly KubeObject[],
  { inUse, running, secrets, rotated }: KeyContext,
): Pick<Plan, "refusals" | "warnings" | "pending"> {
  const planes = planesIn(objects);
  const all = clustersOf(stack).flatMap((cluster) =>
    (planes.get(cluster.name) ?? []).map((wanted) => {
      const { name, settings, controlPlane } = cluster;
      const [values, keys] = [keyValuesOf(cluster, secrets), inUse(name)];
      const changed = changedKeys(running?.get(name), mapValues(values, keyIdOf), rotated);
      const short = Object.keys(values).filter((key) => trimmed(values[key] ?? "").length < MIN_KEY_LENGTH);
      const next = settings.encryptSecrets?.enabled ? settings.encryptSecrets.key.secret : undefined;
      return {
        refusals: [
          ...keyHazards(keys, wanted, changed),
          ...short.map(
            (key) =>
              `encryptSecrets: the secret ${key} must have ${MIN_KEY_LENGTH} or more random characters, as \`openssl rand -base64 32\` gives.`,
          ),
        ].map((text) => `${cluster.path.join(".")}.${text}`),
        warnings: droppedKeys(keys, wanted).map(
          (key) =>
            `${name}: the key ${key} is dropped. Keep it: a snapshot from its time cannot be restored without it.`,
        ),
        pending: when<Pending>(next !== cluster.writingKey, {
          cluster: name,
          pool: CONTROL_PLANE,
          action: "replace",
          machines: controlPlane.replicas,
          reasons: ["Secrets are written with the new key only once every API server can read with it"],
          until: "update",
        }),
      };
    }),
  );
  return {
    refusals: all.flatMap(({ refusals }) => refusals),
    warnings: all.flatMap(({ warnings }) => warnings),
    pending: all.flatMap(({ pending }) => pending),
  };
}
