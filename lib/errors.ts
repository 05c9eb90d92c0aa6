import { pasteable } from "./commands";
import { exitIfInterrupted, handleSignals, isStopping } from "./interrupt";

/** A failure that the user can act on. It is printed as it stands, with no stack trace. */
export class CoppiceError extends Error {}

/** A failure that another process has already explained. */
export class Reported extends CoppiceError {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Unwraps a value that validation, or an earlier step, has already guaranteed. */
export function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new CoppiceError(`${what} is missing`);
  return value;
}

/** Runs a program's entry point, turning a failure into a message and exit code 1. */
export function runMain(main: () => Promise<unknown>): void {
  handleSignals();
  void main()
    .catch((error: unknown) => {
      if (!(error instanceof Reported)) console.error(error instanceof CoppiceError ? pasteable(error.message) : error);
      process.exitCode = 1;
    })
    .then(() => {
      if (!isStopping()) exitIfInterrupted();
    });
}

/** A failure, with lines of advice below it. */
export const explained = (error: unknown, ...advice: string[]): CoppiceError =>
  new CoppiceError([messageOf(error), ...advice].join("\n"), { cause: error });
