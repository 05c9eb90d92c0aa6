import fs from "node:fs";
import path from "node:path";
import { fingerprint, sha256 } from "../lib/data";
import { writeAtomically } from "../lib/files";
import { phase } from "../lib/progress";
import { labPath } from "./paths";

/** One piece of the lab. It is made again only when its inputs change, so an interrupted build resumes. */
export interface Task {
  readonly name: string;
  /** On two cores, with nothing cached. */
  readonly minutes: number;
  readonly inputs: unknown;
  readonly run: () => Promise<unknown>;
}

const stampOf = ({ name }: Task): string => labPath("done", name.replace(/\W+/g, "-"));

export const isPending = (task: Task): boolean =>
  !fs.existsSync(stampOf(task)) || fs.readFileSync(stampOf(task), "utf8") !== fingerprint(task.inputs);

export const minutesFor = (tasks: readonly Task[]): number =>
  Math.ceil(tasks.reduce((sum, { minutes }) => sum + minutes, 0));

export async function runTasks(tasks: readonly Task[]): Promise<void> {
  for (const [index, task] of tasks.entries()) {
    await phase(
      `[${index + 1}/${tasks.length}, about ${minutesFor(tasks.slice(index))} min left] ${task.name}`,
      task.run,
    );
    writeAtomically(stampOf(task), fingerprint(task.inputs));
  }
}

export const hashFolder = (folder: string): string[] =>
  fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .sort()
    .filter((name) => fs.statSync(path.join(folder, name)).isFile())
    .map((name) => sha256(fs.readFileSync(path.join(folder, name))));

export function link(target: string, name: string): void {
  fs.mkdirSync(path.dirname(name), { recursive: true });
  fs.rmSync(name, { force: true });
  fs.symlinkSync(target, name);
}
