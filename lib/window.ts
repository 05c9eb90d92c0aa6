/** Some hours of some days of each week. Hours that run past midnight belong to the day on which they start. */
export interface Window {
  readonly days?: readonly string[];
  readonly hours?: string;
  readonly timeZone: string;
}

const DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DAY_MINUTES = 24 * 60;
const MINUTE_MS = 60_000;
const DASH = /\s*[-–]\s*/;

const dayOf = (word: string): number =>
  word.length < 3 ? -1 : DAYS.findIndex((day) => day.startsWith(word.toLowerCase()));

/** The days that `sat` or `mon-fri` stands for, with Monday as 0. None, if it cannot be read. */
export function daysIn(text: string): number[] {
  const [first = -1, last = first, ...rest] = text.trim().split(DASH).map(dayOf);
  if (first < 0 || last < 0 || rest.length > 0) return [];
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, index) => (first + index) % 7);
}

function minuteOf(time: string): number {
  const [, hour, minute = "0"] = /^(\d\d?)(?::([0-5]\d))?$/.exec(time) ?? [];
  return Number(hour) * 60 + Number(minute);
}

/** The start and the length of `22:00-04:00`, in minutes. Undefined if it cannot be read, or has no length. */
export function hoursIn(text = "00:00-24:00"): { start: number; length: number } | undefined {
  const [start = NaN, end = NaN, ...rest] = text.trim().split(DASH).map(minuteOf);
  if (!(start < DAY_MINUTES && end <= DAY_MINUTES) || start === end || rest.length > 0) return undefined;
  return { start, length: end > start ? end - start : end + DAY_MINUTES - start };
}

const clockIn = (timeZone: string): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat("en", { timeZone, weekday: "long", hour: "numeric", minute: "numeric", hourCycle: "h23" });

export function isTimeZone(name: string): boolean {
  try {
    clockIn(name);
    return true;
  } catch {
    return false;
  }
}

/** For any time, how many minutes the zone's clock has to go until the window opens. 0 while it is open. */
function countdown({ days = DAYS, hours, timeZone }: Window): (time: number) => number {
  const { start = 0, length = 0 } = hoursIn(hours) ?? {};
  const starts = days.flatMap(daysIn).map((day) => day * DAY_MINUTES + start);
  const [clock, week] = [clockIn(timeZone), 7 * DAY_MINUTES];
  return (time) => {
    const parts = clock.formatToParts(time);
    const part = (name: string): string => parts.find(({ type }) => type === name)?.value ?? "";
    const minute = dayOf(part("weekday")) * DAY_MINUTES + Number(part("hour")) * 60 + Number(part("minute"));
    const since = starts.map((opening) => (minute - opening + week) % week);
    return since.some((minutes) => minutes < length) ? 0 : week - Math.max(...since);
  };
}

export const isOpen = (window: Window, now: Date): boolean => countdown(window)(now.getTime()) === 0;

/** The first minute, from this one on, in which it is open. */
export function nextOpening(window: Window, now: Date): Date {
  const left = countdown(window);
  let time = now.getTime() - (now.getTime() % MINUTE_MS);
  // A zone's clock jumps only at a full or half hour, so no step passes one.
  for (let minutes = left(time); minutes > 0; minutes = left(time))
    time += Math.min(minutes, 30 - ((time / MINUTE_MS) % 30)) * MINUTE_MS;
  return new Date(time);
}
