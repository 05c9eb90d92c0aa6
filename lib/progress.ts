import { createInterface } from "node:readline/promises";
import { setTimeout as pause } from "node:timers/promises";
import { pasteable } from "./commands";
import { toSeconds } from "./duration";
import { CoppiceError, messageOf } from "./errors";

let warned: Set<string> | undefined;

/** From now on each warning is logged once, although the CLI, the preview and the update may all come to it. */
export function warnOnlyOnce(): void {
  warned ??= new Set();
}

/** Progress goes to stderr: stdout is a command's result. */
export function log(text: string): void {
  const message = pasteable(text);
  if (warned?.has(message)) return;
  if (message.startsWith("warning: ")) warned?.add(message);
  console.error(message);
}

/** Runs one named phase and logs how long it took. */
export async function phase<T>(name: string, work: () => Promise<T>): Promise<T> {
  const started = Date.now();
  log(`${name}...`);
  const result = await work();
  log(`${name}: ${((Date.now() - started) / 1000).toFixed(1)} s`);
  return result;
}

/** Thrown by a check when waiting longer cannot help. */
export class PermanentError extends CoppiceError {}

export interface Timeout {
  readonly seconds: number;
  /** The setting that raises the limit. */
  readonly setting?: string;
  /** Gathers conditions and log lines for the error. */
  readonly explain?: () => Promise<string>;
}

const REPORT_EVERY_MS = 15_000;

/**
 * Polls until `obstacles` returns none. A check that throws counts as an obstacle, never as success, so a wait rides
 * out an API that goes away for a while.
 */
export async function waitFor(goal: string, timeout: Timeout, obstacles: () => Promise<string[]>): Promise<void> {
  // The environment outranks the settings, which a `destroy` cannot change.
  const seconds = (timeout.setting && toSeconds(process.env.COPPICE_TIMEOUT ?? "")) || timeout.seconds;
  const started = Date.now();
  let reported = { at: started, text: "" };
  for (;;) {
    const found = await obstacles().catch((error: unknown) => {
      if (error instanceof PermanentError) throw error;
      return [messageOf(error)];
    });
    if (found.length === 0) return;
    const elapsed = Date.now() - started;
    if (elapsed > seconds * 1000) {
      const hint = timeout.setting ? ` (the limit is ${timeout.setting}, or COPPICE_TIMEOUT)` : "";
      const details = await timeout.explain?.().catch((error: unknown) => `No details: ${messageOf(error)}`);
      const list = found.map((obstacle) => `  ${obstacle}`);
      throw new CoppiceError(
        [`Gave up after ${seconds} s waiting for ${goal}${hint}:`, ...list, details ?? ""].join("\n").trim(),
      );
    }
    const text = found.slice(0, 3).join("; ");
    if (text !== reported.text && Date.now() - reported.at > REPORT_EVERY_MS) {
      log(`waiting for ${goal}: ${text}`);
      reported = { at: Date.now(), text };
    }
    await pause(Math.min(500 + elapsed / 30, 3000));
  }
}

/** Repeats an action that is safe to repeat until it succeeds. */
export async function retry<T>(goal: string, timeout: Timeout, action: () => Promise<T>): Promise<T> {
  let result: T | undefined;
  await waitFor(goal, timeout, async () => {
    result = await action();
    return [];
  });
  return result as T;
}

export async function ask(question: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl+C and Ctrl+D close it, and leave the question open for ever.
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = Promise.race([terminal.question(question).catch(() => ""), closed]);
  return (await answer.finally(() => terminal.close())).trim();
}
