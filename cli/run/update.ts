import { CoppiceError } from "../../lib/errors";
import { interruption } from "../../lib/interrupt";
import { log } from "../../lib/progress";
import type { Target } from "../target";
import { Display, type DisplayOptions } from "./display";
import { type Ending, runEngine, touchState } from "./engine";
import { parseEvent } from "./events";
import { explainFailure } from "./failure";
import { explainLock, releaseOwnLock } from "./lock";

const TICK_MS = 250;

type Stack = Pick<Target, "root" | "name">;

/** Throws the one message that a run ends with, unless Pulumi succeeded and nothing has interrupted the run. */
async function requireSuccess({ root, name }: Stack, ending: Ending, display?: Display): Promise<void> {
  await releaseOwnLock(root, name, ending);
  const signal = interruption();
  if (signal) throw new CoppiceError(`Cancelled by ${signal}. Run the same command again to carry on from here.`);
  if (ending.code === 0) return;
  const lock = explainLock(root, name, ending.stderr);
  const output = [...(display?.output ?? []), ending.stderr].join("\n");
  throw new CoppiceError(lock === undefined ? explainFailure(display?.failures ?? [], output) : `error: ${lock}`);
}

/** Fails if another run holds the stack. */
export async function requireUnlocked(stack: Stack, ...refreshFlags: string[]): Promise<void> {
  await requireSuccess(stack, await touchState(stack.root, stack.name, ...refreshFlags));
}

export interface UpdateOptions extends DisplayOptions {
  readonly env?: NodeJS.ProcessEnv;
}

/** Runs `pulumi preview` or `pulumi up`, and shows its phases. */
export async function follow(stack: Stack, args: readonly string[], options: UpdateOptions): Promise<Display> {
  const display = new Display(!args.includes("--skip-preview"), options);
  const timer = setInterval(() => display.tick(), TICK_MS);
  const flags = ["--stack", stack.name, "--json", "--non-interactive", "--color", "never"];
  const ending = await runEngine(stack.root, [...args, ...flags], {
    env: { ...options.env, PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true" },
    onLine(line) {
      const event = parseEvent(line);
      if (event) display.take(event);
      else if (line.trim()) display.output.push(line);
    },
  }).finally(() => clearInterval(timer));
  if (ending.code === 0 || options.verbose) for (const line of new Set(display.output)) log(line);
  await requireSuccess(stack, ending, display);
  return display;
}
