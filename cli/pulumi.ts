import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { hasOwnBackend } from "../components/platform/project";
import { dig } from "../lib/data";
import { CoppiceError } from "../lib/errors";
import { readText, writeAtomically } from "../lib/files";
import { run, type RunOptions } from "../lib/process";
import { tool } from "../lib/tools";

/** A project's private folder: the local backend, its passphrase and the kubeconfig. */
export const localPath = (root: string, name: string): string => path.join(root, ".coppice", name);

/** Pulumi takes the account's home, even where HOME names another, as it does in many CI containers. */
function accountHome(): string {
  try {
    return os.userInfo().homedir;
  } catch {
    return os.homedir();
  }
}

export const pulumiHome = (): string => process.env.PULUMI_HOME || path.join(accountHome(), ".pulumi");

function isLoggedIn(): boolean {
  const file = path.join(pulumiHome(), "credentials.json");
  return fs.existsSync(file) && Boolean(dig(JSON.parse(fs.readFileSync(file, "utf8")), "current"));
}

const hasPassphrase = (): boolean =>
  (process.env.PULUMI_CONFIG_PASSPHRASE ?? process.env.PULUMI_CONFIG_PASSPHRASE_FILE) !== undefined;

/** Selects the project's local backend and passphrase, where it has them and the environment names no others. */
export function backendEnv(root: string): NodeJS.ProcessEnv {
  const [state, passphrase] = [localPath(root, "state"), localPath(root, "passphrase")];
  return {
    ...(!process.env.PULUMI_BACKEND_URL && fs.existsSync(state) && { PULUMI_BACKEND_URL: pathToFileURL(state).href }),
    ...(!hasPassphrase() && fs.existsSync(passphrase) && { PULUMI_CONFIG_PASSPHRASE_FILE: passphrase }),
  };
}

/** Gives the project a local backend and a passphrase, unless the user has a backend. No login is changed. */
export function ensureBackend(root: string, stackFile?: string): void {
  if (process.env.PULUMI_BACKEND_URL || process.env.PULUMI_ACCESS_TOKEN || hasOwnBackend(root) || isLoggedIn()) return;
  const lacksPassphrase = !hasPassphrase() && !fs.existsSync(localPath(root, "passphrase"));
  // Pulumi would refuse a new one, which would then hide that the old one is missing.
  if (lacksPassphrase && stackFile !== undefined && /^encryptionsalt:/m.test(readText(stackFile)))
    throw new CoppiceError(
      `${stackFile} has been used with a passphrase, and there is none here. Set PULUMI_CONFIG_PASSPHRASE. ` +
        "If it is lost, remove encryptionsalt from that file, and set each encrypted secret again.",
    );
  fs.mkdirSync(localPath(root, "state"), { recursive: true, mode: 0o700 });
  if (lacksPassphrase) writeAtomically(localPath(root, "passphrase"), randomBytes(32).toString("base64url"), 0o600);
}

export const optionsFor = (root: string, env: NodeJS.ProcessEnv = {}): RunOptions => ({
  cwd: root,
  env: { PULUMI_SKIP_UPDATE_CHECK: "true", ...backendEnv(root), ...env },
});

export const pulumi = async (root: string, ...args: string[]): Promise<string> =>
  run(await tool("pulumi"), [...args, "--non-interactive"], optionsFor(root));
