import fs from "node:fs";
import { parseArgs } from "node:util";
import { projectRoot, stackFileNamed } from "../components/platform/project";
import { addressCommands } from "../lib/commands";
import { CoppiceError } from "../lib/errors";
import { readText } from "../lib/files";
import { log } from "../lib/progress";
import { isCiphertext, readData } from "../lib/written-yaml";
import { backendOf, isLocalBackend, settingIn } from "./backend";
import { ensurePassphrase, refuseEmptyPassphrase } from "./passphrase";
import { installPlugins } from "./plugins";
import { ensureBackend, exportState, pulumi } from "./pulumi";
import { runEngine } from "./run/engine";
import { explainLock, releaseOwnLock } from "./run/lock";
import { openTarget, outsideFor, type Target } from "./target";

const LOCKING = ["up", "update", "destroy", "down", "refresh", "import"];

function stackIn(args: string[]): string | undefined {
  const { stack } = parseArgs({ args, strict: false, options: { stack: { type: "string", short: "s" } } }).values;
  return typeof stack === "string" ? stack : undefined;
}

/** Undefined for a stack that is invalid: `pulumi config` must still be able to mend it. */
function targetNamed(stack: string | undefined): Target | undefined {
  try {
    return stack === undefined ? undefined : openTarget(stack);
  } catch (error) {
    if (error instanceof CoppiceError) return undefined;
    throw error;
  }
}

const holdsCiphertext = (value: unknown): boolean =>
  isCiphertext(value) || (typeof value === "object" && value !== null && Object.values(value).some(holdsCiphertext));

/** A stack's secrets are set before its first `start`, when Pulumi has no stack yet, and would ask for a login to its cloud. */
async function prepareConfig(root: string, name: string): Promise<void> {
  const stack = stackFileNamed(name, root);
  if (!isLocalBackend(backendOf(root)) || !fs.existsSync(stack.file)) return;
  // Such a file belongs to a stack in some backend, and making a new one would replace its key.
  const hasKey = ["secretsprovider", "encryptedkey", "encryptionsalt"].some((key) => settingIn(stack.file, key));
  if (hasKey || holdsCiphertext(readData("pulumi", readText(stack.file), stack.file))) return;
  await ensurePassphrase(stack);
  ensureBackend(root, stack.file);
  if ((await exportState(root, "--stack", name)) === "{}") await pulumi(root, "stack", "init", "--no-select", name);
}

/** Pulumi and its plugins come from the stack's mirror, if it has one. */
export async function passToPulumi(args: string[]): Promise<void> {
  const [root, stack] = [projectRoot(), stackIn(args)];
  addressCommands({ stack });
  const target = targetNamed(stack);
  if (target?.stack.settings.mirror?.files) await installPlugins(target.root, await outsideFor(target));
  const [verb = "", action = ""] = args;
  if (stack !== undefined && verb === "config" && action.startsWith("set")) await prepareConfig(root, stack);
  if (target && ["up", "update"].includes(verb)) await refuseEmptyPassphrase(target);
  const isDestroy = ["destroy", "down", "dn"].includes(verb);
  const flags = isDestroy ? await (await import("./run/abandon.js")).prepareDestroy(root, stack, args) : [];
  const ending = await runEngine(root, [...args, ...flags]);
  if (args.some((word) => LOCKING.includes(word))) await releaseOwnLock(root, stack, ending);
  const lock = explainLock(root, stack, ending.stderr);
  if (lock !== undefined) log(lock);
  process.exitCode = ending.code;
}
