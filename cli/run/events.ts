import type { EngineEvent } from "@pulumi/pulumi/automation";
import { isData } from "../../lib/data";

export type { EngineEvent };

/** One line of `pulumi up --json`. Pulumi also prints a few that are not events. */
export function parseEvent(line: string): EngineEvent | undefined {
  try {
    const event: unknown = JSON.parse(line);
    return isData(event) ? (event as unknown as EngineEvent) : undefined;
  } catch {
    return undefined;
  }
}

/** A resource's name, after its kind unless it is a step. */
export function labelOf(urn: string): string {
  const [, , type = "", ...name] = urn.split("::");
  return [...(type.endsWith(":Command") ? [] : [type.replace(/.*:/, "")]), name.join("::")].join(" ");
}

/** A diagnostic's text, without its colours and its severity. */
export const textOf = (message: string): string =>
  message
    .replace(/<\{%.*?%\}>/g, "")
    .replace(/^(error|warning): /, "")
    .trimEnd();
