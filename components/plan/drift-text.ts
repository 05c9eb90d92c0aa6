import { pasteable } from "../../lib/commands";
import { count, unique, when } from "../../lib/data";
import type { Drift, DriftedField } from "../model/drift";

const MAX_FIELDS = 5;

type Quote = (text: string) => string;

const fieldText = ({ path, applied, found }: DriftedField, quote: Quote): string =>
  applied === undefined || found === undefined
    ? quote(path)
    : `${quote(path)} from ${quote(applied)} to ${quote(found)}`;

function stateText({ state, fields }: Drift, quote: Quote): string {
  if (state !== "changed") return state === "missing" ? "is missing" : "is being deleted";
  const by = unique(fields.flatMap((field) => field.by)).map(quote);
  const shown = fields.slice(0, MAX_FIELDS).map((field) => fieldText(field, quote));
  const more = when(fields.length > MAX_FIELDS, `${fields.length - MAX_FIELDS} more`);
  return `was changed${by.length > 0 ? ` by ${by.join(" and ")}` : ""}: ${[...shown, ...more].join(", ")}`;
}

/** One object's drift, without its cluster. `quote` gets all that comes from a cluster or the stack. */
export function driftText(item: Drift, quote: Quote = (text) => text): string {
  const { id, unit, machines, advice } = item;
  const effects = Object.entries({ replaces: machines.replaced, deletes: machines.deleted, creates: machines.created })
    .filter(([, amount]) => amount > 0)
    .map(([verb, amount]) => `${verb} ${count(amount, "machine")}`);
  return [
    `${quote(id)}${unit === undefined ? "" : ` of the unit ${quote(unit)}`} ${stateText(item, quote)}.`,
    ...when(effects.length > 0, `Putting it back ${effects.join(" and ")}.`),
    ...(advice === undefined ? [] : [quote(pasteable(advice))]),
  ].join(" ");
}
