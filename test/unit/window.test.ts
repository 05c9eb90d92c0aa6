import fc from "fast-check";
import { isOpen, nextOpening } from "../../lib/window";
import { problems } from "../support/stacks";

const NIGHTS = { days: ["Fri-sat"], hours: "22:00-04:00", timeZone: "Europe/Berlin" };

test.each([
  ["2026-07-03T19:59:59Z", false],
  ["2026-07-03T20:00:00Z", true],
  ["2026-07-05T01:59:00Z", true],
  ["2026-07-05T02:00:00Z", false],
  ["2026-07-05T20:00:00Z", false],
  ["2026-07-03T01:00:00Z", false],
  ["2026-01-02T20:30:00Z", false],
])("hours past midnight belong to the day before, in the zone's time: at %s it is open: %s", (time, open) => {
  expect(isOpen(NIGHTS, new Date(time))).toBe(open);
});

test("days may run over the week's end, and no hours mean the whole day", () => {
  const open = [5, 6, 7, 8].map((day) =>
    isOpen({ days: ["sun-mon"], timeZone: "UTC" }, new Date(Date.UTC(2026, 6, day - 1, 23, 59))),
  );
  expect(open).toEqual([false, true, true, false]);
});

test("a window that a change of the clock skips opens a week later", () => {
  const window = { days: ["sun"], hours: "02:00-02:45", timeZone: "Europe/Berlin" };
  expect(nextOpening(window, new Date("2026-03-28T12:00:00Z")).toISOString()).toBe("2026-04-05T00:00:00.000Z");
});

test("it is open at its next opening, and closed a minute before", () => {
  const times = fc.date({ min: new Date("2026-01-01"), max: new Date("2027-01-01"), noInvalidDate: true });
  const zones = fc.constantFrom("Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago");
  fc.assert(
    fc.property(times, zones, (now, timeZone) => {
      const window = { days: ["sun"], hours: "00:10-03:00", timeZone };
      const next = nextOpening(window, now);
      expect([isOpen(window, next), isOpen(window, now) || !isOpen(window, new Date(next.getTime() - 60_000))]).toEqual(
        [true, true],
      );
    }),
    { numRuns: 30 },
  );
});

test.each([
  [{ days: "Sat, Sunday", hours: "2 – 6" }, undefined],
  [{ days: ["weekend"] }, /days\[0\]: must be a day/],
  [{ hours: "04:00-04:00" }, /hours: must be two different times/],
  [{ hours: "10pm-4am" }, /hours: must be two different times/],
  [{ timeZone: "Europe/Berlim" }, /timeZone: must be a time zone/],
])("the setting %j", (maintenanceWindow, error) => {
  expect(problems("capd", { cluster: { maintenanceWindow } })).toEqual(error ? [expect.stringMatching(error)] : []);
});
