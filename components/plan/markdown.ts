import { structuredPatch } from "diff";
import { count, unique, when } from "../../lib/data";
import { toYaml } from "../../lib/yaml";
import { CONTROL_PLANE } from "../cluster/settings";
import type { Change, Consequence, Plan } from "./plan";

/** GitHub takes 65,536 characters in a comment, and GitLab a million. */
export const COMMENT_LIMIT = 65_000;
const MAX_REASONS = 8;

const fenceFor = (text: string, least: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

/** Nothing in a code span is markup, a mention or a link, so all text that comes from the stack goes in one. */
function code(text: string): string {
  const line = text.replace(/\s+/g, " ").slice(0, 500);
  const fence = fenceFor(line, 1);
  return line.includes("`") ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

function reasonText(reason: string): string {
  const [, subject, rest] = /^(.*) (changed(?: (?:from|to) [\w.:+ -]+)?)$/s.exec(reason) ?? [];
  return subject === undefined ? code(reason) : `${code(subject)} ${rest ?? ""}`;
}

function sentence(verb: string, { cluster, pool, machines, reasons, pace, data }: Consequence): string {
  const what =
    pool === CONTROL_PLANE
      ? count(machines, "control plane machine")
      : `${count(machines, "machine")} of the pool ${code(pool)}`;
  const shown = [
    ...reasons.slice(0, MAX_REASONS).map(reasonText),
    ...when(reasons.length > MAX_REASONS, `${reasons.length - MAX_REASONS} more`),
  ];
  return `- ${code(cluster)}: ${verb} ${what}${pace ? `, ${pace}` : ""}, because ${shown.join(", ")}${data ? `; ${code(data)}` : ""}`;
}

function diffOf({ id, before, after }: Change): string {
  const { hunks } = structuredPatch("", "", before ? toYaml(before) : "", after ? toYaml(after) : "", "", "", {
    context: 2,
  });
  return [`@@ ${id} @@`, hunks.map((hunk) => hunk.lines.join("\n")).join("\n ...\n")].join("\n");
}

function folded(component: string, changes: readonly Change[], room: number): string {
  const diffs: string[] = [];
  let left = room;
  for (const diff of changes.map(diffOf)) {
    if (diff.length + 1 > left) continue;
    diffs.push(diff);
    left -= diff.length + 1;
  }
  const fence = fenceFor(diffs.join(""), 3);
  const omitted = changes.length - diffs.length;
  return [
    `<details><summary>${component.replace(/[^\w-]/g, "")}: ${count(changes.length, "object")}</summary>\n`,
    ...when(diffs.length > 0, `${fence}diff\n${diffs.join("\n")}\n${fence}\n`),
    ...when(omitted > 0, `${count(omitted, "object")} left out for length; \`coppice render --own\` prints them.\n`),
    "</details>\n",
  ].join("\n");
}

function headline({ refusals, replacements, deletions, changes }: Plan): string {
  const total = (list: readonly Consequence[]): string =>
    count(
      list.reduce((sum, { machines }) => sum + machines, 0),
      "machine",
    );
  if (refusals.length > 0) return "**This change is refused.**";
  const parts = [
    ...when(deletions.length > 0, `deletes ${total(deletions)}`),
    ...when(replacements.length > 0, `replaces ${total(replacements)}`),
  ];
  if (parts.length > 0) return `**This change ${parts.join(" and ")}.**`;
  return changes.length > 0 ? "No machine is replaced or deleted." : "Nothing changes.";
}

/** For a merge request: the consequences first, then as much of the diff as fits. */
export function planMarkdown(stack: string, plan: Plan, limit = COMMENT_LIMIT): string {
  const items = [
    ...plan.refusals.map((refusal) => `- **Refused:** ${code(refusal)}`),
    ...plan.deletions.map((item) => sentence("**deletes**", item)),
    ...plan.replacements.map((item) => sentence("replaces", item)),
    ...plan.warnings.map((warning) => `- **Warning:** ${code(warning)}`),
    ...plan.creations.map((item) => sentence("creates", item)),
  ];
  const components = unique(plan.changes.map(({ component }) => component)).sort();
  const reserved = 400 * (components.length + 1);
  let text = `## Coppice plan for ${code(stack)}\n\n${headline(plan)}\n\n`;
  for (const [index, item] of items.entries()) {
    if (text.length + item.length > limit - reserved) {
      text += `- and ${items.length - index} more; \`--format json\` has them all\n`;
      break;
    }
    text += `${item}\n`;
  }
  for (const [index, component] of components.entries()) {
    const left = components.length - index;
    const room = (limit - text.length) / left - 400;
    text += `\n${folded(
      component,
      plan.changes.filter((change) => change.component === component),
      room,
    )}`;
  }
  return text;
}
