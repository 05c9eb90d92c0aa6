// Turns Pulumi's events into a line for each phase. Lines are only ever added, so a terminal and a CI log get the same.
import { count } from "../../lib/data";
import { interruption } from "../../lib/interrupt";
import { log } from "../../lib/progress";
import { STEP_FAILED } from "../steps/marker";
import { type DiagnosticEvent, type EngineEvent, labelOf, type StepEventMetadata, textOf } from "./events";
import type { Failure } from "./failure";

/** A shorter phase gets only the line with its time, and a shorter batch of objects none. */
const ANNOUNCE_MS = 2000;
/** A component's objects come in waves, with a moment between them. */
const SETTLE_MS = 1000;
const SILENCE_MS = 30_000;

/** Pulumi's own text for these repeats what `start` says, or gives advice that does not fit. */
const SAID_ELSEWHERE = /^Attempting to deploy or update resources with \d+ pending operations/;

interface Operation {
  readonly started: number;
  readonly batch?: string;
  status?: string;
}

/** The objects of one component that Pulumi applies or deletes in one go. */
interface Batch {
  readonly started: number;
  ended: number;
  done: number;
}

const seconds = (milliseconds: number): string => `${(milliseconds / 1000).toFixed(1)} s`;

function batchOf({ op, type, new: after, old: before }: StepEventMetadata): string | undefined {
  if (!type.startsWith("kubernetes:")) return undefined;
  const [kind = "", name = ""] = labelOf((after ?? before)?.parent ?? "").split(" ");
  const isNamedAfterKind = name.replaceAll("-", "") === kind.toLowerCase();
  return `${op.startsWith("delete") ? "Deleting" : "Applying"} ${kind}${isNamedAfterKind ? "" : ` ${name}`}`;
}

export interface DisplayOptions {
  readonly verbose?: boolean;
  /** Warnings that the user has already seen in other words. */
  readonly isKnown?: (warning: string) => boolean;
  readonly now?: () => number;
}

export class Display {
  readonly failures: Failure[] = [];
  /** The changes that the preview found. */
  readonly planned: { op: string; urn: string }[] = [];
  /** What the program and the plugins printed, which may be a stack trace that repeats a failure. */
  readonly output: string[] = [];
  private isPreview: boolean;
  private readonly now: () => number;
  private readonly started: number;
  private lastLine: number;
  /** When the preview ended, if there was one. */
  private stageStarted: number;
  private changed = 0;
  private readonly running = new Map<string, Operation>();
  private readonly batches = new Map<string, Batch>();
  /** When each phase that has no line yet began, by its name. */
  private readonly unannounced = new Map<string, number>();
  /** The steps whose further lines are their failure, which comes at the end. */
  private readonly failing = new Set<string>();

  constructor(
    startsWithPreview: boolean,
    private readonly options: DisplayOptions = {},
  ) {
    this.isPreview = startsWithPreview;
    this.now = options.now ?? Date.now;
    this.started = this.stageStarted = this.lastLine = this.now();
    this.unannounced.set(startsWithPreview ? "Previewing" : "Updating", this.started);
  }

  take({ resourcePreEvent, resOutputsEvent, resOpFailedEvent, diagnosticEvent, summaryEvent }: EngineEvent): void {
    if (resourcePreEvent) this.begin(resourcePreEvent.metadata);
    if (resOutputsEvent) this.end(resOutputsEvent.metadata);
    if (resOpFailedEvent) this.abandon(resOpFailedEvent.metadata.urn);
    if (diagnosticEvent) this.note(diagnosticEvent);
    if (summaryEvent) this.conclude();
  }

  /** Says what is due because time has passed. */
  tick(): void {
    const now = this.now();
    this.closeBatches(now - SETTLE_MS);
    const busy = this.busyBatches();
    for (const [name, since] of this.unannounced) {
      const isOver = this.batches.has(name) && !busy.has(name);
      if (now - since >= ANNOUNCE_MS && !isOver && this.unannounced.delete(name)) this.sayPhase(`${name}...`);
    }
    const [oldest] = this.running.values();
    if (!oldest || now - Math.max(this.lastLine, oldest.started) < SILENCE_MS) return;
    const awaited = [...this.running].map(
      ([urn, { started, status }]) =>
        `${labelOf(urn)} (${Math.round((now - started) / 1000)} s${status ? `, ${status}` : ""})`,
    );
    const more = awaited.length > 3 ? `; and ${awaited.length - 3} more` : "";
    this.say(`still running: ${awaited.slice(0, 3).join("; ")}${more}`);
  }

  private say(line: string): void {
    this.lastLine = this.now();
    const elapsed = Math.floor((this.lastLine - this.started) / 1000);
    log(`[${Math.floor(elapsed / 60)}:${String(elapsed % 60).padStart(2, "0")}] ${line}`);
  }

  /** After a signal, a phase's line would say that work begins, or that it was finished. */
  private sayPhase(line: string): void {
    if (!interruption()) this.say(line);
  }

  private begin(metadata: StepEventMetadata): void {
    const { op, urn, type } = metadata;
    const isCustom = (metadata.new ?? metadata.old)?.custom;
    // A replacement also comes as its create and its delete.
    if (!isCustom || type.startsWith("pulumi:") || !/^(create|update|delete|import)/.test(op)) return;
    if (this.isPreview) {
      this.planned.push({ op, urn });
      if (this.options.verbose) this.say(`  will ${op} ${labelOf(urn)}`);
      return;
    }
    const [started, batch] = [this.now(), batchOf(metadata)];
    this.running.set(urn, { started, batch });
    if (batch === undefined || this.batches.has(batch)) return;
    this.batches.set(batch, { started, ended: started, done: 0 });
    this.unannounced.set(batch, started);
  }

  private end({ urn, op }: StepEventMetadata): void {
    const operation = this.running.get(urn);
    if (!operation) return;
    this.running.delete(urn);
    this.changed++;
    if (this.options.verbose) this.say(`  ${op} ${labelOf(urn)}: ${seconds(this.now() - operation.started)}`);
    const batch = this.batches.get(operation.batch ?? "");
    if (batch) Object.assign(batch, { ended: this.now(), done: batch.done + 1 });
  }

  /** A phase that failed gets no line with its time, which would read as a success. */
  private abandon(urn: string): void {
    const { batch = "", status = "" } = this.running.get(urn) ?? {};
    this.running.delete(urn);
    this.batches.delete(batch);
    for (const name of [batch, status]) this.unannounced.delete(name);
  }

  private busyBatches(): Set<string | undefined> {
    return new Set([...this.running.values()].map(({ batch }) => batch));
  }

  private closeBatches(idleSince: number): void {
    const busy = this.busyBatches();
    for (const [name, { started, ended, done }] of this.batches) {
      if (busy.has(name) || ended > idleSince) continue;
      this.batches.delete(name);
      const isAnnounced = !this.unannounced.delete(name);
      if (isAnnounced || ended - started >= ANNOUNCE_MS)
        this.sayPhase(`${name}, ${count(done, "object")}: ${seconds(ended - started)}`);
    }
  }

  private conclude(): void {
    this.closeBatches(Infinity);
    this.unannounced.clear();
    const stage = this.isPreview
      ? `Previewing, ${count(this.planned.length, "change")}`
      : `Updating, ${count(this.changed, "change")}`;
    if (this.failures.length === 0) this.sayPhase(`${stage}: ${seconds(this.now() - this.stageStarted)}`);
    this.stageStarted = this.now();
    // An update may follow.
    this.isPreview = false;
  }

  private note({ urn = "", severity, message, ephemeral }: DiagnosticEvent): void {
    const text = textOf(message);
    if (text === "" || severity === "debug") return;
    const operation = this.running.get(urn);
    const isObject = /[:$]kubernetes:[^$]*::/.test(urn);
    if (ephemeral && isObject) {
      // The provider reports its retries and its waits like this, some as warnings or errors.
      if (operation) operation.status = text.split("\n")[0];
    } else if (severity === "error") this.fail(urn, text);
    else if (severity === "warning") this.warn(isObject ? `${labelOf(urn)}: ${text}` : text);
    else if (text === STEP_FAILED) this.failing.add(urn);
    else if (this.failing.has(urn) || interruption()) return;
    else if (/^(<\{%.*?%\}>)?warning: /.test(message)) this.warn(text);
    else if (ephemeral) this.progress(text, operation);
    else this.output.push(text);
  }

  private fail(urn: string, text: string): void {
    // The first is kept for the end.
    if (this.options.verbose && this.failures.some((other) => other.urn !== urn) && urn !== "")
      this.say(`  ${labelOf(urn)}: ${text}`);
    this.failures.push({ urn, text });
  }

  private warn(text: string): void {
    if (!SAID_ELSEWHERE.test(text) && !this.options.isKnown?.(text)) log(`warning: ${text}`);
  }

  /** A line of a step, as `phase` and `waitFor` write them. */
  private progress(line: string, operation: Operation | undefined): void {
    const begun = /^(.+)\.\.\.$/.exec(line)?.[1];
    const ended = /^(.+): [\d.]+ s$/.exec(line)?.[1];
    if (operation && ended !== undefined) operation.status = undefined;
    else if (operation && (begun !== undefined || line.startsWith("waiting for "))) operation.status = begun ?? line;
    if (ended !== undefined) this.unannounced.delete(ended);
    if (begun === undefined) this.say(line);
    else this.unannounced.set(begun, this.now());
  }
}
