import { z } from "zod";
import { flag, integer, text } from "../../../lib/schema";
import { daysIn, hoursIn, isTimeZone } from "../../../lib/window";

const days = z
  .array(text.refine((day) => daysIn(day).length > 0, "must be a day such as sat, or days such as mon-fri"))
  .min(1, "must name a day");

const maintenanceWindow = z.strictObject({
  days: z
    .preprocess((value) => (typeof value === "string" ? value.split(",") : value), days)
    .optional()
    .describe("Such as `[sat, sun]` or `[mon-fri]`. Every day by default."),
  hours: text
    .refine((hours) => hoursIn(hours) !== undefined, "must be two different times of day, such as 22:00-04:00")
    .optional()
    .describe("Such as `22:00-04:00`, which ends on the next day. The whole day by default."),
  timeZone: text.refine(isTimeZone, "must be a time zone such as UTC or Europe/Berlin").default("UTC"),
});

/** When a cluster's machines may be replaced. */
export const rolloutShape = {
  wave: integer(-1000, 1000)
    .optional()
    .describe("A workload cluster's turn in a rollout, the lowest first. 0 if unset."),
  waveConcurrency: integer(1, 1000)
    .optional()
    .describe("How many clusters of its wave roll at once. The wave's lowest value counts, and 1 if it has none."),
  hold: flag.optional().describe("Replace and delete none of its machines."),
  maintenanceWindow: maintenanceWindow.optional().describe("When its machines may be replaced."),
};
