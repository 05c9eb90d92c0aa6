import {
  containersOf,
  containersWith,
  DEFAULT_SOCKET,
  docker,
  engineSocket,
  requireDocker,
} from "../../../../lib/docker";
import { describeEngine, type Engine, inotifyWarnings, SHIM } from "../../../../lib/docker-host";
import { CoppiceError } from "../../../../lib/errors";
import { answers } from "../../../../lib/network";
import { isKind, type Strings } from "../../../../lib/objects";
import { run } from "../../../../lib/process";
import { log } from "../../../../lib/progress";
import type { Lifecycle } from "../../../model/lifecycle";
import { halt, hasOnlyCa, removeMachines } from "./halt";
import { survey } from "./survey";

const ROOTLESS =
  "Docker is rootless. Unlike kind, CAPD does not prepare a node's kubelet and kube-proxy for a user namespace, so its nodes may never be Ready. Prefer a rootful engine.";

async function requireEngine(): Promise<Engine> {
  await requireDocker();
  const engine = await describeEngine();
  if (engine.isShim) throw new CoppiceError(SHIM);
  return engine;
}

export const lifecycle: Lifecycle<{ dockerSocket?: string }> = {
  async preflight({ own }) {
    const engine = await requireEngine();
    if (engine.isRootless) log(`warning: ${ROOTLESS}`);
    for (const warning of inotifyWarnings(engine)) log(`warning: ${warning}`);
    const [actual, configured] = [await engineSocket(), own.dockerSocket ?? DEFAULT_SOCKET];
    // Docker would silently mount an empty folder in place of a socket that is not there.
    if (actual.replace(/^\/var/, "") !== configured.replace(/^\/var/, ""))
      throw new CoppiceError(
        `cluster.capd.dockerSocket: the Docker engine listens on ${actual}, found ${configured}. ` +
          `Run: pulumi config set --path coppice:cluster.capd.dockerSocket ${actual}`,
      );
  },

  // A rootless engine, for one, listens elsewhere.
  async detectSettings({ own }): Promise<Strings> {
    if (own.dockerSocket) return {};
    await requireEngine();
    const socket = await engineSocket();
    return socket === DEFAULT_SOCKET ? {} : { "capd.dockerSocket": socket };
  },

  survey,
  machines: containersOf,
  halt,
  hasOnlyCa,
  removeMachines,

  servers: async ({ name }) => (await containersOf(name)).filter((container) => container !== `${name}-lb`),

  shells: async (name) =>
    (await containersWith(name, "label=io.x-k8s.kind.role=control-plane", "status=running")).map((container) => ({
      name: container,
      run: (script, options) => run("docker", ["exec", "--interactive", container, "/bin/sh", "-ec", script], options),
    })),

  hasBooted: (item) =>
    isKind(item, "DevMachine") && !item.metadata.deletionTimestamp && item.spec?.backend?.docker?.bootstrapped === true,

  async server(name, host, port) {
    if (await answers(host, port)) return `https://${host}:${port}`;
    // Under Docker Desktop a container's own address cannot be reached, but its published port can.
    const published = /:(\d+)$/m.exec(await docker("port", `${name}-lb`, `${port}/tcp`))?.[1];
    if (published === undefined)
      throw new CoppiceError(`The load balancer ${name}-lb does not answer, and publishes no port.`);
    return `https://127.0.0.1:${published}`;
  },
};
