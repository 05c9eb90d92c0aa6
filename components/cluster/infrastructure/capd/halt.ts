// What a restart of Docker does to a cluster. Its containers stay stopped, or come back with other addresses and ports.
import type { Credentials } from "../../../../lib/credentials";
import { containersOf, docker } from "../../../../lib/docker";
import type { Distribution } from "../../../model/distribution";

/** CAPD starts a container as soon as it has made it. */
const FIRST_START_MS = 60_000;

const KUBEADM_CA = "/etc/kubernetes/pki/ca.crt";

const FIELDS =
  '{{.Name}} {{.State.Running}} {{.Created}} {{.State.StartedAt}} {{index .Config.Labels "io.x-k8s.kind.role"}}';

interface Container {
  readonly name: string;
  readonly role: string;
  readonly fate: "untouched" | "stopped" | "restarted";
}

async function inspect(cluster: string): Promise<Container[]> {
  const names = await containersOf(cluster);
  const rows = names.length > 0 ? await docker("container", "inspect", "--format", FIELDS, ...names) : "";
  return rows
    .split("\n")
    .filter(Boolean)
    .map((row) => {
      const [name = "", running, created = "", started = "", role = ""] = row.split(" ");
      const isRestarted = Date.parse(started) - Date.parse(created) > FIRST_START_MS;
      const fate = running === "false" ? "stopped" : isRestarted ? "restarted" : "untouched";
      return { name: name.replace(/^\//, ""), role, fate };
    });
}

/** Another stack may have taken the cluster's name since. `docker cp` reads a stopped container too, as a tar archive. */
async function hasCa(nodes: readonly Container[], file: string, ca: string): Promise<boolean> {
  for (const { name } of nodes)
    if ((await docker("cp", `${name}:${file}`, "-").catch(() => "")).includes(ca.trim())) return true;
  return false;
}

export async function halt(
  { cluster, serverCa }: Credentials,
  { serverCaFile = KUBEADM_CA }: Distribution,
): Promise<string | undefined> {
  const containers = await inspect(cluster);
  // The outage of some of them is one that the cluster may come through.
  if (containers.some(({ fate }) => fate === "untouched")) return undefined;
  const controlPlane = containers.filter(({ role }) => role === "control-plane");
  if (!(await hasCa(controlPlane, serverCaFile, serverCa))) return undefined;
  const what = containers.every(({ fate }) => fate === "stopped") ? "stopped" : "stopped or restarted";
  return `Docker has ${what} all its containers, and a capd cluster does not come back from that, since their addresses and published ports change`;
}

export async function hasOnlyCa(
  cluster: string,
  ca: string,
  { serverCaFile = KUBEADM_CA }: Distribution,
): Promise<boolean> {
  const controlPlane = (await inspect(cluster)).filter(({ role }) => role === "control-plane");
  for (const node of controlPlane) if (!(await hasCa([node], serverCaFile, ca))) return false;
  return controlPlane.length > 0;
}

/** The control plane goes last, so that `halt` still knows the cluster after an interruption. */
export async function removeMachines(cluster: string): Promise<void> {
  const containers = await inspect(cluster);
  for (const isLast of [false, true]) {
    const names = containers.filter(({ role }) => (role === "control-plane") === isLast).map(({ name }) => name);
    if (names.length > 0) await docker("rm", "--force", "--volumes", ...names);
  }
}
