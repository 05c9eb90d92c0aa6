// A stand-in for Ironic's agent, which a server boots in place of its own OS.
import net from "node:net";
import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import type { Data } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { retry } from "../../lib/progress";
import { eraseDisks, installOs, powerOff, record } from "./servers";
import { DATA_DISKS, DISK_BYTES, macOf, NIC, ROOT_DISK, serverIdOf } from "./site";

/** A real server takes minutes. This is long enough for the controllers to see each state. */
const BOOT_MILLISECONDS = 2000;

export const agentTask = z.object({
  task: z.enum(["inspect", "clean", "deploy"]),
  callback: z.string(),
  bootMac: z.string(),
  rootDevice: z.string().default(ROOT_DISK),
  configDrive: z.partialRecord(z.enum(["meta_data.json", "network_data.json", "user_data"]), z.string()).default({}),
});

/** The agent takes its orders from Ironic, at the address that Ironic gives out. */
function reachIronic(callback: string): Promise<unknown> {
  const [host, port] = callback.split(":");
  const connect = (): Promise<unknown> =>
    new Promise((resolve, reject) => {
      const socket = net.connect({ host, port: Number(port), timeout: 3000 }, () => resolve(socket.destroy()));
      socket.on("error", reject).on("timeout", () => socket.destroy(new Error("timeout")));
    });
  return retry(`the agent to reach Ironic at ${callback}`, { seconds: 60 }, connect);
}

const inventoryOf = (id: string): Data => ({
  cpu: { arch: "x86_64", count: 2 },
  nics: [{ name: NIC, mac: macOf(id), pxe: true }],
  storage: [ROOT_DISK, ...DATA_DISKS].map((name) => ({ name, sizeBytes: DISK_BYTES })),
});

/** Whatever the task, what was running on the server is stopped first. The server is left off. */
export async function runAgent(id: string, order: z.output<typeof agentTask>): Promise<Data> {
  const { task, callback, bootMac, rootDevice, configDrive } = order;
  await powerOff(id);
  await setTimeout(BOOT_MILLISECONDS);
  await reachIronic(callback);
  if (serverIdOf(bootMac) !== id) throw new CoppiceError(`the server has no NIC with the address ${bootMac}`);
  if (task === "deploy" && rootDevice !== ROOT_DISK)
    throw new CoppiceError(`the root disk of a server in the lab is ${ROOT_DISK}, found ${rootDevice}`);
  record(id, task);
  if (task === "clean") await eraseDisks(id);
  if (task === "deploy") await installOs(id, configDrive);
  return task === "inspect" ? inventoryOf(id) : {};
}
