import { spawn } from "node:child_process";
import fs from "node:fs";
import { writeAtomically } from "../lib/files";
import { attempt, run } from "../lib/process";
import { retry, waitFor } from "../lib/progress";
import { GATEWAY, inside, labEnv, labPath, NETNS, NETNS_FILE, SOCKET } from "./paths";
import { link } from "./tasks";

const PATIENCE = { seconds: 90 };

export const docker = (args: string[], input?: string): Promise<string> =>
  run(labPath("bin", "docker"), args, { env: labEnv(), input });

export const succeeds = (action: Promise<unknown>): Promise<boolean> =>
  action.then(
    () => true,
    () => false,
  );

/** Runs a command in the lab's network until the lab stops, with its output in the log of that name. */
export function startDaemon(name: string, command: readonly string[], env: NodeJS.ProcessEnv = {}): void {
  fs.mkdirSync(labPath("log"), { recursive: true });
  const log = fs.openSync(labPath("log", name), "w");
  spawn(...inside(...command), {
    env: { ...process.env, ...labEnv(), ...env },
    detached: true,
    stdio: ["ignore", log, log],
  }).unref();
}

/** The lab's network has no route out, and nothing but the lab runs in it. */
export async function startNetwork(): Promise<void> {
  if (await succeeds(run(...inside("true")))) return;
  fs.rmSync(NETNS_FILE, { force: true });
  await run("ip", ["netns", "add", NETNS]);
  await run(...inside("ip", "link", "set", "lo", "up"));
}

/** Starts the Docker engine and the image registry, unless they are running. */
export async function startEngine(): Promise<void> {
  await startNetwork();
  const engineAnswers = (): Promise<string> => docker(["version"]);
  if (!(await succeeds(engineAnswers()))) {
    link("/usr/bin/tini-static", labPath("bin", "docker-init"));
    fs.rmSync(labPath("docker.pid"), { force: true });
    const folders = [
      "--data-root",
      labPath("docker"),
      "--exec-root",
      `/run/${NETNS}`,
      "--pidfile",
      labPath("docker.pid"),
    ];
    // A relative cgroup parent keeps the containers within the caller's own limits.
    startDaemon("dockerd", [
      "dockerd",
      ...folders,
      "--host",
      `unix://${SOCKET}`,
      "--cgroup-parent",
      NETNS,
      "--exec-opt",
      "native.cgroupdriver=cgroupfs",
    ]);
    await retry(`the Docker engine (see ${labPath("log", "dockerd")})`, PATIENCE, engineAnswers);
  }
  if (!(await succeeds(docker(["network", "inspect", "kind"]))))
    await docker(["network", "create", "--subnet", GATEWAY.replace(/1$/, "0/16"), "--gateway", GATEWAY, "kind"]);

  const registryAnswers = (): Promise<string> => run(...inside("bash", "-c", ": </dev/tcp/127.0.0.1/5000"));
  if (await succeeds(registryAnswers())) return;
  const storage = { filesystem: { rootdirectory: labPath("registry") } };
  writeAtomically(
    labPath("registry.json"),
    JSON.stringify({ version: "0.1", log: { level: "error" }, storage, http: { addr: ":5000" } }),
  );
  startDaemon("docker-registry", ["docker-registry", "serve", labPath("registry.json")]);
  await retry("the image registry", PATIENCE, registryAnswers);
}

export async function removeContainers(...filters: string[]): Promise<void> {
  const listing = docker(["ps", "--all", "--quiet", ...filters.map((filter) => `--filter=${filter}`)]);
  const containers = (await listing.catch(() => "")).split("\n").filter(Boolean);
  if (containers.length > 0) await docker(["rm", "--force", "--volumes", ...containers]);
}

/** Removes the lab's containers, and ends what runs in its network. What has been built is kept. */
export async function stopEngine(): Promise<void> {
  if (!fs.existsSync(NETNS_FILE)) return;
  await removeContainers();
  const processes = async (): Promise<string[]> =>
    (await run("ip", ["netns", "pids", NETNS])).split("\n").filter(Boolean);
  await attempt("kill", await processes());
  await waitFor("the lab's processes to end", PATIENCE, async () =>
    (await processes()).map((id) => `process ${id} is running`),
  );
  await run("ip", ["netns", "delete", NETNS]);
}
