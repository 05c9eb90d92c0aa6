// What a person sees before `start` changes a stack that exists.
import path from "node:path";
import { count, unique } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { PACKAGE_ROOT } from "../../lib/files";
import { attempt } from "../../lib/process";
import { ask, log } from "../../lib/progress";
import type { Target } from "../target";
import type { Display } from "./display";
import { labelOf } from "./events";

const MAX_LISTED = 10;

/** The plan's consequences as plain text, without its diff, and without the warnings that the preview gives. */
export const summaryOf = (markdown: string): string =>
  markdown
    .replace(/\n<details>.*/s, "")
    .replace(/^## .*\n+|\*\*|`/g, "")
    .replace(/^- Warning: .*\n?/gm, "")
    .trim();

/** Shows the plan, and returns whether it has drift. Throws if the change is refused. */
export async function showPlan({ file }: Target): Promise<boolean> {
  const cli = path.join(PACKAGE_ROOT, "bin", "coppice.js");
  const { code, stdout, stderr } = await attempt(process.execPath, [cli, "plan", file]);
  if (code !== 0) throw new CoppiceError(stderr.replace(/^warning: .*\n/gm, "").trim());
  log(summaryOf(stdout));
  return stdout.includes("**drift:**");
}

/** The plan knows only Coppice's own objects, and a program may have other resources. */
export function previewSummary(planned: Display["planned"]): string {
  if (planned.length === 0) return "Pulumi has no resource to change.";
  const verbOf = ({ op }: { op: string }): string => (op === "create-replacement" ? "replace" : op);
  const changes = planned.filter(({ op }) => op !== "delete-replaced");
  const totals = unique(changes.map(verbOf)).map(
    (verb) => `${verb} ${count(changes.filter((item) => verbOf(item) === verb).length, "resource")}`,
  );
  const lost = changes.filter((item) => ["delete", "replace"].includes(verbOf(item)));
  return [
    `Pulumi will ${totals.join(", ")}.`,
    ...lost.slice(0, MAX_LISTED).map((item) => `- ${verbOf(item)} ${labelOf(item.urn)}`),
    ...(lost.length > MAX_LISTED ? [`- and ${lost.length - MAX_LISTED} more, which --verbose shows`] : []),
  ].join("\n");
}

export async function requireConsent(): Promise<void> {
  if (!/^y(es)?$/i.test(await ask("Go ahead? [y/N] "))) throw new CoppiceError("Nothing was changed.");
}

/** For a command that acts on a whole cluster. `what` says what it will do. */
export async function requireName(cluster: string, what: string, yes: boolean | undefined): Promise<void> {
  log(what);
  if (yes) return;
  if (!process.stdin.isTTY) throw new CoppiceError("This needs confirmation: run it on a terminal, or add --yes.");
  if ((await ask("Type the cluster's name to go on: ")) !== cluster) throw new CoppiceError("Nothing was changed.");
}
