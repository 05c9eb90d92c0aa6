import fs from "node:fs";
import path from "node:path";
import { scratchFolder } from "../lib/files";
import { run } from "../lib/process";
import { currentImages } from "./catalogue";
import { startEngine } from "./engine";
import { rootTask } from "./packages";
import { labEnv, labPath, sourcePath } from "./paths";
import { hashFolder, type Task } from "./tasks";

/** The node image with real cloud-init, which reads a config drive that is mounted as a folder at `CONFIG_DRIVE`. */
export const MACHINE_IMAGE = "lab/machine";
export const CONFIG_DRIVE = "/var/lib/cloud/seed/config_drive";

const cloudInit = rootTask("cloud-init-files", "extract", ["cloud-init"]);

export const machineImage: Task = {
  name: `Image ${MACHINE_IMAGE}`,
  minutes: 0.5,
  inputs: [currentImages.inputs, cloudInit.inputs, hashFolder(sourcePath("machine"))],
  async run() {
    await startEngine();
    const inputFile = path.join(scratchFolder(), "context.tar");
    const unused = ["doc", "locale", "man"].map((name) => `--exclude=usr/share/${name}`);
    const content = ["-C", sourcePath("machine"), ".", "-C", labPath("cloud-init-files"), "usr", "etc/cloud"];
    await run("tar", ["-cf", inputFile, ...unused, ...content]);
    await run(labPath("bin", "docker"), ["build", "--quiet", "--tag", MACHINE_IMAGE, "-"], {
      env: labEnv(),
      inputFile,
    });
    fs.rmSync(inputFile);
  },
};

export const machineImageTasks = [cloudInit, machineImage];
