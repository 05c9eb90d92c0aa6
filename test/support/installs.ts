import { installedFrom } from "../../lab/installs";
import { scratchFolder } from "../../lib/files";
import { run } from "../../lib/process";

/** A copy of a repository that `coppice init` and `npm install` made. */
export async function copyOfInstall(origin) {
  const folder = scratchFolder();
  await run("cp", ["-a", `${installedFrom(origin)}/.`, folder]);
  return folder;
}
