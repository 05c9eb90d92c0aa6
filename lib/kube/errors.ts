import { type Data, dig, fromBase64, isData, unique } from "../data";
import { CoppiceError, messageOf } from "../errors";

/** The API server answered with a failure. `message` holds its own text, which callers match on. */
export class ApiError extends CoppiceError {
  constructor(
    message: string,
    readonly code: number,
    /** Whether it says that an object is missing. A proxy, or a type that is gone, also gives 404. */
    readonly isMissingObject = false,
  ) {
    super(message);
  }
}

/** Whether admission or validation turned an object down, so that sending it again cannot help. */
export const isRefusal = (error: unknown): boolean =>
  /denied the request|is invalid|not declared in schema/.test(messageOf(error));

/** Acts on each item in turn, whatever becomes of the others. A lone failure is thrown as it is. */
export async function forEachThenReport<T>(items: readonly T[], act: (item: T) => Promise<unknown>): Promise<void> {
  const failures: unknown[] = [];
  for (const item of items) await act(item).catch((error: unknown) => failures.push(error));
  if (failures.length === 1) throw failures[0];
  if (failures.length > 1) throw new CoppiceError(unique(failures.map(messageOf)).join("\n"));
}

const HIDDEN = "(hidden)";
/** A shorter value would also match parts of the server's own words. */
const SHORTEST_HIDDEN = 4;

/** The server quotes values that it refuses, a webhook may quote any, and a bad patch is answered with the whole object. */
export function withoutSecretContent(message: string, sent: Data): string {
  const valuesOf = (field: string): string[] => {
    const map = dig(sent, field);
    return isData(map) ? Object.values(map).map(String) : [];
  };
  return [...valuesOf("data"), ...valuesOf("data").map(fromBase64), ...valuesOf("stringData")]
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1)])
    .filter((value) => value.length >= SHORTEST_HIDDEN)
    .sort((a, b) => b.length - a.length)
    .reduce((text, value) => text.replaceAll(value, HIDDEN), message)
    .replace(/(patch: Invalid value: )"(?:[^"\\]|\\.)*"/g, `$1${HIDDEN}`)
    .replace(/(, got )&.*/g, `$1${HIDDEN}`);
}
