import fs from "node:fs";
import path from "node:path";
import { stackFileNamed, userPath } from "../components/platform/project";
import { CoppiceError } from "../lib/errors";
import { PACKAGE_ROOT, writeTree } from "../lib/files";
import type { Strings } from "../lib/objects";
import { run } from "../lib/process";

const TEMPLATES = path.join(PACKAGE_ROOT, "templates");

/** npm leaves some dot files out of a package, so the templates spell the dot as `_`. */
function templates(): Strings {
  const names = fs
    .readdirSync(TEMPLATES, { recursive: true, encoding: "utf8" })
    .filter((name) => fs.statSync(path.join(TEMPLATES, name)).isFile());
  return Object.fromEntries(
    names.map((name) => [name.replace(/^_/, "."), fs.readFileSync(path.join(TEMPLATES, name), "utf8")]),
  );
}

function shippedStack(name: string): string {
  const folder = path.join(PACKAGE_ROOT, "stacks");
  const names = fs.readdirSync(folder).flatMap((file) => /^Pulumi\.(cap[^.]*)\.yaml$/.exec(file)?.[1] ?? []);
  if (!names.includes(name)) throw new CoppiceError(`--from: must be one of ${names.join(", ")}, found ${name}`);
  // In a checkout, Pulumi may have added the salt of that checkout's passphrase.
  const text = fs.readFileSync(path.join(folder, `Pulumi.${name}.yaml`), "utf8").replace(/^encryptionsalt:.*\n/m, "");
  return `# yaml-language-server: $schema=../node_modules/coppice/stack.schema.json\n${text}`;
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
  const files = { ...templates(), [`stacks/Pulumi.${from}.yaml`]: shippedStack(from) };
  const existing = [...Object.keys(files), "package.json"].filter((name) => fs.existsSync(path.join(folder, name)));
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
  console.log(
    `Wrote ${folder}. There, edit ${path.relative(folder, stackFileNamed(from, folder).file)} and run:\n  npm install\n  npx coppice start ${from}`,
  );
}
