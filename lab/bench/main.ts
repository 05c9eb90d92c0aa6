// Runs inside the lab. The results go to stdout, and the exit code is 1 if a target is missed.
import { CoppiceError, runMain } from "../../lib/errors";
import { type Comparison, rowOf } from "./measure";
import { scale } from "./scale";
import { speed } from "./speed";
import { validate } from "./validate";

const BENCHMARKS: Record<string, () => Promise<Comparison[]>> = { validate, scale, speed };

runMain(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
  const unknown = names.filter((name) => !Object.hasOwn(BENCHMARKS, name));
  if (unknown.length > 0)
    throw new CoppiceError(`The benchmarks are ${Object.keys(BENCHMARKS).join(", ")}, found ${unknown.join(", ")}.`);
  for (const name of names)
    for (const { text, isMet } of ((await BENCHMARKS[name]?.()) ?? []).map(rowOf)) {
      console.log(text);
      if (!isMet) process.exitCode = 1;
    }
});
