import fs from "node:fs";
import { required } from "../lib/errors";
import { run } from "../lib/process";
import { labPath } from "./paths";
import { link, type Task } from "./tasks";

export const APT_SOURCES = "/etc/apt/sources.list.d/debian.sources";

export const aptTask = (name: string, ...packages: string[]): Task => ({
  name: `Debian packages for ${name}`,
  minutes: 0.5,
  inputs: packages,
  async run() {
    const env = { DEBIAN_FRONTEND: "noninteractive" };
    await run("apt-get", ["update", "-qq"], { env });
    await run("apt-get", ["install", "-y", "-qq", "--no-install-recommends", ...packages], { env });
  },
});

/** A Debian 13 file system. `programs` are linked into the lab's bin folder. */
export const rootTask = (name: string, variant: string, packages: string[], programs: string[] = []): Task => ({
  name: `File system ${name}`,
  minutes: 0.8,
  inputs: [variant, packages],
  async run() {
    const mirror = required(
      /^URIs:\s*(\S+)/m.exec(fs.readFileSync(APT_SOURCES, "utf8"))?.[1],
      `A mirror in ${APT_SOURCES}`,
    );
    fs.rmSync(labPath(name), { recursive: true, force: true });
    await run("mmdebstrap", [
      "-q",
      `--variant=${variant}`,
      `--include=${packages.join(",")}`,
      "trixie",
      labPath(name),
      mirror,
    ]);
    for (const program of programs) {
      const file = ["usr/bin", "usr/sbin"].map((folder) => labPath(name, folder, program)).find(fs.existsSync);
      link(required(file, program), labPath("bin", program));
    }
  },
});

export const condaTask = (name: string, packages: string[], programs: string[] = []): Task => ({
  name: `conda-forge packages for ${name}`,
  minutes: 0.5,
  inputs: packages,
  async run() {
    fs.rmSync(labPath("conda", name), { recursive: true, force: true });
    await run("micromamba", ["create", "-q", "-y", "-p", labPath("conda", name), "-c", "conda-forge", ...packages]);
    for (const program of programs) link(labPath("conda", name, "bin", program), labPath("bin", program));
  },
});
