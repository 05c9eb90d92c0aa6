// Stand-ins for servers. One that has an OS is a container, and its data disks are files behind loop devices.
import fs from "node:fs";
import path from "node:path";
import { writeTree } from "../../lib/files";
import { attempt, run } from "../../lib/process";
import { docker, removeContainers } from "../engine";
import { CONFIG_DRIVE } from "../machine-image";
import { inside, labPath } from "../paths";
import { DATA_DISKS, DISK_BYTES, macOf, NETWORK, NIC, SERVER_IMAGE } from "./site";

const LABEL = "coppice.dev/lab-server";

export const statePath = (...parts: string[]): string => labPath("metal", ...parts);
export const containerOf = (id: string): string => `server-${id}`;

export interface JournalEntry {
  readonly time: string;
  readonly server: string;
  readonly action: "on" | "off" | "inspect" | "clean" | "deploy";
}

export function record(server: string, action: JournalEntry["action"]): void {
  fs.mkdirSync(statePath(), { recursive: true });
  fs.appendFileSync(statePath("journal"), `${JSON.stringify({ time: new Date(), server, action })}\n`);
}

/** All that has been done to the servers, as their BMCs saw it. */
export function journal(): JournalEntry[] {
  if (!fs.existsSync(statePath("journal"))) return [];
  const rows = fs.readFileSync(statePath("journal"), "utf8").trim().split("\n");
  return rows.map((row) => JSON.parse(row) as JournalEntry);
}

export const isOn = (id: string): boolean => fs.existsSync(statePath(id, "on"));
export const hasOs = (id: string): boolean => fs.existsSync(statePath(id, "drive"));

export const diskFile = (id: string, device: string): string => statePath(id, "disks", path.basename(device));

/** Boots whatever the root disk holds, even if that is the node of a Machine that has gone. */
export async function powerOn(id: string): Promise<void> {
  if (isOn(id)) return;
  record(id, "on");
  if (hasOs(id)) {
    const port = `m${id}`;
    await docker(["start", containerOf(id)]);
    const pid = (await docker(["inspect", "--format", "{{.State.Pid}}", containerOf(id)])).trim();
    // The kernel removes the last boot's link some time after its container.
    await attempt(...inside("ip", "link", "delete", port));
    const peer = ["peer", "name", NIC, "address", macOf(id), "netns", pid];
    await run(...inside("ip", "link", "add", port, "up", "master", NETWORK.bridge, "type", "veth", ...peer));
  }
  writeTree(statePath(id), { on: "" });
}

export async function powerOff(id: string): Promise<void> {
  if (!isOn(id)) return;
  record(id, "off");
  if (hasOs(id)) await docker(["stop", "--signal", "KILL", containerOf(id)]);
  fs.rmSync(statePath(id, "on"));
}

async function eraseRootDisk(id: string): Promise<void> {
  await removeContainers(`label=${LABEL}=${id}`);
  fs.rmSync(statePath(id, "drive"), { recursive: true, force: true });
}

export async function eraseDisks(id: string): Promise<void> {
  await eraseRootDisk(id);
  fs.rmSync(statePath(id, "disks"), { recursive: true, force: true });
}

/** Puts the lab's OS and a config drive on the root disk, and leaves the data disks as they are. */
export async function installOs(id: string, configDrive: Readonly<Record<string, string>>): Promise<void> {
  await eraseRootDisk(id);
  fs.mkdirSync(statePath(id, "disks"), { recursive: true });
  for (const device of DATA_DISKS) {
    fs.appendFileSync(diskFile(id, device), "");
    fs.truncateSync(diskFile(id, device), DISK_BYTES);
  }
  writeTree(statePath(id, "drive", "openstack", "latest"), configDrive, 0o600);
  await docker([
    ..."create --tty --privileged --cgroupns private --network none --tmpfs /run --tmpfs /tmp --volume /var".split(" "),
    ...["--name", containerOf(id), "--label", `${LABEL}=${id}`, "--dns", NETWORK.gateway],
    ...["--volume", `${statePath(id, "drive")}:${CONFIG_DRIVE}:ro`, "--volume", `${statePath(id, "disks")}:/lab/disks`],
    SERVER_IMAGE,
  ]);
}

export const forgetServers = (): void => fs.rmSync(statePath(), { recursive: true, force: true });

/** Leaves every server new: off, with empty disks and no history. */
export async function resetServers(): Promise<void> {
  await removeContainers(`label=${LABEL}`);
  forgetServers();
}
