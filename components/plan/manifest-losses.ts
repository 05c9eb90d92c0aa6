import { when } from "../../lib/data";
import type { ClusterChange } from "../model/infrastructure";
import { namespaceOf } from "../units/accounts";
import { inventoriesIn } from "../units/inventory";
import type { Losses, Uninstall } from "./losses";

const WITH_IT = "whatever it holds or has installed may be deleted with it";

/** An object's ID, in the words that the plan has for others. */
function placeOf(id: string): string {
  const [type = "", ...rest] = id.split("/");
  return `${type.replace(/\..*/, "")} ${rest.reverse().join(" in ")}`;
}

/** What a change prunes of one cluster's manifests. An object that moves to another such unit stays as it is. */
export function manifestLosses({ was, now, before, after }: ClusterChange): Losses {
  const cluster = was.name;
  const namespace = namespaceOf({ workload: was.isManagement ? undefined : cluster });
  const current = inventoriesIn(after, namespace);
  const wanted = new Map(current.flatMap(({ entries }) => Object.entries(entries)));
  const resource = (id: string, reason: string, data: string): Uninstall => ({
    cluster,
    kind: "resource",
    name: placeOf(id),
    reasons: [reason],
    data,
  });
  return {
    uninstalls: inventoriesIn(before, namespace).flatMap(({ unit, entries }): Uninstall[] => {
      const old = Object.entries(entries);
      const pruned = old.filter(([id, { retained }]) => !wanted.has(id) && !(retained && now)).map(([id]) => id);
      const replaced = old
        .filter(([id, { volume }]) => wanted.has(id) && wanted.get(id)?.volume !== volume)
        .map(([id]) =>
          resource(id, `its spec changes in the unit ${unit}`, "Pulumi may delete it, with its data, and make another"),
        );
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
