import fs from "node:fs";
import path from "node:path";
import { PACKAGE_ROOT, userCache } from "../lib/files";

/** Everything that the lab builds or runs is under this folder. */
export const labPath = (...parts: string[]): string =>
  path.join(process.env.COPPICE_LAB ?? userCache("coppice-lab"), ...parts);

export const sourcePath = (...parts: string[]): string => path.join(PACKAGE_ROOT, "lab", ...parts);

export const NETNS = "coppice-lab";
export const NETNS_FILE = `/run/netns/${NETNS}`;
/** The lab's own address on the Docker network, where its registry and its test servers listen. */
export const GATEWAY = "172.30.0.1";
export const SOCKET = labPath("docker.sock");

export function upstreamFolder(): string | undefined {
  const shared = path.join(PACKAGE_ROOT, "..", "shared", "upstream");
  return process.env.COPPICE_UPSTREAM || (fs.existsSync(shared) ? shared : undefined);
}

/** The environment of everything that runs in the lab. */
export const labEnv = (): NodeJS.ProcessEnv => ({
  PATH: [labPath("bin"), process.env.PATH].join(path.delimiter),
  DOCKER_HOST: `unix://${SOCKET}`,
  DOCKER_BUILDKIT: "0",
  COPPICE_CHECKOUT: PACKAGE_ROOT,
  COPPICE_UPSTREAM: upstreamFolder(),
  PULUMI_HOME: labPath("pulumi"),
  PULUMI_SKIP_UPDATE_CHECK: "true",
  PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
  CLUSTERCTL_DISABLE_VERSIONCHECK: "true",
  npm_config_update_notifier: "false",
});

/** A command line that runs in the lab's network. `ip netns exec` would remount /sys and hide the cgroups. */
export const inside = (...command: string[]): [string, string[]] => ["nsenter", [`--net=${NETNS_FILE}`, ...command]];
