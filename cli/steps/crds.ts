import fs from "node:fs";
import { connect, type Credentials } from "../../lib/credentials";
import { cachePath } from "../../lib/files";
import type { KubeObject } from "../../lib/objects";
import { type Patience, persevere } from "../../lib/progress";

interface Input {
  readonly credentials: Credentials;
  readonly release: string;
  /** Names the file in the cache that the program wrote in this same run. */
  readonly digest: string;
  readonly patience: Patience;
}

export async function crdsStep({ credentials, release, digest, patience }: Input): Promise<string> {
  const kube = await connect(credentials);
  const crds = JSON.parse(fs.readFileSync(cachePath("crds", digest), "utf8")) as KubeObject[];
  const goal = `the CRDs of ${release}`;
  await persevere(goal, patience, () => kube.applyThroughWebhooks(crds));
  const names = crds.map(({ metadata }) => `crd/${metadata.name}`);
  await persevere(goal, patience, () =>
    kube.kubectl(["wait", "--for=condition=Established", "--timeout=20s", ...names]),
  );
  return digest;
}
