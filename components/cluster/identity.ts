import { type Data, dig, sortKeys } from "../../lib/data";
import { type KubeObject, ofKind } from "../../lib/objects";
import { infrastructureOf } from "./infrastructure";

/** What a cluster keeps for life, by the name of the setting. */
export type Identity = Record<string, unknown>;

/** Reads it from one cluster's objects, so that a patch cannot slip a change past the check. */
export function clusterIdentity(objects: readonly KubeObject[]): Identity {
  const [cluster] = ofKind(objects, "Cluster");
  const spec = cluster?.spec;
  const infrastructure = objects.find(({ kind }) => kind === spec?.infrastructureRef?.kind);
  const own = infrastructureOf(objects)?.identity?.(infrastructure);
  return sortKeys({
    ...own,
    name: cluster?.metadata.name,
    infrastructure: spec?.infrastructureRef?.kind,
    distribution: spec?.controlPlaneRef?.kind,
    endpoint: { host: dig(infrastructure, "spec", "controlPlaneEndpoint", "host"), ...own?.endpoint },
    "network.pods": spec?.clusterNetwork?.pods?.cidrBlocks,
    "network.services": spec?.clusterNetwork?.services?.cidrBlocks,
    "network.domain": spec?.clusterNetwork?.serviceDomain,
  });
}

/** The same for a stack and the objects of a cluster that has run, where a provider has filled in the endpoint. */
export function identityMismatches(path: string, live: readonly KubeObject[], wanted: readonly KubeObject[]): string[] {
  const [was, now] = [clusterIdentity(live), clusterIdentity(wanted)];
  const isFilledIn = dig(now, "endpoint", "host") === undefined;
  const endpoint = isFilledIn ? { ...(was.endpoint as Data), host: undefined } : was.endpoint;
  return identityChanges(path, { ...was, endpoint }, now);
}

/** One refusal for each part of an identity that differs. `path` is where the cluster's settings are. */
export function identityChanges(path: string, was: Identity, now: Identity): string[] {
  const keys = was.infrastructure === now.infrastructure ? Object.keys(was) : ["infrastructure"];
  // Stored identities have an empty entry for a setting of another infrastructure.
  return keys
    .filter((key) => JSON.stringify(was[key] ?? {}) !== JSON.stringify(now[key] ?? {}))
    .map(
      (key) =>
        `${path}.${key}: cannot change once the cluster exists; it is ${JSON.stringify(was[key])}, found ${JSON.stringify(now[key])}`,
    );
}
