import { connect, type Credentials } from "../../lib/credentials";
import { messageOf } from "../../lib/errors";
import type { KubeObject } from "../../lib/objects";
import { retry, type Timeout } from "../../lib/progress";

interface Input {
  readonly credentials: Credentials;
  readonly probes: KubeObject[];
  readonly timeout: Timeout;
}

/** Waits until a dry run of each probe reaches its webhook. That it is then refused does not matter. */
export async function webhooksStep({ credentials, probes, timeout }: Input): Promise<void> {
  const kube = await connect(credentials);
  await Promise.all(
    probes.map((probe) =>
      retry(`the webhook for ${probe.kind}`, timeout, () =>
        kube.apply([probe], { dryRun: true }).catch((error: unknown) => {
          if (/failed calling webhook|conversion webhook .* failed/.test(messageOf(error))) throw error;
        }),
      ),
    ),
  );
}
