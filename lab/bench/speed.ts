import fs from "node:fs";
import path from "node:path";
import { kindNameOf } from "../../components/bootstrap-cluster/kind";
import { findStackFile, loadStack, readConfig } from "../../components/platform/project";
import { type Data, lines, merge } from "../../lib/data";
import { containersOf, docker } from "../../lib/docker";
import { CoppiceError } from "../../lib/errors";
import { PACKAGE_ROOT, scratchFolder, writeTree } from "../../lib/files";
import { byHand, KIND_NAME } from "./by-hand";
import { type Comparison, logged, type Options, ROUNDS, seconds } from "./measure";
import { pulumi, STACK, withStack } from "./stack";

const CLUSTER = "bench";

type Measured = "up" | "preview" | "empty" | "destroy" | "manualUp" | "status" | "plan" | "manualDestroy" | "noFluxUp";

const leftovers = async (): Promise<string[]> =>
  (await Promise.all([CLUSTER, KIND_NAME, kindNameOf(`coppice/${STACK}`)].map(containersOf))).flat();

async function clear(): Promise<void> {
  const left = await leftovers();
  if (left.length > 0) await docker("rm", "--force", "--volumes", ...left);
}

/** Times a removal, which counts only if it was complete. */
async function removal(name: string, work: () => Promise<void>): Promise<number> {
  const elapsed = await seconds(name, work);
  const left = await leftovers();
  if (left.length > 0) throw new CoppiceError(`${name} left ${left.join(", ")}.`);
  return elapsed;
}

/** A deployed TypeScript program that imports Pulumi and does nothing, as `pulumi new typescript` lays it out. */
async function emptyProgram(env: NodeJS.ProcessEnv): Promise<Options> {
  const cwd = scratchFolder();
  writeTree(cwd, {
    "Pulumi.yaml": lines("name: empty", "runtime: nodejs"),
    "package.json": JSON.stringify({ main: "index.ts" }),
    "tsconfig.json": JSON.stringify({
      compilerOptions: { strict: true, target: "es2020", module: "nodenext", moduleResolution: "nodenext" },
      files: ["index.ts"],
    }),
    "index.ts": lines('import * as pulumi from "@pulumi/pulumi";'),
  });
  fs.symlinkSync(path.join(PACKAGE_ROOT, "node_modules"), path.join(cwd, "node_modules"));
  await logged(["pulumi", "stack", "init", STACK], { cwd, env });
  await logged(pulumi("up", "--yes", "--skip-preview"), { cwd, env });
  return { cwd, env };
}

/** The `capd` stack against the same cluster built by hand. The two take turns, so that both meet the same machine. */
export function speed(): Promise<Comparison[]> {
  const config = merge(readConfig(findStackFile("capd")), { cluster: { name: CLUSTER } }) as Data;
  return withStack(config, async (env) => {
    const manual = await byHand(loadStack(findStackFile(STACK)).stack);
    const empty = await emptyProgram(env);
    const ours = (verb: string) => (): Promise<void> => logged(pulumi(verb, "--yes", "--skip-preview"), { env });
    const coppice =
      (verb: string, ...args: string[]) =>
      (): Promise<void> =>
        logged(["npm", "run", "-s", "coppice", "--", verb, STACK, ...args], { env });
    const preview = (options: Options) => (): Promise<void> =>
      logged(pulumi("preview", "--expect-no-changes"), options);

    const rounds: Record<Measured, number>[] = [];
    while (rounds.length < ROUNDS) {
      await clear();
      rounds.push({
        up: await seconds("up", ours("up")),
        preview: await seconds("preview", preview({ env })),
        empty: await seconds("preview of the empty program", preview(empty)),
        status: await seconds("status", coppice("status")),
        plan: await seconds("plan", coppice("plan", "--fail-on", "drift")),
        destroy: await removal("destroy", ours("destroy")),
        manualUp: await seconds("up by hand", () => manual.up({ withFlux: true })),
        manualDestroy: await removal("destroy by hand", manual.destroy),
        noFluxUp: await seconds("up by hand, without Flux", () => manual.up({ withFlux: false })),
      });
    }
    await clear();
    const series = (key: Measured): number[] => rounds.map((round) => round[key]);
    return [
      { what: "up / by hand, s", measured: series("up"), baseline: series("manualUp"), target: 0.8 },
      { what: "up / by hand without Flux, s", measured: series("up"), baseline: series("noFluxUp") },
      { what: "destroy / by hand, s", measured: series("destroy"), baseline: series("manualDestroy"), target: 1 },
      { what: "preview / an empty program's, s", measured: series("preview"), baseline: series("empty"), target: 2.5 },
      { what: "status / preview, s", measured: series("status"), baseline: series("preview"), target: 1 },
      { what: "plan / preview, s", measured: series("plan"), baseline: series("preview"), target: 1 },
    ];
  });
}
