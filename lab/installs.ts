// Environment repositories, installed as a user would. That needs npm's registry, so it happens outside the lab's network.
import fs from "node:fs";
import path from "node:path";
import { PACKAGE_ROOT } from "../lib/files";
import { run } from "../lib/process";
import { labPath } from "./paths";
import { hashFolder, type Task } from "./tasks";

export type Origin = "tarball" | "git";

export const installedFrom = (origin: Origin): string => labPath("installed", origin);

const FOLDERS = ["bin", "cli", "components", "lib", "templates"];
const FILES = ["package.json", "package-lock.json", "stack.schema.json", "stacks/Pulumi.capd.yaml"];

/** A Git repository of the checkout as it stands, committed or not. */
async function gitCopy(): Promise<string> {
  const folder = labPath("installed", "coppice.git");
  fs.rmSync(folder, { recursive: true, force: true });
  await run("git", ["init", "--bare", folder]);
  const git = ["--git-dir", folder, "--work-tree", ".", "-c", "user.name=lab", "-c", "user.email=lab@example.net"];
  await run("git", [...git, "add", "--all"], { cwd: PACKAGE_ROOT });
  await run("git", [...git, "commit", "--message", "The checkout"], { cwd: PACKAGE_ROOT });
  return `git+file://${folder}`;
}

export const installTask = (origin: Origin): Task => ({
  name: `An environment repository, with Coppice from ${origin === "git" ? "a git URL" : "a tarball"}`,
  minutes: 1,
  // Read only when a test needs the task, since every `npm start` loads the catalogue.
  get inputs() {
    return [
      FOLDERS.map((folder) => hashFolder(path.join(PACKAGE_ROOT, folder))),
      FILES.map((file) => fs.readFileSync(path.join(PACKAGE_ROOT, file), "utf8")),
    ];
  },
  async run() {
    const folder = installedFrom(origin);
    fs.rmSync(folder, { recursive: true, force: true });
    const source = origin === "git" ? ["--source", await gitCopy()] : [];
    await run(process.execPath, [path.join(PACKAGE_ROOT, "bin", "coppice.js"), "init", folder, ...source]);
    await run("npm", ["install", "--prefer-offline"], { cwd: folder });
  },
});
