import fs from "node:fs";
import { adoptionOf } from "../../components/platform/adoption";
import { connect, type Credentials } from "../../lib/credentials";
import { cachePath } from "../../lib/files";
import type { Kube } from "../../lib/kube/types";
import type { KubeObject } from "../../lib/objects";
import { retry, type Timeout, waitFor } from "../../lib/progress";

interface Input {
  readonly credentials: Credentials;
  readonly release: string;
  /** Names the file in the cache that the program wrote in this same run. */
  readonly digest: string;
  readonly timeout: Timeout;
}

interface Definition {
  readonly group: string;
  readonly names: { plural: string };
  readonly versions: { name: string; storage: boolean }[];
}

/** Asks discovery, which is what the next client will do. Reading the CRDs back would move megabytes. */
async function unserved(kube: Kube, crds: readonly KubeObject[]): Promise<string[]> {
  const wanted = crds.flatMap(({ spec }) => {
    const { group, names, versions } = spec as Definition;
    return versions.filter(({ storage }) => storage).map(({ name }) => `/apis/${group}/${name}/${names.plural}`);
  });
  const served = (await kube.discover()).map(({ group, version, plural }) => `/apis/${group}/${version}/${plural}`);
  return wanted.filter((url) => !served.includes(url)).map((url) => `${url} is not served`);
}

export async function crdsStep({ credentials, release, digest, timeout }: Input): Promise<string> {
  if (release === "flux" && adoptionOf(credentials.cluster)?.leavesFlux) return digest;
  const kube = await connect(credentials);
  const crds = JSON.parse(fs.readFileSync(cachePath("crds", digest), "utf8")) as KubeObject[];
  const goal = `the CRDs of ${release}`;
  await retry(goal, timeout, () => kube.applyThroughWebhooks(crds));
  await waitFor(goal, timeout, () => unserved(kube, crds));
  return digest;
}
