// What an approval covers: how much a plan replaces, deletes and uninstalls.
import { dueLater } from "../../components/model/pending";
import { when } from "../../lib/data";
import type { Report } from "../plan";

interface Machines {
  readonly cluster: string;
  readonly pool: string;
  readonly machines: number;
}

export type Planned = Pick<Report, "replacements" | "deletions" | "pending" | "uninstalls" | "drift">;

/** Amounts, by what happens and where, such as `replace management/default`. A deployment's record stores these keys. */
export type Losses = Readonly<Record<string, number>>;

type Entry = readonly [what: string, amount: number];

const ofPools = (verb: string, items: readonly Machines[]): Entry[] =>
  items.map(({ cluster, pool, machines }) => [`${verb} ${cluster}/${pool}`, machines]);

function summed(entries: readonly Entry[]): Losses {
  const sums: Record<string, number> = {};
  for (const [what, amount] of entries) if (amount > 0) sums[what] = (sums[what] ?? 0) + amount;
  return sums;
}

/** The machines that are replaced now, or later with no further commit. */
export const replacementsOf = ({ replacements, pending }: Planned): Losses =>
  summed(ofPools("replace", [...replacements, ...dueLater(pending, "replace")]));

/** What the schedule may carry out. Today's replacements too: a window may close before their turn comes. */
export const leftToSchedule = (plan: Planned): string[] =>
  Object.keys({ ...replacementsOf(plan), ...summed(ofPools("delete", dueLater(plan.pending, "delete"))) });

export const lossesOf = (plan: Planned): Losses => ({
  ...replacementsOf(plan),
  ...summed([
    ...ofPools("delete", [...plan.deletions, ...dueLater(plan.pending, "delete")]),
    ...plan.uninstalls.map(({ cluster, kind, name }): Entry => [`uninstall ${cluster}/${kind}/${name}`, 1]),
    ...plan.drift.flatMap(({ cluster, id, repair, machines }) =>
      when<Entry>(
        repair === "start",
        [`replace by repairing ${cluster}/${id}`, machines.replaced],
        [`delete by repairing ${cluster}/${id}`, machines.deleted],
      ),
    ),
  ]),
});

/** What a reviewer of this plan has agreed to, which includes all that it showed as pending. */
export const approvedBy = (plan: Planned): Losses =>
  lossesOf({ ...plan, pending: plan.pending.map((item) => ({ ...item, until: "window" })) });

/** A line for each loss that goes beyond the approved ones. Fewer machines in one pool do not make up for more in another. */
export const excessOver = (approved: Losses, live: Losses): string[] =>
  Object.entries(live)
    .filter(([what, amount]) => amount > (approved[what] ?? 0))
    .map(([what, amount]) => `  ${what}: ${amount}, approved ${approved[what] ?? 0}`);
