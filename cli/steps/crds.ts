import fs from "node:fs";
import { connect, type Credentials } from "../../lib/credentials";
import { cachePath } from "../../lib/files";
import { type KubeObject, unmet } from "../../lib/objects";
import { type Patience, waitFor } from "../../lib/progress";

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
  await waitFor(`the CRDs of ${release}`, patience, async () => {
    await kube.applyThroughWebhooks(crds);
    // They are established in turn, so the last one speaks for all.
    return (await kube.live(crds.slice(-1))).flatMap((crd) => unmet(crd, "Established"));
  });
  return digest;
}
