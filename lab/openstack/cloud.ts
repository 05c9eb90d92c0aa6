// Starts the cloud's processes. They end with the lab, as all that runs in its network does.
import fs from "node:fs";
import path from "node:path";
import { when } from "../../lib/data";
import { PACKAGE_ROOT } from "../../lib/files";
import { attempt, run } from "../../lib/process";
import { PermanentError, phase, waitFor } from "../../lib/progress";
import { docker, removeContainers, startDaemon } from "../engine";
import { GATEWAY, inside, labPath } from "../paths";
import { commandLines } from "../processes";
import { configFileOf, HAPROXY, PROXY_CONFIG, pythonEnv, scriptPath, writeConfiguration } from "./configuration";
import { EMPTY_STATE, pythonPath, type Service, SERVICE_NAMES, SERVICES, statePath } from "./layout";

const PATIENCE = { seconds: 300 };
const LABEL = "label=openstack";
const SEEDED = statePath("seeded");

interface Daemon {
  readonly name: string;
  readonly command: readonly string[];
  readonly listensOn?: string;
}

const python = (script: string, ...args: string[]): string[] => [
  pythonPath("bin", "python"),
  scriptPath(script),
  ...args,
];

const daemonOf = (name: Service): Daemon => ({
  name,
  command: python(
    "serve.py",
    name,
    String(SERVICES[name].port),
    ...when(name === "cinder" || name === "octavia", "--config-file", configFileOf(name)),
  ),
  listensOn: `127.0.0.1:${SERVICES[name].port}`,
});

/** Nova does not start until Placement is in the catalogue. */
const NOVA = daemonOf("nova");
const BEFORE_NOVA: Daemon[] = [
  ...SERVICE_NAMES.filter((name) => name !== "nova").map(daemonOf),
  { name: "agent", command: python("agent.py") },
  { name: "proxy", command: [...HAPROXY, "-f", PROXY_CONFIG], listensOn: `${GATEWAY}:${SERVICES.keystone.port}` },
];

const logOf = ({ name }: Daemon): string => `openstack-${name}`;

/** The daemons that do not run, from this checkout or any other. */
function missing(daemons: readonly Daemon[]): Daemon[] {
  const running = commandLines();
  const endOf = ({ command }: Daemon): string => command.join(" ").split(scriptPath()).at(-1) ?? "";
  return daemons.filter((daemon) => !running.some((line) => line.includes(endOf(daemon))));
}

function start(daemons: readonly Daemon[]): void {
  for (const daemon of missing(daemons)) startDaemon(logOf(daemon), daemon.command, pythonEnv());
}

const awaitDaemons = (daemons: readonly Daemon[]): Promise<void> =>
  waitFor("OpenStack's services", PATIENCE, async () => {
    const sockets = (await attempt(...inside("ss", "--listening", "--tcp", "--numeric"))).stdout;
    const [ended] = missing(daemons);
    if (ended) throw new PermanentError(`OpenStack's ${ended.name} has ended. See ${labPath("log", logOf(ended))}.`);
    return daemons.flatMap(({ name, listensOn = "" }) => when(!sockets.includes(listensOn), `${name} is starting`));
  });

export function clearState(): void {
  fs.rmSync(statePath(), { recursive: true, force: true });
}

/** Docker keeps its networks when the lab stops, and its containers when this machine does. */
async function startAfresh(): Promise<void> {
  await removeContainers(LABEL);
  const networks = (await docker(["network", "ls", "--quiet", "--filter", LABEL])).split("\n").filter(Boolean);
  if (networks.length > 0) await docker(["network", "rm", ...networks]);
  clearState();
  await run("cp", ["--archive", EMPTY_STATE, statePath()]);
}

async function seed(stage: "identity" | "resources"): Promise<void> {
  if (!fs.existsSync(SEEDED))
    await run(...inside(process.execPath, path.join(PACKAGE_ROOT, "dist", "lab", "openstack", "seed.js"), stage));
}

/** Starts what is not running. A cloud of which nothing runs starts empty. */
export const startCloud = (): Promise<void> =>
  phase("Starting OpenStack", async () => {
    if (missing(BEFORE_NOVA).length === BEFORE_NOVA.length) await startAfresh();
    writeConfiguration();
    start(BEFORE_NOVA);
    await awaitDaemons(BEFORE_NOVA.filter(({ name }) => ["keystone", "placement", "proxy"].includes(name)));
    await seed("identity");
    start([NOVA]);
    await awaitDaemons([...BEFORE_NOVA, NOVA]);
    await seed("resources");
    fs.writeFileSync(SEEDED, "");
  });
