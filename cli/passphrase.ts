// The state holds each cluster's CA key, and outside Pulumi Cloud only the passphrase protects it.
import { randomBytes } from "node:crypto";
import type { StackFile } from "../components/platform/project";
import { dig } from "../lib/data";
import { CoppiceError } from "../lib/errors";
import { writeAtomically } from "../lib/files";
import { log } from "../lib/progress";
import {
  backendEnv,
  backendOf,
  isLocalBackend,
  localPath,
  lostPassphrase,
  missingPassphrase,
  passphraseOf,
  settingIn,
} from "./backend";
import { exportState } from "./pulumi";
import { readState } from "./target";

const EMPTY = "is empty, so whoever can read the state can read the clusters' keys.";
const SET_IT = "Set PULUMI_CONFIG_PASSPHRASE; on GitHub, a secret that is not set gives an empty variable.";
const CHANGE_IT =
  "To change it, run `coppice pulumi stack change-secrets-provider passphrase` with the empty one still set, commit the stack file, and then set the new one.";

/** Whether the stack's secrets are, or will be, encrypted with a passphrase. */
function usesPassphrase({ root, file }: StackFile): boolean {
  if (settingIn(file, "encryptionsalt") !== undefined) return true;
  const provider = settingIn(file, "secretsprovider") ?? "default";
  return provider === "default" ? !/^https?:/.test(backendOf(root) ?? "") : provider === "passphrase";
}

/** What encrypts the state, if there is one. A fresh clone's stack file may not say. */
async function providerInState({ root, name }: StackFile): Promise<unknown> {
  if (backendOf(root) === undefined) return undefined;
  const state: unknown = JSON.parse(await exportState(root, "--stack", name));
  return dig(state, "deployment", "secrets_providers", "type");
}

/** Refuses an empty passphrase until the state has a cluster, and from then on warns of it. */
export async function refuseEmptyPassphrase(target: StackFile): Promise<void> {
  if (passphraseOf(target.root) !== "" || !usesPassphrase(target)) return;
  const { steps } = backendOf(target.root) === undefined ? { steps: [] } : await readState(target);
  if (steps.length > 0) {
    log(`warning: the passphrase of ${target.name} ${EMPTY} ${CHANGE_IT}`);
    return;
  }
  const hasSalt = settingIn(target.file, "encryptionsalt") !== undefined;
  const ifUsed = `If ${target.file} was made with the empty one, also remove its encryptionsalt, and set each encrypted secret again.`;
  const advice =
    (await providerInState(target)) === "passphrase" ? CHANGE_IT : hasSalt ? `${SET_IT} ${ifUsed}` : SET_IT;
  throw new CoppiceError(`The passphrase ${EMPTY} ${advice}`);
}

/** Its only copy would be on this machine, and a state in a bucket or on a runner's share outlives that. */
function suitsGenerated(root: string): boolean {
  const backend = backendOf(root) ?? "";
  return isLocalBackend(backendOf(root)) || (backend.startsWith("file:") && !process.env.CI);
}

/** A passphrase that was generated for another stack is taken for a new one too. */
function warnOfLeftover({ root, file, name }: StackFile): void {
  const generated = backendEnv(root).PULUMI_CONFIG_PASSPHRASE_FILE;
  if (generated && !suitsGenerated(root) && settingIn(file, "encryptionsalt") === undefined)
    log(
      `warning: ${name} gets the passphrase in ${generated}, of which this machine has the only copy. Keep that safe, and give it to whoever shares the backend.`,
    );
}

/** Fails unless the stack has the passphrase that it needs, or may be given one. Changes nothing. */
export async function checkPassphrase(target: StackFile): Promise<"is set" | "is not needed" | "will be generated"> {
  const { root, file, name } = target;
  if (!usesPassphrase(target)) return "is not needed";
  await refuseEmptyPassphrase(target);
  warnOfLeftover(target);
  if (passphraseOf(root) !== undefined) return "is set";
  const missing = missingPassphrase(root, file);
  if (missing !== undefined) throw new CoppiceError(missing);
  const provider = await providerInState(target);
  if (provider === "passphrase") throw new CoppiceError(lostPassphrase(`The stack ${name}`));
  if (provider !== undefined) return "is not needed";
  if (suitsGenerated(root)) return "will be generated";
  throw new CoppiceError(
    `The stack ${name} needs a passphrase, with which Pulumi encrypts the clusters' keys in your backend. Choose one, keep it safe, and set PULUMI_CONFIG_PASSPHRASE.`,
  );
}

export async function ensurePassphrase(target: StackFile): Promise<void> {
  if ((await checkPassphrase(target)) !== "will be generated") return;
  const file = localPath(target.root, "passphrase");
  writeAtomically(file, randomBytes(32).toString("base64url"), 0o600);
  log(`The state is encrypted with a new passphrase. Keep ${file} for as long as the cluster lives.`);
}
