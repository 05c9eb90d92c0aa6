// Makes a checkout runnable: installs the npm packages if they are missing, and compiles what has changed.
// It is plain JavaScript with no dependencies, because it runs before either has happened.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const root = path.join(__dirname, "..");
const SOURCES = ["index.ts", "cli", "components", "lab", "lib", "scripts"];

/** @type {(file: string) => number} */
const modified = (file) => fs.statSync(path.join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** @type {(entry: string) => string[]} */
function sourceFiles(entry) {
  if (entry.endsWith(".ts")) return [entry];
  if (!modified(entry)) return [];
  const names = fs.readdirSync(path.join(root, entry), { recursive: true, encoding: "utf8" });
  return names.filter((name) => name.endsWith(".ts")).map((name) => path.join(entry, name));
}

/** @type {(command: string, args: string[]) => void} */
function run(command, args) {
  // stdout belongs to the command that the user asked for.
  execFileSync(command, args, { cwd: root, stdio: ["ignore", 2, 2] });
}

/** @returns {void} */
function install() {
  const { dependencies, devDependencies } = JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8"));
  const current = Object.entries({ ...dependencies, ...devDependencies }).every(([name, version]) => {
    const manifest = path.join("node_modules", name, "package.json");
    return modified(manifest) && JSON.parse(fs.readFileSync(path.join(root, manifest), "utf8")).version === version;
  });
  if (!current) run("npm", ["ci", "--ignore-scripts", "--include=dev"]);
}

/**
 * The compiler leaves the output of a source that has gone, and `kube.js` would hide `kube/index.js`.
 * @returns {void}
 */
function removeOrphans() {
  if (!modified("dist")) return;
  for (const name of fs.readdirSync(path.join(root, "dist"), { recursive: true, encoding: "utf8" })) {
    const stem = /^(.*)\.(js|d\.ts)$/.exec(name)?.[1];
    if (stem && !modified(`${stem}.ts`) && !modified(`${stem}.js`))
      fs.rmSync(path.join(root, "dist", name), { force: true });
  }
}

/** @returns {void} */
function ready() {
  const isCheckout = modified("tsconfig.json") > 0;
  if (!isCheckout) return;
  install();
  const stale = SOURCES.flatMap(sourceFiles).some(
    (file) => modified(file) > modified(path.join("dist", file.replace(/\.ts$/, ".js"))),
  );
  if (!stale) return;
  removeOrphans();
  run(process.execPath, [require.resolve("typescript/bin/tsc"), "--noCheck"]);
}

ready();
