import fs from "node:fs";
import path from "node:path";
import { stackFileNamed, userPath } from "../components/platform/project";
import { lines, when } from "../lib/data";
import { CoppiceError } from "../lib/errors";
import { PACKAGE_ROOT, writeTree } from "../lib/files";
import type { Strings } from "../lib/objects";
import { run } from "../lib/process";
import { PIPELINE_FILE } from "./pipeline/settings";
import { jobFiles, jobFilesIn } from "./pipeline/write";

const TEMPLATES = path.join(PACKAGE_ROOT, "templates");
const STACKS = path.join(PACKAGE_ROOT, "stacks");

/** npm leaves some dot files out of a package, so the templates spell the dot as `_`. */
function templates(): Strings {
  const names = fs
    .readdirSync(TEMPLATES, { recursive: true, encoding: "utf8" })
    .filter((name) => fs.statSync(path.join(TEMPLATES, name)).isFile());
  return Object.fromEntries(
    names.map((name) => [name.replace(/^_/, "."), fs.readFileSync(path.join(TEMPLATES, name), "utf8")]),
  );
}

/** The shipped example of a base, and the stacks that extend it. */
const ENVIRONMENTS = { name: "environments", base: "base.yaml", stacks: ["staging", "production"] };

function shippedFile(name: string): string {
  // In a checkout, Pulumi may have added the salt of that checkout's passphrase.
  const text = fs.readFileSync(path.join(STACKS, name), "utf8").replace(/^encryptionsalt:.*\n/m, "");
  return `# yaml-language-server: $schema=../node_modules/coppice/stack.schema.json\n${text}`;
}

const pipelineOf = (stacks: readonly string[]): string =>
  lines(
    "# The stacks, in the order in which a commit reaches them. `production: true` puts a manual gate before one.",
    "# After a change, run `npx coppice pipeline write`.",
    "stacks:",
    ...stacks.flatMap((name) => [`  - name: ${name}`, ...when(name === "production", "    production: true")]),
  );

/** The files of an example, by their paths, and the stack to start with. */
function example(from: string): { own: Strings; first: string } {
  const names = fs.readdirSync(STACKS).flatMap((file) => /^Pulumi\.(cap[^.]*)\.yaml$/.exec(file)?.[1] ?? []);
  const isShared = from === ENVIRONMENTS.name;
  if (!isShared && !names.includes(from))
    throw new CoppiceError(`--from: must be one of ${[...names, ENVIRONMENTS.name].join(", ")}, found ${from}`);
  const stacks = isShared ? ENVIRONMENTS.stacks : [from];
  const files = [...when(isShared, ENVIRONMENTS.base), ...stacks.map((name) => `Pulumi.${name}.yaml`)];
  return {
    own: {
      ...Object.fromEntries(files.map((file) => [`stacks/${file}`, shippedFile(file)])),
      [PIPELINE_FILE]: pipelineOf(stacks),
    },
    first: stacks[0] ?? from,
  };
}

/** Puts a tarball of this copy in the repository, so that it installs anywhere with no registry of its own. */
async function vendor(folder: string): Promise<string> {
  fs.mkdirSync(path.join(folder, "vendor"), { recursive: true });
  const output = await run(
    "npm",
    ["pack", "--silent", "--ignore-scripts", "--pack-destination", path.join(folder, "vendor")],
    { cwd: PACKAGE_ROOT },
  );
  return `file:vendor/${output.trim().split("\n").at(-1) ?? ""}`;
}

export async function init(dir: string, { from, source }: { from: string; source?: string }): Promise<void> {
  const folder = userPath(dir);
  const { own, first } = example(from);
  const files = { ...templates(), ...own };
  const jobs = jobFiles({ branch: "main", stacks: [] }, () => true);
  const existing = [...Object.keys({ ...files, ...jobs }), "package.json"].filter((name) =>
    fs.existsSync(path.join(folder, name)),
  );
  if (existing.length > 0)
    throw new CoppiceError(`${folder} already has ${existing.join(", ")}, so nothing was written.`);
  const manifest = {
    private: true,
    main: "index.js",
    // Without exec, npm's shell would keep a SIGINT to itself.
    scripts: { coppice: "exec coppice" },
    dependencies: { coppice: source ?? (await vendor(folder)) },
  };
  writeTree(folder, { ...files, "package.json": `${JSON.stringify(manifest, null, 2)}\n` });
  writeTree(folder, jobFilesIn(folder));
  console.log(
    `Wrote ${folder}. There, edit ${path.relative(folder, stackFileNamed(first, folder).file)} and run:\n  npm install\n  npx coppice start ${first}\nFor a stack that a team or a pipeline shares, first set PULUMI_BACKEND_URL and PULUMI_CONFIG_PASSPHRASE.`,
  );
}
