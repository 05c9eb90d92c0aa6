// etcd's programs on a node, outside any pod. They come from the node's own etcd image, and so match its data.
import type { Kube } from "../../lib/kube/types";
import { PermanentError, retry, type Timeout } from "../../lib/progress";
import { shellWord } from "../cluster/node-text";
import { type Etcdctl, SCRATCH_FLAGS, SOCKET, SOCKET_FLAGS } from "./keys";
import { execIn, type Member, onNode, WORK } from "./members";
import { ETCD_CLIENT, snapshotImageOf, snapshotProgramOf } from "./objects";
import type { Reached } from "./shells";
import { PROGRAMS } from "./switch-script";

const SCRATCH = `${WORK}/scratch`;
const UNIT = "coppice-scratch-etcd";

/** SUSE has its own name for ctr. */
const FIND_CTR = 'ctr=$(command -v ctr || command -v containerd-ctr) || { echo "the node has no ctr" >&2; exit 1; }';

function unpack(image: string, programs: readonly string[]): string[] {
  const [ctr, mount] = ['"$ctr" --namespace k8s.io images', `${PROGRAMS}/image`];
  return [
    `crictl inspecti ${shellWord(image)} >/dev/null 2>&1 || crictl pull ${shellWord(image)}`,
    `mkdir -p ${mount}`,
    `${ctr} unmount --rm ${mount} 2>/dev/null || true`,
    `${ctr} mount ${shellWord(image)} ${mount}`,
    ...programs.map((program) => `cp -L ${mount}/usr/local/bin/${program} ${PROGRAMS}`),
    `${ctr} unmount --rm ${mount}`,
  ];
}

export async function unpackPrograms({ shell, image }: Reached): Promise<void> {
  const script = [FIND_CTR, `systemctl stop ${UNIT} 2>/dev/null || true`, ...unpack(image, ["etcd", "etcdctl"])];
  await shell.run([...script, ...unpack(snapshotImageOf(image), [snapshotProgramOf(image)])].join("\n"));
}

export const runProgram = (
  { shell }: Reached,
  [program = "", ...args]: readonly string[],
  input?: string,
): Promise<string> => shell.run(`cd ${WORK}; ${PROGRAMS}/${program} ${args.map(shellWord).join(" ")}`, { input });

/** Copies the member's own data to a file. An etcd that does not even report its status has nothing to write meanwhile. */
export async function copyOwnData(member: Reached, file: string): Promise<void> {
  const etcdctl = (...args: string[]): Promise<string> => runProgram(member, ["etcdctl", ...ETCD_CLIENT, ...args]);
  const isServing = await etcdctl("endpoint", "status").then(
    () => true,
    () => false,
  );
  await (isServing
    ? etcdctl("snapshot", "save", file, "--command-timeout=10m")
    : member.shell.run(`cp /var/lib/etcd/member/snap/db ${file}`));
}

/** Runs an etcd of its own on a copy of a file on the node, for as long as some work takes. */
export async function withScratch<T>(
  member: Reached,
  file: string,
  timeout: Timeout,
  work: (etcd: Etcdctl) => Promise<T>,
): Promise<T> {
  const { shell, image, node } = member;
  const etcd: Etcdctl = (args, input) => runProgram(member, ["etcdctl", `--endpoints=${SOCKET}`, ...args], input);
  const clear = `systemctl stop ${UNIT} 2>/dev/null || true; cd ${WORK}; rm -rf ${SCRATCH} client:0 peer:0`;
  await shell.run(clear);
  try {
    // A snapshot was checked when it was fetched, and a copy of a member's database has no checksum.
    await runProgram(member, [
      snapshotProgramOf(image),
      "snapshot",
      "restore",
      file,
      `--data-dir=${SCRATCH}`,
      "--skip-hash-check",
    ]);
    const server = [`${PROGRAMS}/etcd`, `--data-dir=${SCRATCH}`, ...SCRATCH_FLAGS, ...SOCKET_FLAGS].join(" ");
    // SELinux lets a shell run a file under /var/lib, and not systemd itself.
    await shell.run(`systemd-run --quiet --collect --unit=${UNIT} /bin/sh -c 'cd ${WORK} && exec ${server}'`);
    await retry(`the data to open on ${node}`, timeout, async () => {
      await shell.run(`systemctl is-active ${UNIT}`).catch(() => {
        throw new PermanentError(`etcd does not start on ${file}. See journalctl -u ${UNIT} on ${node}.`);
      });
      // An alarm is part of the data, and would block every write.
      await etcd(["alarm", "disarm"]);
    });
    return await work(etcd);
  } finally {
    await shell.run(clear);
  }
}

/** A member whose helper pod is running. */
export const throughHelper = (kube: Kube, member: Member): Reached => ({
  ...member,
  shell: { name: member.node, run: (script, options) => onNode(kube, member, script, options) },
});

/** Runs the program that restores a snapshot through the API: in the member's own pod, if its image has that. */
export async function runSnapshotProgram(kube: Kube, member: Member, command: readonly string[]): Promise<string> {
  if (snapshotImageOf(member.image) === member.image) return execIn(kube, `etcd-${member.node}`, command);
  const reached = throughHelper(kube, member);
  await unpackPrograms(reached);
  return runProgram(reached, command);
}
