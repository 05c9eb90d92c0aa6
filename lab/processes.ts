import fs from "node:fs";

/** A file about a process, which is empty once that has ended. */
function about(pid: number, name: string): string {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

function threadsOf(pid: number): string[] {
  try {
    return fs.readdirSync(`/proc/${pid}/task`);
  } catch {
    return [];
  }
}

/** A process and all that it has started, at any depth. Pulumi puts its plugins in process groups of their own. */
export const familyOf = (pid: number): number[] => [
  pid,
  ...threadsOf(pid)
    .flatMap((thread) => about(pid, `task/${thread}/children`).split(" ").filter(Boolean))
    .flatMap((child) => familyOf(Number(child))),
];

/** PSS: a page that several processes share is divided among them, so that the sizes can be added up. */
export const proportionalMegabytes = (pid: number): number =>
  Number(/^Pss:\s*(\d+)/m.exec(about(pid, "smaps_rollup"))?.[1] ?? 0) / 1024;

/** Of every process, with spaces between the arguments. */
export const commandLines = (): string[] =>
  fs
    .readdirSync("/proc")
    .flatMap((name) => (/^\d+$/.test(name) ? about(Number(name), "cmdline").replaceAll("\0", " ") : []));
