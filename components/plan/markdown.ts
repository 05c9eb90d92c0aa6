import { count, unique, when } from "../../lib/data";
import { type Drift, type DriftReport, losesMachines } from "../model/drift";
import { conditionText } from "../model/pending";
import { CONTROL_PLANE } from "../model/settings/cluster";
import type { Change, Edit } from "./diff";
import { driftText } from "./drift-text";
import type { Uninstall } from "./losses";
import type { Consequence, Plan } from "./plan";

/** GitHub takes 65,536 characters in a comment, and GitLab a million. */
export const COMMENT_LIMIT = 65_000;
const MAX_REASONS = 8;
const MAX_NAMES = 60;
const MAX_CODE_LENGTH = 1000;

const fenceFor = (text: string, least: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

/** Nothing in a code span is markup, a mention or a link, so all text that comes from the stack goes in one. */
function code(text: string): string {
  const line = text.replace(/\s+/g, " ").slice(0, MAX_CODE_LENGTH);
  const fence = fenceFor(line, 1);
  return line.includes("`") ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

/** Plain words need no code span. */
const prose = (text: string): string => (/^[A-Za-z\d ,;'()-]+$/.test(text) ? text : code(text));

const listed = (items: readonly string[], most: number): string =>
  [...items.slice(0, most), ...when(items.length > most, `${items.length - most} more`)].join(", ");

/** The items that have each key, in the order in which the keys first come. */
function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? [];
    group.push(item);
    groups.set(key, group);
  }
  return groups;
}

function reasonText(reason: string): string {
  const [, subject, rest] = /^(.*) (changed(?: (?:from|to) [\w.:+ -]+)?)$/s.exec(reason) ?? [];
  return subject === undefined ? prose(reason) : `${code(subject)} ${rest ?? ""}`;
}

const why = ({ reasons, data }: Pick<Consequence, "reasons" | "data">): string =>
  `because ${listed(reasons.map(reasonText), MAX_REASONS)}${data ? `; ${prose(data)}` : ""}`;

function machinesText(verb: string, item: Consequence, time?: string): string {
  const { pool, machines, pace, wave } = item;
  const what =
    pool === CONTROL_PLANE
      ? count(machines, "control plane machine")
      : `${count(machines, "machine")} of the pool ${code(pool)}`;
  const turn = time ?? (wave === undefined ? undefined : `in wave ${wave}`);
  return `${verb} ${what}${turn ? ` ${turn}` : ""}${pace ? `, ${pace}` : ""}, ${why(item)}`;
}

const NOUNS: Record<Uninstall["kind"], string> = {
  unit: "the unit ",
  cni: "the pod network ",
  sync: "what came through the sync ",
  controller: "",
  resource: "",
};

const uninstallText = (item: Uninstall): string => `**uninstalls** ${NOUNS[item.kind]}${code(item.name)}, ${why(item)}`;

/** One line for all the clusters of which the same is true. */
const sentences = <T extends { cluster: string }>(items: readonly T[], textOf: (item: T) => string): string[] =>
  [...groupBy(items, textOf)].map(([text, group]) => {
    const names = group.map(({ cluster }) => code(cluster));
    return `- ${names.length > 1 ? "each of " : ""}${listed(names, MAX_NAMES)}: ${text}`;
  });

/** The same for texts that start with where they apply. */
function notices(title: string, texts: readonly string[]): string[] {
  const parts = texts.map((text) => /^(?:(\S+): )?(.*)$/s.exec(text) ?? []);
  return [...groupBy(parts, ([, , what = ""]) => what)].map(([what, group]) => {
    const places = group.flatMap(([, where]) => where ?? []);
    const text =
      places.length > 1 ? `${listed(places.map(code), MAX_NAMES)}: ${code(what)}` : code(group[0]?.[0] ?? "");
    return `- **${title}:** ${text}`;
  });
}

/** Edits that differ only in the name of their own cluster become one. */
function generalised(edits: readonly Edit[]): Edit[] {
  const masked = edits.map((edit) => {
    const name = edit.cluster && new RegExp(`(?<![A-Za-z\\d])${edit.cluster}(?![A-Za-z\\d])`, "g");
    return { edit, text: name ? edit.text.replace(name, "<cluster>") : edit.text };
  });
  const isShared = (groups: Map<string, typeof masked>): Set<string> =>
    new Set(
      [...groups].flatMap(([text, group]) => when(unique(group.map(({ edit }) => edit.cluster)).length > 1, text)),
    );
  const [asIs, alike] = [
    isShared(groupBy(masked, ({ edit }) => edit.text)),
    isShared(groupBy(masked, ({ text }) => text)),
  ];
  return masked.map(({ edit, text }) => (!asIs.has(edit.text) && alike.has(text) ? { ...edit, text } : edit));
}

function headerOf(edits: readonly Edit[]): string {
  const places = [...groupBy(edits, ({ subject }) => subject)].map(([subject, group]) => ({
    subject,
    clusters: listed(unique(group.flatMap(({ cluster }) => cluster ?? [])), MAX_NAMES),
  }));
  return [...groupBy(places, ({ clusters }) => clusters)]
    .map(([clusters, group]) => {
      const subjects = group.map(({ subject }) => subject);
      return `@@ ${clusters ? `${clusters}: ` : ""}${listed(subjects, MAX_NAMES)} @@`;
    })
    .join("\n");
}

/** Each edit once, under the objects that have it. */
function diffOf(changes: readonly Change[]): string[] {
  const shared = groupBy(generalised(changes.flatMap(({ edits }) => edits())), ({ text }) => text);
  const blocks = [...shared].map(([text, edits]) => ({ text, header: headerOf(edits) }));
  return [...groupBy(blocks, ({ header }) => header)].map(([header, group]) =>
    [header, ...group.map(({ text }) => text)].join("\n"),
  );
}

/** Short texts stay whole, and the long ones share the rest of the room. */
function fitted(texts: readonly string[], room: number): string[] {
  const lengths = texts.map(({ length }) => length + 1).sort((a, b) => a - b);
  let left = room;
  const first = lengths.findIndex((length, index) => {
    if (length * (lengths.length - index) > left) return true;
    left -= length;
    return false;
  });
  if (first < 0) return [...texts];
  const share = Math.max(Math.floor(left / (lengths.length - first)), 600);
  left = room;
  return texts.flatMap((text) => {
    const cut = text.length < share ? text : `${text.slice(0, share - 6)}\n ...`;
    if (cut.length + 1 > left) return [];
    left -= cut.length + 1;
    return [cut];
  });
}

function folded(component: string, changes: readonly Change[], room: number): string {
  const whole = diffOf(changes);
  const fence = fenceFor(whole.join("\n"), 3);
  const shown = fitted(whole, room - 2 * fence.length).join("\n");
  return [
    `<details><summary>${component.replace(/[^\w-]/g, "")}: ${count(changes.length, "object")}</summary>\n`,
    ...when(shown, `${fence}diff\n${shown}\n${fence}\n`),
    ...when(shown !== whole.join("\n"), "Some of this is left out for length; a higher `--limit` shows it.\n"),
    "</details>\n",
  ].join("\n");
}

type Report = Plan & Partial<DriftReport>;

/** A plan that starts from the live pools has already counted the repair's machines among its own. */
function driftHeadline({ drift = [], deletions, replacements }: Report): string[] {
  const total = (key: keyof Drift["machines"]): number =>
    drift.reduce((sum, { machines, repair }) => sum + (repair === "start" ? machines[key] : 0), 0);
  const effects = [
    ...when(deletions.length === 0 && total("deleted") > 0, `deletes ${count(total("deleted"), "machine")}`),
    ...when(replacements.length === 0 && total("replaced") > 0, `replaces ${count(total("replaced"), "machine")}`),
  ];
  const cost = effects.length > 0 ? `, and the repair ${effects.join(" and ")}` : "";
  return when(
    drift.length > 0,
    `**${count(drift.length, "object")} ${drift.length === 1 ? "has" : "have"} drifted${cost}.**`,
  );
}

function headline(plan: Report): string {
  const { drift = [], unreachable = [], changes } = plan;
  const clusters = listed(
    unreachable.map(({ cluster }) => code(cluster)),
    MAX_NAMES,
  );
  const waiting = plan.pending.reduce((sum, { machines }) => sum + machines, 0);
  const running = [
    ...when(plan.released, "**A hold is released, which may replace or delete machines that this plan cannot see.**"),
    ...when(waiting > 0, `**A change to ${count(waiting, "machine")} is pending.**`),
    ...driftHeadline(plan),
    ...when(unreachable.length > 0, `**Drift is not known for ${clusters}.**`),
  ];
  const calm =
    changes.length > 0
      ? when(!drift.some(losesMachines) && !plan.released, "No machine is replaced or deleted.")
      : [waiting > 0 ? "Nothing changes now." : running.length > 0 ? "The stack has no change." : "Nothing changes."];
  const grave = gravestOf(plan);
  return [...(grave ? [grave] : calm), ...running].join(" ");
}

function gravestOf({ refusals, uninstalls, replacements, deletions }: Plan): string | undefined {
  const total = (list: readonly Consequence[]): string =>
    count(
      list.reduce((sum, { machines }) => sum + machines, 0),
      "machine",
    );
  if (refusals.length > 0) return "**This change is refused.**";
  const parts = [
    ...when(uninstalls.length > 0, `uninstalls ${count(uninstalls.length, "add-on")}`),
    ...when(deletions.length > 0, `deletes ${total(deletions)}`),
    ...when(replacements.length > 0, `replaces ${total(replacements)}`),
  ];
  return parts.length > 0 ? `**This change ${parts.join(", ").replace(/, (?!.*,)/, " and ")}.**` : undefined;
}

/** For a merge request: the consequences first, the gravest at the top, and then as much of the diff as fits. */
export function planMarkdown(stack: string, plan: Report, limit = COMMENT_LIMIT): string {
  const items = [
    ...notices("Refused", plan.refusals),
    ...sentences(plan.uninstalls, uninstallText),
    ...sentences(plan.deletions, (item) => machinesText("**deletes**", item)),
    ...sentences(plan.replacements, (item) => machinesText("replaces", item)),
    ...sentences(plan.pending, (item) => machinesText(`**pending:** will ${item.action}`, item, conditionText(item))),
    ...(plan.unreachable ?? []).map(
      ({ cluster, reason }) => `- ${code(cluster)}: **not checked for drift:** ${code(reason)}`,
    ),
    ...sentences(plan.drift ?? [], (item) => `**drift:** ${driftText(item, code)}`),
    ...notices("Warning", plan.warnings),
    ...sentences(plan.creations, (item) => machinesText("creates", item)),
  ];
  const components = unique(plan.changes.map(({ component }) => component)).sort();
  const reserved = 200 * (components.length + 1);
  let text = `## Coppice plan for ${code(stack)}\n\n${headline(plan)}\n${items.length > 0 ? "\n" : ""}`;
  for (const [index, item] of items.entries()) {
    if (text.length + item.length > limit - reserved) {
      text += `- and ${items.length - index} more; \`--format json\` has them all\n`;
      break;
    }
    text += `${item}\n`;
  }
  for (const [index, component] of components.entries()) {
    const left = components.length - index;
    const room = (limit - text.length) / left - 200;
    text += `\n${folded(
      component,
      plan.changes.filter((change) => change.component === component),
      room,
    )}`;
  }
  return text;
}
