import { goTask } from "../binaries";
import { bin, capm3, ipam, manager } from "../catalogue";
import { imagesTask } from "../images";
import { MACHINE_IMAGE, machineImage, machineImageTasks } from "../machine-image";
import { rootTask } from "../packages";
import { labPath, sourcePath } from "../paths";
import { hashFolder, type Task } from "../tasks";
import { floatingAddresses, kubeVipTasks } from "./kube-vip";
import { NIC, SERVER_IMAGE } from "./site";

const METAL3 = "quay.io/metal3-io";

const standIns = goTask("metal3", 0.5, {
  "baremetal-operator": "./baremetal-operator",
  "ironic-operator": "./ironic-operator",
  ironic: "./ironic",
});

const diskTools = rootTask("disk-tools", "extract", ["e2fsprogs", "xfsprogs"]);
const DISK_TOOLS = [
  "usr/sbin/mkfs.ext4",
  "usr/sbin/mkfs.xfs",
  "etc/mke2fs.conf",
  ...["ext2fs.so.2", "e2p.so.2", "com_err.so.2", "inih.so.1", "urcu.so.8", "urcu-common.so.8"].map(
    (library) => `usr/lib/x86_64-linux-gnu/lib${library}`,
  ),
];

const serverImage = imagesTask(
  "servers",
  [machineImage, diskTools],
  [
    {
      name: SERVER_IMAGE,
      from: MACHINE_IMAGE,
      user: 0,
      files: {
        ".": sourcePath("metal", "server"),
        ...Object.fromEntries(DISK_TOOLS.map((file) => [file, labPath("disk-tools", file)])),
      },
      instructions: [
        // A server has no address until cloud-init gives it one, so the entrypoint's pod network becomes a unit.
        "RUN cd /usr/local/bin" +
          ` && sed -n '/^# The pod network/,/^JSON/{s/eth0/${NIC}/;p}' entrypoint >pod-network && test -s pod-network` +
          " && sed -i 's/ip route replace/echo route replace/; s/^done$/done | ip -batch -/' pod-network" +
          " && sed -i '/^# Docker.s resolver/,/^JSON/d' entrypoint" +
          " && printf '[Network]\\nManageForeignRoutes=no\\n' >/etc/systemd/networkd.conf" +
          " && systemctl enable systemd-networkd pod-network",
      ],
      entrypoint: ["/usr/local/bin/power-on", "/sbin/init"],
    },
  ],
);

export const metalTasks: Task[] = [
  ...machineImageTasks,
  diskTools,
  { ...serverImage, inputs: [serverImage.inputs, hashFolder(sourcePath("metal", "server"))] },
  capm3,
  ipam,
  imagesTask(
    "Metal3",
    [capm3, ipam],
    [
      manager(`${METAL3}/cluster-api-provider-metal3:v1.13.2`, "capm3"),
      manager(`${METAL3}/ip-address-manager:v1.13.2`, "metal3-ipam"),
    ],
  ),
  ...kubeVipTasks,
  standIns,
  imagesTask(
    "Metal3's stand-ins",
    [standIns, floatingAddresses],
    [
      { name: `${METAL3}/baremetal-operator:v0.13.2`, files: { "baremetal-operator": bin("baremetal-operator") } },
      manager(`${METAL3}/ironic-standalone-operator:v0.9.0`, "ironic-operator"),
      manager(`${METAL3}/ironic:release-35.0`, "ironic"),
      manager(`${METAL3}/keepalived:latest`, "keepalived", { user: 0 }),
    ],
  ),
];
