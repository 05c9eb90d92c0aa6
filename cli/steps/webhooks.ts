import { connect, type Credentials } from "../../lib/credentials";
import { ApiError } from "../../lib/kube";
import type { KubeObject } from "../../lib/objects";
import { retry, type Timeout } from "../../lib/progress";

interface Input {
  readonly credentials: Credentials;
  readonly probes: KubeObject[];
  readonly timeout: Timeout;
}

/** A webhook chooses the status of its own refusal, so the API server's words are the only sign of one. */
const DENIED = /admission webhook "[^"]*" denied the request|ValidatingAdmissionPolicy .* denied request/;
/** The webhook answered with defaults for fields that an empty object lacks. */
const UNFIT_PATCH = /Internal error occurred: .*(operation does not apply|error in (add|remove|replace) for path)/;
/** Validation comes after the mutating webhooks. Authorization and the namespace's check come before them. */
const INVALID = 422;

const hasReachedWebhook = (error: unknown): boolean =>
  error instanceof ApiError &&
  (error.code === INVALID || DENIED.test(error.message) || UNFIT_PATCH.test(error.message));

/** Waits until a dry run of each probe reaches its webhook. That it is then refused does not matter. */
export async function webhooksStep({ credentials, probes, timeout }: Input): Promise<void> {
  const kube = await connect(credentials);
  await Promise.all(
    probes.map((probe) =>
      retry(`the webhook for ${probe.kind}`, timeout, () =>
        kube.apply([probe], { dryRun: true }).catch((error: unknown) => {
          if (!hasReachedWebhook(error)) throw error;
        }),
      ),
    ),
  );
}
