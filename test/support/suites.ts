import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { labPath, upstreamFolder } from "../../lab/paths";
import { onPath } from "../../lib/process";

if (fs.existsSync(labPath("bin"))) process.env.PATH = `${labPath("bin")}:${process.env.PATH}`;

/** A suite that needs more than npm says that it was skipped, and in CI fails. */
function needing(what, isThere) {
  if (isThere) return describe;
  if (process.env.CI) return (name) => test(name, () => Promise.reject(new Error(`CI must provide ${what}`)));
  return (name, suite) => {
    process.stderr.write(`Skipped "${name}", which needs ${what}.\n`);
    describe.skip(name, suite);
  };
}

export const withUpstream = needing("upstream files in COPPICE_UPSTREAM", upstreamFolder());
export const withKustomize = needing("upstream files and kubectl", upstreamFolder() && onPath("kubectl"));
export const SYSTEM_PYTHON = "/usr/bin/python3";
export const withJinja = (name, suite) =>
  needing("python3-jinja2", spawnSync(SYSTEM_PYTHON, ["-c", "import jinja2"]).status === 0)(name, suite);
export const withRclone = needing("rclone", onPath("rclone"));
