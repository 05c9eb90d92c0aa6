import type { Taint } from "../../model/settings/node";

/** A toleration with no effect takes any. */
export type Tolerated = readonly (readonly [key: string, effect?: Taint["effect"]])[];

/** Those of a node's taints that keep out a pod with these tolerations. */
export const untolerated = (taints: readonly Taint[], tolerated: Tolerated): Taint[] =>
  taints.filter(
    (taint) =>
      taint.effect !== "PreferNoSchedule" &&
      !tolerated.some(([key, effect = taint.effect]) => key === taint.key && effect === taint.effect),
  );
