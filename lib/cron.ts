import { toSeconds } from "./duration";

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const WEEKDAYS = "sun mon tue wed thu fri sat".split(" ");
const FIELDS: { name: string; min: number; max: number; names: string[] }[] = [
  { name: "minute", min: 0, max: 59, names: [] },
  { name: "hour", min: 0, max: 23, names: [] },
  { name: "day of the month", min: 1, max: 31, names: [] },
  { name: "month", min: 1, max: 12, names: MONTHS },
  { name: "day of the week", min: 0, max: 6, names: WEEKDAYS },
];
const MACROS: Record<string, string> = {
  "@yearly": "0 0 1 1 *",
  "@annually": "0 0 1 1 *",
  "@monthly": "0 0 1 * *",
  "@weekly": "0 0 * * 0",
  "@daily": "0 0 * * *",
  "@midnight": "0 0 * * *",
  "@hourly": "0 * * * *",
};
const DAY_MS = 86_400_000;
/** Kubernetes looks this far ahead for a schedule's next time. */
const HORIZON_DAYS = 5 * 366;

interface Field {
  readonly values: number[];
  readonly isWildcard: boolean;
}

// Written here because the cron libraries accept forms that Kubernetes refuses, such as weekday 7 and a sixth field.
function parseField(text: string, { name, min, max, names }: (typeof FIELDS)[number]): Field {
  const number = (word: string): number =>
    names.includes(word) ? names.indexOf(word) + min : /^\d+$/.test(word) ? Number(word) : NaN;
  const values = text.split(",").flatMap((part) => {
    const [, star, from = "", to, step] = /^(?:([*?])|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(part.toLowerCase()) ?? [];
    const first = star ? min : number(from);
    const last = to === undefined ? (star || step ? max : first) : number(to);
    if (!(min <= first && first <= last && last <= max && Number(step ?? 1) > 0))
      throw new Error(`its ${name} must be from ${min} to ${max}, and ${part} is not`);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index).filter(
      (_, index) => index % Number(step ?? 1) === 0,
    );
  });
  return {
    values: values.sort((a, b) => b - a),
    isWildcard: text.split(",").some((part) => /^[*?](\/1)?$/.test(part)),
  };
}

/** The last time, in UTC, at or before `now` that a schedule was due. Throws if Kubernetes would refuse or never run it. */
export function lastDue(schedule: string, now: Date): Date {
  const every = /^@every ((?:\d+[hms])+)$/.exec(schedule)?.[1];
  if (every !== undefined && toSeconds(every) > 0) return new Date(now.getTime() - toSeconds(every) * 1000);
  const words = (MACROS[schedule] ?? schedule).split(/\s+/);
  if (schedule.includes("TZ=")) throw new Error("it may not name a time zone; schedules are in UTC");
  if (words.length !== FIELDS.length) throw new Error(`it must have 5 fields, and has ${words.length}`);
  const [minutes, hours, days, months, weekdays] = FIELDS.map((field, index) =>
    parseField(words[index] ?? "", field),
  ) as [Field, Field, Field, Field, Field];

  for (let back = 0; back < HORIZON_DAYS; back++) {
    const day = new Date((Math.floor(now.getTime() / DAY_MS) - back) * DAY_MS);
    const [onDay, onWeekday] = [days.values.includes(day.getUTCDate()), weekdays.values.includes(day.getUTCDay())];
    const matches = days.isWildcard || weekdays.isWildcard ? onDay && onWeekday : onDay || onWeekday;
    if (!matches || !months.values.includes(day.getUTCMonth() + 1)) continue;
    const times = hours.values.flatMap((hour) =>
      minutes.values.map((minute) => day.getTime() + (hour * 60 + minute) * 60_000),
    );
    const due = times.find((time) => time <= now.getTime());
    if (due !== undefined) return new Date(due);
  }
  throw new Error("it names a day that never comes");
}
