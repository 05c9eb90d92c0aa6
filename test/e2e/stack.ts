import fs from "node:fs";
import path from "node:path";
import { kindNameOf } from "../../components/bootstrap-cluster/kind";
import { stackFileNamed } from "../../components/platform/project";
import { labPath } from "../../lab/paths";
import { forLab, writeStack } from "../../lab/site";
import { merge, unique } from "../../lib/data";
import { containersOf, docker } from "../../lib/docker";
import { PACKAGE_ROOT, scratchFolder, writeAtomically } from "../../lib/files";
import { openKube } from "../../lib/kube";
import { attempt } from "../../lib/process";

export const LOG = labPath("log", "e2e");
export const BACKEND = path.join(PACKAGE_ROOT, ".coppice", "e2e");

/** A stack on the lab, driven by the real `pulumi` and `coppice`. All that they print goes to the lab's e2e log. */
export class TestStack {
  constructor(cluster, base = {}, backend = BACKEND) {
    this.backend = backend;
    /** The checkout whose code runs. */
    this.cwd = PACKAGE_ROOT;
    this.program = "bin/coppice.js";
    this.cluster = cluster;
    this.name = `e2e-${cluster}-lab`;
    this.base = merge({ cluster: { name: cluster, infrastructure: "capd" } }, base);
    this.env = { PULUMI_BACKEND_URL: `file://${this.backend}`, PULUMI_CONFIG_PASSPHRASE: "test" };
    this.kindName = kindNameOf(`coppice/${this.name}`);
  }

  /** From here on, the Coppice that is installed in an environment repository runs, in that repository. */
  useInstall(root) {
    fs.mkdirSync(this.backend, { recursive: true });
    this.cwd = root;
    this.program = "node_modules/.bin/coppice";
  }

  async run(program, args, env = {}) {
    const started = Date.now();
    fs.appendFileSync(LOG, `\n$ ${program} ${args.join(" ")}\n`);
    const script = '"$@" 2> >(tee -a "$0" >&2) | tee -a "$0"; exit "${PIPESTATUS[0]}"';
    const isSecret =
      args.includes("--show-secrets") ||
      args.includes("kubeconfig") ||
      args.includes("export") ||
      args.includes("render") ||
      args.includes("--json");
    const outcome = await attempt("bash", ["-c", script, isSecret ? "/dev/null" : LOG, program, ...args], {
      cwd: this.cwd,
      env: { ...this.env, ...env },
    });
    fs.appendFileSync(LOG, `exit ${outcome.code} after ${Math.round((Date.now() - started) / 1000)} s\n`);
    return { ...outcome, output: outcome.stdout + outcome.stderr };
  }

  tryPulumi = (args, env) => this.run("pulumi", [...args, "--stack", this.name, "--non-interactive"], env);
  tryCoppice = (verb, ...args) => this.run("node", [this.program, ...verb.split(" "), this.name, ...args]);
  pulumi = (args, env) => this.tryPulumi(args, env).then(succeeded);
  coppice = (verb, ...args) => this.tryCoppice(verb, ...args).then(succeeded);

  /** Writes the stack file: the base settings with these changes. */
  async configure(changes = {}) {
    fs.mkdirSync(this.backend, { recursive: true });
    writeStack(this.name, forLab(JSON.parse(JSON.stringify(merge(this.base, changes)))));
    if (!this.exists()) succeeded(await this.run("pulumi", ["stack", "init", this.name]));
  }

  exists = () => fs.existsSync(this.stateFile());
  stateFile = () => path.join(this.backend, ".pulumi", "stacks", "coppice", `${this.name}.json`);

  async tryUp(changes, env) {
    await this.configure(changes);
    return this.tryPulumi(["up", "--yes", "--skip-preview"], env);
  }

  up = (changes, env) => this.tryUp(changes, env).then(succeeded);
  destroy = (env) => this.pulumi(["destroy", "--yes", "--skip-preview"], env);
  resources = async () => JSON.parse(await this.pulumi(["stack", "export"])).deployment.resources ?? [];
  kube = async (cluster = this.cluster) => openKube(cluster, await this.coppice("kubeconfig", "--cluster", cluster));

  /** The ID of each container of the cluster, by name. */
  async containers(cluster = this.cluster) {
    const rows = await docker(
      "ps",
      "--all",
      "--filter",
      `label=io.x-k8s.kind.cluster=${cluster}`,
      "--format",
      "{{.Names}} {{.ID}}",
    );
    return Object.fromEntries(
      rows
        .split("\n")
        .filter(Boolean)
        .map((row) => row.split(" ")),
    );
  }

  /** Nothing has drifted, nothing is sick, and nothing would change. */
  async expectAtRest() {
    expect(await this.coppice("plan", "--fail-on", "drift")).toContain("Nothing changes");
    expect(await this.coppice("status")).toMatch(RegExp(`^${this.cluster} +healthy `, "m"));
    expect(await this.pulumi(["preview", "--expect-no-changes"])).toMatch(/\d+ unchanged/);
  }

  /** The images of these clusters' pods that `coppice mirror` does not list. */
  async unlistedImages(...clusters) {
    const folder = scratchFolder();
    await this.coppice("mirror", folder, "--no-tools");
    const listed = fs.readFileSync(path.join(folder, "images.txt"), "utf8").split("\n");
    const images = [];
    for (const cluster of clusters)
      for (const { spec } of await (await this.kube(cluster)).list("pods", { namespace: "*" }))
        images.push(...[...spec.containers, ...(spec.initContainers ?? [])].map(({ image }) => image));
    expect(images.length).toBeGreaterThan(10);
    return unique(images).filter((image) => !listed.includes(image));
  }

  /** Removes the containers of a cluster, or some of them, as a disaster would. */
  async lose(cluster = this.cluster, which = (names) => names) {
    await docker("rm", "--force", "--volumes", ...which(await containersOf(cluster)));
  }

  /** Takes a snapshot, and returns its id. */
  backUp = async (cluster = this.cluster) =>
    /uploaded (\S+),/.exec(await this.coppice("backup now", "--cluster", cluster))[1];

  hasKind = async () => (await containersOf(this.kindName)).length > 0;

  /** Clears away whatever a test left, without relying on the product. */
  async remove() {
    const names = (await Promise.all([this.cluster, this.kindName, `${this.cluster}-edge`].map(containersOf))).flat();
    if (names.length > 0) await docker("rm", "--force", "--volumes", ...names);
    for (const file of [this.stateFile(), `${this.stateFile()}.bak`, stackFileNamed(this.name, PACKAGE_ROOT).file])
      fs.rmSync(file, { force: true });
    fs.rmSync(path.join(this.backend, ".pulumi", "locks"), { recursive: true, force: true });
  }
}

function succeeded({ code, stdout, output }) {
  if (code !== 0) throw new Error(`exit code ${code}:\n${output.slice(-6000)}`);
  return stdout;
}

/** The environment in which a script runs in place of a tool. The script finds the real one in $REAL. */
export function wrapping(tool, script) {
  const folder = scratchFolder();
  writeAtomically(path.join(folder, tool), `#!/bin/bash\nREAL=${labPath("bin", tool)}\n${script}\n`, 0o755);
  return { PATH: `${folder}:${process.env.PATH}` };
}

/** A stand-in for ssh, since the nodes have no sshd: it hands its last argument to a shell on the one before. */
export const sshToContainers = () => wrapping("ssh", 'exec docker exec --interactive "${@: -2:1}" sh -c "${@: -1}"');

export const machineNames = async (kube, namespace) =>
  (await kube.list("machines.cluster.x-k8s.io", { namespace })).map(({ metadata }) => metadata.name).sort();

export const isTrue = (item, type) =>
  item.status?.conditions?.some((condition) => condition.type === type && condition.status === "True");

/** One cluster for the scenarios that need not build their own. Each brings it to the settings that it needs. */
export const shared = new TestStack("shared", { cluster: { workers: { default: { replicas: 1 } } } });
