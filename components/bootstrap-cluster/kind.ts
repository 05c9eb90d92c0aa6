import fs from "node:fs";
import { fingerprint } from "../../lib/data";
import { containersOf, docker, lookUpImage, requireDocker } from "../../lib/docker";
import { describeEngine, SHIM } from "../../lib/docker-host";
import { CoppiceError } from "../../lib/errors";
import { cachePath, privateFile, writeTree } from "../../lib/files";
import { openKube } from "../../lib/kube";
import type { Kube } from "../../lib/kube/types";
import { run } from "../../lib/process";
import { log, phase, retry } from "../../lib/progress";
import { inBothCases, proxyVariables } from "../../lib/proxy";
import { tool } from "../../lib/tools";
import { type Session, timeoutOf } from "../model/session";
import { KIND_IMAGE } from "../model/settings/bootstrap";
import type { Stack } from "../model/stack";
import { bootstrapProxy, kindConfig } from "./objects";

/** Written in the node once kind has finished. Nothing is ever put in a cluster that lacks it. */
const FINISHED = "coppice-created";

export const kindNameOf = (stackId: string): string => `coppice-bootstrap-${fingerprint(stackId)}`;

const nodeOf = (name: string): string => `${name}-control-plane`;

const mountsOf = (name: string): string => cachePath("kind", name);

/** kind gets a kubeconfig of its own to write to, so that ~/.kube/config is never touched. */
const kind = async (args: string[], input?: string, env: NodeJS.ProcessEnv = {}): Promise<string> =>
  run(await tool("kind"), args, {
    input,
    env: { ...env, KUBECONFIG: privateFile("kubeconfig", ""), KIND_EXPERIMENTAL_PROVIDER: "docker" },
  });

/** Fails if kind could not create its cluster on this engine. */
export async function checkKind({ settings }: Stack): Promise<void> {
  await requireDocker();
  const { isShim, isRootless, hasCgroups } = await describeEngine();
  if (isShim) {
    log(`warning: ${SHIM}`);
    return;
  }
  if (isRootless && !hasCgroups)
    throw new CoppiceError(
      "Docker is rootless, and kind then needs cgroup v2 with the cpu, memory and pids controllers delegated. See https://kind.sigs.k8s.io/docs/user/rootless/, or use a rootful engine.",
    );
  const image = settings.bootstrap.image ?? KIND_IMAGE;
  const { found, reason } = await lookUpImage(image);
  if (found === "no") throw new CoppiceError(`bootstrap.image: Docker cannot pull ${image} (${reason})`);
  if (found === "unknown") log(`warning: bootstrap.image: could not check that ${image} exists: ${reason}`);
}

async function stateOf(name: string): Promise<"absent" | "unfinished" | "ready"> {
  await requireDocker();
  if ((await containersOf(name)).length === 0) return "absent";
  // After a reboot the node is stopped, and may hold the only record of the machines.
  await docker("start", nodeOf(name));
  return (await docker("exec", nodeOf(name), "ls", "/kind")).includes(FINISHED) ? "ready" : "unfinished";
}

/** This stack's kind cluster, if this machine has it. One that exists and does not answer is an error. */
export async function findKind(session: Session): Promise<Kube | undefined> {
  const name = kindNameOf(session.id);
  if ((await stateOf(name)) !== "ready") return undefined;
  const kube = openKube("the bootstrap cluster", await kind(["get", "kubeconfig", "--name", name]));
  await retry("the bootstrap cluster's API", timeoutOf(session.stack, "ready"), () => kube.checkReady());
  return kube;
}

/** Creates the cluster, in place of one that an interrupted run left unfinished. */
export async function createKind({ id, stack, reveal }: Session): Promise<void> {
  const name = kindNameOf(id);
  const state = await stateOf(name);
  if (state === "ready") return;
  if (state === "unfinished") {
    log("An earlier run left the bootstrap cluster unfinished, so it is made again.");
    await deleteKind(id);
  }
  await phase("Creating the bootstrap cluster", async () => {
    const { config, files } = kindConfig(stack, mountsOf(name), reveal);
    writeTree(mountsOf(name), files, 0o600);
    const proxy = inBothCases(proxyVariables(bootstrapProxy(stack), reveal));
    await kind(["create", "cluster", "--name", name, "--config", "-"], JSON.stringify(config), proxy);
    await docker("exec", nodeOf(name), "touch", `/kind/${FINISHED}`);
  });
}

export async function deleteKind(stackId: string): Promise<void> {
  const name = kindNameOf(stackId);
  if ((await containersOf(name)).length > 0)
    await phase("Deleting the bootstrap cluster", () => kind(["delete", "cluster", "--name", name]));
  fs.rmSync(mountsOf(name), { recursive: true, force: true });
}
