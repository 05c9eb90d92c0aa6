import { text } from "node:stream/consumers";
import { fromStoredInput, type StepName } from "../../components/model/steps";
import { CoppiceError } from "../../lib/errors";
import { endWithPulumi } from "../../lib/interrupt";
import { log } from "../../lib/progress";
import { STEP_FAILED } from "./marker";

const lifecycle = (): Promise<typeof import("./lifecycle")> => import("./lifecycle.js");
const cluster = (): Promise<typeof import("./cluster")> => import("./cluster.js");
const tenancy = (): Promise<typeof import("./tenancy")> => import("./tenancy.js");

const STEPS = {
  bootstrap: async () => (await lifecycle()).bootstrapStep,
  provision: async () => (await lifecycle()).provisionStep,
  pivot: async () => (await lifecycle()).pivotStep,
  "let-go": async () => (await lifecycle()).letGoStep,
  gate: async () => (await lifecycle()).gateStep,
  teardown: async () => (await lifecycle()).teardownStep,
  "find-bootstrap": async () => (await lifecycle()).findBootstrapStep,
  cleanup: async () => (await lifecycle()).cleanupStep,
  crds: async () => (await import("./crds.js")).crdsStep,
  webhooks: async () => (await import("./webhooks.js")).webhooksStep,
  ready: async () => (await cluster()).readyStep,
  rollout: async () => (await cluster()).rolloutStep,
  check: async () => (await import("./check.js")).checkStep,
  "drop-checks": async () => (await import("./check.js")).dropChecksStep,
  access: async () => (await cluster()).accessStep,
  "start-sources": async () => (await cluster()).startSourcesStep,
  backup: async () => (await cluster()).backupStep,
  snapshot: async () => (await import("./snapshot.js")).snapshotStep,
  turn: async () => (await import("./turn.js")).turnStep,
  keys: async () => (await import("./keys.js")).keysStep,
  "rewrite-secrets": async () => (await import("./keys.js")).rewriteSecretsStep,
  "prepare-hosts": async () => (await cluster()).prepareHostsStep,
  "retire-hosts": async () => (await cluster()).retireHostsStep,
  claim: async () => (await tenancy()).claimStep,
  "look-up": async () => (await tenancy()).lookUpStep,
  attach: async () => (await tenancy()).attachStep,
  "keep-data": async () => (await tenancy()).keepDataStep,
  release: async () => (await tenancy()).releaseStep,
} satisfies Record<StepName, unknown>;

async function perform(name: string): Promise<void> {
  if (!Object.hasOwn(STEPS, name))
    throw new CoppiceError(`There is no step ${name}. This stack was last updated by a newer Coppice.`);
  const step = await STEPS[name as StepName]();
  const result: unknown = await step(fromStoredInput(JSON.parse(await text(process.stdin)) as object) as never);
  if (result !== undefined) process.stdout.write(typeof result === "string" ? result : JSON.stringify(result));
}

/** The input comes on stdin. The result, which may be a secret, is printed only after everything has succeeded. */
export async function runStep(name: string): Promise<void> {
  endWithPulumi();
  await perform(name).catch((error: unknown) => {
    log(STEP_FAILED);
    throw error;
  });
}
