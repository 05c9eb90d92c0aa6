import { count } from "../../lib/data";

/** Machines of one pool that the stack asks to change, and that this update leaves alone. */
export interface Pending {
  readonly cluster: string;
  readonly pool: string;
  readonly action: "replace" | "delete" | "create";
  readonly machines: number;
  readonly reasons: string[];
  /** The end of the hold, the maintenance window, a lower wave that waits for its window, or one more update. */
  readonly until: "released" | "window" | "wave" | "update";
  /** When the window is next open. */
  readonly opens?: string;
}

const CONDITIONS: Record<Pending["until"], string> = {
  released: "once the hold is released",
  window: "in the maintenance window",
  wave: "once the lower waves have rolled",
  update: "in the update after this one",
};

export const conditionText = ({ until, opens }: Pending): string =>
  CONDITIONS[until] + (opens === undefined ? "" : `, next open at ${opens}`);

export const pendingText = (item: Pending): string =>
  `${item.cluster}/${item.pool}: will ${item.action} ${count(item.machines, "machine")} ${conditionText(item)}, because ${item.reasons.join(", ")}`;

/** Whether this run was told to replace machines at any hour. */
export const ignoresWindows = (): boolean => /^(1|true|yes)$/i.test(process.env.COPPICE_IGNORE_WINDOW ?? "");

/** Those of one action that a later update carries out, with no further change to the stack. */
export const dueLater = (pending: readonly Pending[], action: Pending["action"]): Pending[] =>
  pending.filter((item) => item.action === action && item.until !== "released");
