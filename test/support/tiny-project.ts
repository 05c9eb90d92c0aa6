// A project for the real Pulumi and the real steps, whose docker and kind are scripts.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { newKey, selfSigned } from "../../lib/certificates";
import { PACKAGE_ROOT, scratchFolder, writeTree } from "../../lib/files";
import { attempt } from "../../lib/process";
import { until } from "./servers";

export const COPPICE = path.join(PACKAGE_ROOT, "bin", "coppice.js");

const PROGRAM = `
const pulumi = require("@pulumi/pulumi");
const { local } = require("@pulumi/command");
const { env } = process;
pulumi.log.warn("management: this uninstalls longhorn, because it is off; its data is lost.");
if (env.REFUSE) throw new pulumi.RunError("cluster.version: cannot go down");
if (env.CANCEL && pulumi.runtime.isDryRun()) process.on("exit", () => process.kill(Number(env.CANCEL), "SIGTERM"));
const parent = new pulumi.ComponentResource("coppice:index:Platform", "platform");
const command = (name, args, opts = { parent }) => new local.Command(name, { logging: "stderr", ...args }, opts);
const provision = command("provision", { create: "cat credentials.json" });
const input = { format: 1, id: "tiny/dev", config: { cluster: { infrastructure: "capd" } }, secrets: {} };
if (env.STEP) {
  const interpreter = [env.STEP_SHELL ?? "/bin/sh", "-c"];
  const stdin = pulumi.secret(JSON.stringify(input));
  command("bootstrap", { create: env.STEP + " bootstrap", stdin, interpreter }, { parent, dependsOn: provision });
}
if (env.UNDO) command("undo", { delete: "npm run -s coppice -- step " + env.UNDO, stdin: JSON.stringify(input) });
if (env.FOREIGN) command("foreign", { create: "touch foreign; exec sleep 600" }, { dependsOn: provision });
exports.kept = pulumi.secret("kept");
`;

/** kind hangs with a child of its own, as the real one does with docker, or fails if it is told to. */
const KIND = `#!/bin/sh
[ "$1" = version ] && echo kind v0.31.0 && exit
[ -n "$KIND_FAILS" ] && echo "no such image" >&2 && exit 1
sh -c 'touch "$PROJECT/hangs"; exec sleep 600'
exit 1
`;

export function isAlive(pid) {
  try {
    return !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export async function tinyProject() {
  const [root, temporary] = [scratchFolder(), scratchFolder()];
  const pair = await selfSigned([], ["127.0.0.1"], 1);
  const credentials = {
    cluster: "management",
    server: "https://api.invalid",
    serverCa: pair.certificate,
    clientCa: pair,
    clientKey: newKey(),
  };
  writeTree(root, {
    "Pulumi.yaml": "name: tiny\nruntime: {name: nodejs, options: {typescript: false}}\nstackConfigDir: stacks\n",
    "stacks/Pulumi.dev.yaml": "config:\n  coppice:cluster: {infrastructure: capd}\n",
    "package.json": JSON.stringify({
      main: "index.js",
      scripts: { coppice: `node ${COPPICE}`, direct: `exec node ${COPPICE}` },
    }),
    "index.js": PROGRAM,
    "credentials.json": JSON.stringify({ credentials }),
    "step.js": `require(${JSON.stringify(path.join(PACKAGE_ROOT, "bin", "step.js"))});`,
  });
  writeTree(root, { "tools/kind": KIND, "tools/docker": "#!/bin/sh\n" }, 0o755);
  fs.symlinkSync(path.join(PACKAGE_ROOT, "node_modules"), path.join(root, "node_modules"));
  const base = {
    PROJECT: root,
    PATH: `${root}/tools:${process.env.PATH}`,
    TMPDIR: temporary,
    COPPICE_CACHE: path.join(root, "cache"),
    COPPICE_COMMAND: undefined,
    CI: undefined,
    PULUMI_BACKEND_URL: `file://${scratchFolder()}`,
    PULUMI_CONFIG_PASSPHRASE: "test",
  };
  const run = (program, args, env = {}, input = undefined) =>
    attempt(program, args, { cwd: root, env: { ...base, ...env }, input });
  await run("pulumi", ["stack", "init", "dev"]);

  return {
    root,
    run,
    start: (env, ...flags) => run(process.execPath, [COPPICE, "start", "dev", ...flags], env),
    state: async () => JSON.parse((await run("pulumi", ["stack", "export", "--show-secrets"])).stdout).deployment,
    privateFiles: () => fs.readdirSync(temporary).filter((name) => name.startsWith("coppice-")),
    locks: () =>
      fs
        .readdirSync(new URL(base.PULUMI_BACKEND_URL), { recursive: true })
        .filter((name) => /locks\/.*\.json$/.test(name)),

    /** Puts a shell script in Pulumi's place. `script` is given the path of the real one. */
    async wrapPulumi(script) {
      const real = (await run("sh", ["-c", "command -v pulumi"])).stdout.trim();
      writeTree(root, { "tools/pulumi": `#!/bin/sh\n${script(real)}` }, 0o755);
    },

    /** Starts a command in a process group of its own, and returns once kind hangs. */
    async hang([program, ...args], env = {}) {
      const file = path.join(root, "log");
      const output = fs.openSync(file, "w");
      const child = spawn(program, args, {
        cwd: root,
        env: { ...process.env, ...base, ...env },
        detached: true,
        stdio: ["ignore", output, output],
      });
      const log = () => fs.readFileSync(file, "utf8");
      await until("kind to hang", () => fs.existsSync(path.join(root, "hangs")) || child.exitCode !== null, 300);
      if (child.exitCode !== null) throw new Error(log());
      return { child, log };
    },
  };
}
