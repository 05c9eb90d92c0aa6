import fs from "node:fs";
import path from "node:path";
import { commandEnv } from "../lib/commands";
import { CoppiceError, messageOf } from "../lib/errors";
import { onPath, run, type RunOptions } from "../lib/process";
import { log } from "../lib/progress";
import { tool } from "../lib/tools";
import { backendEnv, backendOf, localPath, lostPassphrase, missingPassphrase, passphraseOf } from "./backend";

export { backendEnv, pulumiHome } from "./backend";

/** Gives the project a local backend, unless the user has one. No login is changed. */
export function ensureBackend(root: string, stackFile: string): void {
  const missing = missingPassphrase(root, stackFile);
  if (missing !== undefined) throw new CoppiceError(missing);
  if (backendOf(root) !== undefined) return;
  fs.mkdirSync(localPath(root, "state"), { recursive: true, mode: 0o700 });
  log(`No backend is set, so the state is kept in ${localPath(root, "state")}.`);
}

/** Pulumi looks for its language host on PATH before it looks beside itself, and would take an older release's. */
const pathFor = (program: string): NodeJS.ProcessEnv =>
  program === onPath("pulumi") ? {} : { PATH: [path.dirname(program), process.env.PATH].join(path.delimiter) };

export const optionsFor = (root: string, program: string, env: NodeJS.ProcessEnv = {}): RunOptions => ({
  cwd: root,
  env: { PULUMI_SKIP_UPDATE_CHECK: "true", ...pathFor(program), ...commandEnv(), ...backendEnv(root), ...env },
});

function explained(root: string, error: unknown): unknown {
  const message = messageOf(error);
  if (message.includes("passphrase must be set")) return new CoppiceError(lostPassphrase("The stack"));
  if (message.includes("PULUMI_ACCESS_TOKEN must be set") && backendOf(root) === undefined)
    return new CoppiceError(
      "There is no state here. If the stack is deployed, set PULUMI_BACKEND_URL to its backend. To deploy it for the first time, run `coppice start`.",
    );
  if (!message.includes("incorrect passphrase")) return error;
  const source = backendEnv(root).PULUMI_CONFIG_PASSPHRASE_FILE ?? "the environment";
  return new CoppiceError(
    passphraseOf(root) === ""
      ? "The passphrase is empty, and the stack has another. Set PULUMI_CONFIG_PASSPHRASE; on GitHub, a secret that is not set gives an empty variable."
      : `The passphrase in ${source} is not this stack's. Set PULUMI_CONFIG_PASSPHRASE to the one that it was made with. If this backend has never had the stack, you can instead remove encryptionsalt from its file, and set each encrypted secret again.`,
  );
}

export async function pulumi(root: string, ...args: string[]): Promise<string> {
  const program = await tool("pulumi");
  return run(program, [...args, "--non-interactive"], optionsFor(root, program)).catch((error: unknown) => {
    throw explained(root, error);
  });
}

/** A stack's state as JSON, which is an empty object if the backend has no such stack. */
export const exportState = (root: string, ...flags: string[]): Promise<string> =>
  pulumi(root, "stack", "export", ...flags).catch((error: unknown) => {
    if (messageOf(error).includes("no stack named")) return "{}";
    throw error;
  });
