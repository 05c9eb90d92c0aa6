import fs from "node:fs";
import path from "node:path";
import { RELEASES } from "../components/cluster/releases";
import { unique, when } from "../lib/data";
import { CoppiceError } from "../lib/errors";
import { attempt, onPath } from "../lib/process";
import { ask, log } from "../lib/progress";
import type { ReleaseName } from "../lib/releases";
import { artifactsOf } from "../lib/upstream";
import { type Part, PARTS } from "./catalogue";
import { APT_SOURCES } from "./packages";
import { labPath, upstreamFolder } from "./paths";
import type { LabProvider } from "./provider";
import { isPending, minutesFor, runTasks } from "./tasks";

const GO_MINOR = 26;
/** Go's caches and the images grow with the time spent building. */
const GIGABYTES_PER_MINUTE = 0.4;

function releasesFor(parts: readonly Part[]): ReleaseName[] {
  if (parts.includes("api")) return Object.keys(RELEASES);
  const providers = ["cluster-api", "bootstrap-kubeadm", "control-plane-kubeadm", "infrastructure-docker"];
  return ["flux", "cert-manager", "clusterctl", ...providers, ...when(parts.includes("kyverno"), "kyverno")];
}

function missingUpstream(releases: readonly ReleaseName[]): string[] {
  const folder = upstreamFolder();
  if (folder === undefined || !fs.existsSync(folder))
    return ["COPPICE_UPSTREAM, naming a folder of upstream files (see docs/lab.md)"];
  const files = releases
    .flatMap((name) => artifactsOf(name, RELEASES))
    .map((artifact) => path.join(folder, artifact.path));
  return files.filter((file) => !fs.existsSync(file));
}

async function missingPrerequisites(releases: readonly ReleaseName[], minutes: number): Promise<string[]> {
  const go = /go1\.(\d+)/.exec((await attempt("go", ["version"])).stdout)?.[1];
  fs.mkdirSync(labPath("bin"), { recursive: true });
  const { bavail, bsize } = fs.statfsSync(labPath());
  const gigabytes = Math.ceil(minutes * GIGABYTES_PER_MINUTE);
  return [
    ...when(process.getuid?.() !== 0, "root"),
    ...when(!fs.existsSync(APT_SOURCES) || process.arch !== "x64", "Debian 12 or later, on amd64"),
    ...when(minutes > 0 && !(Number(go) >= GO_MINOR), `Go 1.${GO_MINOR} or later`),
    ...when(minutes > 0 && !onPath("micromamba"), "micromamba"),
    ...when(bavail * bsize < gigabytes * 1e9, `${gigabytes} GB free in ${labPath()}`),
    ...missingUpstream(releases),
  ];
}

/** Builds what is not built yet, after checking that it can and, on a terminal, asking. */
export async function build(parts: readonly Part[], providers: readonly LabProvider[] = []): Promise<void> {
  const tasks = unique([
    ...parts.flatMap((part): (typeof PARTS)[Part] => PARTS[part]),
    ...providers.flatMap((provider) => provider.tasks),
  ]).filter(isPending);
  const releases = unique([...releasesFor(parts), ...providers.flatMap((provider) => provider.releases)]);
  const missing = await missingPrerequisites(releases, minutesFor(tasks));
  if (missing.length > 0)
    throw new CoppiceError(
      `The lab cannot run here, so install Docker instead. The lab needs:\n${missing.map((item) => `  - ${item}`).join("\n")}`,
    );
  if (tasks.length === 0) return;
  log(`The lab installs Debian packages on this machine, and builds the rest in ${labPath()}.`);
  log(`That takes about ${minutesFor(tasks)} minutes, once. If it is interrupted, the same command resumes it.`);
  if (process.stdin.isTTY && !/^y/i.test(await ask("Go ahead? [y/N] ")))
    throw new CoppiceError("Nothing was installed.");
  await runTasks(tasks);
}
