import fs from "node:fs";
import path from "node:path";
import { KUSTOMIZATION_FILES } from "../components/flux/directory";
import { fluxFiles } from "../components/flux/export";
import { fluxContextOf } from "../components/platform/objects";
import { userPath } from "../components/platform/project";
import { upstreamOf } from "../components/platform/session";
import { quoted } from "../lib/commands";
import { CoppiceError } from "../lib/errors";
import { readText, writeTree } from "../lib/files";
import { placeholders } from "../lib/secrets";
import { openTarget, outsideFor } from "./target";

const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** `dir` is the `flux-system` folder itself, or the synced folder that holds it. */
export async function fluxExport(argument: string, dir: string, { check }: { check?: boolean }): Promise<void> {
  const target = openTarget(argument);
  const { stack } = target;
  const folder =
    path.basename(userPath(dir)) === "flux-system" ? userPath(dir) : path.join(userPath(dir), "flux-system");
  const { generated, initial, outside } = await fluxFiles(
    fluxContextOf(stack, placeholders),
    upstreamOf(stack, await outsideFor(target)),
  );
  const has = (name: string): boolean => fs.existsSync(path.join(folder, name));
  const files = { ...(KUSTOMIZATION_FILES.some(has) ? {} : initial), ...generated };
  const missing = "kustomization.yaml" in files ? outside.filter((name) => !has(name)) : [];
  if (missing.length > 0)
    throw new CoppiceError(
      `flux.directory reads ${missing.join(", ")}. First put the same there, as seen from ${folder}.`,
    );
  const stale = Object.keys(files).filter(
    (name) => !has(name) || readText(path.join(folder, name), MAX_FILE_BYTES) !== files[name],
  );
  if (stale.length === 0) {
    console.log(`${folder} is up to date.`);
    return;
  }
  if (check)
    throw new CoppiceError(
      `Out of date in ${folder}: ${stale.join(", ")}. Run \`coppice flux export ${quoted(folder)}\`, and commit the result.`,
    );
  writeTree(folder, files);
  console.log(`Wrote ${stale.join(", ")} in ${folder}.`);
}
