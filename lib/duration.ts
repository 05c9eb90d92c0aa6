// Apart from the schemas, so that a step that only waits does not load zod.
const SECONDS: Record<string, number> = { h: 3600, m: 60, s: 1 };

export const toSeconds = (value: string): number =>
  [...value.matchAll(/(\d+)([hms])/g)].reduce((sum, [, n, unit = ""]) => sum + Number(n) * (SECONDS[unit] ?? 0), 0);
