import { kubeconfigOf } from "../lib/credentials";
import { CoppiceError } from "../lib/errors";
import { writeAtomically } from "../lib/files";
import { inBothCases, proxyVariables } from "../lib/proxy";
import { revealFrom } from "../lib/secrets";
import { installPlugins } from "./plugins";
import { ensureBackend, localPath, pulumi, pulumiOnTerminal } from "./pulumi";
import { credentialsOf, openTarget, outsideFor, readState, secretsFor, type Target } from "./target";

/** Writes into the stack what its infrastructure finds out about this machine, while that can still replace nothing. */
async function recordDetected(target: Target): Promise<void> {
  const { management } = target.stack;
  const detected = Object.entries((await management.infrastructure.lifecycle.detectSettings?.(management)) ?? {});
  if (detected.length === 0 || (await readState(target)).steps.includes("provision")) return;
  for (const [key, value] of detected)
    await pulumi(target.root, "config", "set", "--path", `coppice:cluster.${key}`, value, "--stack", target.name);
}

/** From nothing to a running stack. Its kubeconfig is left in .coppice/, and nothing outside the project is changed. */
export async function start(argument: string): Promise<void> {
  const target = openTarget(argument);
  const { root, name, stack } = target;
  ensureBackend(root);
  await pulumi(root, "stack", "select", "--create", name);
  await installPlugins(root, await outsideFor(target));
  await recordDetected(target);
  const secrets = await secretsFor(target, stack.management.proxy);
  const proxy = inBothCases(proxyVariables(stack.management.proxy, revealFrom(secrets)));
  // Only a first run skips the preview: a later one may replace machines, and on a terminal it asks.
  const isNew = (await readState(target)).steps.length === 0;
  const flags = isNew ? ["--yes", "--skip-preview"] : process.stdin.isTTY ? [] : ["--yes"];
  if ((await pulumiOnTerminal(root, ["up", "--stack", name, ...flags], proxy)) !== 0)
    throw new CoppiceError("pulumi up did not finish.");
  writeAtomically(
    localPath(root, "kubeconfig"),
    await kubeconfigOf(credentialsOf(await readState(target), stack.management)),
    0o600,
  );
}
