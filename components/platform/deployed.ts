import { gunzipSync, gzipSync } from "node:zlib";
import { mapValues, sha256 } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import type { KubeObject, Strings } from "../../lib/objects";

/** What a stack looked like when its last rollout ended. It is a secret stack output, and a stored format. */
export interface Deployed {
  readonly format: 1;
  /** As `render --own` prints them. */
  readonly objects: KubeObject[];
  /** The clusters that may not be removed. */
  readonly protected: string[];
  /** A hash of each secret, by name, so that a rotation can be seen. */
  readonly secrets: Strings;
  /** Rises after an update that did not end, which tells a revert from the update that it goes back to. */
  readonly revision?: number;
}

export const hashSecrets = (secrets: Strings): Strings =>
  mapValues(secrets, (value, name) => sha256(`${name}:${value}`));

export const packDeployed = (deployed: Deployed): string => gzipSync(JSON.stringify(deployed)).toString("base64");

export function unpackDeployed(packed: unknown): Deployed | undefined {
  if (typeof packed !== "string") return undefined;
  const deployed = JSON.parse(gunzipSync(Buffer.from(packed, "base64")).toString()) as Deployed;
  if ((deployed.format as number) !== 1)
    throw new CoppiceError("This stack was last updated by a newer Coppice. Upgrade Coppice to work on it.");
  return deployed;
}
