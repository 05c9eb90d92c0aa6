import { parseArgs } from "node:util";
import { projectRoot } from "../components/platform/project";
import { CoppiceError } from "../lib/errors";
import { installPlugins } from "./plugins";
import { pulumiOnTerminal } from "./pulumi";
import { openTarget, outsideFor, type Target } from "./target";

/** The stack that `--stack` names, unless it is invalid: `pulumi config` must still be able to mend it. */
function targetIn(args: string[]): Target | undefined {
  const { stack } = parseArgs({ args, strict: false, options: { stack: { type: "string", short: "s" } } }).values;
  try {
    return typeof stack === "string" ? openTarget(stack) : undefined;
  } catch (error) {
    if (error instanceof CoppiceError) return undefined;
    throw error;
  }
}

/** Pulumi and its plugins come from the stack's mirror, if it has one. */
export async function passToPulumi(args: string[]): Promise<void> {
  const target = targetIn(args);
  if (target?.stack.settings.mirror?.files) await installPlugins(target.root, await outsideFor(target));
  process.exitCode = await pulumiOnTerminal(projectRoot(), args);
}
