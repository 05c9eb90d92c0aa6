import fs from "node:fs";
import { stackFileNamed } from "../../components/platform/project";
import type { Data } from "../../lib/data";
import { scratchFolder } from "../../lib/files";
import { forLab, writeStack } from "../site";
import { logged } from "./measure";

export const STACK = "bench-lab";

export const pulumi = (...args: string[]): string[] => ["pulumi", ...args, "--stack", STACK, "--non-interactive"];

/** Does some work on a new stack with these settings. `env` selects its backend. */
export async function withStack<T>(config: Data, work: (env: NodeJS.ProcessEnv) => Promise<T>): Promise<T> {
  const env = { PULUMI_BACKEND_URL: `file://${scratchFolder()}`, PULUMI_CONFIG_PASSPHRASE: "bench" };
  writeStack(STACK, forLab(config));
  await logged(["pulumi", "stack", "init", STACK], { env });
  return work(env).finally(() => fs.rmSync(stackFileNamed(STACK).file));
}
