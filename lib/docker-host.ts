// What kind and CAPD need of the engine, and of the kernel under it.
import fs from "node:fs";
import { when } from "./data";
import { docker } from "./docker";

/** The part of `docker info` that matters here. */
interface Info {
  readonly CgroupDriver?: string;
  readonly CgroupVersion?: string;
  readonly MemoryLimit?: boolean;
  readonly PidsLimit?: boolean;
  readonly CPUShares?: boolean;
  readonly SecurityOptions?: string[] | null;
  readonly KernelVersion?: string;
  /** Only Podman's own description has this. */
  readonly host?: { readonly buildahVersion?: string };
}

export interface Engine {
  /** `docker` is Podman's script of that name. */
  readonly isShim: boolean;
  readonly isRootless: boolean;
  /** Whether it has cgroup v2, with the CPU, memory and PID controllers. */
  readonly hasCgroups: boolean;
  readonly kernel: string | undefined;
}

export async function describeEngine(): Promise<Engine> {
  const info = JSON.parse((await docker("info", "--format", "{{json .}}")) || "{}") as Info;
  return {
    isShim: info.host?.buildahVersion !== undefined,
    isRootless: info.SecurityOptions?.includes("name=rootless") ?? false,
    hasCgroups:
      info.CgroupVersion === "2" &&
      info.CgroupDriver !== "none" &&
      [info.MemoryLimit, info.PidsLimit, info.CPUShares].every(Boolean),
    kernel: info.KernelVersion,
  };
}

export const SHIM =
  "docker is Podman's shim, which lacks options and output formats that kind and Coppice use. Install Docker.";

/** `enough` is for a few nodes. `advised` is what kind's manual sets. */
const INOTIFY = {
  max_user_instances: { enough: 512, advised: 512 },
  max_user_watches: { enough: 65_536, advised: 524_288 },
};

function kernelSetting(name: string): string | undefined {
  try {
    return fs.readFileSync(`/proc/sys/${name}`, "utf8").trim();
  } catch {
    return undefined;
  }
}

/** All nodes share one user's limits. Those of an engine that is remote, or in a virtual machine, cannot be read here. */
export function inotifyWarnings({ kernel }: Engine, read = kernelSetting): string[] {
  if (kernel === undefined || kernel !== read("kernel/osrelease")) return [];
  return Object.entries(INOTIFY).flatMap(([name, { enough, advised }]) => {
    const limit = Number(read(`fs/inotify/${name}`));
    return when(
      limit < enough,
      `fs.inotify.${name} is ${limit}, so nodes may fail with "too many open files". Run: sudo sysctl fs.inotify.${name}=${advised}`,
    );
  });
}
