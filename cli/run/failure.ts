import { launcher } from "../../lib/commands";
import { count, unique } from "../../lib/data";
import { STEP_FAILED } from "../steps/marker";
import { labelOf } from "./events";

export interface Failure {
  readonly urn: string;
  readonly text: string;
}

/** What Pulumi adds to any failure. */
const GENERIC =
  /^(update|preview) (failed|canceled)$|^an unhandled error occurred: Program exited|^one or more errors occurred$/;

/** Many of Coppice's messages end in what to run. */
const HAS_NEXT_STEP = /\b[Rr]un:? (pulumi|again|the same|COPPICE_)|`pulumi /;

const isOfProgram = ({ urn }: Failure): boolean => urn === "" || urn.includes("::pulumi:pulumi:Stack::");

function causeOf(failure: Failure): string {
  const { urn, text } = failure;
  if (isOfProgram(failure)) return text;
  // The command plugin's error has the command line, and then all that the step wrote.
  const [, own] = text.split(`${STEP_FAILED}\n`);
  return `${labelOf(urn)}: ${own ?? text.replace(/^1 error occurred:\s*\* /, "")}`;
}

/** The first cause, and the next step unless the cause names it. `output` is what Pulumi printed apart from events. */
export function explainFailure(failures: readonly Failure[], output: string): string {
  const real = failures.filter(({ text }) => !GENERIC.test(text));
  const ofResources = real.filter((failure) => !isOfProgram(failure));
  const [first] = real;
  const cause = first
    ? causeOf(first)
    : output.replace(/^error: /gm, "").trim() || "Pulumi failed, and gave no reason.";
  const others = unique(ofResources.map(({ urn }) => urn)).filter((urn) => urn !== first?.urn);
  return [
    `error: ${cause}`,
    ...(others.length > 0 ? [`${count(others.length, "other resource")} failed too, which --verbose shows.`] : []),
    ...(HAS_NEXT_STEP.test(cause) || cause.includes(`${launcher()} pulumi `)
      ? []
      : ["Next: put that right and run the same command again. It carries on from here."]),
  ].join("\n");
}
