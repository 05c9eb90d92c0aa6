import fs from "node:fs";
import path from "node:path";
import { scratchFolder, writeTree } from "../../lib/files";

export const ROOTFUL = {
  OperatingSystem: "Debian GNU/Linux 13 (trixie)",
  KernelVersion: "6.1.0-elsewhere",
  CgroupDriver: "systemd",
  CgroupVersion: "2",
  MemoryLimit: true,
  PidsLimit: true,
  CPUShares: true,
  SecurityOptions: ["name=seccomp,profile=builtin", "name=cgroupns"],
};

/** A capd cluster's containers. `fates` has `running`, `stopped` or `restarted` for the balancer and for the nodes. */
export function containersFor(cluster, ca, [balancer, nodes = balancer], caFile = "/etc/kubernetes/pki/ca.crt") {
  const container = (suffix, role, fate, files = {}) => ({
    Name: `/${cluster}-${suffix}`,
    Created: "2026-03-01T09:00:00.123456789Z",
    State: {
      Running: fate !== "stopped",
      StartedAt: fate === "restarted" ? "2026-03-02T08:00:00.5Z" : "2026-03-01T09:00:01.987654321Z",
    },
    Config: { Labels: { "io.x-k8s.kind.cluster": cluster, "io.x-k8s.kind.role": role } },
    files,
  });
  return [
    container("control-plane-x", "control-plane", nodes, { [caFile]: ca }),
    container("default-y", "worker", nodes),
    container("lb", "external-load-balancer", balancer),
  ];
}

/** Makes a folder with a stand-in for `docker`. Without `registry`, none can be reached. */
export function stubDocker(world = {}) {
  const folder = scratchFolder();
  const file = path.join(folder, "world.json");
  const script = `#!/bin/sh\nDOCKER_STUB='${file}' exec '${process.execPath}' '${__dirname}/docker-stub.js' "$@"\n`;
  writeTree(folder, { docker: script }, 0o755);
  writeTree(folder, {
    "world.json": JSON.stringify({ info: ROOTFUL, containers: [], local: [], ...world }),
    "world.json.log": "",
  });
  return {
    folder,
    containers: () => JSON.parse(fs.readFileSync(file, "utf8")).containers.map(({ Name }) => Name.slice(1)),
    calls: () => fs.readFileSync(`${file}.log`, "utf8"),
  };
}
