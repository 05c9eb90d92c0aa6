// Pools that go on as they were applied, in place of what the stack now says. They keep all that a new machine is made
// from, so that they can still be scaled and repaired.
import {
  type Data,
  dig,
  fingerprint,
  fromBase64,
  isData,
  mapValues,
  merge,
  nested,
  pick,
  plain,
  without,
} from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { asKind, idOf, type KubeObject, nameOf, type Strings } from "../../lib/objects";
import { placeholders } from "../../lib/secrets";
import { traitsOfKind } from "../cluster/infrastructure";
import { isPool } from "../cluster/machines";
import { keyIdsSecretOf } from "../cluster/security/keyring";
import { baseNameOf, inPlaceFieldsOf, isTemplate } from "../cluster/templates";
import { isControlPlane } from "../model/kinds";
import { outdatedMachines } from "./outdated";
import { appliedPartOf } from "./ownership";
import type { PoolState } from "./rolling";
import type { RunningPool } from "./running";

/** What takes the place of some of one cluster's objects. */
export interface Kept {
  readonly pools: KubeObject[];
  /** Where the objects that those pools name come from, if the stack no longer has them. */
  readonly sources: readonly KubeObject[];
  /** The names of the pools that are not made yet. */
  readonly unmade: string[];
}

/** The parts of a pool's spec that reach running machines, or none. Any other may replace them. */
const IN_PLACE = [
  "replicas",
  "rollout.strategy",
  "rolloutStrategy",
  "machineTemplate.metadata",
  "machineTemplate.spec.deletion",
  "machineTemplate.nodeDrainTimeout",
  "template.metadata",
  "template.spec.deletion",
].map((path) => path.split("."));

/** An earlier pool, with those of today's changes that replace no machine. */
export function withInPlaceChanges(old: KubeObject, wanted: KubeObject): KubeObject {
  const spec = IN_PLACE.reduce((rest, path) => {
    const value = dig(wanted.spec, ...path);
    return value === undefined ? without(rest, path) : merge(without(rest, path), nested(path, value));
  }, old.spec);
  return { ...old, metadata: wanted.metadata, spec };
}

/** A field that somebody has edited is no longer among Coppice's. It is drift, so the deployed value stands. */
function withTakenOver(applied: unknown, live: unknown, deployed: unknown): unknown {
  if (live === undefined || deployed === undefined) return applied;
  if (!isData(deployed)) return applied ?? deployed;
  const own: Data = isData(applied) ? applied : {};
  return { ...own, ...mapValues(deployed, (value, key) => withTakenOver(own[key], dig(live, key), value)) };
}

/** The pool as the last success left it, unless a later update has made machines of its own. */
export function lastApplied(deployed: PoolState, running: RunningPool | undefined): KubeObject {
  if (!running || outdatedMachines(running, deployed, deployed).length === 0) return deployed.pool;
  const spec = withTakenOver(appliedPartOf(running.pool).spec, running.pool.spec, deployed.pool.spec);
  return plain({ ...deployed.pool, spec });
}

const UNNAMED = placeholders({ secret: "of an earlier update" });

/** A live template or Secret as a rendering would have it. */
export function asRendered(live: KubeObject): KubeObject {
  const { apiVersion, kind, metadata } = live;
  const own = (map: Strings = {}): Strings => pick(map, (key) => /^(coppice\.dev|clusterctl\.[^/]*)\//.test(key));
  const { name, namespace, labels, annotations } = metadata;
  const head = { apiVersion, kind, metadata: { name, namespace, labels: own(labels), annotations: own(annotations) } };
  const secret = asKind(live, "Secret");
  return secret
    ? { ...head, type: secret.type, stringData: mapValues(secret.data ?? {}, () => UNNAMED) }
    : plain({ ...head, spec: appliedPartOf(live).spec });
}

const textsIn = (value: unknown): string[] =>
  typeof value === "string" ? [value] : typeof value === "object" ? Object.values(value ?? {}).flatMap(textsIn) : [];

/** Those among some objects that these pools name, at any depth. */
function namedBy(pools: readonly KubeObject[], objects: readonly KubeObject[]): KubeObject[] {
  const support = objects.filter(
    (item) =>
      !isPool(item) && !/Cluster$|^MachineHealthCheck$/.test(item.kind) && !traitsOfKind(item.kind).deletesSlowly,
  );
  const found = new Set(pools);
  for (const item of found) {
    const ofKeys = isControlPlane(item) ? [keyIdsSecretOf(item.metadata.namespace ?? "")] : [];
    const names = new Set([...textsIn(item.spec), ...ofKeys]);
    for (const other of support) if (names.has(other.metadata.name)) found.add(other);
  }
  return [...found].slice(pools.length);
}

/** Gives the value of a Secret's key, where a rendering has only its placeholder. */
export type Lookup = (secret: KubeObject, key: string, text: string) => string;

/** The stack may no longer have the secrets that a kept pool's Secrets were made from, so the values are the live ones. */
export const valuesIn =
  (live: readonly KubeObject[] = []): Lookup =>
  (secret, key, text) => {
    if (!text.includes("<secret ")) return text;
    const value = dig(
      live.find((item) => idOf(item) === idOf(secret)),
      "data",
      key,
    );
    if (typeof value === "string") return fromBase64(value);
    throw new CoppiceError(
      `${secret.metadata.namespace ?? ""}: its machines cannot be kept as they are, because the live ${nameOf(secret)} cannot be read or lacks the key ${key}.`,
    );
  };

/** One cluster's objects, with some pools as they were. */
export function withKept(
  objects: readonly KubeObject[],
  { pools, sources, unmade }: Kept,
  valueOf: Lookup = (_secret, _key, text) => text,
): KubeObject[] {
  const isOfPool = (item: KubeObject): boolean => isPool(item) || item.kind === "MachineHealthCheck";
  const today = objects.filter((item) => !(isOfPool(item) && unmade.includes(item.metadata.name)));
  const old = [...pools, ...namedBy(pools, sources)];
  const mentions = JSON.stringify(old.map(({ spec }) => spec));
  const all = new Map(today.map((item) => [idOf(item), item]));
  for (const item of old) {
    const present = pools.includes(item) ? undefined : all.get(idOf(item));
    if (item.kind !== "Secret") {
      all.set(idOf(item), present ?? item);
      continue;
    }
    const isMentioned = (key: string): boolean => mentions.includes(key);
    // Its keys follow their content, so the old pool reads none of today's new ones.
    const isOfFiles = item.metadata.name.endsWith("-files");
    const own = pick((present?.stringData ?? {}) as Strings, (key) => !isOfFiles || isMentioned(key));
    const needed = pick(
      item.stringData as Strings,
      (key) => !(key in own) && (isMentioned(key) || !(present ?? isOfFiles)),
    );
    const values = mapValues(needed, (text, key) => valueOf(item, key, text));
    all.set(idOf(item), { ...(present ?? item), stringData: { ...values, ...own } });
  }
  const result = [...all.values()];
  const inUse = namedBy(result.filter(isPool), result);
  return result.filter((item) => !isTemplate(item) || inUse.includes(item));
}

/** A kept template cannot take what today's would have had edited in place. */
export function inPlaceWarnings(wanted: readonly KubeObject[], kept: readonly KubeObject[]): string[] {
  const fields = (objects: readonly KubeObject[]): Map<string, string> =>
    new Map(
      objects
        .filter(isTemplate)
        .map((item) => [`${item.kind} ${baseNameOf(item)}`, fingerprint(inPlaceFieldsOf(item))]),
    );
  const today = fields(wanted);
  return [...fields(kept)]
    .filter(([name, hash]) => (today.get(name) ?? hash) !== hash)
    .map(
      ([name]) =>
        `The old ${name} stays, so a change such as one of keepDisks is pending too. To have that now, apply it without the change that replaces machines.`,
    );
}
