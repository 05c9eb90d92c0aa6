// The commands run for real, in a scratch folder, with `mount` standing in as a copy of the disk's content.
import fs from "node:fs";
import { diskCommands } from "../../components/cluster/disks";
import { scratchFolder, writeTree } from "../../lib/files";
import { run } from "../../lib/process";
import { METAL, storage } from "../support/metal";
import { find, rendered, stackOf } from "../support/stacks";

const at = (mountPath, more) => ({ disks: [{ device: "/dev/vdb", mountPath, ...more }] });

function commandsOf(name, changes) {
  const { management } = stackOf(name, { cluster: changes });
  return diskCommands(management, changes.controlPlane ? management.controlPlane : management.workers[0]);
}

/** The files that a node has once its disk, which held `onDisk`, is ready. */
async function boot(commands, onDisk, onRoot = {}) {
  const [root, disk] = [scratchFolder(), scratchFolder()];
  writeTree(disk, Object.fromEntries(onDisk.map((file) => [file, ""])));
  writeTree(root, { "etc/fstab": "", "run/.keep": "", ...onRoot });
  const script = commands.join("\n").replace(/(?<=[ '>])\/(var|mnt|etc|run)\b/g, `${root}/$1`);
  // These commands delete files.
  expect(script.replaceAll(root, "ROOT")).not.toMatch(/[ '>]\/(?!dev\/vdb)/);
  await run("sh", ["-c", `blkid() { :; }; mount() { rm -r "$1" && cp -a ${disk} "$1"; }\n${script}`]);
  return fs
    .readdirSync(root, { recursive: true })
    .filter((file) => /^(var|mnt)/.test(file) && fs.statSync(`${root}/${file}`).isFile())
    .sort();
}

test.each(["capo-kubeadm", METAL])("kubeadm finds etcd's disk empty on %s", async (name) => {
  expect(await boot(commandsOf(name, { controlPlane: at("/var/lib/etcd") }), ["lost+found/x", "member/wal"])).toEqual(
    [],
  );
});

test.each([
  ["/var/lib/kubelet", ["pki/kubelet.crt", ".hidden"], []],
  ["/var/lib/rancher", ["rke2/agent/client.crt", "mine/file"], ["var/lib/rancher/mine/file"]],
  ["/var/lib", ["kubelet/pki/x", "longhorn/replica"], ["var/lib/longhorn/replica"]],
  ["/var/lib/kubelet-data", ["file"], ["var/lib/kubelet-data/file"]],
  ["/var/snap/k8s", ["common/var/lib/x", "common/rawfile-storage/pv"], ["var/snap/k8s/common/rawfile-storage/pv"]],
  ["/var/snap/k8s/common/rawfile-storage", ["pv"], ["var/snap/k8s/common/rawfile-storage/pv"]],
  ["/mnt/data", ["file"], ["mnt/data/file"]],
])("a kept disk at %s loses the node's state and nothing else", async (mountPath, before, after) => {
  expect(await boot(commandsOf(METAL, storage(at(mountPath))), before)).toEqual(after);
});

test("RKE2's certificates are on the disk that is mounted above them", async () => {
  const certificate = "var/lib/rancher/rke2/server/tls/server-ca.crt";
  const commands = commandsOf("capm3-rke2", { controlPlane: at("/var/lib/rancher") });
  expect(await boot(commands, ["rke2/server/db/old"], { [certificate]: "" })).toEqual([certificate]);
});

test.each([
  ["capo-kubeadm", at("/var/lib/etcd", { filesystem: "xfs" })],
  ["capo-kubeadm", { ...at("/var/lib/etcd"), preCommands: ["rmdir /var/lib/etcd/lost+found"] }],
  ["capo-kubeadm", at("/var/lib/kubelet")],
  [METAL, at("/var/lib/kubelet")],
  [METAL, at("/mnt/data")],
])("a control plane on %s with %j, which worked, gets no new command", (name, controlPlane) => {
  expect(commandsOf(name, { controlPlane })).toHaveLength(1);
});

test("a control plane that keeps its disks empties the kubelet's", async () => {
  const controlPlane = { ...at("/var/lib/kubelet"), capm3: { keepDisks: true } };
  expect(await boot(commandsOf(METAL, { controlPlane }), ["pki/x"])).toEqual([]);
});

test("workers with the kubelet on a disk keep their template's name", async () => {
  const objects = await rendered(METAL, { cluster: storage(at("/var/lib/kubelet")) });
  expect(find(objects, "KubeadmConfigTemplate").metadata.name).toBe("management-storage-3ce97ee137");
});
