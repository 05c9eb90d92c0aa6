import path from "node:path";
import { run } from "../../lib/process";
import { retry } from "../../lib/progress";
import { startDaemon, succeeds } from "../engine";
import { GATEWAY, inside, labPath } from "../paths";
import type { LabProvider } from "../provider";
import { forgetServers } from "./servers";
import { adaptCluster, adaptStack, LOGIN_VARIABLE } from "./settings";
import { BMC_LOGIN, NETWORK, PORT } from "./site";
import { metalTasks } from "./tasks";

const inLab = (command: string): Promise<string> => run(...inside(...command.split(" ")));

async function startBridge(): Promise<void> {
  const { bridge, gateway, bootstrapAddress } = NETWORK;
  // With no address of its own, a bridge takes one of its ports', and the servers' ARP caches go stale.
  if (!(await succeeds(inLab(`ip link show ${bridge}`))))
    await inLab(`ip link add ${bridge} up address 02:00:c0:a8:14:01 type bridge`);
  for (const address of [gateway, bootstrapAddress]) await inLab(`ip address replace ${address}/24 dev ${bridge}`);
  // The servers' resolver is this address, which serves no DNS. Each refusal held back costs a lookup five seconds.
  await run(...inside("bash", "-c", "echo 0 >/proc/sys/net/ipv4/icmp_ratelimit"));
  // Docker forwards nothing but its own networks' traffic.
  for (const rule of [`DOCKER-USER -i ${bridge} -j ACCEPT`, `DOCKER-USER -o ${bridge} -j ACCEPT`])
    if (!(await succeeds(inLab(`iptables -C ${rule}`)))) await inLab(`iptables -I ${rule}`);
}

async function startBmcs(): Promise<void> {
  const answers = (): Promise<string> => run(...inside("bash", "-c", `: </dev/tcp/${GATEWAY}/${PORT}`));
  if (await succeeds(answers())) return;
  startDaemon("bmc", [process.execPath, path.join(__dirname, "bmc.js")]);
  await retry(`the BMCs (see ${labPath("log", "bmc")})`, { seconds: 60 }, answers);
}

/** Real CAPM3, IPAM, cloud-init and kubeadm, on stand-ins for the Bare Metal Operator, Ironic and the servers. */
export const metal: LabProvider = {
  tasks: metalTasks,
  releases: ["ironic-standalone-operator", "baremetal-operator", "ipam-metal3", "infrastructure-metal3"],
  start: () => startBridge().then(startBmcs),
  clear: forgetServers,
  env: () => ({ [LOGIN_VARIABLE]: BMC_LOGIN }),
  adaptCluster,
  adaptStack,
};
