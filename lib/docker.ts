import { CoppiceError } from "./errors";
import { attempt, run } from "./process";

export const DEFAULT_SOCKET = "/var/run/docker.sock";

export const docker = (...args: string[]): Promise<string> => run("docker", args, { timeoutSeconds: 120 });

export async function requireDocker(): Promise<void> {
  const { code, stderr } = await attempt("docker", ["version", "--format", "{{.Server.Version}}"], {
    timeoutSeconds: 10,
  });
  if (code === 0) return;
  const cause = code === 127 ? "docker is not on PATH" : stderr.trim();
  throw new CoppiceError(`No Docker engine answers (${cause}). Install Docker, or start it.`);
}

/**
 * The engine's socket as the engine itself sees it, which is how a mount's source is read. An engine that is remote,
 * or in a virtual machine as on macOS and under Docker Desktop, has it at the usual place.
 */
export async function engineSocket(): Promise<string> {
  const host = (await docker("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")).trim();
  const inVm =
    process.platform === "darwin" ||
    (await docker("info", "--format", "{{.OperatingSystem}}")).includes("Docker Desktop");
  return host.startsWith("unix://") && !inVm ? host.slice("unix://".length) : DEFAULT_SOCKET;
}

/** The containers of a cluster that kind or CAPD made, running or not. */
export const containersOf = (cluster: string): Promise<string[]> => containersWith(cluster);

/** Those of them that pass more of `docker ps`'s filters. */
export async function containersWith(cluster: string, ...filters: string[]): Promise<string[]> {
  const flags = [`label=io.x-k8s.kind.cluster=${cluster}`, ...filters].flatMap((filter) => ["--filter", filter]);
  return (await docker("ps", "--all", ...flags, "--format", "{{.Names}}")).split("\n").filter(Boolean);
}

export interface ImageLookup {
  readonly found: "yes" | "no" | "unknown";
  readonly reason: string;
}

/** Whether the engine has an image, or can pull it. A registry that cannot be asked leaves that unknown. */
export async function lookUpImage(image: string): Promise<ImageLookup> {
  const ask = async (timeoutSeconds: number, ...args: string[]): Promise<string | undefined> => {
    const { code, stderr } = await attempt("docker", [...args, "--", image], { timeoutSeconds });
    return code === 0 ? undefined : stderr.trim().replace(/\s+/g, " ");
  };
  const local = await ask(30, "image", "inspect");
  if (local === undefined) return { found: "yes", reason: "" };
  if (!/no such image/i.test(local)) return { found: "unknown", reason: local };
  const doubt = await ask(20, "manifest", "inspect");
  if (doubt === undefined) return { found: "yes", reason: "" };
  if (!/no such manifest|manifest unknown|denied|unauthorized/.test(doubt)) return { found: "unknown", reason: doubt };
  // The client says the same of a proxy's error page, and knows nothing of the engine's mirrors. So the engine decides.
  const reason = await ask(120, "pull", "--quiet");
  if (reason === undefined) return { found: "yes", reason: "" };
  return { found: /manifest unknown|: not found$|pull access denied/.test(reason) ? "no" : "unknown", reason };
}
