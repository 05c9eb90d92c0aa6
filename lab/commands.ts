import fs from "node:fs";
import path from "node:path";
import { backendEnv } from "../cli/pulumi";
import { CoppiceError, Reported } from "../lib/errors";
import { PACKAGE_ROOT } from "../lib/files";
import { attempt } from "../lib/process";
import { build } from "./build";
import type { Part } from "./catalogue";
import { checkPython } from "./check-python";
import { startEngine, startNetwork, stopEngine } from "./engine";
import { inside, labEnv, labPath } from "./paths";
import type { LabProvider } from "./provider";
import { providersOf } from "./providers";
import { deriveStack } from "./site";

/** The end-to-end scenarios, and what each needs beyond a cluster. `core` is what runs when none is named. */
const SCENARIOS: Record<string, Part[]> = {
  core: [],
  flux: ["git"],
  backup: ["backup", "s3"],
  quorum: ["backup", "s3"],
  recovery: ["backup", "s3"],
  upgrade: ["backup", "s3", "git", "kyverno"],
  annotations: ["kyverno"],
  workloads: ["helm", "git", "previousKubernetes"],
  units: ["helm", "git"],
  rollouts: ["backup", "s3", "git", "previousKubernetes"],
  fleet: [],
  security: ["backup", "s3", "kyverno", "dex"],
  kill: [],
  truth: ["helm", "git", "previousKubernetes"],
  bootstrap: ["git"],
  "air-gap": ["installed", "git"],
  pipeline: ["installedFromGit", "git", "backup", "s3"],
  settings: ["kyverno"],
  programs: ["previousKubernetes", "dex", "login"],
  cloud: [],
  openstack: [],
  "lost-cloud": ["backup", "s3"],
  mixed: ["backup", "s3", "kyverno"],
  "bare-metal": [],
  "lost-metal": ["backup", "s3"],
};

/** The scenarios that have machines from another provider than capd. */
const INFRASTRUCTURE_OF: Record<string, string> = {
  cloud: "capo",
  openstack: "capo",
  "lost-cloud": "capo",
  mixed: "capo",
  "bare-metal": "capm3",
  "lost-metal": "capm3",
};

async function buildAndStart(parts: readonly Part[], providers: readonly LabProvider[] = []): Promise<void> {
  await build(parts, providers);
  await startEngine();
  for (const provider of providers) await provider.start?.();
}

/** Runs a tool in the lab, on the terminal. `coppice` is this checkout's. */
async function runInside([tool = "bash", ...args]: readonly string[], env: NodeJS.ProcessEnv = {}): Promise<number> {
  const command = tool === "coppice" ? [process.execPath, path.join(PACKAGE_ROOT, "bin", "coppice.js")] : [tool];
  const provided = Object.fromEntries(providersOf().flatMap((provider) => Object.entries(provider.env?.() ?? {})));
  // For the commands that Coppice's messages suggest.
  const all = { ...labEnv(), ...provided, COPPICE_COMMAND: "npm run -s lab -- coppice", ...env };
  return (await attempt(...inside(...command, ...args), { env: all, interactive: true })).code;
}

/** Runs a tool with the stack that `start` made selected, and its kubeconfig. */
export async function runTool(command: readonly string[]): Promise<number> {
  if (!fs.existsSync(labPath("bin", "dockerd")))
    throw new CoppiceError("The lab has not been built. Run: npm run lab -- start");
  // A plan is about the stack as it has been edited, and the lab's copy is from the last `start`.
  const source = /^coppice plan (\S+)-lab\b/.exec(command.join(" "))?.[1];
  if (source !== undefined) deriveStack(source);
  await startEngine();
  const kubeconfig = path.join(PACKAGE_ROOT, ".coppice", "kubeconfig");
  return runInside(command, { ...backendEnv(PACKAGE_ROOT), KUBECONFIG: kubeconfig });
}

/** Builds what a stack needs, and brings it up. Returns the name of the stack that ran. */
export async function startStack(source: string, flags: readonly string[] = []): Promise<string> {
  const { name, parts, providers } = deriveStack(source);
  await buildAndStart(parts, providers);
  if ((await runInside(["coppice", "start", name, ...flags])) !== 0) throw new Reported();
  return name;
}

/** `args` are names, and then flags for Jest. */
export async function runTests(tier: string, args: readonly string[]): Promise<number> {
  const jest = [process.execPath, require.resolve("jest/bin/jest"), "--runInBand", "--verbose"];
  if (tier === "python") return checkPython();
  if (tier === "api") {
    await build(["git", "api", "installed", "installedFromGit", "s3"]);
    await startNetwork();
    return runInside([...jest, ...args, "--selectProjects", "api"]);
  }
  const firstFlag = args.findIndex((word) => word.startsWith("-"));
  const [names, flags] = firstFlag < 0 ? [args, []] : [args.slice(0, firstFlag), args.slice(firstFlag)];
  const chosen = names.length > 0 ? names : ["core"];
  const unknown = chosen.filter((name) => !SCENARIOS[name]);
  if (tier !== "e2e" || unknown.length > 0)
    throw new CoppiceError(
      `The tiers are python, api and e2e, and the scenarios are ${Object.keys(SCENARIOS).join(", ")}.`,
    );
  await buildAndStart(
    ["cluster", ...chosen.flatMap((name) => SCENARIOS[name] ?? [])],
    providersOf(chosen.flatMap((name) => INFRASTRUCTURE_OF[name] ?? [])),
  );
  return runInside([...jest, ...chosen.map((name) => `e2e/${name}.test`), ...flags, "--selectProjects", "e2e"]);
}

export async function runBenchmarks(names: readonly string[]): Promise<number> {
  const main = [path.join(__dirname, "bench", "main.js"), ...names];
  // This one needs nothing of the lab.
  if (names.join() === "validate") return (await attempt(process.execPath, main, { interactive: true })).code;
  await buildAndStart(["cluster"]);
  return runInside([process.execPath, ...main]);
}

export async function stopLab(): Promise<void> {
  await stopEngine();
  for (const provider of providersOf()) provider.clear?.();
}

export async function removeLab(): Promise<void> {
  await stopLab();
  fs.rmSync(labPath(), { recursive: true, force: true });
}
