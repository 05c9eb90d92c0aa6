// Where a project's state is, and which passphrase Pulumi will find for it.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { dig } from "../lib/data";
import { readText } from "../lib/files";
import { log } from "../lib/progress";
import { readData } from "../lib/written-yaml";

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

/** A value in one of Pulumi's files, which need not exist. */
export function settingIn(file: string, ...keys: string[]): string | undefined {
  const value = fs.existsSync(file) ? dig(readData("pulumi", readText(file), file), ...keys) : undefined;
  return typeof value === "string" && value !== "" ? value : undefined;
}

const login = (): string | undefined => settingIn(path.join(pulumiHome(), "credentials.json"), "current");

/** To Pulumi an empty variable is a passphrase, and an empty name of a file is none. */
const namesPassphrase = (): boolean =>
  process.env.PULUMI_CONFIG_PASSPHRASE !== undefined || Boolean(process.env.PULUMI_CONFIG_PASSPHRASE_FILE);

/** Selects the project's local backend and passphrase, where it has them and the environment names no others. */
export function backendEnv(root: string): NodeJS.ProcessEnv {
  const [state, passphrase] = [localPath(root, "state"), localPath(root, "passphrase")];
  return {
    ...(!process.env.PULUMI_BACKEND_URL && fs.existsSync(state) && { PULUMI_BACKEND_URL: pathToFileURL(state).href }),
    ...(!namesPassphrase() && fs.existsSync(passphrase) && { PULUMI_CONFIG_PASSPHRASE_FILE: passphrase }),
  };
}

const projectBackend = (root: string): string | undefined =>
  settingIn(path.join(root, "Pulumi.yaml"), "backend", "url");

/** The backend that Pulumi will use, in its own order of precedence. */
export const backendOf = (root: string): string | undefined =>
  backendEnv(root).PULUMI_BACKEND_URL ||
  process.env.PULUMI_BACKEND_URL ||
  projectBackend(root) ||
  login() ||
  (process.env.PULUMI_ACCESS_TOKEN ? "https://api.pulumi.com" : undefined);

/** Whether the state is in a project's private folder, or will be, since no backend is named. */
export const isLocalBackend = (backend: string | undefined): boolean =>
  backend === undefined || backend.endsWith("/.coppice/state");

/** A folder that a trial left would hide the team's state, and `start` would build each stack a second time. */
export function warnOfHiddenBackend(root: string): void {
  const hidden = backendEnv(root).PULUMI_BACKEND_URL && (projectBackend(root) ?? login());
  if (hidden)
    log(
      `warning: the state in ${localPath(root, "state")} is used, and has nothing of this stack. To use ${hidden} instead, set PULUMI_BACKEND_URL, or move the folder away.`,
    );
}

/** The passphrase that Pulumi will read. */
export function passphraseOf(root: string): string | undefined {
  const { PULUMI_CONFIG_PASSPHRASE: given, PULUMI_CONFIG_PASSPHRASE_FILE: file } = {
    ...process.env,
    ...backendEnv(root),
  };
  return given ?? (file ? readText(path.resolve(root, file)).trim() : undefined);
}

export const lostPassphrase = (what: string): string =>
  `${what} has been used with a passphrase, and there is none here. Set PULUMI_CONFIG_PASSPHRASE.`;

/** Pulumi would refuse a new passphrase for this file, which would then hide that the old one is missing. */
export function missingPassphrase(root: string, stackFile: string): string | undefined {
  if (passphraseOf(root) !== undefined || settingIn(stackFile, "encryptionsalt") === undefined) return undefined;
  return `${lostPassphrase(stackFile)} If it is lost, remove encryptionsalt from that file, and set each encrypted secret again.`;
}
