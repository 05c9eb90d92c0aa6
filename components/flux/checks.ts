import path from "node:path";
import { messageOf } from "../../lib/errors";
import { type Problem, problemIf, under, warningIf } from "../../lib/schema";
import type { Controller, FluxSettings } from "../model/settings/flux";
import { readDirectory } from "./directory";
import { checkLockdown } from "./lockdown";
import { hasCiphertext } from "./sops";
import { checkSource } from "./source";

function checkDirectory({ directory, sync, managedBy }: FluxSettings): Problem[] {
  try {
    if (directory) readDirectory(directory);
    const encrypted = Object.keys(directory?.files ?? {}).filter((name) => hasCiphertext(directory?.files[name] ?? ""));
    return warningIf(
      encrypted.length > 0 && !(managedBy === "git" && sync?.sops),
      "directory",
      `SOPS has encrypted ${encrypted.join(", ")}, which Coppice leaves out. Flux applies that only from a synced repository, with sync.sops`,
    );
  } catch (error) {
    return problemIf(true, "directory", messageOf(error));
  }
}

/** `flux bootstrap` puts the folder where Flux syncs it. */
function checkSyncedDirectory({ directory, sync, managedBy }: FluxSettings): Problem[] {
  if (!directory || !sync || managedBy === "git") return [];
  const [folder, synced] = [path.join("/", directory.path, "."), path.join("/", sync.path, "flux-system")];
  return warningIf(
    path.dirname(synced) === "/" ? folder === synced : folder.endsWith(synced),
    "directory",
    "seems to be inside sync.path. Flux would then apply the gotk files from Git over Coppice's, and delete itself once they are removed. Set managedBy: git and run `coppice flux export`, or sync a path without the folder",
  );
}

/** `needed` names the controllers that the stack's units rely on. */
export function checkFlux(settings: FluxSettings, needed: readonly Controller[]): Problem[] {
  const { components, controllers, sync, managedBy } = settings;
  const required = new Set<Controller>(["source", ...needed, ...(sync ? (["kustomize"] as const) : [])]);
  return [
    ...[...required].flatMap((name) =>
      problemIf(!components.includes(name), "components", `must include ${name}, which the stack uses`),
    ),
    ...Object.keys(controllers).flatMap((name) =>
      problemIf(!components.includes(name as Controller), ["controllers", name], "is not in flux.components"),
    ),
    ...problemIf(managedBy === "git" && !sync, "managedBy", "git needs flux.sync"),
    ...under("sync", sync ? checkSource(sync) : []),
    ...checkDirectory(settings),
    ...checkSyncedDirectory(settings),
    ...(needed.length > 0 ? checkLockdown(settings) : []),
  ];
}
