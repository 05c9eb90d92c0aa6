import fs from "node:fs";
import { lines } from "../lib/data";
import { writeAtomically } from "../lib/files";
import { run } from "../lib/process";
import { labPath, sourcePath } from "./paths";
import { hashFolder, link, type Task } from "./tasks";

/** Builds programs, by name, from one of the pinned modules in go/. `versions` sets variables at link time. */
export const goTask = (
  module: string,
  minutes: number,
  programs: Record<string, string>,
  versions: Record<string, string> = {},
): Task => ({
  name: `Building ${Object.keys(programs).join(", ")}`,
  minutes,
  inputs: [hashFolder(sourcePath("go", module)), programs, versions],
  async run() {
    const linker = ["-s", "-w", ...Object.entries(versions).map(([name, value]) => `-X ${name}=${value}`)].join(" ");
    // No inlining, no debug data and a lazier collector shorten the compilation, which is most of the lab's cost.
    const flags = ["-trimpath", "-gcflags=all=-l -dwarf=false", "-ldflags", linker];
    for (const [name, source] of Object.entries(programs)) {
      // Go would write through a link that another version of the lab left.
      fs.rmSync(labPath("bin", name), { force: true });
      await run("go", ["build", ...flags, "-o", labPath("bin", name), source], {
        cwd: sourcePath("go", module),
        env: { CGO_ENABLED: "0", GOGC: "400" },
      });
    }
  },
});

const plugin = (name: string, version: string): string =>
  labPath("pulumi", "plugins", `resource-${name}-v${version}`, `pulumi-resource-${name}`);

const COMMAND_PLUGIN = lines("#!/bin/sh", 'exec node "$COPPICE_CHECKOUT/dist/lab/command-plugin.js" "$@"');

/** The host that the lab can build takes a project's options as flags, which today's CLI no longer passes. */
const NODEJS_HOST = lines(
  "#!/bin/sh",
  'grep -qs "^ *typescript: false" Pulumi.yaml && set -- -typescript=false "$@"',
  'exec "$(dirname "$0")/nodejs-host" "$@"',
);

export const pluginsTask: Task = {
  name: "Pulumi's plugins",
  minutes: 0,
  inputs: [COMMAND_PLUGIN, NODEJS_HOST],
  run() {
    link(labPath("bin", "kubernetes-plugin"), plugin("kubernetes", "4.25.0"));
    fs.rmSync(plugin("command", "1.2.1"), { force: true });
    writeAtomically(plugin("command", "1.2.1"), COMMAND_PLUGIN, 0o755);
    writeAtomically(labPath("bin", "pulumi-language-nodejs"), NODEJS_HOST, 0o755);
    return Promise.resolve();
  },
};
