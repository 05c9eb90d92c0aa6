import { isData } from "../../lib/data";

/** What Pulumi does to one resource. */
export interface StepEventMetadata {
  readonly op: string;
  readonly urn: string;
  readonly type: string;
  readonly old?: ResourceState | null;
  readonly new?: ResourceState | null;
}

interface ResourceState {
  readonly custom?: boolean;
  readonly parent?: string;
}

export interface DiagnosticEvent {
  readonly urn?: string;
  readonly severity: "debug" | "info" | "info#err" | "warning" | "error";
  readonly message: string;
  /** Set on a resource's status line, which is how a step's stderr comes. */
  readonly ephemeral?: boolean;
}

/** The part of Pulumi's engine events that Coppice reads. Each has one of these fields. */
export interface EngineEvent {
  readonly resourcePreEvent?: { readonly metadata: StepEventMetadata };
  readonly resOutputsEvent?: { readonly metadata: StepEventMetadata };
  readonly resOpFailedEvent?: { readonly metadata: StepEventMetadata };
  readonly diagnosticEvent?: DiagnosticEvent;
  readonly summaryEvent?: object;
}

/** One line of `pulumi up --json`. Pulumi also prints a few that are not events. */
export function parseEvent(line: string): EngineEvent | undefined {
  try {
    const event: unknown = JSON.parse(line);
    return isData(event) ? event : undefined;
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
