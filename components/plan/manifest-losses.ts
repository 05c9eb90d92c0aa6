import { unique, when } from "../../lib/data";
import type { ClusterChange } from "../model/infrastructure";
import { namespaceOf } from "../units/accounts";
import { type Entry, inventoriesIn, type Inventory } from "../units/inventory";
import type { Losses, Uninstall } from "./losses";
import type { Running } from "./running";

const WITH_IT = "whatever it holds or has installed may be deleted with it";

/** An object's ID, in the words that the plan has for others. */
function placeOf(id: string): string {
  const [type = "", ...rest] = id.split("/");
  return `${type.replace(/\..*/, "")} ${rest.reverse().join(" in ")}`;
}

/** One cluster's inventories. Those that `were` are the last success's, and the live ones of any update that failed since. */
export function inventoriesOf(
  { was, before, after }: ClusterChange,
  running?: Running,
): Record<"were" | "are", Inventory[]> {
  const namespace = namespaceOf({ workload: was.isManagement ? undefined : was.name });
  return {
    were: [before, running?.get(was.name)?.inventories ?? []].flatMap((objects) => inventoriesIn(objects, namespace)),
    are: inventoriesIn(after, namespace),
  };
}

/** What a change prunes of one cluster's manifests. An object that moves to another such unit stays as it is. */
export function manifestLosses(change: ClusterChange, running?: Running): Losses {
  const { was, now } = change;
  const cluster = was.name;
  const { were, are: current } = inventoriesOf(change, running);
  const wanted = new Map(current.flatMap(({ entries }) => Object.entries(entries)));
  const resource = (id: string, reason: string, data: string): Uninstall => ({
    cluster,
    kind: "resource",
    name: placeOf(id),
    reasons: [reason],
    data,
  });
  return {
    uninstalls: unique(were.map(({ unit }) => unit)).flatMap((unit): Uninstall[] => {
      const old = were.filter((other) => other.unit === unit).flatMap(({ entries }) => Object.entries(entries));
      const idsOf = (test: (entry: Entry, successor?: Entry) => boolean): string[] =>
        unique(old.filter(([id, entry]) => test(entry, wanted.get(id))).map(([id]) => id));
      const changed = (key: "volume" | "statefulSet"): string[] =>
        idsOf(
          (entry, successor) => successor !== undefined && entry[key] !== undefined && entry[key] !== successor[key],
        );
      const pruned = idsOf(({ retained }, successor) => !successor && !(retained && now));
      const replaced = [
        ...changed("volume").map((id) =>
          resource(id, `its spec changes in the unit ${unit}`, "Pulumi may delete it, with its data, and make another"),
        ),
        ...changed("statefulSet").map((id) =>
          resource(
            id,
            `a field that cannot be edited changes in the unit ${unit}`,
            "Pulumi deletes it with all its pods, and makes another; with whenDeleted: Delete, its claims and their data go too",
          ),
        ),
      ];
      if (current.some((other) => other.unit === unit))
        return [...pruned.map((id) => resource(id, `the unit ${unit} no longer has it`, WITH_IT)), ...replaced];
      const whole: Uninstall = {
        cluster,
        kind: "unit",
        name: unit,
        reasons: [now ? "it is removed, disabled or no longer of manifests" : "the cluster is removed or renamed"],
        data: `this deletes ${pruned.map(placeOf).join(", ")}, with the data in any volume claim, namespace or CRD among that`,
      };
      return [...when(pruned.length > 0, whole), ...replaced];
    }),
  };
}
