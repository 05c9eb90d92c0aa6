import { kubeconfigOf } from "../lib/credentials";
import { dig } from "../lib/data";
import { DEFAULT_SOCKET, engineSocket, requireDocker } from "../lib/docker";
import { CoppiceError } from "../lib/errors";
import { writeAtomically } from "../lib/files";
import { inBothCases, proxyVariables } from "../lib/proxy";
import { revealFrom } from "../lib/secrets";
import { installPlugins } from "./plugins";
import { ensureBackend, localPath, pulumi, pulumiOnTerminal } from "./pulumi";
import { credentialsOf, openTarget, outsideFor, readState, secretsFor, type Target } from "./target";

/** Writes a rootless or otherwise unusual engine's socket into a capd stack, while that can still replace nothing. */
async function recordSocket(target: Target): Promise<void> {
  const { settings, own } = target.stack.management;
  if (settings.infrastructure !== "capd" || dig(own, "dockerSocket")) return;
  await requireDocker();
  const socket = await engineSocket();
  if (socket === DEFAULT_SOCKET || (await readState(target)).steps.includes("provision")) return;
  await pulumi(
    target.root,
    "config",
    "set",
    "--path",
    "coppice:cluster.capd.dockerSocket",
    socket,
    "--stack",
    target.name,
  );
}

/** From nothing to a running stack. Its kubeconfig is left in .coppice/, and nothing outside the project is changed. */
export async function start(argument: string): Promise<void> {
  const target = openTarget(argument);
  const { root, name, stack } = target;
  ensureBackend(root);
  await pulumi(root, "stack", "select", "--create", name);
  await installPlugins(root, await outsideFor(target));
  await recordSocket(target);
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
